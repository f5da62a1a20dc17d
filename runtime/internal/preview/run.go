package preview

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/crd"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// defaultPeriod is that of an operator without --reconcile-period.
const defaultPeriod = 10 * time.Hour

// run does what an operator's run does, apart from Events.
func (p *Preview) run(ctx context.Context, r *resource, event reconcile.Event) error {
	object, err := p.Get(ctx, r.ref)
	if err != nil {
		return err
	}
	job := JobOf(p.Jobs, object)
	if uid := object.String("metadata", "uid"); job == nil || uid != r.uid {
		*r = resource{ref: r.ref, applied: r.applied, schema: r.schema, runs: r.runs, uid: uid}
	}
	if job == nil {
		return nil // it is gone, or its watch's selector leaves it out
	}
	if r.reconciler, err = p.reconcilerOf(ctx, job); err != nil {
		return err
	}
	r.ref.Kind = r.reconciler.Served
	r.schema = p.schemaOrNil(ctx, r.ref.Kind)
	if r.applied {
		p.Server.Include(r.ref)
	}
	leave := p.enter(progress{resource: r})
	r.running, r.observed = true, nil
	result := r.reconciler.Run(ctx, reconcile.Request{
		Resource: kube.Owner{Ref: r.ref, UID: r.uid}, Event: event, State: r.state, Force: r.runs == 0 && !p.Test,
	}, p.environment(ctx, r.ref.Namespace))
	r.running = false
	leave()
	p.remember(ctx, r, result)
	return context.Cause(ctx)
}

func (p *Preview) reconcilerOf(ctx context.Context, job *reconcile.Job) (*reconcile.Reconciler, error) {
	if known := p.reconcilers[job]; known != nil {
		return known, nil
	}
	kind, err := p.Resolve(ctx, job.GroupVersion().String(), job.Kind)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", job.Position, err)
	}
	own := *job
	own.Watch = new(*job.Watch)
	own.ReconcilePeriod = cmp.Or(own.ReconcilePeriod, defaultPeriod)
	reconciler := reconcile.New(own, kind)
	reconciler.SetSchema(p.schemaOrNil(ctx, kind))
	p.reconcilers[job] = reconciler
	return reconciler, nil
}

func (p *Preview) environment(ctx context.Context, namespace string) reconcile.Environment {
	p.Runs++
	host := &hosting.Host{Setup: hosting.Setup{
		Gate: p.permit, PasswordFile: p.passwordFile, Scratch: p.scratch, NoWait: !p.hasNodes, Clock: p.now,
		ProgramEnv: p.programEnv, Logger: display.Warnings(notebook{p}, p.mask),
	}}
	if p.Env != nil {
		host.Env = p.Env(namespace)
	}
	if p.Seed != "" {
		host.Entropy = entropy{p}
	}
	if p.Test {
		host.Answers = answers{p}
	}
	p.keep(&host.Secrets)
	return reconcile.Environment{
		Client: p.client,
		Host:   host,
		Cluster: func(session *kube.Session) hosting.Cluster {
			return &cluster{Session: session, preview: p, meanwhile: func() { p.meanwhile(ctx) }}
		},
		Observer: func(event engine.Event) { p.observe(ctx, event) },
		Brief:    p.Progress == nil,
		Excuse:   p.excuse,
	}
}

// schemaOrNil is schemaOf for a caller that can go on without the schema.
func (p *Preview) schemaOrNil(ctx context.Context, kind *plugin.Kind) *openapi.Schema {
	if schema, known := p.schemas[kind]; known {
		return schema
	}
	schema, err := p.schemaOf(ctx, kind)
	p.schemas[kind] = schema
	if err != nil {
		p.note("could not read the resource's schema, so its password fields are not masked: %s", p.mask(err.Error()))
	}
	return schema
}

func (p *Preview) schemaOf(ctx context.Context, kind *plugin.Kind) (*openapi.Schema, error) {
	if own := p.Server.Schema(kind); own != nil {
		return (*openapi.Schema)(own.OpenAPI), nil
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
	p.current = progress{resource: p.current.resource, task: task}
}

func (p *Preview) observe(ctx context.Context, event engine.Event) {
	if p.Progress != nil {
		p.Progress.Observe(event)
	}
	if event.Withheld != nil && event.Withheld.Effect == engine.Unknown && !p.Test {
		p.note("passed over '%s', which needs the unknown value of %s", event.Name, event.Withheld.Target)
	}
	switch event.Kind {
	case engine.TaskStart:
		p.setTask(event)
	case engine.Retry:
		p.meanwhile(ctx)
	case engine.TaskDone:
		if event.Status != engine.Skipped {
			p.Reached[event.Position] = true
		}
		if event.Module != nil && event.Module.Waits {
			p.meanwhile(ctx)
		}
		p.setTask(engine.Event{})
	}
}

// excuse lets a task end although its until is not met, unless that is known to be the truth.
func (p *Preview) excuse() bool {
	if p.Test || p.inProgress().decided {
		return false
	}
	p.passOver("went on although the task's until is not met")
	return true
}
