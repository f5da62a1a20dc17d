package kube

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// noopWrites remembers the writes that only the server could tell to be
// needless, each with the state in which it left its object. A role that has a
// misspelled field, or leans on a webhook's defaults, then sends it only once.
type noopWrites struct {
	mu sync.Mutex
	// When recent is full it becomes older, so what goes unused is dropped.
	recent, older map[uint64]noop
}

type noop struct {
	warnings []string // the server's
	sent     time.Time
}

const (
	mostNoops = 1 << 16
	// noopLife bounds how long a change that no watch shows, such as a webhook's, goes unnoticed.
	noopLife = time.Hour
)

var noopSeed = maphash.MakeSeed()

// noopKey identifies a write, already encoded as body, on one state of an
// object, between two resyncs of its kind.
func noopKey(write patch.Write, body []byte, options plugin.WriteOptions, state []byte, resyncs uint64) uint64 {
	object := cache.Inspect(state)
	// Controllers update a status all the time, which matters only to a write that can touch it.
	version := uint64(0)
	if fields, _ := write.Body.(*value.Map); write.Subresource != "" || fields.Has("status") || fields.Dig("metadata", "resourceVersion") != nil ||
		write.Type != plugin.MergePatch && write.Type != plugin.StrategicMergePatch {
		version = object.Version
	}
	return maphash.Comparable(noopSeed, struct {
		body, content, version, resyncs uint64
		texts                           [5]string
		force                           bool
	}{
		cache.Hash(body), object.Content(), version, resyncs,
		[...]string{write.Kind.Version, string(write.Type), write.Subresource, write.Manager, options.FieldValidation}, options.Force,
	})
}

func (m *noopWrites) has(key uint64) (warnings []string, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	known, ok := m.recent[key]
	if !ok {
		if known, ok = m.older[key]; ok {
			m.put(key, known)
		}
	}
	return known.warnings, ok && time.Since(known.sent) < noopLife
}

func (m *noopWrites) add(key uint64, warnings []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(key, noop{warnings, time.Now()})
}

func (m *noopWrites) put(key uint64, known noop) {
	if m.recent == nil || len(m.recent) >= mostNoops {
		m.recent, m.older = map[uint64]noop{}, m.recent
	}
	m.recent[key] = known
}

// resyncsOf returns a count that grows whenever the schema of an object's kind
// may have changed, and whether a watch would notice that now. It needs no right on CRDs.
func (c *Client) resyncsOf(ref plugin.Ref) (resyncs uint64, watched bool) {
	for _, store := range c.storesOf(ref.Kind) {
		if store.Covers(cache.KeyOf(ref).Namespace) {
			resyncs, watched = resyncs+store.Resyncs(), watched || store.Live()
		}
	}
	return resyncs, watched
}

// notePruned sees to it that an object whose write lost a field runs its owner
// again once the schema may have gained that field.
func (c *Client) notePruned(ref plugin.Ref, warnings []string) {
	if slices.ContainsFunc(warnings, func(warning string) bool { return strings.HasPrefix(warning, "unknown field ") }) {
		for _, store := range c.storesOf(ref.Kind) {
			store.NotePruned(cache.KeyOf(ref))
		}
	}
}
