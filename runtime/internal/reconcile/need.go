package reconcile

import (
	"context"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/changes"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// needed corrects the run's cause by what the resource shows, and reports whether
// the playbook is to run.
func (r *run) needed(ctx context.Context, force bool) bool {
	state, cause := &r.result.State, r.event.Cause&^ChildStatus
	first, asked := state.fingerprint == "", r.isAskedFor()
	r.seen, r.tracked = r.fingerprint(r.object), r.compare(r.object, state)
	switch {
	case isDeleting(r.object) && state.fingerprint != r.seen:
		cause = Delete
	case first:
		cause = r.firstCause(cause)
	case state.fingerprint != r.seen:
		cause |= Update // the news of it may be yet to come
	default:
		cause &^= Update
	}
	if asked {
		cause, force = cause|Update, true
	}
	if cause == 0 {
		return false
	}
	if first {
		r.recall(ctx, &cause)
	}
	barred := state.permanentFor == r.seen && cause&Repairs == 0 && !force
	if isDeleting(r.object) {
		cause, barred = Delete, barred || !r.hasFinalizer(r.object)
	}
	r.newGeneration = state.generation != generationOf(r.object) && state.fingerprint != r.seen
	state.fingerprint, state.generation = r.seen, generationOf(r.object)
	if r.event.Cause = cause; cause.Strongest()&(Echo|Repairs) == 0 {
		r.event.Trigger = nil
	}
	return !barred
}

// firstCause is for a resource that this process has not run yet. Only one that
// it saw being created is surely new, and even then its record has the last word.
func (r *run) firstCause(given Cause) Cause {
	if given&Create != 0 && r.tracked == nil {
		return given
	}
	return given&(Update|Repairs) | r.missed(r.object, r.tracked)
}

// recall recovers the state that earlier operators left in the status.
func (r *run) recall(ctx context.Context, cause *Cause) {
	state := &r.result.State
	last := r.style.Load().LastFailure(r.object.Map("status"))
	if state.permanentFor = last.PermanentFor; last.Message != "" {
		state.failure = digest(last.Message)
	}
	if *cause == Resume {
		state.generation = generationOf(r.object)
	}
	if state.permanentFor == r.seen && r.lacksAny(ctx, last.ToRepair) {
		*cause |= Dependent
	}
}

// A permanent failure is not run again after a restart, so nothing would find its
// children or start the watches on them. Its condition names them instead, one a
// line, as "apiVersion kind namespace name".
const mostChildrenNamed = 100

func nameChildren(record *kube.Record) string {
	var lines []string
	for _, entry := range record.Entries {
		if ref := entry.Ref; entry.Child && !entry.Gone && len(lines) < mostChildrenNamed {
			lines = append(lines, strings.Join([]string{ref.Kind.APIVersion(), ref.Kind.Kind, ref.Namespace, ref.Name}, " "))
		}
	}
	return strings.Join(lines, "\n")
}

// lacksAny reads the children that nameChildren named, which starts their watches.
func (r *run) lacksAny(ctx context.Context, children string) (lacks bool) {
	cluster := r.resource.cluster
	for line := range strings.SplitSeq(children, "\n") {
		parts := strings.SplitN(line, " ", 4)
		if len(parts) != 4 {
			continue
		}
		kind, err := cluster.Resolve(ctx, parts[0], parts[1])
		if err == nil {
			_, err = cluster.Get(ctx, plugin.Ref{Kind: kind, Namespace: parts[2], Name: parts[3]})
		}
		lacks = lacks || err != nil // the run will say what is wrong
	}
	return lacks
}

// Missed tells why a resource that was there at start-up needs a run, from what
// earlier operators left on it.
func (r *Reconciler) Missed(ctx context.Context, client *kube.Client, owner kube.Owner) Cause {
	resource := r.open(Environment{Client: client, Host: &hosting.Host{}}, owner)
	defer resource.close()
	object, err := resource.read(ctx)
	if err != nil {
		return Resume // its run will meet the error too
	}
	return r.missed(object, r.compare(object, &State{}))
}

func (r *Reconciler) missed(object *value.Map, tracked *changes.Comparison) Cause {
	style, current := r.style.Load(), object.Map("status")
	observed := current.Int("observedGeneration")
	isNew, edited := style.AwaitsFirstReport(current), style.Ready && observed != 0 && observed != generationOf(object)
	if tracked != nil {
		isNew, edited = tracked.Old == nil, len(tracked.Diff) > 0
	}
	switch {
	case isDeleting(object):
		return Delete
	case isNew:
		return Create
	case edited:
		return Update
	}
	return Resume
}

// MayMatter spares the queue most changes to a resource that need no run. Run has the last word.
func (r *Reconciler) MayMatter(before, after kube.Meta) bool {
	if after.Generation == 0 || after.Generation != before.Generation || after.Deleting != before.Deleting {
		return true
	}
	return after.Annotations != before.Annotations || r.TrackChanges && after.Labels != before.Labels
}
