package kube

import (
	"context"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// WatchResources follows the objects of a kind that match a label selector, and
// holds them whole, until ctx ends. on must not block for long, and is called
// concurrently for different namespaces. synced reports whether every Initial
// change has been delivered.
func (c *Client) WatchResources(ctx context.Context, kind *plugin.Kind, selector string, on func(Change)) (synced func() bool, err error) {
	namespaces := c.options.Namespaces
	if namespaces == nil || !kind.Namespaced {
		namespaces = []string{""}
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(c.lifetime, cancel)

	c.mu.Lock()
	defer c.mu.Unlock()
	var stores []*cache.Store
	for _, namespace := range namespaces {
		store, err := c.start(ctx, cache.Config{
			Kind: kind, Namespace: namespace, Selector: selector,
			OnEvent: func(event cache.Event) { c.resourceChanged(changeOf(kind, event), on) },
			OnFailure: func(err error) {
				c.log.Warn("Cannot watch resources; trying again", "kind", groupKindOf(kind).String(), "namespace", namespace, "error", err)
			},
		})
		if err != nil {
			cancel()
			return nil, err
		}
		stores = append(stores, store)
	}
	return func() bool {
		return !slices.ContainsFunc(stores, func(store *cache.Store) bool { return !store.Synced() })
	}, nil
}

func (c *Client) resourceChanged(change Change, on func(Change)) {
	if change.Type == Modified && change.before.UID() != change.after.UID() {
		// It was deleted and made again while the watch was out of touch.
		on(Change{Type: Removed, Ref: change.Ref, after: change.before})
		on(Change{Type: Added, Ref: change.Ref, after: change.after})
	} else {
		on(change)
	}
	c.report(change) // a resource may be the child of another
}
