package controller

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	runtime "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/triggers"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
)

// The queue only says when to look. Whether a run is due, and when the next one
// is, is in the resource's schedule, so looking once too often does no harm.

// errRunFailed is only for controller-runtime to count.
var errRunFailed = errors.New("the run failed")

// schedule changes the schedule of a resource, unless it is gone.
func (c *kindController) schedule(name key, change func(*triggers.Schedule)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.resources[name]; known != nil {
		change(&known.schedule)
		c.enqueue(name, known)
	}
}

// enqueue needs c.mu.
func (c *kindController) enqueue(name key, known *resource) {
	if c.running[name] != nil {
		return // the end of that run sees to it
	}
	if delay, cause := known.schedule.Next(); cause != 0 {
		c.queue.AddWithOpts(priorityqueue.AddOpts{After: delay, Priority: new(triggers.Priority(cause))}, name)
	}
}

// Reconcile implements controller-runtime's Reconciler. It starts a run if one is
// due, and attends it until it ends or is left to wait alone.
func (c *kindController) Reconcile(_ context.Context, name key) (runtime.Result, error) {
	r, failed := c.begin(name)
	if r != nil {
		ended := make(chan bool, 1)
		go func() { ended <- r.do() }()
		select {
		case failed = <-ended:
		case <-r.slot.unattended:
		}
	}
	delay, cause := c.next(name)
	result := runtime.Result{Priority: new(triggers.Priority(cause))}
	switch {
	case failed && cause == 0:
		return runtime.Result{}, runtime.TerminalError(errRunFailed)
	case failed:
		return result, errRunFailed // scheduleLimiter gives the delay
	case cause != 0:
		result.RequeueAfter = delay
	}
	return result, nil
}

// begin returns the run that is due, or nil. failed says that an earlier one
// failed unattended.
func (c *kindController) begin(name key) (r *run, failed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.resources[name]
	if known == nil || c.running[name] != nil {
		return nil, false
	}
	if known.uncounted {
		known.uncounted = false
		return nil, true
	}
	event, due := known.schedule.Start()
	if !due {
		return nil, false
	}
	r = c.newRun(name, known, event)
	c.running[name] = r
	c.unfinished++
	known.unfinished++
	return r, false
}

// remember takes a result into its resource's schedule.
func (c *kindController) remember(r *run, result *reconcile.Result) triggers.Verdict {
	var ended kube.Queries
	defer func() { ended.Close() }()
	c.mu.Lock()
	defer c.mu.Unlock()
	known := r.resource
	known.state = result.State
	if record := result.Record; record != nil && c.resources[r.name] != known {
		ended = record.Queries // the resource is gone
	} else if record != nil {
		ended, known.queries = known.queries, record.Queries
		if c.reconciler.WatchReads {
			known.missingKinds = record.MissingKinds
		}
	}
	return known.schedule.Finish(result, c.reconciler.Watch, c.kind.Namespaced)
}

// end lets the resource run again. It reports whether a worker is still there to count a failure.
func (c *kindController) end(r *run, failed bool) (attended bool) {
	unattended := r.slot.vacate()
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.running, r.name)
	if unattended {
		// A worker sets the timer, and counts a failure in controller-runtime's metrics.
		r.resource.uncounted = failed
		c.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(triggers.Priority(reconcile.Edits))}, r.name)
	}
	return !unattended
}

// finishAfter counts a run as finished once its jobs, if any, have ended too.
func (c *kindController) finishAfter(r *run, jobs <-chan struct{}) {
	finish := func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.unfinished--
		r.resource.unfinished--
		c.forgetIfGone(r.name, r.resource)
		c.finished.Broadcast()
	}
	if jobs == nil {
		finish()
		return
	}
	go func() {
		defer finish()
		select {
		case <-jobs:
		case <-c.operator.runs.Done():
		}
	}()
}

// forgetIfGone removes a resource's files, unless it is still there or something of it still runs. It needs c.mu.
func (c *kindController) forgetIfGone(name key, known *resource) {
	current := c.resources[name]
	if isThere := current != nil && current.uid == known.uid; isThere || known.unfinished > 0 {
		return
	}
	go func() {
		if err := reconcile.Forget(c.owner(name, known)); err != nil {
			c.log.Warn("The resource's folder was not removed", "namespace", name.Namespace, "name", name.Name, "error", err)
		}
	}()
}

// next says when a resource next needs a worker, and why. The cause is 0 for never.
func (c *kindController) next(name key) (time.Duration, reconcile.Cause) {
	const atOnce = time.Nanosecond // controller-runtime takes 0 for never
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.resources[name]
	if known == nil || c.running[name] != nil {
		return 0, 0
	}
	delay, cause := known.schedule.Next()
	return max(delay, atOnce), cause
}

// scheduleLimiter is the queue's rate limiter. It keeps no count of its own, because
// controller-runtime would reset that whenever a worker leaves a run unattended.
type scheduleLimiter struct{ c *kindController }

func (l scheduleLimiter) When(name key) time.Duration {
	delay, _ := l.c.next(name)
	return delay
}

func (scheduleLimiter) Forget(key) {}

func (scheduleLimiter) NumRequeues(key) int { return 0 }
