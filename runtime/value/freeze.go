package value

import (
	"math"

	"github.com/playbook-operator/playbook-operator/runtime/limit"
)

// Traits tell what is anywhere inside a value, map keys included. A frozen
// container remembers its own, so asking costs nothing.
type Traits uint16

// The traits.
const (
	HasAuthored  Traits = 1 << iota // a string
	HasTemplate                     // an author's {{, {% or {#, in a string or a Text
	HasUnsafe                       // a Text from a module or a lookup
	HasData                         // a Text from a resource, or Bytes
	HasUndefined                    // an *Undefined
	HasObject                       // an Object
	HasTuple                        // a tuple
	HasVerbatim                     // a Text from Verbatim
	hasOutside                      // text whose Origin is Outside, or Bytes
	hasSecret                       // text whose Origin is Secret
	TooDeep                         // it must not be walked: see CheckDepth
	tooLarge                        // TooDeep is set for limit.DataSize
	isFrozen                        // only in a seal
)

// A seal is what a frozen container remembers. It fits in a List's padding.
type seal struct {
	traits Traits
	depth  uint16
	// size is the upper half of a float32, which is near enough for a limit.
	size uint16
}

func (s *seal) frozen() bool { return s.traits&isFrozen != 0 }

func (s *seal) bytes() int { return int(math.Float32frombits(uint32(s.size) << 16)) }

func (s *seal) mustBeOpen() {
	if s.frozen() {
		panic("a frozen list or map was changed: Clone it first")
	}
}

// A head is the survey of a long container's first items, all frozen. A container
// that is made by extending that one inherits it, so a list that set_fact builds
// up costs only its copying.
type head struct {
	count, size, height int
	traits              Traits
	// watch is here because few maps have one, and their copies should keep it.
	watch *keyWatch
}

const shortestHead = 32

// TraitsOf returns v's traits.
func TraitsOf(v Value) Traits { return allTraits(v) &^ originTraits }

func allTraits(v Value) Traits {
	var s surveyor
	traits, _ := s.survey(v, 0)
	return traits
}

// Freeze makes v and everything in it immutable and safe to share, and returns
// it. It takes time only for the parts that are not frozen yet.
func Freeze[V Value](v V) V {
	s := surveyor{freeze: true}
	s.survey(v, 0)
	return v
}

// CheckDepth returns an error for a value that must not be walked: one that
// holds itself, or is past limit.DataDepth or limit.DataSize. A part counts
// towards the size each time that it occurs, as it would for a walk.
func CheckDepth(v Value) error {
	_, err := Weigh(v)
	return err
}

// Weigh is CheckDepth that also tells about how many bytes it takes to copy or
// scan v. Of a frozen list or map, only the outermost level counts.
func Weigh(v Value) (bytes int, err error) {
	if text, ok := AsString(v); ok {
		return len(text), nil
	}
	var s surveyor
	switch traits, _ := s.survey(v, 0); {
	case traits&tooLarge != 0:
		err = &limit.Error{Limit: limit.DataSize}
	case traits&TooDeep != 0:
		err = &limit.Error{Limit: limit.DataDepth}
	}
	if container, ok := v.(interface{ Len() int }); ok {
		bytes = min(container.Len(), limit.SequenceLength.Max()) * itemSize
	}
	return max(bytes, s.size-s.sealed), err
}

// itemSize is what each key and value counts for, beside its text.
const itemSize = 32

type surveyor struct {
	freeze bool
	// size counts all that was met, and sealed the part of it that was frozen.
	size, sealed int
}

// survey returns the traits and the height of v, which lies at the given depth.
func (s *surveyor) survey(v Value, depth int) (Traits, int) {
	switch v := v.(type) {
	case string:
		if s.size += len(v); IsTemplate(v) {
			return HasAuthored | HasTemplate, 0
		}
		return HasAuthored, 0
	case Text:
		s.size += len(v.s) + v.marksSize()
		return v.traits(), 0
	case nil, bool, int, float64:
		return 0, 0
	case *List:
		if v != nil {
			traits, height := s.container(&v.seal, &v.head, v.items, nil, depth)
			if v.tuple {
				traits |= HasTuple
			}
			return traits, height
		}
	case *Map:
		if v != nil {
			return s.container(&v.seal, &v.head, nil, v.entries, depth)
		}
	case Bytes:
		s.size += len(v)
		return HasData | hasOutside, 0
	case *Undefined:
		return HasUndefined, 0
	case Holder:
		traits, height := s.container(&seal{}, new(*head), v.Held(), nil, depth)
		return traits | HasObject, height
	case Object:
		return HasObject, 0
	}
	return 0, 0
}

func (s *surveyor) container(known *seal, surveyed **head, items []Value, entries []entry, depth int) (traits Traits, height int) {
	if known.frozen() {
		size := known.bytes()
		s.size, s.sealed = s.size+size, s.sealed+size
		return known.traits &^ isFrozen, int(known.depth)
	}
	if depth > limit.DataDepth.Max() {
		return TooDeep, 0
	}
	// A seal must tell of its own container alone. Otherwise the total counts, so that the survey ends soon.
	start := 0
	if s.freeze {
		start = s.size
	}
	count := len(items) + len(entries)
	if h := *surveyed; h != nil {
		items, entries = items[min(h.count, len(items)):], entries[min(h.count, len(entries)):]
		traits, height, s.size, s.sealed = h.traits, h.height, s.size+h.size, s.sealed+h.size
	}
	s.size += (len(items) + 2*len(entries)) * itemSize
	visit := func(v Value) {
		t, h := s.survey(v, depth+1)
		if traits, height = traits|t, max(height, h+1); s.size-start > limit.DataSize.Max() {
			traits |= TooDeep | tooLarge
		}
	}
	for i := 0; i < len(items) && traits&TooDeep == 0; i++ {
		visit(items[i])
	}
	for i := 0; i < len(entries) && traits&TooDeep == 0; i++ {
		visit(entries[i].key)
		visit(entries[i].value)
	}
	if height > limit.DataDepth.Max() {
		traits |= TooDeep
	}
	if s.freeze {
		*known = seal{traits: traits | isFrozen, depth: uint16(min(height, 1<<16-1)), size: uint16(math.Float32bits(float32(s.size-start)) >> 16)}
		if count >= shortestHead {
			*surveyed = &head{count: count, size: s.size - start, height: height, traits: traits}
		}
	}
	return traits, height
}

// A Holder is an Object with other values inside, whose taint it carries.
type Holder interface {
	Object
	Held() []Value
}

// walk visits every key and value inside v that is not a container.
func walk(v Value, depth int, visit func(leaf Value)) {
	if depth == 0 && TraitsOf(v)&TooDeep != 0 {
		return
	}
	var items []Value
	switch v := v.(type) {
	case *List:
		items = v.Items()
	case Holder:
		items = v.Held()
	case *Map:
		for key, item := range v.All() {
			walk(key, depth+1, visit)
			walk(item, depth+1, visit)
		}
	default:
		visit(v)
	}
	for _, item := range items {
		walk(item, depth+1, visit)
	}
}

// DeepCopy returns a copy of v whose lists and maps may all be changed.
// A value that fails CheckDepth is returned as it is.
func DeepCopy(v Value) Value {
	if TraitsOf(v)&TooDeep != 0 {
		return v
	}
	return rebuild(v, func(Value) bool { return true }, func(leaf Value) Value { return leaf })
}

// rebuild copies the containers that enter accepts, passing their keys and
// values through change. The others are shared.
func rebuild(v Value, enter func(container Value) bool, change func(leaf Value) Value) Value {
	switch c := v.(type) {
	case *List:
		if c == nil || !enter(v) {
			return v
		}
		items := make([]Value, len(c.items))
		for i, item := range c.items {
			items[i] = rebuild(item, enter, change)
		}
		return &List{items: items, tuple: c.tuple, group: c.group}
	case *Map:
		if c == nil || !enter(v) {
			return v
		}
		m := c.Clone()
		m.head = nil
		for i, e := range m.entries {
			m.entries[i] = entry{rebuild(e.key, enter, change), rebuild(e.value, enter, change)}
		}
		return m
	}
	return change(v)
}
