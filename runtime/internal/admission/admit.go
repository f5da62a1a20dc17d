package admission

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
)

// admitter returns the handler of a validate or a mutate.
func (s *Server) admitter(job *reconcile.Job, webhook *watches.Target) http.Handler {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, asked admission.Request) admission.Response {
		request := Request{
			Job: job, Webhook: webhook, Operation: string(asked.Operation), Object: asked.Object.Raw, OldObject: asked.OldObject.Raw,
			User: asked.UserInfo, DryRun: asked.DryRun != nil && *asked.DryRun,
		}
		switch kind := schema.GroupVersionKind(asked.Kind); {
		case request.Exempt():
			return admission.Allowed("")
		case kind != job.GroupVersionKind:
			return admission.Errored(http.StatusBadRequest, fmt.Errorf(
				"this webhook is for %s, and was sent %s; name only that resource and version in its rules, with matchPolicy: Equivalent",
				job.Watch, watches.Default(kind)))
		case !bytes.HasPrefix(request.subject(), []byte("{")):
			return admission.Errored(http.StatusBadRequest, fmt.Errorf("the request for a %s has no object", job.Kind))
		}
		answer := s.review(ctx, request)
		return respond(request, answer).WithWarnings(answer.Warnings...)
	})}
}

func respond(request Request, answer Answer) admission.Response {
	if answer.Denial != nil {
		return admission.Denied(answer.Denial.Message)
	}
	response := admission.Allowed("")
	if answer.Object != nil {
		patch, err := jsonPatch(request.Object, answer.Object)
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		response.Patch, response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
	}
	return response
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// jsonPatch replaces whole top-level fields. controller-runtime's finer patch would
// pass numbers through float64, which changes large integers.
func jsonPatch(before, after []byte) ([]byte, error) {
	type operation struct {
		Op    string          `json:"op"`
		Path  string          `json:"path"`
		Value json.RawMessage `json:"value,omitempty"`
	}
	var old, amended map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(before, &old), json.Unmarshal(after, &amended)); err != nil {
		return nil, err
	}
	operations := []operation{}
	for name, field := range amended {
		if !bytes.Equal(field, old[name]) {
			operations = append(operations, operation{"add", "/" + pointerEscapes.Replace(name), field})
		}
	}
	for name := range old {
		if amended[name] == nil {
			operations = append(operations, operation{"remove", "/" + pointerEscapes.Replace(name), nil})
		}
	}
	return json.Marshal(operations)
}
