package reconcile

import (
	"context"
	"fmt"

	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/changes"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/inventory"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// What a resource must remember is kept in an annotation. But 'kubectl replace'
// drops annotations, so there are two copies to restore it from: the State, and a
// field of the same name in the status, which survives a restart too.

func storedCopies(object *value.Map, name string) []string {
	return []string{annotation(object, name), object.String("status", name)}
}

// compare sets a resource beside its last handled state, and notes in state the
// record that it used. It returns nil without trackChanges.
func (r *Reconciler) compare(object *value.Map, state *State) *changes.Comparison {
	if !r.TrackChanges {
		return nil
	}
	schema := r.style.Load().Schema
	for _, record := range append([]string{state.lastHandled}, storedCopies(object, changes.Annotation)...) {
		if record == "" {
			continue
		}
		if compared := changes.Compare(object, record, schema); compared.Old != nil {
			state.lastHandled = record
			return compared
		}
	}
	return changes.Compare(object, annotation(object, changes.Annotation), schema) // which says what is wrong with it
}

// stored returns the texts that the resource is to hold, by their annotations.
func (s State) stored() *value.Map {
	texts := value.NewMap(1)
	if s.lastHandled != "" {
		texts.Set(changes.Annotation, s.lastHandled)
	}
	if text := s.made.text(); text != "" {
		texts.Set(inventory.Annotation, text)
	}
	return texts
}

// withoutStored returns a resource without our bookkeeping.
func withoutStored(object *value.Map) *value.Map {
	for _, name := range []string{changes.Annotation, inventory.Annotation} {
		object = object.Without("metadata", "annotations", name).Without("status", name)
	}
	return object
}

// store writes the annotations, unless the resource has them.
func (r *run) store(ctx context.Context) error {
	texts := r.result.State.stored()
	if texts.Len() == 0 || isDeleting(r.object) {
		return nil
	}
	if err := unlessGone(r.resource.annotate(ctx, texts)); err != nil {
		return fmt.Errorf("annotating the resource: %w", err)
	}
	return nil
}
