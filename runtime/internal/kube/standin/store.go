package standin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

type key struct{ group, plural, namespace, name string }

func keyOf(ref plugin.Ref) key {
	if !ref.Kind.Namespaced {
		ref.Namespace = ""
	}
	return key{ref.Kind.Group, ref.Kind.Plural, ref.Namespace, ref.Name}
}

// A State is an object at one time. The zero value is its absence.
type State struct {
	// Object is as a playbook reads it. Written lacks the defaults of built-in
	// kinds and whatever else a cluster adds, unless the object was on the live one.
	// It is nil for a Pod or a claim that stands for a workload.
	Object, Written *value.Map
}

// An entry is one name's past and present. It hides the live cluster's object.
type entry struct {
	ref plugin.Ref
	State
	// before is the state at the last Checkpoint, or on the live cluster.
	before State
	// json is the text of encoded, which is Object or an earlier one.
	json    []byte
	encoded *value.Map
}

// A Change is what the writes since Checkpoint have done to one object.
type Change struct {
	Ref           plugin.Ref
	Before, After State
}

// Changes returns a Change for each object that was written, in the order of first writes.
func (s *Server) Changes() []Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	changes := make([]Change, len(s.written))
	for i, e := range s.written {
		changes[i] = Change{e.ref, e.before, e.State}
	}
	return changes
}

// Include makes Changes report an object in memory, even if it is not written.
func (s *Server) Include(ref plugin.Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.entries[keyOf(ref)]; e != nil {
		s.store(e, e.State)
	}
}

// Checkpoint makes the present the state that Changes compares with.
func (s *Server) Checkpoint() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.written {
		e.before = e.State
	}
	s.written = nil
}

// entryOf returns what is known of ref, without adding it to the server.
func (s *Server) entryOf(ctx context.Context, kind *served, ref plugin.Ref) (*entry, error) {
	if e := s.entries[keyOf(ref)]; e != nil {
		return e, nil
	}
	e := &entry{ref: ref}
	if kind.live {
		object, err := s.readLive(ctx, ref)
		if err != nil && !plugin.IsNotFound(err) {
			return nil, err
		}
		e.State, e.before = State{object, object}, State{object, object}
	}
	return e, nil
}

// stamped returns next with the metadata that a server keeps.
func (s *Server) stamped(e *entry, next State) State {
	old, object := e.Object, next.Object
	inherit := func(name string, fresh value.Value) {
		object = object.With(cmp.Or(old.Dig("metadata", name), object.Dig("metadata", name), fresh), "metadata", name)
	}
	// The uid follows from the name and its past, so that it is the same in every rendering.
	inherit("uid", uuid.NewSHA1(uuid.Nil, fmt.Append(nil, keyOf(e.ref), strings.Repeat("+", s.deletions[keyOf(e.ref)]))).String())
	inherit("creationTimestamp", s.timestamp())
	if !patch.HasType(e.ref.Kind) || object.Has("spec") && (e.ref.Kind.Group != "" || e.ref.Kind.Kind == "Pod") || object.Bool("metadata", "generation") {
		inherit("generation", 1)
		if old != nil && !same(generational(e.ref.Kind, old), generational(e.ref.Kind, object)) {
			object = object.With(old.Int("metadata", "generation")+1, "metadata", "generation")
		}
	}
	inherit("resourceVersion", "")
	if !same(old.Without("metadata", "managedFields"), object.Without("metadata", "managedFields")) {
		// A dry run leaves the version as it was, but callers go by it.
		s.revision++
		object = object.With(strconv.Itoa(firstRevision+s.revision), "metadata", "resourceVersion")
	}
	return State{object, next.Written}
}

// firstRevision is beyond any that a live cluster has reached.
const firstRevision = 1 << 50

// generational returns the part of an object whose change makes a new generation.
func generational(kind *plugin.Kind, object *value.Map) *value.Map {
	if hasStatus(kind) {
		object = object.Without("status")
	}
	return object.Without("metadata")
}

func hasStatus(kind *plugin.Kind) bool { return slices.Contains(kind.Subresources, "status") }

func (s *Server) timestamp() string { return s.Now().UTC().Format(time.RFC3339) }

// same is equality in JSON, where true is not 1.
func same(a, b value.Value) bool {
	switch a := a.(type) {
	case *value.Map:
		b, isMap := b.(*value.Map)
		if !isMap || a == nil || b == nil || a == b {
			return isMap && a == b
		}
		for key, item := range a.All() {
			if other, has := b.Lookup(key); !has || !same(item, other) {
				return false
			}
		}
		return a.Len() == b.Len()
	case *value.List:
		b, isList := b.(*value.List)
		return isList && slices.EqualFunc(a.Items(), b.Items(), same)
	}
	_, isBool := a.(bool)
	_, isBoolToo := b.(bool)
	return isBool == isBoolToo && value.Equal(a, b)
}

// store makes next the present, as a write that Changes reports.
func (s *Server) store(e *entry, next State) {
	if !slices.Contains(s.written, e) {
		s.written = append(s.written, e)
	}
	s.set(e, next)
}

func (s *Server) set(e *entry, next State) {
	if e.ref.Kind.Plural == "customresourcedefinitions" && next.Object != nil {
		s.define(next.Object)
	} else if e.ref.Kind.Plural == "customresourcedefinitions" {
		s.undefine(e.Object)
	}
	if next.Object == nil {
		s.deletions[keyOf(e.ref)]++
	}
	e.State, s.entries[keyOf(e.ref)] = next, e
}

// entriesOf returns the entries of a kind, in order.
func (s *Server) entriesOf(kind *plugin.Kind) []*entry {
	all := slices.DeleteFunc(slices.Collect(maps.Values(s.entries)), func(e *entry) bool {
		return e.ref.Kind.Group != kind.Group || e.ref.Kind.Plural != kind.Plural
	})
	slices.SortFunc(all, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.ref.Namespace, b.ref.Namespace), cmp.Compare(a.ref.Name, b.ref.Name))
	})
	return all
}

// Seed puts an object in a cluster in memory as if it had always been there, with
// its status and its namespace. Without a namespace, it goes in namespace.
func (s *Server) Seed(object *value.Map, namespace string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seed(object, namespace)
}

func (s *Server) seed(object *value.Map, namespace string) error {
	s.expect(object)
	kind, err := s.find(context.Background(), object.String("apiVersion"), object.String("kind"))
	if err != nil {
		return err
	}
	c := &call{kind: kind, Route: Route{Name: object.String("metadata", "name")}}
	if kind.Namespaced {
		c.Namespace = cmp.Or(object.String("metadata", "namespace"), namespace)
		if err := s.seedNamespace(c.Namespace); err != nil {
			return err
		}
	}
	if object, err = (patch.Write{Kind: kind.Kind, Type: patch.Replace, Body: object}).Result(value.NewMap(0)); err != nil {
		return err
	}
	// A sketch of an object will do, so its schema only adds defaults.
	if err := c.checkTypes(object); err != nil {
		return err
	}
	object, _ = kind.schema.Decode(c.placed(object))
	e := cmp.Or(s.entries[keyOf(c.ref())], &entry{ref: c.ref()})
	e.State = State{}
	e.before = s.stamped(e, State{s.completed(e, object, false), object})
	s.set(e, e.before)
	return nil
}

// AddNamespace makes sure that a cluster in memory has a namespace.
func (s *Server) AddNamespace(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seedNamespace(name)
}

func (s *Server) seedNamespace(name string) error {
	if s.hasNamespace(name) {
		return nil
	}
	return s.seed(value.MapOf("apiVersion", "v1", "kind", "Namespace", "metadata", value.MapOf("name", name)), "")
}

func (s *Server) hasNamespace(name string) bool {
	e := s.entries[key{plural: "namespaces", name: name}]
	return e != nil && e.Object != nil
}

// BeginDeletion gives an object a deletionTimestamp. It goes with its last finalizer.
func (s *Server) BeginDeletion(ctx context.Context, ref plugin.Ref) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind, err := s.find(ctx, ref.Kind.APIVersion(), ref.Kind.Kind)
	if err != nil {
		return err
	}
	e, err := s.entryOf(ctx, kind, ref)
	switch {
	case err != nil:
		return err
	case e.Object == nil:
		return notFound(ref)
	}
	s.markDeleted(e)
	return nil
}

func (s *Server) markDeleted(e *entry) *value.Map {
	mark := func(o *value.Map) *value.Map {
		return o.With(cmp.Or(o.String("metadata", "deletionTimestamp"), s.timestamp()), "metadata", "deletionTimestamp").With(0, "metadata", "deletionGracePeriodSeconds")
	}
	return s.commit(e, State{mark(e.Object), mark(cmp.Or(e.Written, e.Object))})
}

// commit stamps and stores next, unless nothing holds it back from deletion.
func (s *Server) commit(e *entry, next State) *value.Map {
	next = s.stamped(e, next)
	if isDeleting(next.Object) && len(next.Object.List("metadata", "finalizers")) == 0 {
		s.store(e, State{})
	} else {
		s.store(e, next)
	}
	return next.Object
}

func isDeleting(object *value.Map) bool { return object.Bool("metadata", "deletionTimestamp") }
