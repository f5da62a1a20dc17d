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
	runtime "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/triggers"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/runlog"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A key names a resource in its kind's queue.
type key = runtime.Request

// A kindController runs the resources of one watch.
type kindController struct {
	operator   *operator
	reconciler *reconcile.Reconciler
	kind       *plugin.Kind
	log        *slog.Logger
	runLog     runlog.Options
	metrics    *kindMetrics
	workers    int
	// pool is nil under a strict bound.
	pool   *pool
	queue  priorityqueue.PriorityQueue[key]
	census kube.Census
	// eventsRefused says that the log has told of Events being forbidden.
	eventsRefused atomic.Bool

	// The cache calls back with its own lock held, so it is never called with mu held.
	mu        sync.Mutex
	resources map[key]*resource
	// running is kept by name apart from resources, so that a resource which is
	// recreated waits for its predecessor's run.
	running map[key]*run
	// unfinished counts the runs, and the jobs that outlive them.
	unfinished int
	finished   sync.Cond
}

// A resource is what is remembered of one object between runs. None of it has to
// survive a restart.
type resource struct {
	uid      string
	schedule triggers.Schedule
	state    reconcile.State
	warnings runlog.Warnings
	// queries and missingKinds are those of the last playbook's record.
	queries      kube.Queries
	missingKinds []kube.KindName
	// forced says that the next run is to play even after a permanent failure.
	forced bool
	// uncounted says that a run failed unattended, and no worker has counted that yet.
	uncounted bool
	// unfinished is its part of the controller's.
	unfinished int
}

func newKindController(o *operator, job reconcile.Job, kind *plugin.Kind) *kindController {
	c := &kindController{
		operator:  o,
		kind:      kind,
		log:       o.Logger.With("apiVersion", kind.APIVersion(), "kind", kind.Kind),
		metrics:   newKindMetrics(job.GroupVersionKind.String()),
		resources: map[key]*resource{},
		running:   map[key]*run{},
	}
	c.finished.L = &c.mu
	settings, warning := o.settingsFor(job)
	if warning != nil {
		c.log.Warn("An environment variable is ignored", "problem", warning.Error())
	}
	job.Watch, job.Play.Verbosity = new(*job.Watch), settings.verbosity
	job.ReconcilePeriod = settings.period
	c.reconciler, c.runLog, c.workers = reconcile.New(job, kind), settings.log, settings.workers
	c.runLog.OnTaskEnd = c.metrics.timeTask
	if c.workers == 0 {
		c.workers, c.pool = defaultWorkers, newPool()
	}
	return c
}

// Start implements manager.Runnable. It is called once this replica leads, and
// returns when ctx has ended and every run too.
func (c *kindController) Start(ctx context.Context) error {
	name := fmt.Sprintf("%s-%s-controller", strings.ToLower(c.kind.Kind), strings.ToLower(c.kind.Version))
	log := c.operator.managerLog.WithValues("controller", name)
	workers, err := controller.NewUnmanaged(name, controller.Options{
		Reconciler:              c,
		MaxConcurrentReconciles: c.workers,
		RateLimiter:             scheduleLimiter{c},
		UsePriorityQueue:        new(true),
		SkipNameValidation:      new(true), // two groups may have a kind of the same name
		CacheSyncTimeout:        10 * time.Minute,
		Logger:                  log,
		LogConstructor: func(request *key) logr.Logger {
			if request != nil {
				return logr.Discard() // a run logs for itself, with its secrets masked
			}
			return log
		},
	})
	if err != nil {
		return err
	}
	if err := workers.Watch(&source{kindController: c}); err != nil {
		return err
	}
	if !c.reconciler.IsBuiltIn() {
		c.followSchema(ctx)
	}
	if c.reconciler.WatchReads {
		go c.followMissingKinds(ctx)
	}
	defer c.awaitRuns()
	return workers.Start(ctx)
}

// awaitRuns returns when the runs have ended, and their jobs too, or the operator has stopped waiting for those.
func (c *kindController) awaitRuns() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.unfinished > 0 {
		c.finished.Wait()
	}
}

func (c *kindController) isBusy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.unfinished > 0
}

func (c *kindController) owner(name key, known *resource) kube.Owner {
	return kube.Owner{Ref: plugin.Ref{Kind: c.kind, Namespace: name.Namespace, Name: name.Name}, UID: known.uid}
}

func keyOf(namespace, name string) (k key) {
	k.Namespace, k.Name = namespace, name
	return k
}
