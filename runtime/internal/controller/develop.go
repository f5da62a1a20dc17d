package controller

import (
	"context"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Development is what an operator does for an author who is at work on it.
type Development struct {
	// Follow calls rerun whenever the resources of some jobs are to run again, until ctx ends.
	Follow func(ctx context.Context, rerun func([]reconcile.Job))
	// Attend may change the environment of each run.
	Attend func(resource plugin.Ref, env *reconcile.Environment)
}

// rerun runs every resource of some jobs as a restart would, and those that have failed permanently too.
func (o *operator) rerun(jobs []reconcile.Job) {
	for _, c := range o.started() {
		if !slices.ContainsFunc(jobs, func(job reconcile.Job) bool { return job.GroupVersionKind == c.reconciler.GroupVersionKind }) {
			continue
		}
		c.mu.Lock()
		for name, known := range c.resources {
			known.forced = true
			known.schedule.Edited() // what its runs did before says nothing of the next ones
			known.schedule.Add(reconcile.Resume)
			c.enqueue(name, known)
		}
		c.mu.Unlock()
	}
}

func (d *Development) attend(resource plugin.Ref, env reconcile.Environment) reconcile.Environment {
	if d != nil {
		d.Attend(resource, &env)
	}
	return env
}
