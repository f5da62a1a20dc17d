package proxy_test

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/proxy"
)

func TestTargetOf(t *testing.T) {
	for path, want := range map[string]proxy.Target{
		"/version":                        {},
		"/apis/apps/v1":                   {},
		"/api/v1/namespaces":              {APIVersion: "v1", Plural: "namespaces"},
		"/api/v1/namespaces/n":            {APIVersion: "v1", Plural: "namespaces", Name: "n"},
		"/api/v1/namespaces/n/finalize":   {APIVersion: "v1", Plural: "namespaces", Name: "n", Subresource: "finalize"},
		"/api/v1/namespaces/n/pods/":      {APIVersion: "v1", Namespace: "n", Plural: "pods"},
		"/apis/g/v1/namespaces/n/ks/k/sc": {APIVersion: "g/v1", Namespace: "n", Plural: "ks", Name: "k", Subresource: "sc"},
	} {
		if got, ok := proxy.TargetOf(path); got != want || ok != (want.Plural != "") {
			t.Errorf("%s: got %+v, %t", path, got, ok)
		}
	}
}

// The upstream prefers HTTP/2, as an API server does, over which nothing can be upgraded.
func TestUpgradesPassUntilTheGrantCloses(t *testing.T) {
	upstream := httptest.NewUnstartedServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		connection, _, err := http.NewResponseController(writer).Hijack()
		if err != nil {
			http.Error(writer, err.Error(), http.StatusBadRequest)
			return
		}
		defer func() { _ = connection.Close() }()
		_, _ = io.WriteString(connection, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\n"+
			request.URL.Path+" "+request.Header.Get("Authorization")+"\n")
		_, _ = io.Copy(connection, connection)
	}))
	upstream.EnableHTTP2 = true
	upstream.StartTLS()
	defer upstream.Close()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}

	server := proxy.New(&rest.Config{Host: upstream.URL + "/prefix", BearerToken: "operator", TLSClientConfig: rest.TLSClientConfig{Insecure: true}}, 0)
	defer server.Close()
	grant, err := server.Grant(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		return next.RoundTrip(request)
	})
	must(err)
	config, err := clientcmd.BuildConfigFromFlags("", grant.Kubeconfig)
	must(err)
	client, err := rest.HTTPClientFor(config)
	must(err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, config.Host+"/exec", nil)
	must(err)
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"SPDY/3.1"}}
	response, err := client.Do(request)
	must(err)
	defer func() { _ = response.Body.Close() }()
	stream, ok := response.Body.(io.Writer)
	if !ok {
		t.Fatalf("got %s", response.Status)
	}
	_, err = io.WriteString(stream, "echo\n")
	must(err)

	lines := bufio.NewScanner(response.Body)
	for _, want := range []string{"/prefix/exec Bearer operator", "echo"} {
		if lines.Scan(); lines.Text() != want {
			t.Errorf("got %q, want %q", lines.Text(), want)
		}
	}
	grant.Close()
	if lines.Scan() {
		t.Errorf("got %q after the grant closed", lines.Text())
	}
}
