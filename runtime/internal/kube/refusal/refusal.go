// Package refusal rewords the API server's refusal of a write, so that it names
// the fields and the reason and quotes no value that we cannot vouch for.
//
// The server quotes the live object freely: whole, as a diff, or a field at a time.
// That may hold a password which has been changed since, and which the run has
// therefore never seen and cannot mask. What the run sent, it knows.
package refusal

import (
	"errors"
	"regexp"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Write is what was refused. Any part may be nil.
type Write struct {
	// Sent is the request's body.
	Sent value.Value
	// Live is the object as it is, and Wanted as the write would have left it.
	Live, Wanted *value.Map
}

// Reword returns err reworded, if it is the API server's refusal.
func (w Write) Reword(err error) error {
	refusal, ok := errors.AsType[*hosting.APIError](err)
	if !ok {
		return err
	}
	if body, changed := w.RewordStatus(refusal.Body); changed {
		return wire.StatusError(refusal.Code, body)
	}
	return err
}

// RewordStatus rewords the message and the causes of a Status in JSON.
func (w Write) RewordStatus(body []byte) (_ []byte, changed bool) {
	parsed, _ := codec.ParseJSON(string(body))
	status, _ := parsed.(*value.Map)
	message := status.String("message")
	if message == "" {
		return body, false
	}
	r := newRewording(w)
	causes := value.NewList()
	for _, item := range status.List("details", "causes") {
		if cause, _ := item.(*value.Map); cause.String("message") != "" {
			// Only a cause tells where its diff ends, and the next cause begins.
			short := r.withoutDiff(cause.String("message"), cause.String("field"))
			message = strings.Replace(message, cause.String("message"), short, 1)
			item = cause.With(r.withoutValues(short), "message")
		}
		causes.Append(item)
	}
	reworded := status.With(r.withoutValues(r.withoutDiff(message, "")), "message")
	if causes.Len() > 0 {
		reworded = reworded.With(causes, "details", "causes")
	}
	if value.Equal(reworded, status) {
		return body, false
	}
	text, _ := codec.AppendJSON(nil, reworded) // it came from JSON
	return text, true
}

// diffLine starts a line that only a diff has: a unified one, or one of go-cmp's
// from a server before 1.34.
var diffLine = regexp.MustCompile(`\n(@@ |\+[ \x{a0}\t]|-[ \x{a0}]?\t)`)

// withoutDiff puts the names of the changed fields below field in the place of a diff.
func (r *rewording) withoutDiff(message, field string) string {
	if !diffLine.MatchString(message) {
		return message
	}
	const mostNamed = 5
	reason, _, _ := strings.Cut(message, "\n")
	var names []string
	for _, path := range r.changed {
		if strings.HasPrefix(path, field) {
			names = append(names, path)
		}
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed], "and more")
	}
	if names == nil {
		return reason
	}
	return reason + "; this write changes " + strings.Join(names, ", ")
}
