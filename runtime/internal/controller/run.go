package controller

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/triggers"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/runlog"
)

// A run is the controller's hold on one call of the reconciler.
type run struct {
	controller *kindController
	name       key
	resource   *resource
	request    reconcile.Request
	// ctx ends when the run is interrupted, or the operator gives up on its runs.
	ctx    context.Context
	cancel context.CancelCauseFunc
	slot   *slot
	log    *runlog.Log
	// started is zero unless the run has proved to be needed.
	started time.Time
	// idle counts what the run is waiting for, programs and servers included.
	idle atomic.Int32

	mu sync.Mutex
	// waits counts what it is waiting for with nothing under way.
	waits int
	// interruption is why the run is to end at its next wait, or nil.
	interruption error
	deadline     *time.Timer
	// finalizing says that the playbook is the finalizer's.
	finalizing bool
}

// newRun needs c.mu.
func (c *kindController) newRun(name key, known *resource, event reconcile.Event) *run {
	r := &run{controller: c, name: name, resource: known, slot: c.pool.slot()}
	r.request = reconcile.Request{Resource: c.owner(name, known), Event: event, State: known.state, Force: known.forced}
	known.forced = false
	r.ctx, r.cancel = context.WithCancelCause(c.operator.runs)
	return r
}

// do reports whether the run failed while a worker attended it.
func (r *run) do() (failed bool) {
	c := r.controller
	var result *reconcile.Result
	// A run that has to make room in memory for another starts again, as if it had not begun.
	limit.Run(r.ctx, func() func() { return r.slot.idle(r.ctx) }, func(ctx context.Context) {
		result = r.attempt(ctx)
		if cause := context.Cause(ctx); errors.Is(cause, limit.ErrPreempted) {
			if result.Record != nil {
				result.Record.Queries.Close()
			}
			r.reportPruned(result)
			result = &reconcile.Result{Outcome: reconcile.Abandoned, Cause: result.Cause, State: r.request.State.Keeping(result.State)}
			r.request.State = result.State
			r.log.End(result, cause, 0)
		}
	})
	defer c.finishAfter(r, result.Background)
	r.report(result, c.remember(r, result))
	r.release()
	failed = result.Outcome == reconcile.Failed || result.Err != nil
	return c.end(r, failed) && failed
}

func (r *run) attempt(ctx context.Context) *reconcile.Result {
	c := r.controller
	host := &hosting.Host{OnIdle: r.onIdle, OnWait: r.onWait}
	logging := c.runLog
	logging.Warnings = &r.resource.warnings
	r.log = runlog.New(c.log.Handler(), r.request.Resource.Ref, &host.Secrets, logging)
	host.Logger, r.started = r.log.Logger, time.Time{}
	result := c.reconciler.Run(ctx, r.request, c.operator.Development.attend(r.request.Resource.Ref, reconcile.Environment{
		Client:      c.operator.client,
		Census:      &c.census,
		Host:        host,
		Observer:    r.log.Observe,
		Brief:       !c.runLog.Results,
		CleanupTime: c.operator.cleanupTime(),
		OnStart:     r.onStart,
		WhenSlow:    r.whenSlow,
		OnStale:     c.onStale(r.name),
	}))
	if !r.started.IsZero() {
		c.metrics.inFlight.Dec()
	}
	return &result
}

// onStale outlives the run, so it holds on to nothing of it.
func (c *kindController) onStale(name key) func(kube.StaleRead) {
	return func(stale kube.StaleRead) {
		c.schedule(name, func(s *triggers.Schedule) {
			s.Changed(reconcile.Read, triggers.Change{Object: stale.Ref, Writer: stale.Writer, Drift: stale.Drift})
		})
	}
}

func (r *run) onStart(start reconcile.Start) {
	if start.Cause == reconcile.Delete {
		// The news of the deletion may have come just before the run read of it.
		r.mu.Lock()
		r.finalizing = true
		r.withdraw()
		r.mu.Unlock()
	}
	r.started = time.Now()
	r.controller.metrics.inFlight.Inc()
	r.log.Start(start)
}

func (r *run) onIdle() (resume func()) {
	r.log.Waiting()
	r.idle.Add(1)
	retake := r.slot.idle(r.ctx)
	return func() {
		r.idle.Add(-1)
		retake()
	}
}

func (r *run) onWait() (resume func()) {
	r.countWait(1)
	endIdle := r.onIdle()
	return func() {
		r.countWait(-1)
		endIdle()
	}
}

func (r *run) countWait(change int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waits += change; r.waits > 0 && r.interruption != nil {
		r.cancel(r.interruption)
	}
}

// interrupt ends the run as soon as it only waits, and after grace whatever it is
// doing. The finalizer's run is never interrupted.
func (r *run) interrupt(why error, grace time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finalizing {
		return
	}
	if r.deadline == nil && grace != forever {
		r.deadline = time.AfterFunc(grace, func() { r.cancel(why) })
	}
	if r.interruption = why; r.waits > 0 {
		r.cancel(why)
	}
}

// withdraw needs r.mu.
func (r *run) withdraw() {
	if r.deadline != nil {
		r.deadline.Stop()
	}
	r.interruption = nil
}

func (r *run) release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.withdraw()
	r.cancel(nil)
}

func (r *run) isFinalizing() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.finalizing
}

// A run that ends sooner than slowAfter has no need to say that it is running.
const slowAfter = time.Second

// whenSlow implements reconcile.Environment.WhenSlow.
//
// In a burst, runs are slow because they are many, and one more write for each
// would make them slower. So a run that is not waiting for anything is charged
// only its share of the time.
func (r *run) whenSlow(announce func()) (stop func()) {
	stopped, ended := make(chan struct{}), make(chan struct{})
	timer := time.AfterFunc(slowAfter, func() {
		defer close(ended)
		for charged := r.share(); charged < 1; charged += r.share() {
			select {
			case <-stopped:
				return
			case <-time.After(slowAfter):
			}
		}
		announce()
	})
	return func() {
		if !timer.Stop() {
			close(stopped)
			<-ended
		}
	}
}

// share returns the part of the present moment that is charged to the run.
func (r *run) share() float64 {
	if r.idle.Load() > 0 {
		return 1
	}
	r.controller.mu.Lock()
	defer r.controller.mu.Unlock()
	working := 1
	for _, other := range r.controller.running {
		if other != r && other.idle.Load() == 0 {
			working++
		}
	}
	return 1 / float64(working)
}
