package value

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/layout"
)

// A Map is Python's dict: it keeps insertion order, and its keys may be text,
// numbers, booleans, None or tuples. A nil *Map reads as empty.
type Map layout.Map

func (m *Map) own() *layout.MapParts { return (*layout.Map)(m).Parts() }

const longestScan = 16

// NewMap returns an empty map with room for size entries.
func NewMap(size int) *Map { return (*Map)(layout.NewMapFor(size)) }

// MapOf returns a map of alternating keys and values.
func MapOf(pairs ...Value) *Map {
	m := NewMap(len(pairs) / 2)
	for i := 0; i+1 < len(pairs); i += 2 {
		m.Set(pairs[i], pairs[i+1])
	}
	return m
}

// Frozen reports whether m may no longer be changed.
func (m *Map) Frozen() bool { return m == nil || m.own().Seal.Frozen() }

// Len returns the number of entries.
func (m *Map) Len() int {
	if m == nil {
		return 0
	}
	return len(m.own().Entries)
}

// At returns the i-th entry.
func (m *Map) At(i int) (key, value Value) {
	e := &m.own().Entries[i]
	return e.Key, e.Value
}

// All yields the entries in order.
func (m *Map) All() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		for i := 0; i < m.Len(); i++ {
			if !yield(m.At(i)) {
				return
			}
		}
	}
}

// Keys returns the keys in order.
func (m *Map) Keys() []Value {
	keys := make([]Value, m.Len())
	for i := range keys {
		keys[i] = m.own().Entries[i].Key
	}
	return keys
}

// Get returns the value under a text key.
func (m *Map) Get(name string) (Value, bool) {
	if i := m.findText(name); i >= 0 {
		return m.own().Entries[i].Value, true
	}
	return nil, false
}

// Has reports whether a text key is present.
func (m *Map) Has(name string) bool { return m.findText(name) >= 0 }

// Lookup returns the value under a key of any type.
func (m *Map) Lookup(key Value) (Value, bool) {
	if i := m.find(key); i >= 0 {
		return m.own().Entries[i].Value, true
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
	own := m.own()
	own.Seal.MustBeOpen()
	if i := m.find(key); i >= 0 {
		own.Entries[i].Value, own.Head = value, nil
		return
	}
	own.Entries = append(own.Entries, layout.Entry{Key: key, Value: value})
	switch {
	case own.Index != nil && !own.Borrowed:
		own.Index[indexKey(key)] = len(own.Entries) - 1
	case len(own.Entries)-len(own.Index) > longestScan:
		m.reindex()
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
	own := m.own()
	own.Seal.MustBeOpen()
	own.Entries, own.Head = slices.Delete(own.Entries, i, i+1), nil
	m.reindex()
	return true
}

// Clone returns a shallow copy that may be changed.
func (m *Map) Clone() *Map {
	if m == nil {
		return &Map{}
	}
	own, clone := m.own(), NewMap(m.Len()+1)
	copied := clone.own()
	copied.Entries, copied.Head = append(copied.Entries, own.Entries...), own.Head
	if copied.Index, copied.Borrowed = own.Index, own.Borrowed || m.Frozen(); !copied.Borrowed {
		copied.Index = maps.Clone(own.Index)
	}
	return clone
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

func (m *Map) reindex() {
	own := m.own()
	own.Index, own.Borrowed = nil, false
	if len(own.Entries) <= longestScan {
		return
	}
	own.Index = make(map[string]int, cap(own.Entries))
	for i, e := range own.Entries {
		own.Index[indexKey(e.Key)] = i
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
		for i, item := range k.Items() {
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
	own := m.own()
	if own.Head != nil && own.Head.Watch != nil && own.Head.Watch.Key == name {
		own.Head.Watch.Notify()
	}
	if own.Index != nil {
		if i, ok := own.Index[name]; ok {
			return i
		}
	}
	for i := len(own.Index); i < len(own.Entries); i++ {
		if s, ok := AsString(own.Entries[i].Key); ok && s == name {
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
	own := m.own()
	if own.Index != nil {
		if i, ok := own.Index[indexKey(key)]; ok {
			return i
		}
	}
	for i := len(own.Index); i < len(own.Entries); i++ {
		if Equal(own.Entries[i].Key, key) {
			return i
		}
	}
	return -1
}
