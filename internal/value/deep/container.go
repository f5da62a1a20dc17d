package deep

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// EmptyMap and EmptyList are frozen, so any number of values may share them.
var (
	EmptyMap  = Freeze(&value.Map{})
	EmptyList = Freeze(&value.List{})
)

func listParts(l *value.List) *layout.ListParts { return (*layout.List)(l).Parts() }

func mapParts(m *value.Map) *layout.MapParts { return (*layout.Map)(m).Parts() }

// ListLike returns items as a tuple if model is one, and else as a list.
func ListLike(model *value.List, items []value.Value) *value.List {
	return (*value.List)(layout.NewList(layout.ListParts{Items: items, Tuple: model.IsTuple()}))
}

// Refill is ListLike for items that stand in the places of model's own, and so keep their names.
func Refill(model *value.List, items []value.Value) *value.List {
	l := ListLike(model, items)
	listParts(l).Group = listParts(model).Group
	return l
}

// Concat returns the items of a and then those of b. What is known of a's is not surveyed again.
func Concat(a, b *value.List) *value.List {
	l := ListLike(a, slices.Concat(a.Items(), b.Items()))
	if a != nil {
		listParts(l).Head = listParts(a).Head
	}
	return l
}

// Hollow returns an empty, frozen container in v's stead, which claims to have traits.
func Hollow(v value.Value, traits trait.Traits) value.Value {
	seal := layout.Seal{Traits: traits | trait.IsFrozen}
	if _, isMap := v.(*value.Map); isMap {
		return (*value.Map)(layout.NewMap(layout.MapParts{Seal: seal}))
	}
	return (*value.List)(layout.NewList(layout.ListParts{Seal: seal}))
}

// Watching returns a frozen copy of m that calls notify whenever key is looked
// up in it, even if it is missing. Going through all the entries does not count.
func Watching(m *value.Map, key string, notify func()) *value.Map {
	watched := Freeze(m.Clone())
	mapParts(watched).Head = &layout.Head{Watch: &layout.KeyWatch{Key: key, Notify: notify}}
	return watched
}
