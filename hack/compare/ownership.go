package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// serveOwnership stands in for ansible-operator's proxy, which marks whatever a
// run creates as the owner's. So ownership is compared like any other field.
func serveOwnership(c *cluster, owner *unstructured.Unstructured, kubeconfig string) (stop func(), err error) {
	upstream, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(c.Config)
	config.NextProtos = []string{"http/1.1"} // exec upgrades the connection
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	server := httptest.NewServer(&httputil.ReverseProxy{Transport: transport, FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(upstream)
		if namespace, ok := collectionOf(r.In.URL.Path); ok && r.In.Method == http.MethodPost {
			body, _ := io.ReadAll(r.In.Body) // the server refuses a part
			body = withOwner(body, namespace, owner)
			r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		}
	}})
	err = writeKubeconfig(kubeconfig, &clientcmdapi.Cluster{Server: server.URL})
	stop = func() {
		server.CloseClientConnections() // a program that outlives the run must not hold up the trial
		server.Close()
	}
	if err != nil {
		stop()
	}
	return stop, err
}

// collectionOf says whether objects are created at path, and in which namespace.
func collectionOf(path string) (namespace string, ok bool) {
	parts := strings.Split(strings.Trim(path, "/"), "/")
	prefix := 3 // apis/group/version
	if parts[0] == "api" {
		prefix--
	}
	parts = parts[min(prefix, len(parts)):]
	if len(parts) == 3 && parts[0] == "namespaces" {
		return parts[1], true
	}
	// Reviews are questions, which nobody owns.
	return "", len(parts) == 1 && !strings.HasSuffix(parts[0], "reviews")
}

func withOwner(body []byte, namespace string, owner *unstructured.Unstructured) []byte {
	var object unstructured.Unstructured
	if object.UnmarshalJSON(body) != nil {
		return body
	}
	if owner.GetNamespace() == "" || owner.GetNamespace() == namespace {
		object.SetOwnerReferences(append(object.GetOwnerReferences(), metav1.OwnerReference{
			APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID(),
		}))
	} else {
		metadata := metav1.ObjectMeta{Annotations: object.GetAnnotations()}
		metav1.SetMetaDataAnnotation(&metadata, "operator-sdk/primary-resource", owner.GetNamespace()+"/"+owner.GetName())
		metav1.SetMetaDataAnnotation(&metadata, "operator-sdk/primary-resource-type", owner.GroupVersionKind().GroupKind().String())
		object.SetAnnotations(metadata.Annotations)
	}
	body, _ = object.MarshalJSON() // it came as JSON
	return body
}
