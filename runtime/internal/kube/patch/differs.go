package patch

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Differs reports whether the server would store another value at a path, which passes over lists.
func Differs(kind *plugin.Kind, before, after *value.Map, path []string) bool {
	return field{shape: shapeOf(kind)}.differs(Pruned(kind, before), Pruned(kind, after), path)
}

// unknownDefaults names the fields of Pods that the server may fill in, but that have no
// fallback. To leave one out makes no difference.
var unknownDefaults = []string{
	"serviceAccountName", "hostPort", "pullPolicy", "iscsiInterface", "pool", "user", "keyring", "cachingMode", "fsType", "storageMode",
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
			return s.memberDiffers(old, fields, path[0], path[1:])
		}
		for name, member := range s.fields {
			if member.fallback != nil && s.memberDiffers(old, fields, name, nil) {
				return true
			}
		}
		return slices.ContainsFunc(slices.Concat(old.Keys(), fields.Keys()), func(name value.Value) bool {
			return s.memberDiffers(old, fields, value.Str(name), nil)
		})
	case f.isNone(before), f.isNone(after):
		return f.isNone(before) != f.isNone(after)
	case s.is(quantity):
		return CompareQuantities(before, after) != 0
	case s.is(verbatim): // such as base64, in which line breaks mean nothing
		return unwrapper.Replace(value.Str(before)) != unwrapper.Replace(value.Str(after))
	}
	return !value.Equal(before, after)
}

var unwrapper = strings.NewReplacer("\n", "", "\r", "")

func (s *shape) memberDiffers(old, fields *value.Map, name string, path []string) bool {
	f := s.field(name)
	before, after := f.defaulted(old, name), f.defaulted(fields, name)
	switch {
	case s.is(dictionary) && after == nil:
		return value.Truth(before) // an empty text may have been sent as null
	case s.is(record) && slices.Contains(unknownDefaults, name) && (f.isNone(before) || f.isNone(after)):
		return false
	}
	return f.differs(before, after, path)
}

// defaulted returns this field of parent, or the default that takes its place.
func (f field) defaulted(parent *value.Map, name string) value.Value {
	given := parent.Dig(name)
	if f.fallback != nil && f.isNone(given) {
		return f.fallback(parent)
	}
	return given
}

// CompareQuantities orders two amounts, however they are spelt. What is no quantity counts as zero.
func CompareQuantities(a, b value.Value) int {
	amount := func(v value.Value) *resource.Quantity {
		parsed, _ := resource.ParseQuantity(canonicalQuantity(v))
		parsed.RoundUp(resource.Milli) // as the server does
		return &parsed
	}
	return amount(a).Cmp(*amount(b))
}
