package plugin

import "github.com/playbook-operator/playbook-operator/runtime/value"

// A Plan is a task, or a call of a lookup, as `rbac` reads it without running it.
// Its arguments may be templates, so each has a range of possible values.
type Plan interface {
	// MayBe reports whether an argument may have a value: a bool, or text. One
	// that is not given and has no default is false, or "". A dot leads to a key of a dict.
	MayBe(arg string, want value.Value) bool
	// Targets returns the objects in the manifests that the named arguments hold,
	// or name the files of. The arguments api_version, kind and name (for a lookup,
	// resource_name) fill the gaps, and describe the target when there is no manifest.
	// The author is warned of a kind that cannot be told.
	Targets(manifests ...string) []Target
	// Target returns an object of a fixed kind, which has a name.
	Target(apiVersion, kind string) Target
}

// A Target is an object, or a set of objects, that a task may work on.
type Target struct {
	Kind *Kind
	// Named says that the task may give its name, and Unnamed that it may not.
	Named, Unnamed bool
	// Allow grants RBAC verbs, such as "get", or "patch status" for a subresource.
	// What follows from them comes too, such as the watch on a child that is created.
	Allow func(verbs ...string)
	// Observe grants what Cluster.Observe needs.
	Observe func()
}
