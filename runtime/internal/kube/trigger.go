package kube

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Cause says how an object concerns the resource that it triggers.
type Cause int

// The causes.
const (
	// Dependent is a child that was deleted, or changed outside its status.
	Dependent Cause = iota
	// Read is a change to something that the last run observed.
	Read
	// Echo is a child that the resource's own run changed or deleted.
	Echo
)

// A Trigger asks for a resource to be run, because of another object.
type Trigger struct {
	Namespace, Name string
	Cause           Cause
	Object          plugin.Ref
}

// A watchedKind is a kind whose resources own children.
type watchedKind struct {
	namespaced bool
	stores     []*cache.Store
	listeners  []func(Trigger)
	// These are from its sessions' options.
	children, clusterScoped bool
	blacklist               []schema.GroupVersionKind
}

// OnOwnerTrigger calls on, which must not block for long, when a resource of a
// kind should run again.
func (c *Client) OnOwnerTrigger(kind *plugin.Kind, on func(Trigger)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.editWatched(kind, func(watched *watchedKind) { watched.listeners = append(slices.Clip(watched.listeners), on) })
}

// editWatched needs mu.
func (c *Client) editWatched(kind *plugin.Kind, edit func(*watchedKind)) {
	watched := c.watched[groupKindOf(kind)]
	watched.namespaced = kind.Namespaced
	edit(&watched)
	c.watched[groupKindOf(kind)] = watched
}

func (c *Client) watchedAs(kind schema.GroupKind) (watchedKind, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	watched, ok := c.watched[kind]
	return watched, ok
}

// watchChildren takes the options of a kind's first session for all of them.
func (c *Client) watchChildren(options SessionOptions) {
	kind := options.Owner.Ref.Kind
	if watched, _ := c.watchedAs(groupKindOf(kind)); watched.children {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.editWatched(kind, func(watched *watchedKind) {
		watched.children, watched.clusterScoped, watched.blacklist = true, options.WatchClusterScoped, options.Blacklist
	})
}

// resource returns the JSON of an owner, and whether it is this process's to
// run: it is not when it is gone, or belongs to another shard.
func (c *Client) resource(owner ownership.ID) (text []byte, ours bool) {
	watched, _ := c.watchedAs(owner.GroupKind)
	for _, store := range watched.stores {
		if text = store.Last(cache.Key{Namespace: owner.Namespace, Name: owner.Name}); text != nil {
			return text, true
		}
	}
	return nil, len(watched.stores) == 0
}

// ownersOf returns those owners of an object that this process runs.
func (c *Client) ownersOf(o *cache.Object) (owners []ownership.ID) {
	for _, owner := range ownership.Read(o.Namespace, o.Owners, o.Annotations) {
		watched, ok := c.watchedAs(owner.GroupKind)
		if !ok {
			continue
		}
		if !watched.namespaced {
			owner.Namespace = ""
		}
		if _, ours := c.resource(owner); ours {
			owners = append(owners, owner)
		}
	}
	return owners
}

func (c *Client) isOwned(o *cache.Object) bool { return len(c.ownersOf(o)) > 0 }

// writerOf returns the owner whose run caused an event, or the zero ID.
func writerOf(event cache.Event) ownership.ID {
	writer, _ := event.Writer.(ownership.ID)
	return writer
}

// dependentsOf returns the owners that watch a child, in any of its states.
func (c *Client) dependentsOf(kind *plugin.Kind, states ...*cache.Object) (owners []ownership.ID) {
	for _, state := range states {
		if state == nil {
			continue
		}
		for _, owner := range c.ownersOf(state) {
			watched, _ := c.watchedAs(owner.GroupKind)
			inScope := kind.Namespaced || !watched.namespaced || watched.clusterScoped
			if watched.children && inScope && !isListed(watched.blacklist, kind) && !slices.Contains(owners, owner) {
				owners = append(owners, owner)
			}
		}
	}
	return owners
}

// childChanged triggers the owners that an object has, or has just lost. The one
// that made the change has had its echo.
func (c *Client) childChanged(kind *plugin.Kind, event cache.Event) {
	if event.Old == nil && !event.Deleted {
		return
	}
	owners := slices.DeleteFunc(c.dependentsOf(kind, event.Object, event.Old), func(owner ownership.ID) bool { return owner == writerOf(event) })
	if edited := !event.Deleted && !event.Revised; len(owners) == 0 || edited && event.Old.Content() == event.Object.Content() {
		return
	}
	for _, owner := range owners {
		c.trigger(owner, Dependent, refTo(kind, event.Object.Key), writerOf(event))
	}
}

// trigger runs an owner because writer changed an object: at once, unless the
// owner itself keeps changing that object.
func (c *Client) trigger(owner ownership.ID, cause Cause, object plugin.Ref, writer ownership.ID) {
	if _, ours := c.resource(owner); ours {
		c.ledger.pace(owner, cause, idOf(object), writer, func() { c.fire(owner, cause, object) })
	}
}

func (c *Client) fire(owner ownership.ID, cause Cause, object plugin.Ref) {
	watched, _ := c.watchedAs(owner.GroupKind)
	for _, listener := range watched.listeners {
		listener(Trigger{Namespace: owner.Namespace, Name: owner.Name, Cause: cause, Object: object})
	}
}
