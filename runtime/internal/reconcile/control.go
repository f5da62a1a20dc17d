package reconcile

import (
	"context"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/status"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// The annotations with which a user controls the runs of one resource.
const (
	suspendAnnotation   = "playbook-operator/suspend"
	runNowAnnotation    = "playbook-operator/run-now"
	verbosityAnnotation = "ansible.sdk.operatorframework.io/verbosity"
)

func annotation(object *value.Map, name string) string {
	return object.String("metadata", "annotations", name)
}

// Suspends reports whether a change leaves a resource suspended.
func Suspends(change kube.Change) bool { return change.Annotation(suspendAnnotation) == "true" }

// isSuspended is false for a resource that is being deleted, which must still be finalized.
func isSuspended(object *value.Map) bool {
	return annotation(object, suspendAnnotation) == "true" && !isDeleting(object)
}

// suspend takes the place of a run.
func (r *run) suspend(ctx context.Context) error {
	if state := &r.result.State; !state.suspended {
		state.suspended, state.awaited = true, nil
		r.env.Host.Log().Info("Runs are suspended")
	}
	return r.conclude(ctx, status.Report{Outcome: status.Suspended})
}

// isAskedFor reports whether the user has asked for a run without editing the
// resource. A new run-now needs no test here, being part of the fingerprint.
func (r *run) isAskedFor() bool {
	state, verbosity := &r.result.State, annotation(r.object, verbosityAnnotation)
	resumed := state.suspended || status.IsSuspended(r.object.Map("status"))
	asked := resumed || state.fingerprint != "" && state.verbosity != verbosity
	state.suspended, state.verbosity = false, verbosity
	return asked
}
