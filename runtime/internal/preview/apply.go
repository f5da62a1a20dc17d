package preview

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Subject is an object that its author applies or deletes.
type Subject struct {
	model.Manifest
	// Namespace is where the object goes if it names none.
	Namespace string
	// Job is nil for an object that is not watched.
	Job *reconcile.Job
}

// Apply puts each object in the cluster, as kubectl would, and runs those that are watched.
func (p *Preview) Apply(ctx context.Context, subjects []Subject) error {
	for _, subject := range subjects {
		plan, err := p.put(ctx, subject)
		if err == nil && subject.Job != nil {
			err = p.run(ctx, plan)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Delete deletes resources, and runs their finalizers.
func (p *Preview) Delete(ctx context.Context, resources []Subject) error {
	for _, resource := range resources {
		if resource.Job.Finalizer == nil {
			return fmt.Errorf("%s: the watch has no finalizer, so nothing runs on deletion; add one, or leave out --delete", resource.Job.Position)
		}
		if err := p.prelude(ctx, resource); err != nil {
			return err
		}
	}
	p.Server.Checkpoint()
	for _, resource := range resources {
		plan, err := p.plan(ctx, resource)
		if err != nil {
			return err
		}
		held := p.hasFinalizer(ctx, plan)
		if err := p.Server.BeginDeletion(ctx, plan.Resource); err != nil {
			return fmt.Errorf("%s: %w", resource.Place, err)
		}
		if !held {
			p.note("%s lacks the finalizer %s, so nothing runs when it is deleted", plan.Resource, plan.Job.Finalizer.Name)
		} else if err := p.run(ctx, plan); err != nil {
			return err
		}
	}
	return nil
}

// prelude brings a cluster in memory to where it is before a deletion. A resource
// that lacks its finalizer has never been run, so that is done, in silence.
func (p *Preview) prelude(ctx context.Context, resource Subject) error {
	if p.Live != nil {
		return nil
	}
	plan, err := p.put(ctx, resource)
	if err != nil || p.hasFinalizer(ctx, plan) {
		return err
	}
	notes, progress := p.Notes, p.Progress
	p.Notes, p.Progress = io.Discard, nil
	err = p.run(ctx, plan)
	p.Notes, p.Progress, p.noted, p.passedOver = notes, progress, map[string]bool{}, 0
	if err != nil && ctx.Err() == nil {
		p.note("the run before the deletion failed, so the cluster lacks what it had yet to make: %v", err)
	}
	return context.Cause(ctx)
}

func (p *Preview) hasFinalizer(ctx context.Context, plan placement) bool {
	object, _ := p.get(ctx, plan.Resource) // the next use of the resource reports the error
	return slices.Contains(object.Strings("metadata", "finalizers"), plan.Job.Finalizer.Name)
}

// plan finds a subject's place in the cluster.
func (p *Preview) plan(ctx context.Context, subject Subject) (plan placement, err error) {
	object := subject.Object
	if subject.Job != nil {
		object = object.With(subject.Job.GroupVersion().String(), "apiVersion")
	}
	namespace := cmp.Or(object.String("metadata", "namespace"), subject.Namespace)
	p.Server.Expect(object.With(namespace, "metadata", "namespace"))
	kind, err := p.Server.Resolve(ctx, object.String("apiVersion"), object.String("kind"))
	if err != nil {
		return plan, fmt.Errorf("%s: %w", subject.Place, err)
	}
	plan.Job, plan.Cause, plan.Resource = subject.Job, reconcile.Resume, plugin.Ref{Kind: kind, Name: object.String("metadata", "name")}
	if kind.Namespaced {
		plan.Resource.Namespace = namespace
	}
	return plan, nil
}

// put creates an object, or gives the one that exists the subject's content,
// labels and annotations.
func (p *Preview) put(ctx context.Context, subject Subject) (plan placement, err error) {
	defer p.unrecorded()()
	if subject.Object, err = p.Convert(ctx, subject); err != nil {
		return plan, err
	}
	if plan, err = p.plan(ctx, subject); err != nil {
		return plan, err
	}
	ref, object, secrets := plan.Resource, subject.Object.Without("metadata", "resourceVersion"), &redact.Secrets{}
	p.keep(secrets)
	session := p.client.Session(kube.SessionOptions{Secrets: secrets})
	defer session.Close()
	old, err := session.Get(ctx, ref)
	if err == nil {
		object = overlaid(ref.Kind, old, object)
	} else if !plugin.IsNotFound(err) {
		return plan, p.refused(subject, err)
	}
	if object, err = p.admit(ctx, session, subject, ref, old, object); err != nil {
		return plan, err
	}
	options := plugin.WriteOptions{Warn: func(warning string) { p.warn(subject, warning) }}
	if old == nil {
		plan.Cause = reconcile.Create
		return plan, p.refused(subject, p.create(ctx, session, ref, object, options))
	}
	object, err = session.Replace(ctx, ref, object, options)
	if object.String("metadata", "resourceVersion") != old.String("metadata", "resourceVersion") {
		plan.Cause = reconcile.Update
	}
	return plan, p.refused(subject, err)
}

func (p *Preview) warn(subject Subject, warning string) {
	display.Warnings(p.Notes, p.mask).Warn(warning, "at", subject.Place)
}

// refused places and masks the API server's error, which may be nil.
func (p *Preview) refused(subject Subject, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %s", subject.Place, p.mask(err.Error()))
}

// create keeps, in memory, the uid and status of a resource that was read from a cluster.
func (p *Preview) create(ctx context.Context, session *kube.Session, ref plugin.Ref, object *value.Map, options plugin.WriteOptions) error {
	if options.DryRun = p.Live == nil; options.DryRun && ref.Namespace != "" {
		if err := p.Server.AddNamespace(ref.Namespace); err != nil {
			return err
		}
	}
	if _, err := session.Create(ctx, ref, object, options); err != nil || p.Live != nil {
		return err
	}
	return p.Server.Seed(object, ref.Namespace)
}

// unrecorded keeps the requests until its result is called out of Requests, but for those of tasks.
func (p *Preview) unrecorded() (resume func()) {
	before := p.Requests()
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		made := slices.DeleteFunc(p.requests[len(before):], func(request Request) bool { return request.At.File == "" })
		p.requests = append(before, made...)
	}
}

func overlaid(kind *plugin.Kind, old, given *value.Map) *value.Map {
	if patch.HasType(kind) {
		return py.Merge(old, given.Without("metadata", "uid"), true) // the server has filled in much of it
	}
	object := given.With(old.Dig("metadata"), "metadata")
	if old.Has("status") {
		object = object.With(old.Dig("status"), "status")
	}
	for _, field := range []string{"labels", "annotations"} {
		for key, text := range given.Map("metadata", field).All() {
			object = object.With(text, "metadata", field, value.Str(key))
		}
	}
	return object
}

func (p *Preview) keep(secrets *redact.Secrets) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.secrets = append(p.secrets, secrets)
}
