package operatortest

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// A Proxy stands on loopback between an operator and the API server. It records
// requests, and lets a test interfere with them.
type Proxy struct {
	// Kubeconfig is the path of a kubeconfig that leads through the proxy.
	Kubeconfig string

	server    *httptest.Server
	forward   http.Handler
	mu        sync.Mutex
	requests  []Request
	intercept Interceptor
}

// A Request is one that reached the proxy.
type Request struct {
	Method, Path string
	Watch        bool
}

// An Interceptor answers a request in the API server's place, or passes it to forward.
type Interceptor func(w http.ResponseWriter, r *http.Request, forward http.Handler)

// NewProxy returns a proxy that acts with the rights of a kubeconfig, until the test ends.
func NewProxy(t testing.TB, kubeconfig string) *Proxy {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(t, err)
	target, err := url.Parse(config.Host)
	must(t, err)
	transport, err := rest.TransportFor(config)
	must(t, err)
	p := &Proxy{forward: &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	}}
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	t.Cleanup(func() {
		_ = p.server.Listener.Close() // so that no watch starts again
		p.Disconnect()
		p.server.Close()
	})
	p.Kubeconfig = Kubeconfig(t, p.server.URL)
	return p
}

// Kubeconfig returns the path of a kubeconfig for a server that needs no credentials.
func Kubeconfig(t testing.TB, server string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: server}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test"}},
		CurrentContext: "test",
	}, path))
	return path
}

// Proxy sends the operators that start from now on through a new proxy.
func (s *Sandbox) Proxy() *Proxy {
	s.t.Helper()
	proxy := NewProxy(s.t, s.Kubeconfig)
	s.Kubeconfig = proxy.Kubeconfig
	return proxy
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.requests = append(p.requests, Request{Method: r.Method, Path: r.URL.Path, Watch: r.URL.Query().Has("watch")})
	intercept := p.intercept
	p.mu.Unlock()
	if intercept == nil {
		p.forward.ServeHTTP(w, r)
	} else {
		intercept(w, r, p.forward)
	}
}

// Intercept sends requests to intercept from now on. nil ends that.
func (p *Proxy) Intercept(intercept Interceptor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.intercept = intercept
}

// AlsoServe makes the proxy answer at another loopback address too.
func (p *Proxy) AlsoServe(t testing.TB, address string) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	must(t, err)
	server := &http.Server{Handler: http.HandlerFunc(p.serve)}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	t.Cleanup(func() { _ = server.Close() })
}

// Disconnect drops every open connection, watches included.
func (p *Proxy) Disconnect() { p.server.CloseClientConnections() }

// Take returns the requests since the last Take.
func (p *Proxy) Take() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := p.requests
	p.requests = nil
	return requests
}

// TakeWrites is Take, without the reads.
func (p *Proxy) TakeWrites() []Request {
	return slices.DeleteFunc(p.Take(), func(r Request) bool { return r.Method == http.MethodGet })
}
