package value

import (
	"reflect"

	"github.com/playbook-operator/playbook-operator/runtime/limit"
)

// Footprint estimates the memory that values keep alive, in bytes, and stops at
// most. A large part counts once, however often it occurs.
func Footprint(most int, values ...Value) int {
	f := footprint{most: most}
	for _, v := range values {
		f.add(v, 0)
	}
	return min(f.bytes, most)
}

// What Go allocates for each part of a value.
const (
	slotSize      = 16 // an item, a key or a value, in its container
	boxSize       = 24 // a text's header, or a number
	containerSize = 48
	indexSize     = 40 // a key in a long map's index
)

// marksSize returns the size of the marks that t shares with no other text.
func (t Text) marksSize() int {
	const marksSize, partSize = 64, 16
	switch t.marks {
	case nil, unsafeOutside, unsafePublic, dataPublic:
		return 0
	}
	return marksSize + partSize*(len(t.marks.authored)+len(t.marks.origins))
}

// worthSharing is the least size for which a part is looked for twice.
const worthSharing = 2 << 10

type footprint struct {
	bytes, most int
	seen        map[any]struct{}
}

// first reports whether part has not been met before.
func (f *footprint) first(part any) bool {
	if _, met := f.seen[part]; met {
		return false
	}
	if f.seen == nil {
		f.seen = map[any]struct{}{}
	}
	f.seen[part] = struct{}{}
	return true
}

func (f *footprint) add(v Value, depth int) {
	if depth > limit.DataDepth.Max() { // it may hold itself
		f.bytes = f.most
		return
	}
	switch v := v.(type) {
	case nil, bool:
	case int, float64:
		f.bytes += 8
	case string:
		f.addText(v)
	case Text:
		f.addText(v.s)
		f.bytes += v.marksSize()
	case Bytes:
		f.addText(string(v))
	case *List:
		if v != nil && v != emptyList && f.enter(v, v.seal, cap(v.items)*slotSize) {
			f.addItems(v.items, depth)
		}
	case *Map:
		if v != nil && v != emptyMap && f.enter(v, v.seal, 2*cap(v.entries)*slotSize+len(v.index)*indexSize) {
			for i := 0; i < len(v.entries) && f.bytes < f.most; i++ {
				f.add(v.entries[i].key, depth+1)
				f.add(v.entries[i].value, depth+1)
			}
		}
	case Holder:
		f.addItems(v.Held(), depth)
	default:
		f.bytes += containerSize
	}
}

func (f *footprint) addItems(items []Value, depth int) {
	for i := 0; i < len(items) && f.bytes < f.most; i++ {
		f.add(items[i], depth+1)
	}
}

func (f *footprint) addText(s string) {
	type text struct{ address, length uintptr }
	if f.bytes += boxSize; len(s) < worthSharing || f.first(text{reflect.ValueOf(s).Pointer(), uintptr(len(s))}) {
		f.bytes += len(s)
	}
}

// enter counts a container's own bytes, and reports whether its parts are still
// to be counted. For a small frozen one, its seal is near enough.
func (f *footprint) enter(container Value, known seal, own int) bool {
	if known.frozen() && known.bytes() < worthSharing {
		f.bytes += containerSize + known.bytes()/4*5
		return false
	}
	if large := known.frozen() || own >= worthSharing; large && !f.first(container) {
		return false
	}
	f.bytes += containerSize + own
	return true
}
