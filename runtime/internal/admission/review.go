package admission

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/variables"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A review is a request as its playbook meets it. It is the hosting.Admission, and
// also the lazy value of ansible_operator_request, which thus follows each amendment.
type review struct {
	Request
	secrets *redact.Secrets
	// original and old are the request's objects. Either may be nil.
	original, old *value.Map

	mu       sync.Mutex
	object   *value.Map
	variable *value.Map
	warnings []string
}

// read decodes the request's objects, and learns their passwords.
func (r *review) read(ctx context.Context, session *kube.Session) (err error) {
	ref := r.ref()
	if r.OldObject != nil {
		if r.old, err = session.Decode(ctx, ref, r.OldObject); err != nil {
			return err
		}
	}
	if r.Object != nil {
		if r.original, err = session.Decode(ctx, ref, r.Object); err != nil {
			return err
		}
		// What is stored already goes on without the parts at fault, so that it can be
		// mended and deleted, and does not fail the conversion of a whole list.
		if err := session.Abridged(ref); err != nil && r.Operation != Convert {
			return err
		}
	}
	for _, object := range []*value.Map{r.original, r.old} {
		for _, password := range r.Schema.Passwords(object) {
			r.secrets.Add(password)
		}
	}
	r.object, r.variable = r.original, r.describe()
	return limit.ShareOf(ctx).Add(ctx, deep.Footprint(math.MaxInt, r.variable))
}

// describe returns ansible_operator_request as it starts.
func (r *review) describe() *value.Map {
	extra := value.NewMap(len(r.User.Extra))
	for key, texts := range r.User.Extra {
		extra.Set(key, value.Strings(texts))
	}
	request := value.MapOf(
		"operation", r.Operation, "object", nil, "oldObject", nil, "dryRun", r.DryRun,
		"userInfo", value.MapOf("username", r.User.Username, "uid", r.User.UID, "groups", value.Strings(r.User.Groups), "extra", extra))
	if r.original != nil {
		request.Set("object", withoutManagedFields(r.original))
	}
	if r.old != nil {
		request.Set("oldObject", withoutManagedFields(r.old))
	}
	if r.Operation == Convert {
		request.Set("desiredAPIVersion", r.DesiredAPIVersion)
	}
	return r.asData(request)
}

// asData returns m as a playbook may have it: never evaluated, and with its secrets marked.
func (r *review) asData(m *value.Map) *value.Map {
	return deep.Freeze(r.secrets.MarkResource(variables.AsData(m).(*value.Map)))
}

func withoutManagedFields(object *value.Map) *value.Map {
	return object.Without("metadata", "managedFields")
}

// Resolve implements templar.Lazy.
func (r *review) Resolve() (value.Value, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.variable, nil
}

// TypeName implements value.Object.
func (*review) TypeName() string { return "dict" }

// Repr implements value.Object.
func (*review) Repr() string { return "<the webhook's request>" }

// Warn implements hosting.Admission.
func (r *review) Warn(message value.Value) {
	// A warning travels in a header, and the API server drops one that is not a plain line.
	line := strings.Join(strings.FieldsFunc(value.Str(r.secrets.Hide(message)), unicode.IsControl), " ")
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.warnings) < mostWarnings && !slices.Contains(r.warnings, line) {
		r.warnings = append(r.warnings, line)
	}
}

// mostWarnings is more than fit in the 4,096 characters that the API server passes on.
const mostWarnings = 256

// Amend implements hosting.Admission.
func (r *review) Amend(patch *value.Map) (changed bool, err error) {
	switch {
	case r.Webhook == r.Job.Validate:
		return false, errors.New("validate cannot change the object; move this task to the watch's mutate")
	case r.original == nil:
		return false, errors.New("a deletion has no object to change; add \"when: ansible_operator_request.operation != 'DELETE'\"")
	}
	// The way through JSON leaves only what an object can hold, and loses the text's origins.
	r.secrets.AddFrom(patch)
	text, err := codec.AppendJSON(nil, patch)
	if err != nil {
		return false, fmt.Errorf("merge cannot be written as JSON: %w", err)
	}
	plain, err := codec.ParseUnsafeJSON(text)
	if err != nil {
		return false, fmt.Errorf("merge cannot be written as JSON: %w", err)
	}
	patch = plain.(*value.Map)
	if r.Operation == Convert && patch.String("apiVersion") == r.DesiredAPIVersion {
		patch = patch.Without("apiVersion") // it is set last, so that each task can tell where the object comes from
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	amended := deep.Freeze(mergePatch(r.object, patch))
	if err := r.checkIdentity(amended); err != nil {
		return false, err
	}
	changed = !value.Equal(amended, r.object) // which takes 1 for true, so the object is replaced either way
	r.object, r.variable = amended, deep.Freeze(r.variable.With(r.asData(withoutManagedFields(amended)), "object"))
	return changed, nil
}

// checkIdentity refuses the changes that the API server would ignore, or fail on with less to say.
func (r *review) checkIdentity(amended *value.Map) error {
	for _, field := range []string{"apiVersion", "kind"} {
		if amended.String(field) != r.original.String(field) {
			return fmt.Errorf("amend cannot change %s; leave it out of merge", field)
		}
	}
	fixed := func(object *value.Map) *value.Map {
		return object.Map("metadata").Without("labels").Without("annotations")
	}
	if r.Operation == Convert && !value.Equal(fixed(amended), fixed(r.original)) {
		return errors.New("of the metadata, convert may change only labels and annotations; leave the rest out of merge")
	}
	return nil
}

// mergePatch follows RFC 7386. object may be nil.
func mergePatch(object, patch *value.Map) *value.Map {
	merged := object.Clone()
	for key, change := range patch.All() {
		switch change := change.(type) {
		case nil:
			merged.Delete(key)
		case *value.Map:
			merged.Set(key, mergePatch(object.Map(value.Str(key)), change))
		default:
			merged.Set(key, change)
		}
	}
	return merged
}

// outcome returns what the playbook has made of the request.
func (r *review) outcome() (object *value.Map, amended bool, warnings []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Operation == Convert {
		return r.object.With(r.DesiredAPIVersion, "apiVersion"), true, r.warnings
	}
	return r.object, r.object != r.original, r.warnings
}
