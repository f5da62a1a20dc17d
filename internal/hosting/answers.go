package hosting

import (
	"errors"
	"net/http"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Answers stand in for the world outside a test.
type Answers interface {
	// Task returns the result of the task in progress, or nil if its module is to be called.
	Task() *value.Map
	// Program returns what a program would leave behind, or nil if there is no answer.
	Program(argv []string) *Output
	// Request returns the response to a request, or nil if there is no answer.
	Request(*http.Request) *http.Response
}

// Output is what a program leaves behind.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// ErrWaitInVain ends a wait that is known never to be met. It counts as a time-out.
var ErrWaitInVain = errors.New("nothing will end the wait")

// KeepWaiting is the effect of a wait for something that only the real machine can bring about.
const KeepWaiting plugin.Effect = "wait"

// Transport returns next behind the host's Answers and its permission to use the network.
func (h *Host) Transport(next http.RoundTripper) http.RoundTripper { return guardedTransport{h, next} }

type guardedTransport struct {
	host *Host
	next http.RoundTripper
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.host.Answers != nil {
		if response := t.host.Answers.Request(request); response != nil {
			return response, nil
		}
	}
	if err := t.host.Permit(plugin.UseNetwork, request.URL.Redacted()); err != nil {
		return nil, err
	}
	return t.next.RoundTrip(request)
}
