package kube

import (
	"hash/maphash"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// settledWrites remembers the writes that only the server could tell to be
// needless, each with the state in which it left its object. A role that has a
// misspelled field, or leans on a webhook's defaults, then sends it only once.
type settledWrites struct {
	mu sync.Mutex
	// When recent is full it becomes older, so what goes unused is dropped. The
	// values are the server's warnings.
	recent, older map[uint64][]string
}

const mostSettled = 1 << 16

var settledSeed = maphash.MakeSeed()

// settledKey identifies a write, already encoded as body, on one state of an object.
func settledKey(write patch.Write, body []byte, options plugin.WriteOptions, state []byte) uint64 {
	object := cache.Inspect(state)
	// Controllers update a status all the time, which matters only to a write that can touch it.
	version := uint64(0)
	if fields, _ := write.Body.(*value.Map); write.Subresource != "" || fields.Has("status") || fields.Dig("metadata", "resourceVersion") != nil ||
		write.Type != plugin.MergePatch && write.Type != plugin.StrategicMergePatch {
		version = object.Version
	}
	return maphash.Comparable(settledSeed, struct {
		body, content, version uint64
		texts                  [5]string
		force                  bool
	}{
		cache.Hash(body), object.Content(), version,
		[...]string{write.Kind.Version, string(write.Type), write.Subresource, write.Manager, options.FieldValidation}, options.Force,
	})
}

func (m *settledWrites) has(key uint64) (warnings []string, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if warnings, ok = m.recent[key]; ok {
		return warnings, true
	}
	if warnings, ok = m.older[key]; ok {
		m.put(key, warnings)
	}
	return warnings, ok
}

func (m *settledWrites) add(key uint64, warnings []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(key, warnings)
}

func (m *settledWrites) put(key uint64, warnings []string) {
	if m.recent == nil || len(m.recent) >= mostSettled {
		m.recent, m.older = map[uint64][]string{}, m.recent
	}
	m.recent[key] = warnings
}
