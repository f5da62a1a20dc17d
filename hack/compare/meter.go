package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// latency is added to each request, as a real network would.
const latency = 5 * time.Millisecond

const discoveryRequest = "discovery"

// A meter is a proxy that counts an operator's requests, as "verb resource".
type meter struct {
	*httptest.Server
	mu       sync.Mutex
	requests map[string]float64
}

// startMeter writes the kubeconfig that leads through it.
func startMeter(c *cluster, kubeconfig string) (*meter, error) {
	config := rest.CopyConfig(c.Config)
	config.NextProtos = []string{"http/1.1"} // exec upgrades the connection
	upstream, urlErr := url.Parse(config.Host)
	transport, err := rest.TransportFor(config)
	if err := errors.Join(urlErr, err); err != nil {
		return nil, err
	}
	m := &meter{requests: map[string]float64{}}
	m.Server = httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(upstream)
			m.count(r.In)
			time.Sleep(latency)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	m.EnableHTTP2 = true
	m.StartTLS()
	return m, writeKubeconfig(kubeconfig, &clientcmdapi.Cluster{Server: m.URL, InsecureSkipTLSVerify: true})
}

func writeKubeconfig(path string, server *clientcmdapi.Cluster) error {
	const name = "local"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: server},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}

var requestParser = apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

func (m *meter) count(r *http.Request) {
	name := discoveryRequest
	if info, err := requestParser.NewRequestInfo(r); err == nil && info.IsResourceRequest {
		name = strings.TrimSuffix(info.Verb+" "+info.Resource+"/"+info.Subresource, "/")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests[name]++
}

// take returns the requests since it was last called.
func (m *meter) take() map[string]float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	requests := m.requests
	m.requests = map[string]float64{}
	return requests
}

func (m *meter) stop() {
	m.CloseClientConnections()
	m.Close()
}
