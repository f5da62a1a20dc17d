package preview

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/internal/spell"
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

// JobOf returns nil for an object that is not watched. It prefers a watch of the object's own version.
func JobOf(jobs []reconcile.Job, object *value.Map) (found *reconcile.Job) {
	kind := schema.FromAPIVersionAndKind(object.String("apiVersion"), object.String("kind"))
	for i, job := range jobs {
		if job.GroupKind() != kind.GroupKind() || !(model.Manifest{Object: object}).Matches(job.Selector) {
			continue
		}
		convertible := !scheme.Scheme.Recognizes(job.GroupVersionKind) // only the API server can convert its own kinds
		if job.Version == kind.Version || found == nil && convertible {
			found = &jobs[i]
		}
	}
	return found
}

// Subject returns a manifest with its job.
func (p *Preview) Subject(manifest model.Manifest, namespace string) Subject {
	return Subject{Manifest: manifest, Namespace: namespace, Job: JobOf(p.Jobs, manifest.Object)}
}

// Apply puts the objects in the cluster, and runs the operator until it is at rest.
// The error holds each failure that lasts.
func (p *Preview) Apply(ctx context.Context, subjects []Subject) error {
	for _, subject := range subjects {
		if _, err := p.Put(ctx, subject); err != nil {
			return err
		}
	}
	return p.conclude(ctx)
}

// Delete deletes resources, and runs their finalizers.
func (p *Preview) Delete(ctx context.Context, resources []Subject) error {
	for _, resource := range resources {
		if resource.Job.Finalizer == nil {
			return fmt.Errorf("%s: the watch has no finalizer, so nothing runs on deletion; add one, or leave out --delete", resource.Job.Position)
		}
	}
	if err := p.prelude(ctx, resources); err != nil {
		return err
	}
	p.Server.Checkpoint()
	for _, resource := range resources {
		ref, err := p.Place(ctx, resource)
		if err != nil {
			return err
		}
		if !p.hasFinalizer(ctx, ref, resource.Job) {
			p.note("%s lacks the finalizer %s, so nothing runs when it is deleted", ref, resource.Job.Finalizer.Name)
		}
		if err := p.Server.BeginDeletion(ctx, ref); err != nil {
			return fmt.Errorf("%s: %w", resource.Place, err)
		}
		p.noteApplied(ref, reconcile.Delete)
	}
	return p.conclude(ctx)
}

// prelude brings a cluster in memory to where it is before a deletion. A resource
// that lacks its finalizer has never been run, so that is done, in silence.
func (p *Preview) prelude(ctx context.Context, resources []Subject) error {
	if p.Live != nil {
		return nil
	}
	for _, resource := range resources {
		ref, err := p.Put(ctx, resource)
		if err != nil {
			return err
		}
		if p.hasFinalizer(ctx, ref, resource.Job) {
			p.runOf(ref).pending = reconcile.Event{}
		}
	}
	notes, progress := p.Notes, p.Progress
	p.Notes, p.Progress = io.Discard, nil
	err := p.conclude(ctx)
	p.Notes, p.Progress, p.noted = notes, progress, map[string]bool{}
	if len(p.TakeOmissions()) > 0 && err == nil {
		p.passOver("the run before the deletion passed over something, so the cluster may lack objects")
	} else if err != nil && ctx.Err() == nil {
		p.passOver("the run before the deletion failed, so the cluster lacks what it had yet to make: %v", err)
	}
	return context.Cause(ctx)
}

func (p *Preview) hasFinalizer(ctx context.Context, ref plugin.Ref, job *reconcile.Job) bool {
	object, _ := p.Get(ctx, ref) // the next use of the resource reports the error
	return slices.Contains(object.Strings("metadata", "finalizers"), job.Finalizer.Name)
}

// Place finds a subject's place in the cluster.
func (p *Preview) Place(ctx context.Context, subject Subject) (ref plugin.Ref, err error) {
	object := subject.Object
	if subject.Job != nil {
		object = object.With(subject.Job.GroupVersion().String(), "apiVersion")
	}
	if err := p.checkSpelling(ctx, subject); err != nil {
		return ref, err
	}
	namespace := cmp.Or(object.String("metadata", "namespace"), subject.Namespace)
	p.Server.Expect(object.With(namespace, "metadata", "namespace"))
	if ref.Kind, err = p.Resolve(ctx, object.String("apiVersion"), object.String("kind")); err != nil {
		return ref, fmt.Errorf("%s: %w", subject.Place, err)
	}
	if ref.Name = object.String("metadata", "name"); ref.Kind.Namespaced {
		ref.Namespace = namespace
	}
	return ref, nil
}

// checkSpelling refuses a kind that the cluster lacks, and that is one slip from a watched one.
// It would be taken for someone else's, and nothing would run.
func (p *Preview) checkSpelling(ctx context.Context, subject Subject) error {
	given := schema.FromAPIVersionAndKind(subject.Object.String("apiVersion"), subject.Object.String("kind")).GroupKind()
	var watched []string
	for _, job := range p.Jobs {
		watched = append(watched, job.GroupKind().String())
	}
	meant := spell.Slip(given.String(), watched)
	if meant == "" {
		return nil
	}
	kinds, _ := p.Kinds(ctx) // the use of the kind meets the error
	if slices.ContainsFunc(kinds, func(kind *plugin.Kind) bool { return kind.Group == given.Group && kind.Kind == given.Kind }) {
		return nil
	}
	return fmt.Errorf("%s: the cluster has no kind %s; did you mean '%s'? If not, give its CRD", subject.Place, given, meant)
}

// Give puts an object in the cluster, with its status, as if it had always been there. It asks
// no webhook, and the operator does not run the object until it is changed.
func (p *Preview) Give(ctx context.Context, subject Subject) (err error) {
	defer p.unrecorded()()
	if subject.Object, err = p.Convert(ctx, subject); err != nil {
		return err
	}
	if err := p.checkSpelling(ctx, subject); err != nil {
		return err
	}
	if !p.isReal() {
		// This comes first, so that a kind which has no CRD gets its scope from the object.
		if err := p.Server.Seed(subject.Object, subject.Namespace); err != nil {
			return fmt.Errorf("%s: %w", subject.Place, err)
		}
	}
	ref, err := p.Place(ctx, subject)
	if err != nil {
		return err
	}
	if p.isReal() {
		if err := p.giveForReal(ctx, ref, subject); err != nil {
			return p.refused(subject, err)
		}
	} else if p.Test {
		for _, warning := range p.Server.Dropped(ctx, ref.Kind, subject.Object) {
			p.warn(subject, warning)
		}
	}
	object, err := p.Get(ctx, ref)
	p.noteGiven(ref, object, subject.Object.Bool("status"))
	return err
}

func (p *Preview) giveForReal(ctx context.Context, ref plugin.Ref, subject Subject) error {
	session := p.live.Session(kube.SessionOptions{})
	defer session.Close()
	object := subject.Object.Without("metadata", "resourceVersion").Without("metadata", "uid")
	if _, err := session.Create(ctx, ref, object, p.writeOptions(subject)); err != nil || !hasStatus(ref.Kind) || !object.Bool("status") {
		return err
	}
	return p.patchStatus(ctx, session, ref, object.Dig("status"), p.writeOptions(subject))
}

func hasStatus(kind *plugin.Kind) bool { return slices.Contains(kind.Subresources, "status") }

func (p *Preview) patchStatus(ctx context.Context, session *kube.Session, ref plugin.Ref, status value.Value, options plugin.WriteOptions) error {
	options.Subresource = "status"
	_, err := session.Patch(ctx, ref, plugin.MergePatch, value.MapOf("status", status), options)
	return err
}

// Put creates an object as kubectl would, or gives the one that exists the subject's
// content, labels and annotations. A resource is then due to run.
func (p *Preview) Put(ctx context.Context, subject Subject) (ref plugin.Ref, err error) {
	defer p.unrecorded()()
	if subject.Object, err = p.Convert(ctx, subject); err != nil {
		return ref, err
	}
	if ref, err = p.Place(ctx, subject); err != nil {
		return ref, err
	}
	object, session := subject.Object.Without("metadata", "resourceVersion"), p.authorSession()
	defer session.Close()
	old, err := session.Get(ctx, ref)
	if err == nil {
		object = overlaid(ref.Kind, old, object)
	} else if !plugin.IsNotFound(err) {
		return ref, p.refused(subject, err)
	}
	return ref, p.write(ctx, session, subject, ref, old, object)
}

// Edit merges the subject's object, which is a JSON merge patch, into the object at ref.
// A status that it sets stays until the object's spec changes.
func (p *Preview) Edit(ctx context.Context, ref plugin.Ref, subject Subject) error {
	session, edit := p.authorSession(), subject.Object
	defer session.Close()
	old, err := session.Get(ctx, ref)
	if err != nil {
		return p.refused(subject, err)
	}
	if hasStatus(ref.Kind) {
		edit = edit.Without("status")
	}
	switch subject.Job = JobOf(p.Jobs, old); {
	case edit.Len() == 0:
	case subject.Job == nil:
		_, err = session.Patch(ctx, ref, plugin.MergePatch, edit, p.writeOptions(subject))
		err = p.refused(subject, err)
	default:
		var object *value.Map
		if object, err = (patch.Write{Kind: ref.Kind, Type: plugin.MergePatch, Body: edit}).Result(old); err == nil {
			err = p.write(ctx, session, subject, ref, old, object)
		}
	}
	if err != nil || !subject.Object.Has("status") {
		return err
	}
	if hasStatus(ref.Kind) {
		if err := p.patchStatus(ctx, session, ref, subject.Object.Dig("status"), p.writeOptions(subject)); err != nil {
			return p.refused(subject, err)
		}
	}
	object, err := p.Get(ctx, ref)
	p.noteGiven(ref, object, true)
	return err
}

// Remove deletes an object as kubectl would.
func (p *Preview) Remove(ctx context.Context, ref plugin.Ref) error {
	session := p.client.Session(kube.SessionOptions{})
	defer session.Close()
	_, err := session.Delete(ctx, ref, value.MapOf("propagationPolicy", "Background"), plugin.WriteOptions{})
	return err
}

func (p *Preview) authorSession() *kube.Session {
	secrets := &redact.Secrets{}
	p.keep(secrets)
	return p.client.Session(kube.SessionOptions{Secrets: secrets})
}

// write has object admitted, and stores it. old is nil on creation.
func (p *Preview) write(ctx context.Context, session *kube.Session, subject Subject, ref plugin.Ref, old, object *value.Map) error {
	object, err := p.admit(ctx, session, subject, ref, old, object)
	if err != nil {
		return err
	}
	cause := reconcile.Create
	if old == nil {
		err = p.create(ctx, session, ref, object, p.writeOptions(subject))
	} else {
		_, err = session.Replace(ctx, ref, object, p.writeOptions(subject))
		cause = reconcile.Resume
	}
	if err == nil && subject.Job != nil {
		p.noteApplied(ref, cause)
	}
	return p.refused(subject, err)
}

func (p *Preview) writeOptions(subject Subject) plugin.WriteOptions {
	return plugin.WriteOptions{Warn: func(warning string) { p.warn(subject, warning) }}
}

// TakeWarnings returns what the API server and the webhooks have warned the author of since the last call.
func (p *Preview) TakeWarnings() (warnings []string) {
	warnings, p.warnings = p.warnings, nil
	return warnings
}

func (p *Preview) warn(subject Subject, warning string) {
	p.warnings = append(p.warnings, p.mask(warning))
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
	if err := p.Server.Seed(object, ref.Namespace); err != nil {
		return err
	}
	created, err := p.Get(ctx, ref)
	p.noteGiven(ref, created, false)
	return err
}

// unrecorded keeps the requests until its result is called out of Requests, but for those of tasks.
func (p *Preview) unrecorded() (resume func()) {
	before := p.Requests()
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		made := slices.DeleteFunc(p.requests[len(before):], func(request Request) bool { return request.At.File == "" })
		p.requests = slices.Concat(before, made)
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
