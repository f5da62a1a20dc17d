package kube

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// ChangeType says what happened to an object.
type ChangeType int

// The types of change. An object that stops matching a watch's selector is Removed.
const (
	Added ChangeType = iota
	Modified
	Removed
)

// A Change is one event of a watch. Its methods may be called only until the
// callback that received it returns.
type Change struct {
	Type ChangeType
	Ref  plugin.Ref
	// Initial says that the watch's first list found the object.
	Initial bool
	// Writer is the resource whose run made the change. It is zero for anyone
	// outside this process.
	Writer ownership.ID

	// before is nil when Added, and has no JSON if the cache did not hold it.
	// after is the last known state when Removed.
	before, after *cache.Object
	revised       bool
}

func changeOf(kind *plugin.Kind, event cache.Event) Change {
	change := Change{Ref: refTo(kind, event.Object.Key), Initial: event.Initial, before: event.Old, after: event.Object, revised: event.Revised}
	change.Writer, _ = event.Writer.(ownership.ID)
	if event.Deleted {
		change.Type = Removed
	} else if event.Old != nil {
		change.Type = Modified
	}
	return change
}

// Owners lists those that the object has, and those that it has just lost.
func (c Change) Owners() []ownership.ID {
	if c.before == nil {
		return ownersOf(c.after)
	}
	return append(ownersOf(c.after), ownersOf(c.before)...)
}

func ownersOf(o *cache.Object) []ownership.ID {
	return ownership.Read(o.Namespace, o.Owners, o.Annotations)
}

// OnlyStatus reports whether the change left all but the status as it was.
func (c Change) OnlyStatus() bool {
	return c.Type == Modified && !c.revised && c.before.Content() == c.after.Content()
}

// Revised reports a change of the content that the generation does not show, as
// when a CRD gains a default. An edit after a restore of etcd can even bring a
// generation's number back with another spec.
func (c Change) Revised() bool {
	if c.revised || !c.isComparable() {
		return c.revised
	}
	generation := c.After().Generation
	return generation != 0 && generation == c.Before().Generation && !bytes.Equal(rawjson.Dig(c.before.JSON, "spec"), rawjson.Dig(c.after.JSON, "spec"))
}

// EditsSpec reports whether the change reaches beyond the metadata and the status.
func (c Change) EditsSpec() bool {
	if !c.isComparable() {
		return c.Type == Modified && c.Before().Generation != c.After().Generation
	}
	return slices.ContainsFunc(compare(c.before.JSON, c.after.JSON).paths, func(path []string) bool { return path[0] != "metadata" })
}

// Annotation returns one of the object's annotations after the change.
func (c Change) Annotation(name string) string { return rawjson.String(c.after.Annotations, name) }

// isComparable reports whether the object is known whole, before and after.
func (c Change) isComparable() bool {
	return c.Type == Modified && isWhole(c.before.JSON)
}

func isWhole(held []byte) bool { return held != nil && !cache.IsOutline(held) }

// Drift describes the change.
func (c Change) Drift() Drift {
	drift := Drift{Version: c.after.Version}
	if !c.isComparable() {
		return drift
	}
	if d := compare(c.before.JSON, c.after.JSON); len(d.paths) > 0 {
		drift.Fields, drift.Values = d.fields(), d.values.Sum64()
		drift.Manager = managerOf(rawjson.Dig(c.after.Metadata, "managedFields"), d.paths[0])
	}
	return drift
}

// Meta is the metadata that decides whether a change of a resource needs a run.
type Meta struct {
	UID        string
	Generation int64
	Deleting   bool
	// Labels and Annotations are hashes, which are valid within this process.
	Labels, Annotations uint64
}

// Before is for a change that is Modified.
func (c Change) Before() Meta { return metaOf(c.before) }

// After returns the last known state when the object is Removed.
func (c Change) After() Meta { return metaOf(c.after) }

func metaOf(o *cache.Object) Meta {
	generation, _ := strconv.ParseInt(string(rawjson.Dig(o.Metadata, "generation")), 10, 64) // some kinds have none
	return Meta{UID: o.UID(), Generation: generation, Deleting: o.Deleting(), Labels: cache.Hash(o.Labels), Annotations: cache.Hash(o.Annotations)}
}
