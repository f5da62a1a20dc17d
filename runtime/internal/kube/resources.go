package kube

import (
	"bytes"
	"context"
	"slices"
	"strconv"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// ChangeType says what happened to a resource.
type ChangeType int

// The types of change. A resource that stops matching the selector is Deleted.
const (
	Added ChangeType = iota
	Modified
	Deleted
)

// A Change is an event on a watched resource.
type Change struct {
	Type            ChangeType
	Namespace, Name string
	// Initial says that the resource was there at start-up.
	Initial bool
	// Own says that this is the echo of a write by the resource's own run, or by
	// a session without an owner.
	Own bool
	// Old is zero when Added. New is the last state when Deleted.
	Old, New Meta
}

// Meta is what decides whether a change needs a run. Hashes hold within one process.
type Meta struct {
	UID, ResourceVersion string
	Generation           int64
	Deleting             bool
	Finalizers           []string
	// ContentHash covers all but the status, resourceVersion, generation and managedFields.
	LabelsHash, AnnotationsHash, ContentHash uint64
}

func metaOf(o *cache.Object) Meta {
	meta := Meta{LabelsHash: cache.Hash(o.Labels), AnnotationsHash: cache.Hash(o.Annotations), ContentHash: o.Content()}
	for name, member := range rawjson.Fields(o.Metadata) {
		switch string(name) {
		case "uid":
			meta.UID = rawjson.String(member)
		case "resourceVersion":
			meta.ResourceVersion = rawjson.String(member)
		case "generation":
			meta.Generation, _ = strconv.ParseInt(string(member), 10, 64)
		case "deletionTimestamp":
			meta.Deleting = true
		case "finalizers":
			for finalizer := range rawjson.Items(member) {
				meta.Finalizers = append(meta.Finalizers, rawjson.String(finalizer))
			}
		}
	}
	return meta
}

// WatchResources follows the objects of a kind that match a label selector, and
// holds them whole, until ctx ends. on must not block for long, and is called
// concurrently for different namespaces. It may Get the resource. synced
// reports whether every Initial change has been delivered.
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
			OnEvent: func(event cache.Event) { c.resourceChanged(kind, event, on) },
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
	c.editWatched(kind, func(watched *watchedKind) { watched.stores = slices.Concat(watched.stores, stores) })
	return func() bool {
		return !slices.ContainsFunc(stores, func(store *cache.Store) bool { return !store.Synced() })
	}, nil
}

// isOwnWrite reports whether an event on an object of a kind is a resource's own
// change to itself. Its status is written by a session without an owner.
func isOwnWrite(event cache.Event, resource ownership.ID, kind *plugin.Kind) bool {
	return (event.Writer == resource || event.Writer == ownership.ID{}) && ownership.IDOf(refTo(kind, event.Object.Key)) == resource
}

func (c *Client) resourceChanged(kind *plugin.Kind, event cache.Event, on func(Change)) {
	key := event.Object.Key
	id := ownership.IDOf(refTo(kind, key))
	change := Change{Namespace: key.Namespace, Name: key.Name, Initial: event.Initial, New: metaOf(event.Object)}
	change.Own = isOwnWrite(event, id, kind)
	if event.Old != nil {
		change.Type, change.Old = Modified, metaOf(event.Old)
	}
	switch {
	case event.Deleted:
		change.Type = Deleted
		c.ledger.forget(id)
	case event.Old != nil && change.Old.UID != change.New.UID:
		// It was deleted and made again while the watch was out of touch.
		c.ledger.forget(id)
		on(Change{Type: Deleted, Namespace: key.Namespace, Name: key.Name, Old: change.Old, New: change.Old})
		change.Type, change.Old = Added, Meta{}
	}
	on(change)
	if change.Type == Modified && isRevised(event, change) {
		c.fire(id, Read, refTo(kind, key))
	}
	c.childChanged(kind, event)
}

// isRevised reports a change that needs a run although the generation does not
// show it. An edit after a restore of etcd can even bring a generation's number
// back with another spec.
func isRevised(event cache.Event, change Change) bool {
	sameGeneration := change.New.Generation != 0 && change.New.Generation == change.Old.Generation
	return event.Revised || sameGeneration && !bytes.Equal(rawjson.Dig(event.Old.JSON, "spec"), rawjson.Dig(event.Object.JSON, "spec"))
}
