package plugin

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Cluster is Kubernetes as one run sees it. The runtime implements it, and
// may add methods.
//
// Objects come back frozen, with their text unsafe, and always with apiVersion
// and kind. Reads see every earlier write of this process. Objects that the run
// creates get their ownership, and Secrets that pass through are masked.
// StatusCode tells the API server's refusals apart.
type Cluster interface {
	// Resolve finds a kind by its name, plural, singular or short name. A bare
	// version also matches that version of another group, and a blank one the
	// preferred version of any. A kind that has just been installed is found. The
	// error wraps ErrUnknownKind when none is served, never when discovery fails.
	Resolve(ctx context.Context, apiVersion, kind string) (*Kind, error)

	// Get reads one object. "Not found" has been confirmed by the API server.
	Get(ctx context.Context, ref Ref) (*value.Map, error)
	// List reads the objects that match, ordered by namespace and name.
	List(ctx context.Context, query Query) ([]*value.Map, error)
	// Observe notes that the playbook's outcome depends on what query matches.
	Observe(ctx context.Context, query Query)
	// Wait calls done with what query matches, at once and after each change,
	// until it returns true or ctx ends. Without a watch, it asks every poll.
	// Where waits don't wait, it returns after the first call.
	Wait(ctx context.Context, query Query, poll time.Duration, done func(objects []*value.Map) bool) error

	// Create, Replace and Patch return the object as it is afterwards. Replace
	// and Patch send nothing when they would change nothing.
	Create(ctx context.Context, ref Ref, object *value.Map, options WriteOptions) (*value.Map, error)
	Replace(ctx context.Context, ref Ref, object *value.Map, options WriteOptions) (*value.Map, error)
	Patch(ctx context.Context, ref Ref, kind PatchType, patch value.Value, options WriteOptions) (*value.Map, error)
	// Delete returns the server's answer: a Status, or the object if it lingers.
	// deleteOptions is Kubernetes' DeleteOptions, or nil.
	Delete(ctx context.Context, ref Ref, deleteOptions *value.Map, options WriteOptions) (*value.Map, error)
}

// A Kind is one type of object at one version.
type Kind struct {
	Group, Version, Kind   string
	Plural, Singular       string
	ShortNames, Categories []string
	Verbs, Subresources    []string
	Namespaced, Preferred  bool
}

// APIVersion returns "group/version", or the version alone for the core group.
func (k *Kind) APIVersion() string {
	if k.Group == "" {
		return k.Version
	}
	return k.Group + "/" + k.Version
}

// A Ref names one object. Namespace is ignored for a cluster-scoped kind.
type Ref struct {
	Kind            *Kind
	Namespace, Name string
}

func (r Ref) String() string {
	if r.Namespace == "" || !r.Kind.Namespaced {
		return r.Kind.Kind + " " + r.Name
	}
	return r.Kind.Kind + " " + r.Namespace + "/" + r.Name
}

// A Query matches objects of one kind. Empty fields match everything.
type Query struct {
	Ref
	// Labels and Fields are selectors in Kubernetes' syntax.
	Labels, Fields string
	// Seen is for observing one object that the run has had earlier, at this resourceVersion.
	Seen string
}

// PatchType is a patch's media type.
type PatchType string

// The patch types.
const (
	StrategicMergePatch PatchType = "application/strategic-merge-patch+json"
	MergePatch          PatchType = "application/merge-patch+json"
	JSONPatch           PatchType = "application/json-patch+json"
	ApplyPatch          PatchType = "application/apply-patch+yaml"
)

// WriteOptions adjust a write.
type WriteOptions struct {
	// Subresource is "status", "scale" or "".
	Subresource string
	DryRun      bool
	// FieldManager and Force are for server-side apply.
	FieldManager string
	Force        bool
	// FieldValidation is "Strict", "Warn", "Ignore" or "".
	FieldValidation string
	// Warn receives the API server's warnings.
	Warn func(warning string)
}

// ErrUnknownKind says that the cluster serves no such kind.
var ErrUnknownKind = errors.New("the cluster serves no such kind")

// StatusCode returns the HTTP status with which the API server refused a request, or 0 for any other error.
func StatusCode(err error) int {
	type refusal interface {
		error
		HTTPStatus() int
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.HTTPStatus()
	}
	return 0
}

// IsNotFound reports whether err says that the object does not exist.
func IsNotFound(err error) bool { return StatusCode(err) == http.StatusNotFound }
