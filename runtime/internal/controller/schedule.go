package controller

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// The back-off is controller-runtime's own.
const (
	firstRetry   = 5 * time.Millisecond
	longestRetry = 1000 * time.Second
)

func backOff(failures int) time.Duration {
	return min(firstRetry<<min(failures-1, 20), longestRetry)
}

// Reconcile implements reconcile.Reconciler. It starts a run if there is a cause
// for one, and attends it until it ends or is left to wait alone.
//
// The queue only says when to look. Whether a run is needed, and when the next
// one is, is kept with the resource, so looking once too often does no harm.
func (c *kindController) Reconcile(_ context.Context, request reconcile.Request) (reconcile.Result, error) {
	r, err := c.begin(request)
	if r != nil {
		ended := make(chan error, 1)
		go func() {
			growStack(0)
			ended <- c.land(r, r.perform())
		}()
		select {
		case err = <-ended:
		case <-r.seat.unattended:
		}
	}
	delay, why := c.nextLook(request)
	switch {
	case why == 0 && err != nil:
		return reconcile.Result{}, reconcile.TerminalError(err)
	case why == 0:
		return reconcile.Result{}, nil
	case err != nil:
		return reconcile.Result{Priority: why.priority()}, err // timers.When gives the delay
	}
	return reconcile.Result{RequeueAfter: delay, Priority: why.priority()}, nil
}

// begin takes a resource's causes, and returns the run for them, or nil. The
// error is that of an earlier run which ended unattended.
func (c *kindController) begin(request reconcile.Request) (*run, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.resources[request]
	if known == nil || c.running[request] != nil {
		return nil, nil
	}
	if err := known.unreported; err != nil {
		known.unreported = nil
		return nil, err
	}
	if known.next.cause != 0 && !time.Now().Before(known.next.at) {
		known.pending |= known.next.cause
		known.next = timer{}
	}
	if known.pending == 0 {
		return nil, nil
	}
	r := c.newRun(request, known)
	known.pending = 0
	c.running[request] = r
	return r, nil
}

// land ends a run, and returns its error.
func (c *kindController) land(r *run, err error) error {
	unattended := r.seat.vacate()
	r.cancel(nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	r.resource.next = r.next
	delete(c.running, r.request)
	c.landed.Broadcast()
	if unattended {
		// A worker sets the timer, and counts a failure in controller-runtime's metrics.
		r.resource.unreported = err
		c.queue.AddWithOpts(priorityqueue.AddOpts{Priority: edits.priority()}, r.request)
		return nil
	}
	return err
}

// nextLook says when a resource next needs a worker, and why. The cause is 0 for never.
func (c *kindController) nextLook(request reconcile.Request) (time.Duration, cause) {
	const atOnce = time.Nanosecond // controller-runtime takes 0 for never
	c.mu.Lock()
	defer c.mu.Unlock()
	switch known := c.resources[request]; {
	case known == nil || c.running[request] != nil:
		return 0, 0
	case known.pending != 0:
		return atOnce, known.pending
	default:
		return max(time.Until(known.next.at), atOnce), known.next.cause
	}
}

// timers is the queue's rate limiter. It keeps no count of its own, because
// controller-runtime would reset that whenever a worker leaves a run unattended.
type timers struct{ c *kindController }

func (t timers) When(request reconcile.Request) time.Duration {
	delay, _ := t.c.nextLook(request)
	return delay
}

func (timers) Forget(reconcile.Request) {}

func (timers) NumRequeues(reconcile.Request) int { return 0 }

// sleep waits for d, and returns an error if ctx ends first.
func sleep(ctx context.Context, d time.Duration) error { return new(plugin.Host).Sleep(ctx, d) }
