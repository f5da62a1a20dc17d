package deep

import (
	"reflect"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Footprint estimates the memory that values keep alive, in bytes, and stops at
// most. A large part counts once, however often it occurs.
func Footprint(most int, values ...value.Value) int {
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
	ContainerSize = 48
	indexSize     = 40 // a key in a long map's index
)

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

func (f *footprint) add(v value.Value, depth int) {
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
	case value.Text:
		f.addText(v.String())
		f.bytes += layout.Text(v).MarksSize()
	case value.Bytes:
		f.addText(string(v))
	case *value.List:
		if v != nil && v != EmptyList && f.enter(v, listParts(v).Seal, cap(v.Items())*slotSize) {
			f.addItems(v.Items(), depth)
		}
	case *value.Map:
		if v != nil && v != EmptyMap && f.enter(v, mapParts(v).Seal, 2*cap(mapParts(v).Entries)*slotSize+len(mapParts(v).Index)*indexSize) {
			for i := 0; i < v.Len() && f.bytes < f.most; i++ {
				key, item := v.At(i)
				f.add(key, depth+1)
				f.add(item, depth+1)
			}
		}
	case Holder:
		f.addItems(v.Held(), depth)
	default:
		f.bytes += ContainerSize
	}
}

func (f *footprint) addItems(items []value.Value, depth int) {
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
func (f *footprint) enter(container value.Value, known layout.Seal, own int) bool {
	if known.Frozen() && known.Bytes() < worthSharing {
		f.bytes += ContainerSize + known.Bytes()/4*5
		return false
	}
	if large := known.Frozen() || own >= worthSharing; large && !f.first(container) {
		return false
	}
	f.bytes += ContainerSize + own
	return true
}
