// Package deep works on a value with all that is in it: it freezes it, finds its traits,
// weighs it, copies it and walks it, and never follows one that is too deep.
package deep

import (
	"math"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const shortestHead = 32

// TraitsOf returns v's traits.
func TraitsOf(v value.Value) trait.Traits { return AllTraits(v) &^ trait.Origins }

// AllTraits is TraitsOf with the traits that tell of origin.
func AllTraits(v value.Value) trait.Traits {
	var s surveyor
	traits, _ := s.survey(v, 0)
	return traits
}

// Freeze makes v and everything in it immutable and safe to share, and returns
// it. It takes time only for the parts that are not frozen yet.
func Freeze[V value.Value](v V) V {
	s := surveyor{freeze: true}
	s.survey(v, 0)
	return v
}

// FreezeData is Freeze that leaves alone each Object, which may still change, with what it holds and what holds it.
func FreezeData(v value.Value) {
	s := surveyor{freeze: true, spares: trait.HasObject}
	s.survey(v, 0)
}

// CheckDepth returns an error for a value that must not be walked: one that
// holds itself, or is past limit.DataDepth or limit.DataSize. A part counts
// towards the size each time that it occurs, as it would for a walk.
func CheckDepth(v value.Value) error {
	_, err := Weigh(v)
	return err
}

// Weigh is CheckDepth that also tells about how many bytes it takes to copy or
// scan v. Of a frozen list or map, only the outermost level counts.
func Weigh(v value.Value) (bytes int, err error) {
	if text, ok := value.AsString(v); ok {
		return len(text), nil
	}
	var s surveyor
	switch traits, _ := s.survey(v, 0); {
	case traits&trait.TooLarge != 0:
		err = &limit.Error{Limit: limit.DataSize}
	case traits&trait.TooDeep != 0:
		err = &limit.Error{Limit: limit.DataDepth}
	}
	if container, ok := v.(interface{ Len() int }); ok {
		bytes = min(container.Len(), limit.SequenceLength.Max()) * ItemSize
	}
	return max(bytes, s.size-s.sealed), err
}

// ItemSize is what each key and value counts for, beside its text.
const ItemSize = 32

type surveyor struct {
	freeze bool
	// spares are the traits of the containers that are not to be frozen.
	spares trait.Traits
	// size counts all that was met, and sealed the part of it that was frozen.
	size, sealed int
}

// survey returns the traits and the height of v, which lies at the given depth.
func (s *surveyor) survey(v value.Value, depth int) (trait.Traits, int) {
	switch v := v.(type) {
	case string:
		if s.size += len(v); IsTemplate(v) {
			return trait.HasAuthored | trait.HasTemplate, 0
		}
		return trait.HasAuthored, 0
	case value.Text:
		s.size += len(v.String()) + layout.Text(v).MarksSize()
		return layout.Text(v).Marks().Traits, 0
	case nil, bool, int, float64:
		return 0, 0
	case *value.List:
		if v != nil {
			l := listParts(v)
			traits, height := s.container(&l.Seal, &l.Head, l.Items, nil, depth)
			if l.Tuple {
				traits |= trait.HasTuple
			}
			return traits, height
		}
	case *value.Map:
		if v != nil {
			m := mapParts(v)
			return s.container(&m.Seal, &m.Head, nil, m.Entries, depth)
		}
	case value.Bytes:
		s.size += len(v)
		return trait.HasData | trait.HasOutside, 0
	case *value.Undefined:
		return trait.HasUndefined, 0
	case Holder:
		freeze := s.freeze
		s.freeze = freeze && s.spares == 0
		traits, height := s.container(&layout.Seal{}, new(*layout.Head), v.Held(), nil, depth)
		s.freeze = freeze
		return traits | trait.HasObject, height
	case value.Object:
		return trait.HasObject, 0
	}
	return 0, 0
}

func (s *surveyor) container(known *layout.Seal, surveyed **layout.Head, items []value.Value, entries []layout.Entry, depth int) (traits trait.Traits, height int) {
	if known.Frozen() {
		size := known.Bytes()
		s.size, s.sealed = s.size+size, s.sealed+size
		return known.Traits &^ trait.IsFrozen, int(known.Depth)
	}
	if depth > limit.DataDepth.Max() {
		return trait.TooDeep, 0
	}
	// A seal must tell of its own container alone. Otherwise the total counts, so that the survey ends soon.
	start := 0
	if s.freeze {
		start = s.size
	}
	count := len(items) + len(entries)
	if h := *surveyed; h != nil {
		items, entries = items[min(h.Count, len(items)):], entries[min(h.Count, len(entries)):]
		traits, height, s.size, s.sealed = h.Traits, h.Height, s.size+h.Size, s.sealed+h.Size
	}
	s.size += (len(items) + 2*len(entries)) * ItemSize
	visit := func(v value.Value) {
		t, h := s.survey(v, depth+1)
		if traits, height = traits|t, max(height, h+1); s.size-start > limit.DataSize.Max() {
			traits |= trait.TooDeep | trait.TooLarge
		}
	}
	for i := 0; i < len(items) && traits&trait.TooDeep == 0; i++ {
		visit(items[i])
	}
	for i := 0; i < len(entries) && traits&trait.TooDeep == 0; i++ {
		visit(entries[i].Key)
		visit(entries[i].Value)
	}
	if height > limit.DataDepth.Max() {
		traits |= trait.TooDeep
	}
	if s.freeze && traits&s.spares == 0 {
		*known = layout.Seal{Traits: traits | trait.IsFrozen, Depth: uint16(min(height, 1<<16-1)), Size: uint16(math.Float32bits(float32(s.size-start)) >> 16)}
		if count >= shortestHead {
			*surveyed = &layout.Head{Count: count, Size: s.size - start, Height: height, Traits: traits}
		}
	}
	return traits, height
}

// A Holder is an Object with other values inside, whose taint it carries.
type Holder interface {
	value.Object
	Held() []value.Value
}

// Walk visits every key and value inside v that is not a container.
func Walk(v value.Value, depth int, visit func(leaf value.Value)) {
	if depth == 0 && TraitsOf(v)&trait.TooDeep != 0 {
		return
	}
	var items []value.Value
	switch v := v.(type) {
	case *value.List:
		items = v.Items()
	case Holder:
		items = v.Held()
	case *value.Map:
		for key, item := range v.All() {
			Walk(key, depth+1, visit)
			Walk(item, depth+1, visit)
		}
	default:
		visit(v)
	}
	for _, item := range items {
		Walk(item, depth+1, visit)
	}
}

// Copy returns a copy of v whose lists and maps may all be changed.
// A value that fails CheckDepth is returned as it is.
func Copy(v value.Value) value.Value {
	if TraitsOf(v)&trait.TooDeep != 0 {
		return v
	}
	return Rebuild(v, func(value.Value) bool { return true }, func(leaf value.Value) value.Value { return leaf })
}

// Rebuild copies the containers that enter accepts, passing their keys and
// values through change. The others are shared.
func Rebuild(v value.Value, enter func(container value.Value) bool, change func(leaf value.Value) value.Value) value.Value {
	switch c := v.(type) {
	case *value.List:
		if c == nil || !enter(v) {
			return v
		}
		items := make([]value.Value, c.Len())
		for i, item := range c.Items() {
			items[i] = Rebuild(item, enter, change)
		}
		return Refill(c, items)
	case *value.Map:
		if c == nil || !enter(v) {
			return v
		}
		m := c.Clone()
		own := mapParts(m)
		own.Head = nil
		for i, e := range own.Entries {
			own.Entries[i] = layout.Entry{Key: Rebuild(e.Key, enter, change), Value: Rebuild(e.Value, enter, change)}
		}
		return m
	}
	return change(v)
}

// Retext passes the strings and Texts in v, keys too, through change, which must keep their
// characters. It copies only the containers in which that alters one, and does not look into a
// frozen one that has none of the given traits. v must pass CheckDepth.
func Retext(v value.Value, traits trait.Traits, change func(text value.Value) value.Value) value.Value {
	v, _ = retext(v, traits, change)
	return v
}

func retext(v value.Value, traits trait.Traits, change func(text value.Value) value.Value) (_ value.Value, differs bool) {
	switch c := v.(type) {
	case string, value.Text:
		changed := change(v)
		return changed, changed != v
	case *value.List:
		if c.Frozen() && AllTraits(v)&traits == 0 {
			break
		}
		var items []value.Value // nil while nothing differs
		for i, item := range c.Items() {
			if item, differs := retext(item, traits, change); differs {
				if items == nil {
					items = slices.Clone(c.Items())
				}
				items[i] = item
			}
		}
		if items != nil {
			return Refill(c, items), true
		}
	case *value.Map:
		if c.Frozen() && AllTraits(v)&traits == 0 {
			break
		}
		m := c
		for i, e := range mapParts(c).Entries {
			key, keyDiffers := retext(e.Key, traits, change)
			if item, differs := retext(e.Value, traits, change); differs || keyDiffers {
				if m == c {
					m = c.Clone()
					mapParts(m).Head = nil
				}
				mapParts(m).Entries[i] = layout.Entry{Key: key, Value: item}
			}
		}
		return m, m != c
	}
	return v, false
}

// IsTemplate reports whether s holds {{, {% or {#.
func IsTemplate(s string) bool {
	for {
		i := strings.IndexByte(s, '{')
		if i < 0 || i+1 == len(s) {
			return false
		}
		if c := s[i+1]; c == '{' || c == '%' || c == '#' {
			return true
		}
		s = s[i+1:]
	}
}

// Defined is value.Defined for v and everything in it.
func Defined(v value.Value) error {
	if TraitsOf(v)&trait.HasUndefined == 0 {
		return nil
	}
	var err error
	Walk(v, 0, func(leaf value.Value) {
		if err == nil {
			err = value.Defined(leaf)
		}
	})
	return err
}
