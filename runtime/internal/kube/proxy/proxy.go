// Package proxy lets the programs that tasks start reach the cluster with the
// operator's credentials, without ever holding them.
//
// It listens on loopback from the first grant on, over TLS because kubectl
// sends a token over nothing else, and serves only the tokens of open grants.
package proxy

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
)

// A Filter stands between a program and the API server. The request's path is
// as the program sent it, and next sends it on. A *hosting.APIError reaches the
// program as it is.
type Filter func(request *http.Request, next http.RoundTripper) (*http.Response, error)

// A Server is the proxy for one cluster. It is safe for concurrent use.
type Server struct {
	config *rest.Config
	port   int

	mu sync.Mutex
	// grants are kept by their token's hash, so that the time a look-up takes says nothing of it.
	grants      map[[sha256.Size]byte]*Grant
	closed      bool
	listening   *http.Server
	address     string
	certificate []byte // PEM
	upstream    *upstream
}

// New returns a server that is not listening yet. Port 0 is any.
func New(config *rest.Config, port int) *Server {
	return &Server{config: config, port: port, grants: map[[sha256.Size]byte]*Grant{}}
}

// A Grant is one run's access.
type Grant struct {
	// Kubeconfig is the path of a file that only this user can read.
	Kubeconfig string

	filter   Filter
	lifetime context.Context
	revoke   func()
}

// Close ends the access and the requests that use it, and removes the kubeconfig.
func (g *Grant) Close() { g.revoke() }

// Grant gives access through filter.
func (s *Server) Grant(filter Filter) (*Grant, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the operator is shutting down")
	}
	if s.listening == nil {
		if err := s.listen(); err != nil {
			return nil, err
		}
	}
	token := rand.Text()
	path, err := writePrivate(kubeconfig(s.address, s.certificate, token))
	if err != nil {
		return nil, fmt.Errorf("cannot write a kubeconfig for programs: %w; set TMPDIR to a writable folder", err)
	}
	key := sha256.Sum256([]byte(token))
	lifetime, end := context.WithCancel(context.Background())
	s.grants[key] = &Grant{Kubeconfig: path, filter: filter, lifetime: lifetime, revoke: sync.OnceFunc(func() {
		s.mu.Lock()
		delete(s.grants, key)
		s.mu.Unlock()
		end()
		_ = os.Remove(path) // its token is void already
	})}
	return s.grants[key], nil
}

func (s *Server) listen() error {
	identity, certificate, err := selfSigned()
	if err != nil {
		return err
	}
	if s.upstream, err = newUpstream(s.config); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port)))
	if err != nil {
		return fmt.Errorf("cannot open the proxy for programs: %w; choose another --proxy-port, or 0 for any", err)
	}
	server := &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute, ErrorLog: silence}
	s.listening, s.address, s.certificate = server, "https://"+listener.Addr().String(), certificate
	go func() {
		// Serve ends only with Close. It speaks HTTP/1.1, which upgrades need.
		_ = server.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{identity}, MinVersion: tls.VersionTLS12}))
	}()
	return nil
}

// silence takes the place of the standard logger: a program reports its own failures.
var silence = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)

// Close stops listening, and closes every grant.
func (s *Server) Close() {
	s.mu.Lock()
	grants, server := s.grants, s.listening
	s.grants, s.closed = nil, true
	s.mu.Unlock()
	for _, grant := range grants {
		grant.Close()
	}
	if server != nil {
		_ = server.Close()
	}
}

func (s *Server) serve(writer http.ResponseWriter, request *http.Request) {
	token, _ := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer ")
	s.mu.Lock()
	grant, next := s.grants[sha256.Sum256([]byte(token))], s.upstream
	s.mu.Unlock()
	if grant == nil {
		refuse(writer, request, wire.Refusal(http.StatusUnauthorized, "Unauthorized", "this proxy serves only the programs of a run that is under way"))
		return
	}
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	defer context.AfterFunc(grant.lifetime, cancel)()
	forwarder := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.Header.Del("Authorization")
			r.Out.Header.Del("Accept-Encoding") // the filter reads some replies
		},
		Transport:     filtered{grant.filter, next},
		FlushInterval: -1,
		ErrorHandler:  refuse,
		ErrorLog:      silence,
	}
	forwarder.ServeHTTP(writer, request.WithContext(ctx))
}

func refuse(writer http.ResponseWriter, _ *http.Request, err error) {
	refusal, ok := errors.AsType[*hosting.APIError](err)
	if !ok {
		refusal = wire.Refusal(http.StatusBadGateway, "", err.Error())
	}
	writer.Header().Set("Content-Type", "application/json")
	writer.WriteHeader(refusal.Code)
	_, _ = writer.Write(refusal.Body)
}

type filtered struct {
	filter Filter
	next   http.RoundTripper
}

func (f filtered) RoundTrip(request *http.Request) (*http.Response, error) {
	return f.filter(request, f.next)
}

// An upstream sends requests to the API server, as the operator.
type upstream struct {
	base            *url.URL
	plain, upgrades http.RoundTripper
}

func newUpstream(config *rest.Config) (u *upstream, err error) {
	u = &upstream{}
	if u.base, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return nil, err
	}
	if u.plain, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.NextProtos = []string{"http/1.1"}
	u.upgrades, err = rest.TransportFor(config)
	return u, err
}

func (u *upstream) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	(&httputil.ProxyRequest{Out: request}).SetURL(u.base)
	if request.Header.Get("Upgrade") != "" {
		return u.upgrades.RoundTrip(request)
	}
	return u.plain.RoundTrip(request)
}
