package controller

import (
	"context"
	"errors"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/status"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// ansible-operator writes "while running" before each run, so playbooks count on
// their resource having a status. A short run spares that write, unless its
// playbook could tell.

// A run that ends sooner than this has no need to say that it is running.
const announceAfter = time.Second

// whileRunning returns the resource with the status of a run in progress.
func (r *run) whileRunning() *value.Map {
	style := r.style.Load()
	if !style.Conditions {
		return r.object
	}
	object := r.object
	fields, _ := style.Fields(object.Map("status"), status.Report{Phase: status.Running, Generation: generationOf(object), Time: r.started})
	if conditions, kept := fields.Get("conditions"); kept {
		object = object.With(conditions, "status", "conditions")
	}
	return object
}

// sayRunning writes the status of a run in progress.
func (r *run) sayRunning() {
	r.writing.Lock()
	defer r.writing.Unlock()
	if err := r.writeStatus(status.Report{Phase: status.Running}, false); err != nil && r.ctx.Err() == nil && !errors.Is(err, errGone) {
		r.log.Warn("The status could not say that the run is in progress", "error", err)
	}
}

// later calls announce once the run has lasted a while, unless stop is called first.
//
// In a burst, runs are slow because they are many, and one more write for each
// would make them slower. So a run that is not waiting for anything is charged
// only its share of the time.
func (r *run) later(announce func()) (stop func()) {
	stopped, ended := make(chan struct{}), make(chan struct{})
	timer := time.AfterFunc(announceAfter, func() {
		defer close(ended)
		for charged := r.share(); charged < 1; charged += r.share() {
			select {
			case <-stopped:
				return
			case <-time.After(announceAfter):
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
	if r.waits.Load() > 0 {
		return 1
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	working := 1
	for _, other := range r.running {
		if other != r && other.waits.Load() == 0 {
			working++
		}
	}
	return 1 / float64(working)
}

// An announcingCluster gives a new resource its status before the playbook reads it.
type announcingCluster struct {
	plugin.Cluster
	kind     *plugin.Kind
	announce func()
}

func (c announcingCluster) Observe(ctx context.Context, query plugin.Query) {
	if query.Kind.Kind == c.kind.Kind && query.Kind.Group == c.kind.Group {
		c.announce()
	}
	c.Cluster.Observe(ctx, query)
}

func (c announcingCluster) Dial(ctx context.Context, connection plugin.Connection) (plugin.Cluster, error) {
	dialled, err := c.Cluster.Dial(ctx, connection)
	if dialled == c.Cluster {
		return c, nil
	}
	return dialled, err
}
