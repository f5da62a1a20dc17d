package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/inventory"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// pruneAnnotation on a child is "false" to keep it, or "true" to let go one that is precious.
const pruneAnnotation = "playbook-operator/prune"

// precious are the kinds whose loss no later run could undo.
var precious = []schema.GroupKind{
	{Kind: "Secret"}, {Kind: "PersistentVolumeClaim"}, {Kind: "PersistentVolume"}, {Kind: "Namespace"},
	{Group: "project.openshift.io", Kind: "Project"},
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
}

// prune follows a run that succeeded, and deletes the children that it did not
// want. partial says why the run may have left out some that it does want, or is "".
func (r *run) prune(ctx context.Context, partial string) error {
	m, record := r.result.State.made, r.result.Record
	if err := r.adopt(ctx, record); err != nil {
		return err
	}
	if err := r.sweep(ctx, m); err != nil {
		return err
	}
	wantedNames, wantedUIDs := map[ownership.ID]bool{}, map[string]bool{}
	for _, entry := range record.Entries {
		if entry.Gone {
			m.forget(entry.Ref)
		} else {
			// One object can have two names, as a Project is a Namespace.
			wantedNames[ownership.IDOf(entry.Ref)], wantedUIDs[entry.UID] = true, true
		}
	}
	unwanted := slices.DeleteFunc(m.list(), func(child plugin.Ref) bool { return wantedNames[ownership.IDOf(child)] })
	slices.SortFunc(unwanted, func(a, b plugin.Ref) int { return cmp.Compare(a.String(), b.String()) })
	if len(unwanted) > 0 && partial != "" {
		r.result.NotPruned = partial
		return nil
	}
	for _, child := range unwanted {
		// The run spoke for the spec that it saw. The next one may want the child again.
		if live, err := r.resource.read(ctx); err != nil || r.fingerprint(live) != r.seen {
			return unlessGone(err)
		}
		if err := r.pruneChild(ctx, child, wantedUIDs); err != nil {
			return fmt.Errorf("pruning %s: %w", child, err)
		}
	}
	if r.result.Background == nil {
		m.shrink()
		r.usualKinds.learn(m, r.resource.Ref.Namespace)
	}
	return nil
}

// adopt notes the children that the run keeps, and signs those that were made
// before prune was turned on.
func (r *run) adopt(ctx context.Context, record *kube.Record) error {
	note := r.beforeCreate()
	for _, entry := range record.Entries {
		var err error
		switch isKept := entry.Action >= kube.Unchanged && entry.UID != "" && !entry.Gone; {
		case !isKept || !ownership.Prunable(entry.Ref.Kind):
		case entry.Signed:
			err = note(ctx, entry.Ref)
		case entry.Child:
			err = r.sign(ctx, entry.Ref)
		}
		if err != nil && !plugin.IsNotFound(err) {
			return fmt.Errorf("signing %s for prune: %w", entry.Ref, err)
		}
	}
	return nil
}

// sign leaves a child that is older than the resource, which cannot have made it.
func (r *run) sign(ctx context.Context, child plugin.Ref) error {
	born := func(object *value.Map) string { return object.String("metadata", "creationTimestamp") }
	object, err := r.resource.session.Get(ctx, child)
	if err != nil || born(object) < born(r.object) {
		return err
	}
	if err := r.beforeCreate()(ctx, child); err != nil {
		return err
	}
	signature := r.resource.Sign(child, value.NewMap(1).With(object.Dig("metadata", "uid"), "metadata", "uid"))
	_, err = r.resource.session.Patch(ctx, child, plugin.MergePatch, signature, plugin.WriteOptions{})
	return err
}

// pruneChild deletes only the very state that it has judged, so a child that
// someone has just claimed, protected or replaced is judged again.
func (r *run) pruneChild(ctx context.Context, child plugin.Ref, wantedUIDs map[string]bool) error {
	const attempts = 5
	m, session := r.result.State.made, r.resource.session
	for attempt := 1; ; attempt++ {
		object, err := session.Get(ctx, child)
		if wire.IsUnserved(err) { // the child may outlive the version at which it was last seen
			var kind *plugin.Kind
			if kind, err = r.resolvePlace(ctx, inventory.PlaceOf(child)); err == nil && kind.Namespaced != child.Kind.Namespaced {
				err = plugin.ErrUnknownKind // a scope cannot change, so the child went with an earlier CRD
			} else if err == nil {
				child.Kind = kind
				object, err = session.Get(ctx, child)
			}
		}
		switch {
		case isGone(err), errors.Is(err, plugin.ErrUnknownKind), err == nil && !r.resource.Signed(child, object):
			m.forget(child)
			return nil
		case r.lacksRight(m, err):
			return nil
		case err != nil:
			return err
		case wantedUIDs[object.String("metadata", "uid")] || !r.mayPrune(child, object):
			return nil
		}
		preconditions := value.MapOf("uid", object.Dig("metadata", "uid"), "resourceVersion", object.Dig("metadata", "resourceVersion"))
		// A Job's Pods would otherwise be left behind.
		_, err = session.Delete(ctx, child, value.MapOf("preconditions", preconditions, "propagationPolicy", "Background"), plugin.WriteOptions{})
		if err == nil {
			m.forget(child)
			r.result.Pruned = append(r.result.Pruned, child)
			return nil
		}
		if overtaken := plugin.StatusCode(err) == http.StatusConflict || plugin.IsNotFound(err); !overtaken || attempt == attempts {
			return err
		}
	}
}

func (r *run) mayPrune(child plugin.Ref, object *value.Map) bool {
	ours, shared := r.resource.Claims(object)
	if orphaned := r.InjectOwnerRef && !ours; orphaned || shared || isDeleting(object) {
		return false
	}
	// Any other word, such as "False" or "no", is taken for a wish to keep it.
	if wish, given := object.Map("metadata", "annotations").Get(pruneAnnotation); given {
		return value.Str(wish) == "true"
	}
	return !slices.Contains(precious, ownership.IDOf(child).GroupKind)
}
