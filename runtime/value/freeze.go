package value

import "github.com/playbook-operator/playbook-operator/runtime/limit"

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
	TooDeep                         // nesting past limit.DataDepth, or a cycle
)

type seal struct {
	frozen bool
	traits Traits
	depth  uint16
}

func (s *seal) mustBeOpen() {
	if s.frozen {
		panic("a frozen list or map was changed: Clone it first")
	}
}

// TraitsOf returns v's traits.
func TraitsOf(v Value) Traits {
	traits, _ := survey(v, 0, false)
	return traits
}

// Freeze makes v and everything in it immutable and safe to share, and returns
// it. It takes time only for the parts that are not frozen yet.
func Freeze[V Value](v V) V {
	survey(v, 0, true)
	return v
}

// CheckDepth returns an error for a value nested too deeply to be walked.
func CheckDepth(v Value) error {
	if TraitsOf(v)&TooDeep != 0 {
		return &limit.Error{Limit: limit.DataDepth}
	}
	return nil
}

// survey returns the traits and the height of v, which lies at the given depth.
func survey(v Value, depth int, freeze bool) (Traits, int) {
	switch v := v.(type) {
	case string:
		if IsTemplate(v) {
			return HasAuthored | HasTemplate, 0
		}
		return HasAuthored, 0
	case Text:
		return v.traits(), 0
	case nil, bool, int, float64:
		return 0, 0
	case *List:
		if v != nil {
			traits, height := surveyContainer(&v.seal, v.items, nil, depth, freeze)
			if v.tuple {
				traits |= HasTuple
			}
			return traits, height
		}
	case *Map:
		if v != nil {
			return surveyContainer(&v.seal, nil, v.entries, depth, freeze)
		}
	case Bytes:
		return HasData, 0
	case *Undefined:
		return HasUndefined, 0
	case Holder:
		traits, height := surveyContainer(&seal{}, v.Held(), nil, depth, freeze)
		return traits | HasObject, height
	case Object:
		return HasObject, 0
	}
	return 0, 0
}

func surveyContainer(s *seal, items []Value, entries []entry, depth int, freeze bool) (traits Traits, height int) {
	if s.frozen {
		return s.traits, int(s.depth)
	}
	if depth > limit.DataDepth.Max() {
		return TooDeep, 0
	}
	visit := func(v Value) {
		t, h := survey(v, depth+1, freeze)
		traits, height = traits|t, max(height, h+1)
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
	if freeze {
		*s = seal{frozen: true, traits: traits, depth: uint16(min(height, 1<<16-1))}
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
		for i, e := range m.entries {
			m.entries[i] = entry{rebuild(e.key, enter, change), rebuild(e.value, enter, change)}
		}
		return m
	}
	return change(v)
}
