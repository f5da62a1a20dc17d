package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/inventory"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// made is what a resource with prune has made. It is shared by the resource's
// runs and their jobs, so a run that is cut short loses nothing of it.
//
// A place is stored before the first child is created there. Whenever the process
// dies, the next one can therefore find every child, by listing those places.
type made struct {
	mu     sync.Mutex
	places inventory.Inventory
	// children are all there are, once swept says that the places have been listed.
	children map[ownership.ID]plugin.Ref
	swept    bool
	// census is nil for a resource that came later than the operator, as from another shard.
	census *kube.Census
	// warned says that the log has told of a missing right.
	warned bool
}

// recallMade reads the inventory that earlier operators left.
func (r *run) recallMade() *made {
	m := &made{children: map[ownership.ID]plugin.Ref{}}
	for _, text := range storedCopies(r.object, inventory.Annotation) {
		places, err := inventory.Parse(text)
		if err != nil {
			r.env.Host.Log().Warn("The inventory is replaced, so children that no run wants any more may be left", "problem", err)
		}
		m.places = m.places.With(places...)
	}
	m.swept = len(m.places) == 0
	if r.event.Cause&Resume != 0 {
		m.census = r.env.Census
	}
	return m
}

// text returns the inventory as it is to be stored, or "" if there never was one.
func (m *made) text() string {
	if m == nil {
		return ""
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.places == nil {
		return ""
	}
	text, _ := m.places.Text() // beforeCreate has let in only what fits
	return text
}

func (m *made) list() []plugin.Ref {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.children))
}

func (m *made) add(child plugin.Ref) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.children[ownership.IDOf(child)] = child
}

func (m *made) forget(child plugin.Ref) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.children, ownership.IDOf(child))
}

// shrink drops the places that are known to have no child.
func (m *made) shrink() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.places == nil || !m.swept {
		return
	}
	m.places = inventory.Inventory{}
	for _, child := range m.children {
		m.places = m.places.With(inventory.PlaceOf(child))
	}
}

// beforeCreate returns the session's hook, which jobs may call after the run has ended.
func (r *run) beforeCreate() func(context.Context, plugin.Ref) error {
	m, resource, usual := r.result.State.made, r.resource, &r.usualKinds
	return func(ctx context.Context, child plugin.Ref) error {
		resource.writing.Lock()
		defer resource.writing.Unlock()
		m.mu.Lock()
		defer m.mu.Unlock()
		if place := inventory.PlaceOf(child); !m.places.Covers(place) {
			places := m.places.With(place)
			if m.places == nil {
				places = places.With(usual.in(resource.Ref.Namespace)...)
			}
			text, err := places.Text()
			if err == nil {
				err = resource.annotate(ctx, value.MapOf(inventory.Annotation, text))
			}
			if err != nil {
				return fmt.Errorf("noting %s for prune: %w", child, err)
			}
			m.places = places
		}
		if child.Name != "" { // otherwise it is adopted when the run ends
			m.children[ownership.IDOf(child)] = child
		}
		return nil
	}
}

// usualKinds are those that the latest resource to succeed keeps in its own
// namespace. A new one stores them all at once, which saves a write for each.
type usualKinds struct {
	mu     sync.Mutex
	places []inventory.Place
}

func (u *usualKinds) in(namespace string) []inventory.Place {
	u.mu.Lock()
	defer u.mu.Unlock()
	places := slices.Clone(u.places)
	for i := range places {
		places[i].Namespace = namespace
	}
	return places
}

func (u *usualKinds) learn(m *made, namespace string) {
	m.mu.Lock()
	places := slices.DeleteFunc(slices.Clone(m.places), func(p inventory.Place) bool { return namespace == "" || p.Namespace != namespace })
	m.mu.Unlock()
	u.mu.Lock()
	defer u.mu.Unlock()
	u.places = places
}

// sweep finds the children that earlier operators made.
func (r *run) sweep(ctx context.Context, m *made) error {
	m.mu.Lock()
	places, swept := m.places, m.swept
	m.mu.Unlock()
	if swept {
		return nil
	}
	swept = true
	for _, place := range places {
		kind, err := r.resolvePlace(ctx, place)
		if errors.Is(err, plugin.ErrUnknownKind) {
			continue // its objects have gone with it
		}
		var found []plugin.Ref
		if err == nil {
			found, err = r.resource.session.Signed(ctx, plugin.Ref{Kind: kind, Namespace: place.Namespace}, m.census)
		}
		if r.lacksRight(m, err) {
			swept = false
		} else if err != nil {
			return fmt.Errorf("looking for children of the kind %s: %w", place.Kind, err)
		}
		for _, child := range found {
			m.add(child)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.swept = swept
	return nil
}

// lacksRight reports a refusal to look for a child. That fails no run: a creation
// that was refused leaves a place where nothing may ever be read.
func (r *run) lacksRight(m *made, err error) bool {
	if plugin.StatusCode(err) != http.StatusForbidden {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.warned {
		m.warned = true
		r.env.Host.Log().Warn("Some children cannot be looked for, so they are not pruned", "error", err)
	}
	return true
}

// resolvePlace finds a kind at whichever version is served now.
func (r *run) resolvePlace(ctx context.Context, place inventory.Place) (*plugin.Kind, error) {
	cluster, group := r.resource.cluster, ownership.GroupOf(place.APIVersion)
	kind, err := cluster.Resolve(ctx, place.APIVersion, place.Kind)
	if err == nil && kind.Group == group || err != nil && !errors.Is(err, plugin.ErrUnknownKind) {
		return kind, err
	}
	served, err := cluster.Kinds(ctx)
	for _, other := range served {
		// One without a name stands for a version that does not answer, which Resolve reports.
		if other.Group == group && (other.Kind == place.Kind || other.Kind == "") {
			return cluster.Resolve(ctx, other.APIVersion(), place.Kind)
		}
	}
	return nil, cmp.Or(err, plugin.ErrUnknownKind)
}
