package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/changes"
	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/status"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/limit"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const (
	periodAnnotation    = "ansible.sdk.operatorframework.io/reconcile-period"
	verbosityAnnotation = "ansible.sdk.operatorframework.io/verbosity"
)

// A run is one attempt to bring one resource into line.
type run struct {
	*kindController
	request  reconcile.Request
	resource *resource
	// ctx ends when the resource goes, or the operator gives up on its runs.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// finalizing says that the playbook is the finalizer's.
	finalizing atomic.Bool
	seat       *seat
	host       plugin.Host
	log        *slog.Logger
	// own is the session for the controller's reads and writes of the resource.
	own *kube.Session
	// writing keeps those writes apart from the playbook's, while it plays.
	writing sync.Mutex
	// waits counts what the playbook is waiting for.
	waits atomic.Int32
	// adjust is Rehearsal.Adjust, or nil.
	adjust func(*engine.Options, *kube.Session)

	causes  cause
	trigger plugin.Ref
	// retrying says that the time for a retry had come, whatever other causes there are.
	retrying bool
	// object is the resource as the run found it, and seen its fingerprint.
	object *value.Map
	seen   string
	// newGeneration says that no run has seen this generation of the spec.
	newGeneration bool
	// tracked is nil without trackChanges.
	tracked *changes.Comparison
	started time.Time
	// reported says that the last task's write carried the report of success.
	reported bool
	// next is the timer that holds once the run has ended.
	next timer
}

// An ending is how a run ended.
type ending struct {
	// recap is nil when no playbook ran to its end.
	recap    *engine.Recap
	failures []*engine.Failure
	requeue  *plugin.Requeue
	// wrote says that the playbook changed something in the cluster.
	wrote  bool
	period time.Duration
}

// fail adds a failure that is no task's.
func (e ending) fail(err error) ending {
	_, permanent := errors.AsType[*plugin.Permanent](err)
	e.failures = append(e.failures, &engine.Failure{Message: err.Error(), Permanent: permanent, Err: err})
	return e
}

// newRun needs c.mu.
func (c *kindController) newRun(request reconcile.Request, known *resource) *run {
	r := &run{kindController: c, request: request, resource: known, seat: c.pool.seat(), causes: known.pending, trigger: known.trigger, next: known.next}
	r.retrying = known.pending&causeRetry != 0
	r.ctx, r.cancel = context.WithCancelCause(c.runs)
	r.log = slog.New(&maskingHandler{next: c.log.Handler(), secrets: &r.host.Secrets, request: request})
	return r
}

// perform does the run with a share of the process's memory. A run that has to
// make room for another starts again, as if it had not begun.
func (r *run) perform() (err error) {
	ctx, causes, past := r.ctx, r.causes, r.resource.history
	limit.Run(ctx, func() func() { return r.seat.idle(ctx) }, func(ctx context.Context) {
		r.ctx, r.causes, r.resource.history = ctx, causes, past
		err = r.attempt()
		r.object, r.tracked, r.own, r.host.Connect, r.host.ProgramEnv = nil, nil, nil, nil, nil
	})
	return err
}

// attempt does the run, if it proves to be needed, and logs how it ended. The
// error is only for controller-runtime to count.
func (r *run) attempt() (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = r.retry(fmt.Errorf("internal error, please report it: %v\n%s", problem, debug.Stack()))
		}
	}()
	r.own = r.client.Session(kube.SessionOptions{Secrets: &r.host.Secrets})
	defer r.own.Close()
	if r.object, err = r.read(); errors.Is(err, errGone) || errors.Is(err, limit.ErrPreempted) {
		return nil
	} else if err != nil {
		return r.retry(fmt.Errorf("reading the resource: %w", err))
	}
	if !r.needed() {
		return nil
	}
	for _, password := range r.style.Load().Schema.Passwords(r.object) {
		r.host.Secrets.Add(password)
	}

	r.started = time.Now()
	r.logStart()
	r.metrics.inFlight.Inc()
	defer r.metrics.inFlight.Dec()
	return r.conclude(r.work())
}

// needed settles the run's cause, and reports whether there still is one.
func (r *run) needed() bool {
	past := &r.resource.history
	r.seen = r.fingerprint(r.object)
	if past.fingerprint == r.seen {
		if r.causes &^= causeUpdate; r.causes == 0 {
			return false
		}
	} else if past.fingerprint != "" {
		r.causes |= causeUpdate // the news of it may be yet to come
	}
	r.tracked = r.compare(r.object)
	if past.fingerprint == "" {
		r.recall()
	}
	if isDeleting(r.object) {
		r.causes = causeDelete
	}
	r.newGeneration = past.generation != generationOf(r.object) && past.fingerprint != r.seen
	past.fingerprint, past.generation, r.next = r.seen, generationOf(r.object), timer{}
	return past.permanentFor != r.seen && (r.causes != causeDelete || r.hasFinalizer(r.object))
}

// recall fills in the history of a resource that this process has not run yet.
func (r *run) recall() {
	past := &r.resource.history
	message, permanentFor := r.style.Load().LastFailure(r.object.Map("status"))
	if past.permanentFor = permanentFor; message != "" {
		past.failure = digest(message)
	}
	if r.causes&causeCreate == 0 || r.tracked != nil {
		r.causes = r.causes&causeUpdate | r.missed(r.object, r.tracked)
	}
	if r.causes == causeResume {
		past.generation = generationOf(r.object)
	}
}

// work does all that can fail the run.
func (r *run) work() ending {
	if r.causes == causeDelete {
		if err := r.job.Finalizer.Missing; err != nil {
			return ending{}.fail(err)
		}
		return r.play(r.job.Cleanup)
	}
	// A finalizer runs without what was omitted, so that the resource can be deleted.
	if err := r.own.Abridged(r.ref(r.request)); err != nil {
		return ending{}.fail(fmt.Errorf("the resource cannot be run: %w", err))
	}
	period, err := r.period()
	if err != nil {
		return ending{}.fail(err)
	}
	var record string
	if r.tracked != nil {
		if r.tracked.Unreadable != nil {
			r.log.Warn("The record of changes is replaced, so everything counts as added", "problem", r.tracked.Unreadable)
		}
		if record, err = r.tracked.Record(); err != nil {
			return ending{}.fail(err)
		}
	}
	if err := r.addFinalizer(); err != nil {
		return ending{}.fail(fmt.Errorf("adding the finalizer: %w", err))
	}

	end := r.play(r.job.Main)
	end.period = period
	if r.tracked != nil && end.phase() == status.Ready {
		if err := r.annotate(changes.Annotation, record); err != nil {
			return end.fail(fmt.Errorf("recording what was handled, for trackChanges: %w", err))
		}
	}
	return end
}

func (r *run) period() (time.Duration, error) {
	text, given := r.object.Map("metadata", "annotations").Get(periodAnnotation)
	if !given {
		return r.settings.period, nil
	}
	period, err := time.ParseDuration(value.Str(text))
	if err != nil {
		//nolint:staticcheck // the first words are ansible-operator's, which alerts may match
		return 0, fmt.Errorf("Unable to parse reconcile period annotation: %w; give %s a duration such as 30s or 5m", err, periodAnnotation)
	}
	return period, nil
}
