package controller

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/changes"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// triggers is the controller-runtime source that turns the cache's news into causes.
type triggers struct {
	*kindController
	synced func() bool
}

var errGone = errors.New("the resource is gone")

func (t *triggers) String() string { return "kind " + t.job.String() }

// Start implements source.Source.
func (t *triggers) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) (err error) {
	t.queue = queue.(priorityqueue.PriorityQueue[reconcile.Request])
	t.client.OnOwnerTrigger(t.kind, t.onTrigger)
	t.synced, err = t.client.WatchResources(t.runs, t.kind, t.job.Selector, t.onChange)
	return err
}

// WaitForSync implements source.SyncingSource. No worker starts before it returns.
func (t *triggers) WaitForSync(ctx context.Context) error {
	err := wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) { return t.synced(), nil })
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err == nil {
		t.promoteMissedEdits(ctx)
	}
	return err
}

// promoteMissedEdits puts what happened while no operator ran ahead of the restart pass.
func (t *triggers) promoteMissedEdits(ctx context.Context) {
	t.mu.Lock()
	found := make([]reconcile.Request, 0, len(t.resources))
	for request := range t.resources {
		found = append(found, request)
	}
	t.mu.Unlock()
	session := t.client.Session(kube.SessionOptions{})
	defer session.Close()
	for _, request := range found {
		object, err := session.Get(ctx, t.ref(request))
		if err != nil {
			continue // its run will meet the error too
		}
		if missed := t.missed(object, t.compare(object)); missed != causeResume {
			t.queue.AddWithOpts(priorityqueue.AddOpts{Priority: missed.priority()}, request)
		}
	}
}

// missed tells, from what earlier operators left on it, why a resource that was
// there at start-up needs a run.
func (c *kindController) missed(object *value.Map, tracked *changes.Comparison) cause {
	style, current := c.style.Load(), object.Map("status")
	observed := current.Int("observedGeneration")
	switch {
	case isDeleting(object):
		return causeDelete
	case tracked != nil && tracked.Old == nil, tracked == nil && style.AwaitsFirstReport(current):
		return causeCreate
	case tracked != nil && len(tracked.Diff) > 0, tracked == nil && style.Ready && observed != 0 && observed != generationOf(object):
		return causeUpdate
	}
	return causeResume
}

// compare returns nil without trackChanges.
func (c *kindController) compare(object *value.Map) *changes.Comparison {
	if !c.job.TrackChanges {
		return nil
	}
	return changes.Compare(object, c.style.Load().Schema)
}

func (c *kindController) onChange(change kube.Change) {
	request := requestFor(change.Namespace, change.Name)
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.resources[request]
	switch run := c.running[request]; {
	case change.Type == kube.Deleted:
		// A run that deletes its own resource goes on, and so does a clean-up.
		if run != nil && !change.Own && !run.finalizing.Load() {
			run.cancel(errGone)
		}
		delete(c.resources, request)
		c.queue.Add(request) // takes its timer out of the queue
	case known == nil:
		if run != nil && !change.Own {
			run.cancel(errGone) // what it does by name would now reach a successor
		}
		known = &resource{uid: change.New.UID}
		c.resources[request] = known
		if change.Initial {
			c.enqueue(request, known, causeResume)
		} else {
			c.enqueue(request, known, causeCreate)
		}
	case c.mayMatter(change.Old, change.New):
		c.enqueue(request, known, causeUpdate)
	}
}

// mayMatter spares the queue most changes that need no run. The fingerprint has
// the last word.
func (c *kindController) mayMatter(before, after kube.Meta) bool {
	return after.Generation == 0 || after.Generation != before.Generation || after.Deleting != before.Deleting ||
		c.job.TrackChanges && after.LabelsHash != before.LabelsHash ||
		c.job.WatchAnnotationsChanges && after.AnnotationsHash != before.AnnotationsHash
}

var triggerCauses = map[kube.Cause]cause{kube.Dependent: causeDependent, kube.Read: causeRead, kube.Echo: causeEcho}

func (c *kindController) onTrigger(trigger kube.Trigger) {
	request := requestFor(trigger.Namespace, trigger.Name)
	why := triggerCauses[trigger.Cause]
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.resources[request]; known != nil {
		if why >= known.pending&byObject {
			known.trigger = trigger.Object
		}
		c.enqueue(request, known, why)
	}
}

// enqueue needs c.mu.
func (c *kindController) enqueue(request reconcile.Request, known *resource, why cause) {
	known.pending |= why
	if c.running[request] == nil { // otherwise the end of that run sees to it
		c.queue.AddWithOpts(priorityqueue.AddOpts{Priority: why.priority()}, request)
	}
}

func requestFor(namespace, name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
}
