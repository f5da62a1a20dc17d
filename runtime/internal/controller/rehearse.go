package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/crd"
	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/status"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A Rehearsal is one run of a resource outside an operator, as `render` and `diff` make.
type Rehearsal struct {
	// Options supplies Engine, Play and InjectOwnerRef.
	Options
	Job    Job
	Client *kube.Client
	// Resource is in the cluster already. Created and Edited say what has just happened to it.
	Resource        plugin.Ref
	Created, Edited bool
	// Schema is the resource's, or nil.
	Schema *crd.Schema
	// Prepare is given the run's host first of all.
	Prepare func(*plugin.Host)
	// Adjust has the last word on how the playbook runs. session is behind the host's cluster.
	Adjust func(options *engine.Options, session *kube.Session)
}

// Rehearse does to the cluster what an operator's run does, apart from Events:
// the finalizer, the playbook and the status. The error holds each failure.
func Rehearse(ctx context.Context, plan Rehearsal) (requeue *plugin.Requeue, err error) {
	plan.Logger = slog.New(slog.DiscardHandler)
	c := newKindController(&operator{Options: plan.Options, client: plan.Client, runs: ctx}, plan.Job, plan.Resource.Kind)
	style := c.plainStyle()
	style.Schema, c.pool = plan.Schema, nil
	c.style.Store(style)

	var request reconcile.Request
	request.Namespace, request.Name = plan.Resource.Namespace, plan.Resource.Name
	known := &resource{pending: causeResume}
	if plan.Created {
		known.pending = causeCreate
	} else if plan.Edited {
		known.pending = causeUpdate
	}
	r := c.newRun(request, known)
	defer r.cancel(nil)
	r.adjust = plan.Adjust
	plan.Prepare(&r.host)
	r.own = r.client.Session(kube.SessionOptions{Secrets: &r.host.Secrets})
	defer r.own.Close()
	if r.object, err = r.own.Get(ctx, plan.Resource); err != nil {
		return nil, err
	}
	known.uid = r.object.String("metadata", "uid")
	for _, password := range plan.Schema.Passwords(r.object) {
		r.host.Secrets.Add(password)
	}
	r.started = r.host.Now()
	r.needed()              // for the cause: a failure that was permanent is tried again too
	r.newGeneration = false // or the status would depend on how long the run takes
	if r.causes == causeDelete && !r.hasFinalizer(r.object) {
		return nil, nil
	}
	return r.concludeRehearsal(r.work())
}

func (r *run) concludeRehearsal(end ending) (*plugin.Requeue, error) {
	var problems []error
	for _, failure := range end.failures {
		if failure.File == "" {
			problems = append(problems, errors.New(r.messageOf(failure)))
		} else {
			problems = append(problems, failure)
		}
	}
	if r.causes == causeDelete && end.phase() == status.Ready {
		problems = append(problems, r.removeFinalizer())
	}
	if err := unlessGone(r.writeStatus(r.reportOf(end), end.wrote)); err != nil && r.ctx.Err() == nil {
		problems = append(problems, fmt.Errorf("writing the status: %s", r.host.Secrets.Mask(err.Error())))
	}
	return end.requeue, errors.Join(problems...)
}
