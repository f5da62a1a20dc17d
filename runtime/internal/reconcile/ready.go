package reconcile

import (
	"context"
	"fmt"
	"path"
	"sync/atomic"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/readiness"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/status"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// awaited is what readiness follows between runs. It exists after a success under readyStatus.
type awaited struct {
	children []awaitedChild
	claims   status.Claims
}

type awaitedChild struct {
	plugin.Ref
	// written is false for a child that the run only read.
	written bool
}

func awaitedIn(record *kube.Record, claims status.Claims) *awaited {
	a := &awaited{claims: claims}
	for _, entry := range record.Entries {
		if (entry.Child || entry.Signed) && !entry.Gone && readiness.Applies(entry.Ref.Kind) {
			a.children = append(a.children, awaitedChild{entry.Ref, entry.Action > kube.Read})
		}
	}
	return a
}

// judgeChildren reads the children, which the cache usually holds.
func (r *run) judgeChildren(ctx context.Context, a *awaited) readiness.Verdict {
	var verdicts []readiness.Verdict
	for _, child := range a.children {
		name := child.Kind.Kind + " " + child.Name
		if child.Kind.Namespaced && child.Namespace != r.resource.Ref.Namespace {
			name = child.Kind.Kind + " " + path.Join(child.Namespace, child.Name)
		}
		object, err := r.resource.session.Get(ctx, child.Ref)
		verdict := readiness.Of(name, object)
		switch leaving := plugin.IsNotFound(err) || isDeleting(object); {
		case leaving && !child.written:
			continue
		case err != nil && !leaving:
			verdict.Message = name + " cannot be read"
			r.result.Unwatched = true
		case !r.env.Client.IsWatched(child.Ref):
			r.result.Unwatched = true
		}
		verdicts = append(verdicts, verdict)
	}
	return readiness.Sum(verdicts)
}

// followChildren brings Ready up to date with the children's status, without a run.
func (r *run) followChildren(ctx context.Context) error {
	a := r.result.State.awaited
	if a == nil || isDeleting(r.object) {
		return nil
	}
	report := status.Report{Outcome: status.Succeeded, OnlyReadiness: true, Claims: a.claims, Children: r.judgeChildren(ctx, a)}
	if err := r.writeStatus(ctx, report); err != nil && ctx.Err() == nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	return nil
}

// claimed notes the parts of the status that the playbook sets itself.
type claimed struct{ ready, phase atomic.Bool }

func (c *claimed) note(wanted *value.Map) {
	if status.Condition(wanted, "Ready") != nil {
		c.ready.Store(true)
	}
	if wanted.Dig("phase") != nil {
		c.phase.Store(true)
	}
}

func (c *claimed) get() status.Claims {
	return status.Claims{Ready: c.ready.Load(), Phase: c.phase.Load()}
}
