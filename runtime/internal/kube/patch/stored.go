package patch

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// storesAs reports whether the server, given want, would store live.
func (s *shape) storesAs(want, live value.Value) bool {
	switch want := want.(type) {
	case *value.Map:
		live, ok := live.(*value.Map)
		return ok && s.storesMapAs(want, live)
	case *value.List:
		live, ok := live.(*value.List)
		if !ok || want.Len() != live.Len() {
			return false
		}
		for i, item := range want.Items() {
			if !s.items().storesAs(item, live.Items()[i]) {
				return false
			}
		}
		return true
	}
	return sameScalar(want, live) || s.is(quantity) && sameQuantity(want, live)
}

func (s *shape) storesMapAs(want, live *value.Map) bool {
	for key, item := range want.All() {
		name, ok := value.AsString(key)
		if !ok || item == nil && !s.is(record) && !live.Has(name) || !s.field(name).storesAs(item, live, name) {
			return false
		}
	}
	for key, item := range live.All() {
		name, _ := value.AsString(key)
		if !want.Has(name) && (item == nil && !s.is(record) || !s.field(name).storesAs(nil, live, name)) {
			return false
		}
	}
	return true
}

// storesAs reports whether the server, given want for this field, would store
// what parent has under name. A nil want leaves the field out.
func (f field) storesAs(want value.Value, parent *value.Map, name string) bool {
	live, _ := parent.Get(name)
	if want != nil && f.shape.storesAs(want, live) {
		return true
	}
	if !f.isNone(want) {
		return false
	}
	if f.fallback != nil {
		if standard := f.fallback(parent); standard != nil {
			return f.shape.storesAs(standard, live)
		}
	}
	if inner, ok := live.(*value.Map); ok && f.shape.is(record) && !f.optional {
		return f.shape.storesMapAs(nil, inner)
	}
	return f.isNone(live)
}

// isNone reports whether giving v for this field is the same as leaving it out.
// A zero of the wrong type is not: the server refuses it.
func (f field) isNone(v value.Value) bool {
	if v == nil {
		return true
	}
	if f.optional {
		return false
	}
	switch v := v.(type) {
	case *value.List:
		return v.Len() == 0 && f.shape.is(list)
	case *value.Map:
		return v.Len() == 0 && f.shape.is(dictionary) || f.shape.is(record) && f.shape.storesMapAs(v, nil)
	}
	return f.shape.is(scalar) && sameScalar(v, f.shape.zero)
}

// sameScalar is equality in JSON, where true is not 1.
func sameScalar(a, b value.Value) bool {
	if s, ok := value.AsString(a); ok {
		t, ok := value.AsString(b)
		return ok && s == t
	}
	switch a.(type) {
	case nil, bool, int, float64:
		return a == b
	}
	return false
}

// longestQuantity keeps a vast exponent, which takes minutes to expand, from the parser.
const longestQuantity = 24

func sameQuantity(want, live value.Value) bool {
	stored := canonicalQuantity(want)
	return stored != "" && sameScalar(stored, live)
}

// canonicalQuantity returns the spelling that the server stores, or "" for what is no quantity.
func canonicalQuantity(v value.Value) string {
	text := value.Str(v)
	if e := strings.IndexAny(text, "eE"); len(text) > longestQuantity || e >= 0 && len(text)-e > len("e-10") {
		return ""
	}
	parsed, err := resource.ParseQuantity(text)
	if err != nil {
		return ""
	}
	return parsed.String()
}

// agrees reports whether want and live are alike wherever both have something.
func (s *shape) agrees(want, live value.Value) bool {
	switch want := want.(type) {
	case *value.Map:
		inner, _ := live.(*value.Map)
		for key, item := range want.All() {
			if !s.field(value.Str(key)).shape.agrees(item, inner.Dig(value.Str(key))) {
				return false
			}
		}
		return true
	case *value.List:
		// Admission may add items, such as a sidecar.
		inner, _ := live.(*value.List)
		return live == nil || !slices.ContainsFunc(want.Items(), func(item value.Value) bool {
			return !slices.ContainsFunc(inner.Items(), func(other value.Value) bool { return s.items().agrees(item, other) })
		})
	}
	return !value.Truth(want) || live == nil || value.Equal(want, live) || s.storesAs(want, live)
}
