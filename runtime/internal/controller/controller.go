package controller

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/status"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A kindController runs the resources of one watch.
type kindController struct {
	*operator
	job      Job
	kind     *plugin.Kind
	settings kindSettings
	log      *slog.Logger
	metrics  *kindMetrics
	style    atomic.Pointer[status.Style]
	// pool is nil under a strict bound.
	pool  *pool
	queue priorityqueue.PriorityQueue[reconcile.Request]
	// eventsRefused says that the log has told of Events being forbidden.
	eventsRefused atomic.Bool

	mu        sync.Mutex
	resources map[reconcile.Request]*resource
	// running is kept by name apart from resources, so that a resource which is
	// recreated waits for its predecessor's run.
	running map[reconcile.Request]*run
	landed  sync.Cond
}

// A resource is what is remembered of one object between runs. None of it has to
// survive a restart.
type resource struct {
	uid string

	// These belong to kindController.mu.
	pending cause
	// trigger is the child or the read object behind a pending cause.
	trigger plugin.Ref
	next    timer
	// unreported is the failure of an unattended run, until a worker collects it.
	unreported error

	// history belongs to the resource's current run.
	history history
}

// A timer is a run that is to start by itself. The zero value is none.
type timer struct {
	at    time.Time
	cause cause
}

// timerIn takes a delay of zero for never, as controller-runtime does.
func timerIn(delay time.Duration, why cause) timer {
	if delay <= 0 {
		return timer{}
	}
	return timer{time.Now().Add(delay), why}
}

type history struct {
	// fingerprint and generation are those of the object that the last run saw.
	fingerprint string
	generation  int
	// failures counts a run that failed, and the retries that have failed since.
	failures int
	// failure is a digest of the message that was last announced, or "".
	failure string
	// permanentFor is the fingerprint that must not be tried again, or "".
	permanentFor string
}

func newKindController(o *operator, job Job, kind *plugin.Kind) *kindController {
	c := &kindController{
		operator:  o,
		job:       job,
		kind:      kind,
		log:       o.Logger.With("apiVersion", kind.APIVersion(), "kind", kind.Kind),
		metrics:   newKindMetrics(job.GroupVersionKind.String()),
		resources: map[reconcile.Request]*resource{},
		running:   map[reconcile.Request]*run{},
	}
	c.landed.L = &c.mu
	var warning error
	if c.settings, warning = o.settingsFor(job.Watch); warning != nil {
		c.log.Warn("An environment variable is ignored", "problem", warning.Error())
	}
	if c.settings.workers == 0 {
		c.settings.workers, c.pool = defaultWorkers, newPool()
	}
	return c
}

// Start implements manager.Runnable. It is called once this replica leads, and
// returns when ctx has ended and every run too.
func (c *kindController) Start(ctx context.Context) error {
	name := fmt.Sprintf("%s-%s-controller", strings.ToLower(c.kind.Kind), strings.ToLower(c.kind.Version))
	log := c.managerLog.WithValues("controller", name)
	workers, err := controller.NewUnmanaged(name, controller.Options{
		Reconciler:              c,
		MaxConcurrentReconciles: c.settings.workers,
		RateLimiter:             timers{c},
		UsePriorityQueue:        new(true),
		SkipNameValidation:      new(true), // two groups may have a kind of the same name
		CacheSyncTimeout:        10 * time.Minute,
		Logger:                  log,
		LogConstructor: func(request *reconcile.Request) logr.Logger {
			if request != nil {
				return logr.Discard() // a run logs for itself, with its secrets masked
			}
			return log
		},
	})
	if err != nil {
		return err
	}
	if err := workers.Watch(&triggers{kindController: c}); err != nil {
		return err
	}
	c.learnStyle(ctx)
	go c.followSchema(ctx)
	defer c.awaitRuns()
	return workers.Start(ctx)
}

func (c *kindController) awaitRuns() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.running) > 0 {
		c.landed.Wait()
	}
}

func (c *kindController) ref(request reconcile.Request) plugin.Ref {
	return plugin.Ref{Kind: c.kind, Namespace: request.Namespace, Name: request.Name}
}
