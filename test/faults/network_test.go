package faults_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

// A fault deals with one request.
type fault = operatortest.Interceptor

// A network is a proxy whose watches can lag and expire, and whose other requests can meet a fault.
type network struct {
	*operatortest.Proxy

	mu    sync.Mutex
	fault fault
	// Watches of the lagging resources are silent until caughtUp is closed.
	lagging  []string
	caughtUp chan struct{}
	// listed has the paths that can be watched, or is nil for all.
	listed map[string]bool
}

// newNetwork is for the operators that start from now on.
func (m *mall) newNetwork() *network {
	m.t.Helper()
	m.bypassNetwork()
	n := &network{Proxy: m.Proxy()}
	n.Intercept(n.serve)
	return n
}

// bypassNetwork connects the operators that start from now on to the API server itself.
func (m *mall) bypassNetwork() {
	m.t.Helper()
	var err error
	m.Kubeconfig, err = m.Plane.KubeconfigFor(m.t.Context(), m.Namespace, "operator")
	must(m.t, err)
}

func (n *network) serve(w http.ResponseWriter, r *http.Request, forward http.Handler) {
	watch := r.URL.Query().Has("watch")
	n.mu.Lock()
	if n.listed != nil && r.URL.Query().Has("limit") {
		n.listed[r.URL.Path] = true
	}
	fault, expired := n.fault, n.listed != nil && !n.listed[r.URL.Path]
	n.mu.Unlock()
	switch {
	case watch && expired:
		_, _ = fmt.Fprintf(w, `{"type":"ERROR","object":%s}`, statusOf(http.StatusGone, "Expired"))
	case watch:
		forward.ServeHTTP(laggingWriter{w, r, n}, r)
	case fault != nil:
		fault(w, r, forward)
	default:
		forward.ServeHTTP(w, r)
	}
}

// inject sends all requests but watches to f, which is nil for none.
func (n *network) inject(f fault) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.fault = f
}

// lag holds back the events of some resources, such as "secrets".
func (n *network) lag(resources ...string) (catchUp func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	caughtUp := make(chan struct{})
	n.lagging, n.caughtUp = resources, caughtUp
	return func() { close(caughtUp) }
}

// expire drops the watches, and lets none resume without a new list.
func (n *network) expire() {
	n.mu.Lock()
	n.listed = map[string]bool{}
	n.mu.Unlock()
	n.Disconnect()
}

type laggingWriter struct {
	http.ResponseWriter
	request *http.Request
	network *network
}

func (w laggingWriter) Write(event []byte) (int, error) {
	w.network.mu.Lock()
	lagging, caughtUp := w.network.lagging, w.network.caughtUp
	w.network.mu.Unlock()
	if slices.Contains(lagging, path.Base(w.request.URL.Path)) {
		select {
		case <-caughtUp:
		case <-w.request.Context().Done():
			return 0, w.request.Context().Err()
		}
	}
	return w.ResponseWriter.Write(event)
}

// Unwrap lets the proxy flush.
func (w laggingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func statusOf(code int, reason string) string {
	return fmt.Sprintf(`{"kind":"Status","apiVersion":"v1","status":"Failure","message":"injected","reason":%q,"code":%d}`, reason, code)
}

func refuse(code int, reason string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		if code == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1")
		}
		w.WriteHeader(code)
		_, _ = w.Write([]byte(statusOf(code, reason)))
	}
}

// afterActing lets the API server do what was asked, and gives f's answer in place of its own.
func afterActing(f fault) fault {
	return func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		forward.ServeHTTP(httptest.NewRecorder(), r)
		f(w, r, forward)
	}
}

func hangUp(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// hang needs the request's body to have been read, or it would not see the client leave.
func hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

// when applies f to some requests only.
func when(applies func(*http.Request) bool, f fault) fault {
	return func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if applies(r) {
			f(w, r, forward)
		} else {
			forward.ServeHTTP(w, r)
		}
	}
}

func isWrite(r *http.Request) bool { return r.Method != http.MethodGet }

// writeFaults are what can become of a write.
var writeFaults = map[string]fault{
	"409":              refuse(http.StatusConflict, "Conflict"), // even a creation gets it, from a busy ResourceQuota
	"429":              refuse(http.StatusTooManyRequests, "TooManyRequests"),
	"500":              refuse(http.StatusInternalServerError, "InternalError"),
	"504":              refuse(http.StatusGatewayTimeout, "Timeout"),
	"504 after acting": afterActing(refuse(http.StatusGatewayTimeout, "Timeout")),
	"lost request":     hangUp,
	"lost reply":       afterActing(hangUp),
}
