package testsuite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/internal/preview"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A target names objects, as KIND[.GROUP]/[NAMESPACE/]NAME. The name may hold wildcards.
type target struct {
	text
	kind, group, namespace, name string
	pattern                      *regexp.Regexp
	// fields are those to expect or to set.
	fields *value.Map
}

var targetSyntax = regexp.MustCompile(`^([A-Za-z0-9]+)(?:\.([a-z0-9.-]+))?/(?:([a-z0-9-]+)/)?([^/\s]+)$`)

func parseTarget(given text) (target, error) {
	parts := targetSyntax.FindStringSubmatch(given.text)
	if parts == nil {
		return target{}, fmt.Errorf("%q names no object; write Kind/name or Kind/namespace/name, such as Deployment/web", given.text)
	}
	return target{text: given, kind: parts[1], group: parts[2], namespace: parts[3], name: parts[4], pattern: wildcard(parts[4])}, nil
}

func (t target) isOf(kind *plugin.Kind) bool {
	return kind.Kind == t.kind && (t.group == "" || t.group == cmp.Or(kind.Group, "core"))
}

// A scope is a target with its kind and namespace found.
type scope struct {
	target
	plugin.Query
}

func (s scope) covers(ref plugin.Ref) bool {
	return ref.Kind.Group == s.Kind.Group && ref.Kind.Kind == s.Kind.Kind && (!s.Kind.Namespaced || ref.Namespace == s.Namespace) && s.pattern.MatchString(ref.Name)
}

// A found object has its place.
type found struct {
	ref    plugin.Ref
	object *value.Map
}

// scopeOf prefers a kind as it is watched, then as it was written, then as the cluster lists it first.
func (r *run) scopeOf(ctx context.Context, t target) (scope, error) {
	// A real cluster is asked again only for a kind that it did not have.
	if r.Live == nil || !slices.ContainsFunc(r.kinds, t.isOf) {
		var err error
		if r.kinds, err = r.Kinds(ctx); len(r.kinds) == 0 {
			return scope{}, fmt.Errorf("%s: %w", t.at, err)
		}
	}
	rank := func(kind *plugin.Kind) int {
		switch {
		case slices.ContainsFunc(r.Jobs, func(job reconcile.Job) bool {
			return job.GroupVersion().String() == kind.APIVersion() && job.Kind == kind.Kind
		}):
			return 0
		case slices.ContainsFunc(r.Objects(), func(o *preview.Object) bool {
			return o.Ref.Kind.APIVersion() == kind.APIVersion() && o.Ref.Kind.Kind == kind.Kind
		}):
			return 1
		case kind.Preferred:
			return 2
		}
		return 3
	}
	var names []string
	var candidates []*plugin.Kind
	for _, kind := range r.kinds {
		if names = append(names, kind.Kind); t.isOf(kind) {
			candidates = append(candidates, kind)
		}
	}
	if len(candidates) == 0 {
		kind, _, _ := strings.Cut(t.text.text, "/")
		return scope{}, fmt.Errorf("%s: the cluster has no kind %s%s", t.at, kind, spell.Hint(t.kind, slices.DeleteFunc(names, func(name string) bool { return name == t.kind })))
	}
	s := scope{target: t}
	if s.Kind = slices.MinFunc(candidates, func(a, b *plugin.Kind) int { return rank(a) - rank(b) }); s.Kind.Namespaced {
		s.Namespace = cmp.Or(t.namespace, r.namespace)
	} else if t.namespace != "" {
		return s, fmt.Errorf("%s: a %s is in no namespace; write %s/%s", t.at, t.kind, t.kind, t.name)
	}
	return s, nil
}

// find returns the objects that a target names, and the others of their kind and namespace.
func (r *run) find(ctx context.Context, t target) (s scope, named, others []found, err error) {
	if s, err = r.scopeOf(ctx, t); err != nil {
		return s, nil, nil, err
	}
	objects, err := r.Server.Look(ctx, s.Query)
	if err != nil {
		return s, nil, nil, fmt.Errorf("%s: %w", t.at, err)
	}
	for _, object := range slices.DeleteFunc(objects, preview.IsGone) {
		if f := (found{plugin.Ref{Kind: s.Kind, Namespace: s.Namespace, Name: object.String("metadata", "name")}, object}); s.covers(f.ref) {
			named = append(named, f)
		} else {
			others = append(others, f)
		}
	}
	r.history = append(r.history, named...)
	return s, named, others, nil
}

// errNone starts the error for a target that names nothing.
var errNone = errors.New("there is no")

// findSome is find for a target that must name something.
func (r *run) findSome(ctx context.Context, t target) (scope, []found, error) {
	s, named, others, err := r.find(ctx, t)
	if err != nil || len(named) > 0 {
		return s, named, err
	}
	var names []string
	for _, other := range others {
		names = append(names, t.kind+"/"+other.ref.Name)
	}
	for _, o := range r.Objects() {
		if object, _ := r.Get(ctx, o.Ref); o.Ref.Kind.Kind == t.kind && o.Ref.Namespace != s.Namespace && !preview.IsGone(object) {
			names = append(names, t.kind+"/"+o.Ref.Namespace+"/"+o.Ref.Name)
		}
	}
	const most = 10
	if len(names) == 0 {
		return s, nil, fmt.Errorf("%s: %w %s, nor any other %s", t.at, errNone, t.text.text, t.kind)
	}
	return s, nil, fmt.Errorf("%s: %w %s, only %s", t.at, errNone, t.text.text, strings.Join(names[:min(len(names), most)], ", "))
}
