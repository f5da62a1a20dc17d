package patch

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Differs reports whether the server would certainly store another value at a path,
// which passes over lists. A field that is only left out may have a default that is
// not known here, so that is no difference, unless it is a list, a dictionary or a key of one.
func Differs(kind *plugin.Kind, before, after *value.Map, path []string) bool {
	return field{shape: shapeOf(kind)}.differs(Defaulted(kind, before), Defaulted(kind, after), path)
}

func (f field) differs(before, after value.Value, path []string) bool {
	switch s := f.shape; {
	case s.is(list):
		old, _ := before.(*value.List)
		items, _ := after.(*value.List)
		item := field{shape: s.inner, optional: true}
		return !slices.EqualFunc(old.Items(), items.Items(), func(a, b value.Value) bool { return !item.differs(a, b, path) })
	case s.is(record), s.is(dictionary):
		old, _ := before.(*value.Map)
		fields, _ := after.(*value.Map)
		if len(path) > 0 {
			return s.field(path[0]).differs(old.Dig(path[0]), fields.Dig(path[0]), path[1:])
		}
		if s.is(dictionary) && old.Len() != fields.Len() {
			return true
		}
		return slices.ContainsFunc(slices.Concat(old.Keys(), fields.Keys()), func(name value.Value) bool {
			return f.differs(old, fields, []string{value.Str(name)})
		})
	case f.isNone(after):
		return false
	case s.is(quantity):
		return canonicalQuantity(before) != canonicalQuantity(after)
	}
	return !value.Equal(before, after)
}
