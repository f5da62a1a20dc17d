package kubeapi

import (
	"errors"
	"fmt"
	"net/http"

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
		message = WithCure(message+" "+refusal.Codes(), sent)
	}
	return &Failure{Message: "Failed to " + action + ": " + message, Cause: err}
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
