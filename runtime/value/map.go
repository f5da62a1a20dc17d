package value

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
)

// A Map is Python's dict: it keeps insertion order, and its keys may be text,
// numbers, booleans, None or tuples. A nil *Map reads as empty.
type Map struct {
	entries []entry
	index   map[string]int // of text keys, kept once there are too many to scan
	seal    seal
	head    *head
}

type entry struct{ key, value Value }

const longestScan = 16

// NewMap returns an empty map with room for size entries.
func NewMap(size int) *Map { return &Map{entries: make([]entry, 0, size)} }

// MapOf returns a map of alternating keys and values.
func MapOf(pairs ...Value) *Map {
	m := NewMap(len(pairs) / 2)
	for i := 0; i+1 < len(pairs); i += 2 {
		m.Set(pairs[i], pairs[i+1])
	}
	return m
}

// Frozen reports whether m may no longer be changed.
func (m *Map) Frozen() bool { return m == nil || m.seal.frozen() }

// Len returns the number of entries.
func (m *Map) Len() int {
	if m == nil {
		return 0
	}
	return len(m.entries)
}

// At returns the i-th entry.
func (m *Map) At(i int) (key, value Value) { return m.entries[i].key, m.entries[i].value }

// All yields the entries in order.
func (m *Map) All() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		for i := 0; i < m.Len(); i++ {
			if !yield(m.entries[i].key, m.entries[i].value) {
				return
			}
		}
	}
}

// Keys returns the keys in order.
func (m *Map) Keys() []Value {
	keys := make([]Value, m.Len())
	for i := range keys {
		keys[i] = m.entries[i].key
	}
	return keys
}

// Get returns the value under a text key.
func (m *Map) Get(name string) (Value, bool) {
	if i := m.findText(name); i >= 0 {
		return m.entries[i].value, true
	}
	return nil, false
}

// Has reports whether a text key is present.
func (m *Map) Has(name string) bool { return m.findText(name) >= 0 }

// Lookup returns the value under a key of any type.
func (m *Map) Lookup(key Value) (Value, bool) {
	if i := m.find(key); i >= 0 {
		return m.entries[i].value, true
	}
	return nil, false
}

// Dig follows text keys through nested maps, and returns nil where they end early.
func (m *Map) Dig(path ...string) Value {
	var v Value = m
	for _, name := range path {
		inner, _ := v.(*Map)
		v, _ = inner.Get(name)
	}
	return v
}

// String returns the text at path, or "".
func (m *Map) String(path ...string) string {
	s, _ := AsString(m.Dig(path...))
	return s
}

// Int returns the integer at path, or 0.
func (m *Map) Int(path ...string) int {
	n, _ := AsInt(m.Dig(path...))
	return n
}

// Bool returns the truth of the value at path.
func (m *Map) Bool(path ...string) bool { return Truth(m.Dig(path...)) }

// Map returns the map at path, or nil.
func (m *Map) Map(path ...string) *Map {
	inner, _ := m.Dig(path...).(*Map)
	return inner
}

// List returns the items of the list at path, for reading, or nil.
func (m *Map) List(path ...string) []Value {
	l, _ := m.Dig(path...).(*List)
	return l.Items()
}

// Strings returns the items of the list at path, each as Str prints it.
func (m *Map) Strings(path ...string) []string {
	var texts []string
	for _, item := range m.List(path...) {
		texts = append(texts, Str(item))
	}
	return texts
}

// Set stores value under key. An existing key keeps its place.
func (m *Map) Set(key, value Value) {
	m.seal.mustBeOpen()
	if i := m.find(key); i >= 0 {
		m.entries[i].value, m.head = value, nil
		return
	}
	m.entries = append(m.entries, entry{key, value})
	if m.index == nil {
		m.reindex()
	} else {
		m.index[indexKey(key)] = len(m.entries) - 1
	}
}

// Update sets every entry of other.
func (m *Map) Update(other *Map) {
	for key, value := range other.All() {
		m.Set(key, value)
	}
}

// Delete removes key, and reports whether it was there.
func (m *Map) Delete(key Value) bool {
	i := m.find(key)
	if i < 0 {
		return false
	}
	m.seal.mustBeOpen()
	m.entries, m.head = slices.Delete(m.entries, i, i+1), nil
	m.reindex()
	return true
}

// Clone returns a shallow copy that may be changed.
func (m *Map) Clone() *Map {
	if m == nil {
		return &Map{}
	}
	entries := make([]entry, len(m.entries), len(m.entries)+1)
	copy(entries, m.entries)
	return &Map{entries: entries, index: maps.Clone(m.index), head: m.head}
}

// With returns a copy of m that has value at path. Only the maps along the
// path are copied, and missing ones are made.
func (m *Map) With(value Value, path ...string) *Map {
	if len(path) > 1 {
		value = m.Map(path[0]).With(value, path[1:]...)
	}
	clone := m.Clone()
	clone.Set(path[0], value)
	return clone
}

// Without returns m less what is at path, and m itself when nothing is.
func (m *Map) Without(path ...string) *Map {
	last := len(path) - 1
	parent := m.Map(path[:last]...)
	if !parent.Has(path[last]) {
		return m
	}
	parent = parent.Clone()
	parent.Delete(path[last])
	if last == 0 {
		return parent
	}
	return m.With(parent, path[:last]...)
}

type keyWatch struct {
	key    string
	notify func()
}

// Watching returns a frozen copy of m that calls notify whenever key is looked
// up in it, even if it is missing. Going through all the entries does not count.
func (m *Map) Watching(key string, notify func()) *Map {
	watched := Freeze(m.Clone())
	watched.head = &head{watch: &keyWatch{key, notify}}
	return watched
}

func (m *Map) reindex() {
	m.index = nil
	if len(m.entries) <= longestScan {
		return
	}
	m.index = make(map[string]int, cap(m.entries))
	for i, e := range m.entries {
		m.index[indexKey(e.key)] = i
	}
}

// indexKey spells keys alike exactly when they are equal. Keys that are not
// text start with a byte that UTF-8 never has.
func indexKey(key Value) string {
	if s, ok := AsString(key); ok {
		return s
	}
	switch k := key.(type) {
	case bool:
		key, _ = AsInt(k)
	case float64:
		if k == math.Trunc(k) && math.Abs(k) < 1<<63 {
			key = int(k)
		}
	case *List:
		parts := make([]string, k.Len())
		for i, item := range k.items {
			parts[i] = indexKey(item)
		}
		return "\xff(" + strings.Join(parts, "\xfe") + "\xff)"
	}
	return "\xff" + Repr(key)
}

func (m *Map) findText(name string) int {
	if m == nil {
		return -1
	}
	if m.head != nil && m.head.watch != nil && m.head.watch.key == name {
		m.head.watch.notify()
	}
	if m.index != nil {
		if i, ok := m.index[name]; ok {
			return i
		}
		return -1
	}
	for i := range m.entries {
		if s, ok := AsString(m.entries[i].key); ok && s == name {
			return i
		}
	}
	return -1
}

func (m *Map) find(key Value) int {
	if name, ok := AsString(key); ok {
		return m.findText(name)
	}
	if m == nil {
		return -1
	}
	if m.index != nil {
		return m.findText(indexKey(key))
	}
	return slices.IndexFunc(m.entries, func(e entry) bool { return Equal(e.key, key) })
}
