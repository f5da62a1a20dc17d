package patch

import (
	"reflect"

	"sigs.k8s.io/json"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Decode reads an object's JSON as the server does before it validates it. The
// error is for a value of the wrong type, and each warning for an unknown field.
// Of a kind without a Go type, only the metadata is read.
func Decode(kind *plugin.Kind, object []byte) (warnings []error, err error) {
	if t := goType(kind); t != nil {
		return json.UnmarshalStrict(object, reflect.New(t).Interface())
	}
	return nil, json.UnmarshalCaseSensitivePreserveInts(object, &anyObject{})
}

// Pruned returns object without the nulls and unknown fields that its Go type drops.
func Pruned(kind *plugin.Kind, object *value.Map) *value.Map {
	if goType(kind) == nil {
		return object.With(shapeOf(kind).field("metadata").shape.rebuild(object.Dig("metadata"), false), "metadata")
	}
	return shapeOf(kind).rebuild(object, false).(*value.Map)
}

// Defaulted is Pruned with the server's defaults added, as far as they are known here.
func Defaulted(kind *plugin.Kind, object *value.Map) *value.Map {
	if goType(kind) == nil {
		return Pruned(kind, object)
	}
	return shapeOf(kind).rebuild(object, true).(*value.Map)
}

// HasType reports whether a kind is one of Kubernetes' own, with a Go type.
func HasType(kind *plugin.Kind) bool { return goType(kind) != nil }

func (s *shape) rebuild(v value.Value, withDefaults bool) value.Value {
	if items, ok := v.(*value.List); ok && s.is(list) {
		rebuilt := value.NewList()
		for _, item := range items.Items() {
			rebuilt.Append(s.inner.rebuild(item, withDefaults))
		}
		return rebuilt
	}
	given, ok := v.(*value.Map)
	if !ok || !s.is(record) && !s.is(dictionary) {
		return v
	}
	rebuilt := value.NewMap(given.Len())
	for key, item := range given.All() {
		name := value.Str(key)
		if inner := s.field(name).shape; item != nil && inner != nil {
			rebuilt.Set(name, inner.rebuild(item, withDefaults))
		} else if s.is(dictionary) && s.inner.is(scalar) {
			rebuilt.Set(name, s.inner.zero)
		}
	}
	for name, f := range s.fields {
		if withDefaults && f.fallback != nil && !rebuilt.Has(name) {
			if standard := f.fallback(given); standard != nil {
				rebuilt.Set(name, f.shape.rebuild(standard, true))
			}
		}
	}
	return rebuilt
}
