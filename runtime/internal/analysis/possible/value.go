// Package possible represents all that a value may be in some run, for
// reasoning about a playbook without running it.
//
// A possible value is an ordinary one with two additions, at any depth. It may
// be a choice among options, which Join makes and Options lists. And its text may
// hold Unknown, which stands for any text, or for any value at all when it is
// the whole. A map that has Unknown as a key may have other keys than it shows.
package possible

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Unknown is a character that Unicode leaves unassigned, and YAML accepts.
const Unknown = "\uE000"

type choice struct{ options []value.Value }

// Nothing is the choice without options: the value is undefined.
var Nothing value.Value = &choice{}

// mostOptions bounds a choice. Unknown stands for those that are left out.
const mostOptions = 200

// Options lists what v may be. None of them is a choice.
func Options(v value.Value) []value.Value {
	switch v := v.(type) {
	case *choice:
		return v.options
	case value.Text:
		return []value.Value{v.String()}
	}
	return []value.Value{v}
}

// Join returns the value that may be any of values.
func Join(values ...value.Value) value.Value {
	if len(values) == 1 && Identical(values[0], values[0]) {
		return values[0]
	}
	most := 0
	for _, v := range values {
		most += len(Options(v))
	}
	options := make([]value.Value, 0, min(most, mostOptions+1))
	for _, v := range values {
		if several, ok := v.(*choice); ok && len(options) == 0 { // its options differ already
			options = append(options, several.options...)
			continue
		}
		for _, option := range Options(v) {
			if len(options) >= mostOptions {
				option = Unknown
			}
			if !slices.Contains(options, option) {
				options = append(options, option)
			}
		}
	}
	if len(options) == 1 {
		return options[0]
	}
	return &choice{options}
}

// Each joins what change makes of each option of v.
func Each(v value.Value, change func(option value.Value) value.Value) value.Value {
	var changed []value.Value
	for _, option := range Options(v) {
		changed = append(changed, change(option))
	}
	return Join(changed...)
}

// Widen folds the maps among the options of v into one, if they are many. That
// forgets which fields go together, and keeps a variable that is built up step
// by step from doubling its options at each.
func Widen(v value.Value) value.Value {
	const mostMaps = 4
	var maps []*value.Map
	var others []value.Value
	for _, option := range Options(v) {
		if m, ok := option.(*value.Map); ok {
			maps = append(maps, m)
		} else {
			others = append(others, option)
		}
	}
	if len(maps) <= mostMaps {
		return v
	}
	var keys []value.Value
	items := map[value.Value][]value.Value{}
	for _, m := range maps {
		for key, item := range m.All() {
			key = Join(key) // which can be compared
			earlier := items[key]
			if earlier == nil {
				keys = append(keys, key)
			}
			if !slices.ContainsFunc(earlier, func(old value.Value) bool { return Identical(old, item) }) {
				items[key] = append(earlier, item)
			}
		}
	}
	folded := value.NewMap(len(keys))
	for _, key := range keys {
		folded.Set(key, Widen(Join(items[key]...)))
	}
	return Join(append(others, folded)...)
}

// Identical is a quick look at whether a and b are one value. Equal values need not be.
func Identical(a, b value.Value) bool {
	_, isText := a.(value.Text) // which cannot be compared
	return !isText && a == b
}

// IsKnown reports whether text holds no Unknown.
func IsKnown(text string) bool { return !strings.Contains(text, Unknown) }

// Open returns a map of alternating keys and values that may have other keys too.
func Open(pairs ...value.Value) *value.Map { return value.MapOf(append(pairs, Unknown, Unknown)...) }

// Item returns what v[key] may be.
func Item(v, key value.Value) value.Value {
	return Each(v, func(container value.Value) value.Value {
		return Each(key, func(key value.Value) value.Value { return item(container, key) })
	})
}

// Dig follows a path of keys.
func Dig(v value.Value, path ...string) value.Value {
	for _, key := range path {
		v = Item(v, key)
	}
	return v
}

func item(container, key value.Value) value.Value {
	switch container := container.(type) {
	case *value.List:
		if i, ok := key.(int); ok && i >= 0 && i < container.Len() {
			return container.Items()[i]
		}
		return Join(container.Items()...)
	case *value.Map:
		if name, ok := key.(string); ok && !IsKnown(name) {
			var values []value.Value
			for _, v := range container.All() {
				values = append(values, v)
			}
			return Join(values...)
		}
		if py.CheckKey(key) == nil {
			if found, ok := container.Lookup(key); ok {
				return found
			}
		}
		if !container.Has(Unknown) {
			return Nothing
		}
	case nil:
		return Nothing
	}
	return Unknown
}

// Items lists what a loop over v may meet. exact says that it meets just those, in that order.
func Items(v value.Value) (items []value.Value, exact bool) {
	options := Options(v)
	exact = len(options) == 1
	for _, option := range options {
		switch option := option.(type) {
		case nil:
		case *value.List:
			for _, item := range option.Items() {
				items = append(items, Options(item)...)
				exact = exact && len(Options(item)) == 1
			}
		case *value.Map:
			items = append(items, option.Keys()...)
		default:
			items, exact = append(items, Unknown), false
		}
	}
	return items, exact
}

// Some returns a list of any of items, in any order.
func Some(items ...value.Value) value.Value {
	return Join(value.NewList(Join(items...)), value.NewList())
}

// Merge lays over on base, as the combine filter does. What is unknown in over
// is taken to leave the fields of base as they are.
func Merge(base, over value.Value) value.Value {
	return Widen(Each(base, func(base value.Value) value.Value {
		return Each(over, func(over value.Value) value.Value { return merge(asMap(base), asMap(over)) })
	}))
}

func asMap(v value.Value) *value.Map {
	if m, ok := v.(*value.Map); ok {
		return m
	}
	return Open()
}

func merge(base, over *value.Map) value.Value {
	merged := base.Clone()
	for key, v := range over.All() {
		old, had := base.Lookup(key)
		_, wasMap := old.(*value.Map)
		_, isMap := v.(*value.Map)
		if wasMap && isMap {
			v = Merge(old, v)
		} else if had && over.Has(Unknown) { // whose keys may be missing
			v = Join(old, v)
		}
		merged.Set(key, v)
	}
	return merged
}
