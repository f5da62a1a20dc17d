package preview

import (
	"cmp"
	"context"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/discovery"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/standin"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An Object is a name that the runs or their author have written to. It may be gone by now.
type Object struct {
	Ref plugin.Ref
	// Task is the last that changed it, with its position, or "".
	Task string
	// Made says that it was not in the cluster before.
	Made bool

	// uids are those that it has had.
	uids []string
	// version is that of its last write, and readyAt the one at which it was last made ready.
	version, readyAt string
	// statusFor is the state of which its author has given the status, or nil.
	statusFor *value.Map
}

// Objects returns them in the order of their first writes.
func (p *Preview) Objects() []*Object {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.objects)
}

// ObjectAt returns nil for a name that has not been written to.
func (p *Preview) ObjectAt(ref plugin.Ref) *Object {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byID[ownership.IDOf(ref)]
}

// Get returns an object as it is now, or nil. It must not be changed.
func (p *Preview) Get(ctx context.Context, ref plugin.Ref) (*value.Map, error) {
	found, err := p.Server.Look(ctx, plugin.Query{Ref: ref})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

func versionOf(object *value.Map) string { return object.String("metadata", "resourceVersion") }

// noteWrite needs p.mu. changed is false for a write that left the version as it was.
func (p *Preview) noteWrite(ref plugin.Ref, uid, version string) (o *Object, changed bool) {
	if o = p.byID[ownership.IDOf(ref)]; o == nil {
		o = &Object{Ref: ref}
		p.byID[ownership.IDOf(ref)], p.objects = o, append(p.objects, o)
	}
	if uid != "" && !slices.Contains(o.uids, uid) {
		o.uids = append(o.uids, uid)
	}
	if changed = version == "" || version != o.version; changed {
		o.version = version
		p.changes++
	}
	return o, changed
}

// noteRequest is the preview's watch: it hears of each write that has succeeded.
func (p *Preview) noteRequest(ctx context.Context, route standin.Route, reply []byte) {
	kind, err := p.Resolve(ctx, route.APIVersion, route.Resource)
	if err != nil || !discovery.Stored(kind) {
		return
	}
	metadata := rawjson.Dig(reply, "metadata")
	ref := plugin.Ref{Kind: kind, Namespace: route.Namespace, Name: cmp.Or(route.Name, rawjson.String(metadata, "name"))}
	p.mu.Lock()
	defer p.mu.Unlock()
	o, changed := p.noteWrite(ref, cmp.Or(rawjson.String(metadata, "uid"), rawjson.String(reply, "details", "uid")), rawjson.String(metadata, "resourceVersion"))
	if !changed {
		return
	}
	if task := p.current.task; task.Position.File != "" {
		o.Task = task.Position.String() + ": task '" + task.Name + "'"
	}
	if route.Verb == "delete" || rawjson.String(metadata, "deletionTimestamp") != "" {
		p.deletions++
	}
	cause := reconcile.Update
	if route.Verb == "create" && route.Subresource == "" {
		cause, o.Made = reconcile.Create, true
	}
	isWatched := slices.ContainsFunc(p.Jobs, func(job reconcile.Job) bool { return job.Group == kind.Group && job.Kind == kind.Kind })
	if isWatched && route.Subresource != "status" {
		p.resourceAt(ref).add(cause, nil)
	}
}

// noteGiven tells of an object that its author has put in the cluster, with its status or without.
func (p *Preview) noteGiven(ref plugin.Ref, object *value.Map, withStatus bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isNew := p.byID[ownership.IDOf(ref)] == nil
	o, _ := p.noteWrite(ref, object.String("metadata", "uid"), versionOf(object))
	if o.Made, o.statusFor = o.Made || isNew, nil; withStatus {
		o.statusFor = object
	}
}

// isDecided reports whether an object's status is a given fact, which no waiting will change:
// its author or the live cluster has said what it is, and the spec is still the same.
func (p *Preview) isDecided(ctx context.Context, ref plugin.Ref, object *value.Map) bool {
	var given *value.Map
	if o := p.ObjectAt(ref); o != nil {
		given = o.statusFor
	}
	if p.Live != nil && !p.Test {
		given = p.Server.Before(ctx, ref)
	}
	same := func(field string) bool {
		return value.Equal(given.Dig("metadata", field), object.Dig("metadata", field))
	}
	return given.Bool("status") && same("uid") && same("generation") && p.runOf(ref) == nil
}

func (p *Preview) anyDecided(ctx context.Context, kind *plugin.Kind, objects []*value.Map) bool {
	return slices.ContainsFunc(objects, func(object *value.Map) bool {
		return p.isDecided(ctx, plugin.Ref{Kind: kind, Namespace: object.String("metadata", "namespace"), Name: object.String("metadata", "name")}, object)
	})
}

// noteRead finds out whether the until of the task in progress rests on given facts.
func (p *Preview) noteRead(ctx context.Context, kind *plugin.Kind, objects ...*value.Map) {
	if task := p.inProgress().task.Task; p.Test || task == nil || len(task.Until) == 0 {
		return
	}
	decided := p.anyDecided(ctx, kind, objects)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current.decided = decided
}
