package preview

import (
	"context"
	"encoding/json"
	"errors"

	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/crd"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A placement is a subject in the cluster.
type placement struct {
	// Job is nil for an object that is not watched.
	Job      *reconcile.Job
	Resource plugin.Ref
	// Cause is what has just happened to it.
	Cause  reconcile.Cause
	Schema *crd.Schema
}

// run does what an operator's run does, apart from Events. The error holds each failure.
func (p *Preview) run(ctx context.Context, plan placement) (err error) {
	plan.Schema = p.schemaOrNil(ctx, plan.Resource.Kind)
	p.resources = append(p.resources, plan)
	p.Server.Include(plan.Resource)
	object, err := p.get(ctx, plan.Resource)
	if err != nil {
		return err
	}
	reconciler := reconcile.New(*plan.Job, plan.Resource.Kind)
	reconciler.SetSchema(plan.Schema)
	result := reconciler.Run(ctx, reconcile.Request{
		Resource: kube.Owner{Ref: plan.Resource, UID: object.String("metadata", "uid")},
		Event:    reconcile.Event{Cause: plan.Cause},
		Force:    true,
	}, p.environment(ctx, plan.Resource.Namespace))
	p.setTask(engine.Event{})
	switch {
	case result.Outcome == reconcile.Requeued:
		p.note("the run ended early, and asked for another in %s", result.After)
	case result.Outcome == reconcile.Waiting:
		p.note("the run ended early, as waiting: %s", result.Message)
	case result.Outcome == reconcile.Skipped && result.Err == nil:
		p.note("%s is suspended or being deleted, so it was not run", plan.Resource)
	case result.NotPruned != "":
		p.note("nothing was pruned, because the run was not complete: %s", result.NotPruned)
	}
	problems := []error{result.Err}
	for _, failure := range result.Failures {
		if failure.File == "" {
			problems = append(problems, errors.New(failure.Message))
		} else {
			problems = append(problems, failure)
		}
	}
	if err = errors.Join(problems...); err != nil && p.passedOver > 0 && ctx.Err() == nil {
		err = errors.Join(err, errors.New("this failure may follow from what was passed over"))
	}
	return err
}

func (p *Preview) environment(ctx context.Context, namespace string) reconcile.Environment {
	host := &hosting.Host{Setup: hosting.Setup{
		Gate: p.permit, Scratch: p.scratch, NoWait: true, Clock: p.clock, Entropy: p.entropy,
		ProgramEnv: p.programEnv, Logger: display.Warnings(p.Notes, p.mask),
	}}
	if p.Env != nil {
		host.Env = p.Env(namespace)
	}
	p.keep(&host.Secrets)
	return reconcile.Environment{
		Client:   p.client,
		Host:     host,
		Cluster:  func(session *kube.Session) hosting.Cluster { return &cluster{Session: session, preview: p} },
		Observer: func(event engine.Event) { p.observe(ctx, event) },
		Excuse:   p.excuse,
	}
}

func (p *Preview) get(ctx context.Context, ref plugin.Ref) (*value.Map, error) {
	session := p.client.Session(kube.SessionOptions{})
	defer session.Close()
	return session.Get(ctx, ref)
}

// schemaOrNil is schemaOf for a caller that can go on without the schema.
func (p *Preview) schemaOrNil(ctx context.Context, kind *plugin.Kind) *crd.Schema {
	schema, err := p.schemaOf(ctx, kind)
	if err != nil {
		p.note("could not read the resource's schema, so its password fields are not masked: %s", p.mask(err.Error()))
	}
	return schema
}

func (p *Preview) schemaOf(ctx context.Context, kind *plugin.Kind) (schema *crd.Schema, err error) {
	if own := p.Server.Schema(kind); own != nil {
		text, err := codec.AppendJSON(nil, own.OpenAPI)
		if err == nil {
			err = json.Unmarshal(text, &schema)
		}
		return schema, err
	}
	if p.Live == nil || patch.HasType(kind) {
		return nil, nil
	}
	core, err := corev1.NewForConfig(p.Live)
	if err != nil {
		return nil, err
	}
	return crd.Fetch(ctx, core.RESTClient(), kind)
}

func (p *Preview) setTask(task engine.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.task = task
}

func (p *Preview) observe(ctx context.Context, event engine.Event) {
	if p.Progress != nil {
		p.Progress.Observe(event)
	}
	if event.Withheld != nil && event.Withheld.Effect == engine.Unknown {
		p.note("passed over '%s', which needs the unknown value of %s", event.Name, event.Withheld.Target)
	}
	switch event.Kind {
	case engine.TaskStart:
		p.setTask(event)
	case engine.Retry:
		p.Server.Settle(ctx)
	case engine.TaskDone:
		if event.Module != nil && event.Module.Waits {
			p.Server.Settle(ctx)
		}
		p.setTask(engine.Event{})
	}
}

func (p *Preview) excuse() bool {
	p.passOver("went on although the task's until is not met")
	return true
}
