// Package layout is how lists, maps and text lie in memory. Package value defines its types
// from these, as in `type Map layout.Map`. So the runtime converts at no cost to reach
// what is inside, and a program that cannot import this package sees only value's methods.
package layout

import (
	"math"

	"github.com/playbook-operator/playbook-operator/internal/value/trait"
)

// A List is a value.List.
type List struct{ parts ListParts }

// ListParts are what a List is made of.
type ListParts struct {
	Items []any
	Tuple bool
	Group bool // a tuple whose items have names
	Seal  Seal
	Head  *Head
}

// NewList returns a List of parts.
func NewList(parts ListParts) *List { return &List{parts} }

// Parts opens l, which must not be nil.
func (l *List) Parts() *ListParts { return &l.parts }

// A Map is a value.Map.
type Map struct{ parts MapParts }

// MapParts are what a Map is made of.
type MapParts struct {
	Entries []Entry
	// Index finds the first len(Index) keys, once there are too many to scan.
	Index map[string]int
	Seal  Seal
	// Borrowed says that Index is a frozen map's too, and so must not be changed.
	Borrowed bool
	Head     *Head
}

// An Entry is a key with its value.
type Entry struct{ Key, Value any }

// NewMap returns a Map of parts.
func NewMap(parts MapParts) *Map { return &Map{parts} }

// NewMapFor returns an empty Map with room for size entries. A small one is a single allocation.
func NewMapFor(size int) *Map {
	switch size {
	case 1:
		return inline(func(room *[1]Entry) []Entry { return room[:0] })
	case 2:
		return inline(func(room *[2]Entry) []Entry { return room[:0] })
	case 3:
		return inline(func(room *[3]Entry) []Entry { return room[:0] })
	case 4:
		return inline(func(room *[4]Entry) []Entry { return room[:0] })
	case 5, 6:
		return inline(func(room *[6]Entry) []Entry { return room[:0] })
	}
	return NewMap(MapParts{Entries: make([]Entry, 0, size)})
}

func inline[Room any](empty func(*Room) []Entry) *Map {
	both := new(struct {
		m    Map
		room Room
	})
	both.m.parts.Entries = empty(&both.room)
	return &both.m
}

// Parts opens m, which must not be nil.
func (m *Map) Parts() *MapParts { return &m.parts }

// A Seal is what a frozen container remembers. It fits in a List's padding.
type Seal struct {
	Traits trait.Traits
	Depth  uint16
	// Size is the upper half of a float32, which is near enough for a limit.
	Size uint16
}

// Frozen reports whether the container may no longer be changed.
func (s *Seal) Frozen() bool { return s.Traits&trait.IsFrozen != 0 }

// Bytes returns about how large the container is, with all that is in it.
func (s *Seal) Bytes() int { return int(math.Float32frombits(uint32(s.Size) << 16)) }

// MustBeOpen is called before each change.
func (s *Seal) MustBeOpen() {
	if s.Frozen() {
		panic("a frozen list or map was changed: Clone it first")
	}
}

// A Head is the survey of a long container's first items, all frozen. A container
// that is made by extending that one inherits it, so a list that set_fact builds
// up costs only its copying.
type Head struct {
	Count, Size, Height int
	Traits              trait.Traits
	// Watch is here because few maps have one, and their copies should keep it.
	Watch *KeyWatch
}

// A KeyWatch is told whenever its key is looked up.
type KeyWatch struct {
	Key    string
	Notify func()
}
