package controller

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/triggers"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A source feeds a controller-runtime controller from the cache.
type source struct {
	*kindController
	synced func() bool
}

func (s *source) String() string { return "kind " + s.reconciler.String() }

// Start implements source.Source.
func (s *source) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[key]) (err error) {
	s.queue = queue.(priorityqueue.PriorityQueue[key])
	s.operator.register(s.kindController)
	s.synced, err = s.operator.client.WatchResources(s.operator.lifetime, s.kind, s.reconciler.Selector, s.resourceChanged)
	return err
}

// WaitForSync implements source.SyncingSource. No worker starts before it returns.
func (s *source) WaitForSync(ctx context.Context) error {
	err := wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) { return s.synced(), nil })
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err == nil {
		s.promoteMissedEdits(ctx)
	}
	return err
}

// promoteMissedEdits puts what happened while no operator ran ahead of the restart pass.
func (c *kindController) promoteMissedEdits(ctx context.Context) {
	c.mu.Lock()
	found := maps.Clone(c.resources)
	c.mu.Unlock()
	for name, known := range found {
		if missed := c.reconciler.Missed(ctx, c.operator.client, c.owner(name, known)); missed != reconcile.Resume {
			c.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(triggers.Priority(missed))}, name)
		}
	}
}

var (
	errGone      = errors.New("the resource is gone")
	errDeleted   = errors.New("the resource is being deleted")
	errSuspended = errors.New("the resource has been suspended")
	errEdited    = errors.New("the resource has been edited")
)

func (c *kindController) resourceChanged(change kube.Change) {
	name := keyOf(change.Ref.Namespace, change.Ref.Name)
	own, after := change.Writer == ownership.IDOf(change.Ref), change.After()
	var ended kube.Queries
	defer func() { ended.Close() }()
	c.mu.Lock()
	defer c.mu.Unlock()
	known, run := c.resources[name], c.running[name]
	if own {
		run = nil // a run that deletes or remakes its own resource goes on
	}
	switch {
	case change.Type == kube.Removed:
		if run != nil && !run.isFinalizing() {
			run.cancel(errGone)
		}
		delete(c.resources, name)
		if known != nil {
			ended, known.queries = known.queries, nil
			c.forgetIfGone(name, known)
		}
		c.queue.Add(name) // takes its timer out of the queue
		return
	case known == nil:
		if run != nil {
			run.cancel(errGone) // what it does by name would now reach a successor
		}
		known = &resource{uid: after.UID}
		c.resources[name] = known
		if change.Initial {
			known.schedule.Add(reconcile.Resume)
		} else {
			known.schedule.Add(reconcile.Create)
		}
	case change.Revised():
		known.schedule.Changed(reconcile.Read, triggers.Change{Object: change.Ref})
	case change.Type == kube.Modified && !c.reconciler.MayMatter(change.Before(), after):
		return
	case own:
		known.schedule.EditedItself()
	default:
		known.schedule.Edited()
		if run != nil {
			c.interrupt(run, change)
		}
	}
	c.enqueue(name, known)
}

// interrupt ends a run that someone else's change to its resource has overtaken.
func (c *kindController) interrupt(r *run, change kube.Change) {
	switch {
	case change.After().Deleting:
		r.interrupt(errDeleted, c.operator.GracefulShutdownTimeout)
	case reconcile.Suspends(change):
		r.interrupt(errSuspended, forever)
	case c.reconciler.InterruptWaits && change.EditsSpec():
		r.interrupt(errEdited, forever)
	}
}

// childChanged tells the owners that an object has, or has just lost. The one
// that made the change has its echo instead.
func (o *operator) childChanged(change kube.Change) {
	if change.Initial {
		return
	}
	for _, owner := range o.ownersAmong(change.Owners()) {
		c, name := owner.controller, keyOf(owner.Namespace, owner.Name)
		switch {
		case owner.ID == change.Writer:
		case c.reconciler.WatchesChild(c.kind.Namespaced, change.Ref.Kind) && change.Type != kube.Added && !change.OnlyStatus():
			drift := change.Drift()
			c.schedule(name, func(s *triggers.Schedule) {
				s.Changed(reconcile.Dependent, triggers.Change{Object: change.Ref, Writer: change.Writer, Drift: drift})
			})
		case c.reconciler.ReadyStatus:
			c.schedule(name, func(s *triggers.Schedule) { s.Add(reconcile.ChildStatus) })
		}
	}
}

// A localOwner is a resource that this process runs.
type localOwner struct {
	ownership.ID
	controller *kindController
}

// ownersAmong leaves out the owners that are gone, of other kinds or of other shards.
func (o *operator) ownersAmong(ids []ownership.ID) (owners []localOwner) {
	for _, id := range ids {
		for _, c := range o.started() {
			owner := localOwner{id.As(c.kind), c}
			if id.Kind != c.kind.Kind || id.Group != c.kind.Group || slices.Contains(owners, owner) {
				continue
			}
			c.mu.Lock()
			if c.resources[keyOf(owner.Namespace, owner.Name)] != nil {
				owners = append(owners, owner)
			}
			c.mu.Unlock()
		}
	}
	return owners
}

func (o *operator) isOwner(id ownership.ID) bool { return len(o.ownersAmong([]ownership.ID{id})) > 0 }

// missingKindPoll is how often the server is asked for a kind that it lacks. Discovery
// has no watch, and one on CRDs would need a right that few operators have.
const missingKindPoll = 10 * time.Second

// followMissingKinds runs a resource when a kind appears that its last run looked for in vain.
func (c *kindController) followMissingKinds(ctx context.Context) {
	for wire.Pause(ctx, missingKindPoll) == nil {
		awaiting := map[kube.KindName][]key{}
		c.mu.Lock()
		for name, known := range c.resources {
			for _, kind := range known.missingKinds {
				awaiting[kind] = append(awaiting[kind], name)
			}
		}
		c.mu.Unlock()
		session := c.operator.client.Session(kube.SessionOptions{})
		for missing, names := range awaiting {
			kind, err := session.Resolve(ctx, missing.APIVersion, missing.Kind)
			if err != nil {
				continue
			}
			for _, name := range names {
				c.schedule(name, func(s *triggers.Schedule) { s.Changed(reconcile.Read, triggers.Change{Object: plugin.Ref{Kind: kind}}) })
			}
		}
		session.Close()
	}
}
