package reconcile

import (
	"context"
	"path"
	"sync/atomic"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/readiness"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/status"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// awaited is what readiness follows between runs. It exists under readyStatus,
// after a run that succeeded or is waiting.
type awaited struct {
	children []awaitedChild
	// report has what that run said of Ready.
	report status.Report
}

type awaitedChild struct {
	plugin.Ref
	// written is false for a child that the run only read.
	written bool
	// marked says that it names its owner, who would otherwise not hear of its changes.
	marked bool
}

func (r *run) await(report status.Report) *awaited {
	report.OnlyReadiness = true
	a := &awaited{report: report}
	for _, entry := range r.result.Record.Entries {
		if r.isChild(entry) && !entry.Gone && readiness.Applies(entry.Ref.Kind) {
			a.children = append(a.children, awaitedChild{entry.Ref, entry.Action > kube.Read, entry.Child})
		}
	}
	return a
}

func (r *run) isChild(entry kube.Entry) bool {
	if entry.Child || entry.Signed {
		return true
	}
	// Where nothing is marked, all that the run keeps counts. Setting a status keeps nothing.
	isKept := entry.Action == kube.Unchanged || entry.Action == kube.Created || len(entry.Fields) > 0
	return !r.InjectOwnerRef && isKept && !entry.Self
}

// judgeChildren reads the children, which the cache usually holds.
func (r *run) judgeChildren(ctx context.Context, a *awaited) readiness.Verdict {
	var verdicts []readiness.Verdict
	for _, child := range a.children {
		name := child.Kind.Kind + " " + child.Name
		if child.Kind.Namespaced && child.Namespace != r.resource.Ref.Namespace {
			name = child.Kind.Kind + " " + path.Join(child.Namespace, child.Name)
		}
		// This is asked first, or a change could fall between the read and the watch's start.
		followed := child.marked && r.env.Client.IsLive(child.Ref)
		object, err := r.resource.session.Get(ctx, child.Ref)
		verdict := readiness.Of(name, object)
		switch leaving := plugin.IsNotFound(err) || isDeleting(object); {
		case leaving && !child.written:
			continue
		case err != nil && !leaving:
			verdict.Message = name + " cannot be read"
			r.result.Unwatched = true
		case !followed:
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
	report := a.report
	report.Children = r.judgeChildren(ctx, a)
	return r.conclude(ctx, report)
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
