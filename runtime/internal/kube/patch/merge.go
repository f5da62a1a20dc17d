package patch

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A merge compares a merge patch with a live object in one walk, without
// building the result.
type merge struct {
	strategic bool
	// intricate is set on meeting a directive or a repeated merge key, whose
	// effect only the server's own algorithm can tell.
	intricate bool
}

// keeps reports whether merging patch into live would leave it as it is. It
// goes on after a difference, to find what is intricate.
func (m *merge) keeps(s *shape, patch, live *value.Map) bool {
	same := true
	for key, want := range patch.All() {
		name, ok := value.AsString(key)
		if m.strategic && strings.HasPrefix(name, "$") {
			m.intricate = true
			return false
		}
		same = ok && m.keepsField(s.field(name), want, live, name) && same
	}
	return same
}

func (m *merge) keepsField(f field, want value.Value, parent *value.Map, name string) bool {
	live, present := parent.Get(name)
	switch want := want.(type) {
	case nil:
		if present && live == nil && f.shape == nil {
			return false // it removes a stored null
		}
	case *value.Map:
		inner, ok := live.(*value.Map)
		implied := live == nil && !f.optional && (f.shape.is(dictionary) || f.shape.is(record))
		if (ok || implied) && (!m.strategic || !f.replaced) {
			return m.keeps(f.shape, want, inner)
		}
	case *value.List:
		if inner, ok := live.(*value.List); ok && m.strategic && f.merged {
			return m.keepsList(f, want.Items(), inner.Items())
		}
		if !m.strategic {
			return f.storesAs(withoutNulls(want), parent, name)
		}
	}
	return f.storesAs(want, parent, name)
}

// withoutNulls does to a list what the server's merge patch does, beyond RFC
// 7386: it drops the null members of the objects inside.
func withoutNulls(v value.Value) value.Value {
	if !hasNullMember(v) {
		return v
	}
	if list, ok := v.(*value.List); ok {
		pruned := value.NewList()
		for _, item := range list.Items() {
			pruned.Append(withoutNulls(item))
		}
		return pruned
	}
	object, _ := v.(*value.Map)
	pruned := value.NewMap(object.Len())
	for key, item := range object.All() {
		if item != nil {
			pruned.Set(key, withoutNulls(item))
		}
	}
	return pruned
}

func hasNullMember(v value.Value) bool {
	switch v := v.(type) {
	case *value.List:
		return slices.ContainsFunc(v.Items(), hasNullMember)
	case *value.Map:
		for _, item := range v.All() {
			if item == nil || hasNullMember(item) {
				return true
			}
		}
	}
	return false
}

// keepsList needs every item of patch to be in live already, and in the same
// order, since a strategic merge imposes the patch's order.
func (m *merge) keepsList(f field, patch, live []value.Value) bool {
	keys := make([]value.Value, len(live))
	for i, item := range live {
		keys[i] = f.keyOf(item)
		if indexOf(keys[:i], keys[i]) >= 0 {
			m.intricate = true
			return false
		}
	}
	same, previous := true, -1
	for _, item := range patch {
		want, _ := item.(*value.Map)
		at := indexOf(keys, f.keyOf(item))
		if at <= previous {
			m.intricate = m.intricate || at >= 0 || want.Has("$patch")
			return false
		}
		previous = at
		if inner, ok := live[at].(*value.Map); ok && !m.keeps(f.shape.items(), want, inner) {
			same = false
		}
	}
	return same
}

func (f field) keyOf(item value.Value) value.Value {
	if f.mergeKey == "" {
		return item
	}
	inner, _ := item.(*value.Map)
	return inner.Dig(f.mergeKey)
}

func indexOf(keys []value.Value, key value.Value) int {
	return slices.IndexFunc(keys, func(other value.Value) bool { return key != nil && sameScalar(key, other) })
}
