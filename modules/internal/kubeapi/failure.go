package kubeapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Failure is an error whose text is a task's msg. Playbooks match on how
// such messages start, so they keep Ansible's capital letter.
type Failure struct {
	Message string
	Cause   error
}

func (f *Failure) Error() string { return f.Message }

func (f *Failure) Unwrap() error { return f.Cause }

// Failf returns a Failure that has no cause but its message.
func Failf(format string, args ...any) error {
	return &Failure{Message: fmt.Sprintf(format, args...)}
}

// Failed reports that action, such as "create object", ended with err. sent is
// what the API server was given, or nil; it helps to name the cure.
func Failed(action string, err error, sent *value.Map) error {
	message := err.Error()
	if refusal, ok := errors.AsType[*hosting.APIError](err); ok {
		message = WithCure(message+" "+summary(refusal), sent)
	}
	return &Failure{Message: "Failed to " + action + ": " + message, Cause: err}
}

// summary returns the parts of a Status that playbooks look for in msg, spelled
// as the API server spells them.
func summary(refusal *hosting.APIError) string {
	var status struct {
		Details struct{ Causes []struct{ Reason string } }
	}
	_ = json.Unmarshal(refusal.Body, &status) // A body that is no Status has no causes.
	var causes []string
	for _, cause := range status.Details.Causes {
		if quoted := fmt.Sprintf("%q", cause.Reason); cause.Reason != "" && !slices.Contains(causes, quoted) {
			causes = append(causes, quoted)
		}
	}
	if causes == nil {
		return fmt.Sprintf(`{"reason":%q,"code":%d}`, refusal.Reason, refusal.Code)
	}
	return fmt.Sprintf(`{"reason":%q,"causes":[%s],"code":%d}`, refusal.Reason, strings.Join(causes, ","), refusal.Code)
}

// Details returns the HTTP status, its reason phrase and the body of the
// refusal in err, or nil when err is not one.
func Details(err error) *value.Map {
	refusal, ok := errors.AsType[*hosting.APIError](err)
	if !ok {
		return nil
	}
	return value.MapOf("status", refusal.Code, "reason", http.StatusText(refusal.Code), "body", string(refusal.Body))
}
