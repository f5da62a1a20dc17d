package preview

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller"
	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/crd"
	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func (p *Preview) run(ctx context.Context, plan controller.Rehearsal) (err error) {
	if plan.Schema, err = p.schemaOf(ctx, plan.Resource.Kind); err != nil {
		p.note("could not read the resource's schema, so its password fields are not masked: %s", p.mask(err.Error()))
	}
	p.resources = append(p.resources, plan)
	p.Server.Include(plan.Resource)
	plan.Prepare = func(host *plugin.Host) {
		p.keep(&host.Secrets)
		host.Gate, host.Scratch, host.NoWait, host.Clock, host.Entropy = p.permit, p.scratch, true, p.clock, p.entropy
	}
	plan.Adjust = func(options *engine.Options, session *kube.Session) {
		host := options.Host
		inner, _ := host.Cluster(ctx) // the controller's is always there
		guarded := &cluster{Cluster: inner, preview: p, session: session}
		host.Connect = func(context.Context) (plugin.Cluster, error) { return guarded, nil }
		host.ProgramEnv, host.Logger = p.programEnv, display.Warnings(p.Notes, p.mask)
		options.Observer, options.Excuse = func(event engine.Event) { p.observe(ctx, event) }, p.excuse
	}
	requeue, err := controller.Rehearse(ctx, plan)
	p.setTask(engine.Event{})
	if requeue != nil {
		p.note("the run ended early, and asked for another in %s", requeue.After)
	}
	if err != nil && p.passedOver > 0 && ctx.Err() == nil {
		err = errors.Join(err, errors.New("this failure may follow from what was passed over"))
	}
	return err
}

func (p *Preview) schemaOf(ctx context.Context, kind *plugin.Kind) (schema *crd.Schema, err error) {
	if own := p.Server.Schema(kind); own != nil {
		text, err := value.AppendJSON(nil, own)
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
		if strings.HasSuffix(event.Action, "pause") || strings.HasSuffix(event.Action, "wait_for") {
			p.Server.Settle(ctx)
		}
		p.setTask(engine.Event{})
	}
}

func (p *Preview) excuse() bool {
	p.passOver("went on although the task's until is not met")
	return true
}
