package kubernetes

import (
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const lastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration"

// compactJSON spells a value byte for byte as kubernetes.core does in the
// last-applied annotation and in hashes.
var compactJSON = codec.JSONStyle{SortKeys: true, ItemSeparator: ",", KeySeparator: ":"}

// applyBody returns what a client-side apply sends: the object to create when
// live is nil, else a merge patch.
func applyBody(live, definition *value.Map) (*value.Map, error) {
	record, err := codec.DumpJSON(withTextKeys(definition), compactJSON)
	if err != nil {
		return nil, err
	}
	wanted := definition.With(record, "metadata", "annotations", lastAppliedAnnotation)
	earlier := live.String("metadata", "annotations", lastAppliedAnnotation)
	if earlier == "" {
		return wanted, nil
	}
	applied := wanted
	if earlier != record {
		parsed, err := codec.ParseJSON(earlier)
		if applied, _ = parsed.(*value.Map); err != nil || applied == nil {
			return nil, fmt.Errorf("its %s annotation is not a JSON object; remove the annotation", lastAppliedAnnotation)
		}
		applied = applied.With(earlier, "metadata", "annotations", lastAppliedAnnotation)
	}
	return threeWayPatch(applied, live, wanted, keyTrees[definition.String("kind")]), nil
}

// withTextKeys spells a dict's keys as JSON will, so that they sort as text.
// It copies only what it changes.
func withTextKeys(v value.Value) value.Value {
	m, ok := v.(*value.Map)
	if !ok {
		return v
	}
	var spelled *value.Map
	for i := range m.Len() {
		key, item := m.At(i)
		_, isText := value.AsString(key)
		inner, isMap := item.(*value.Map)
		if isMap {
			item = withTextKeys(inner)
		}
		if spelled == nil && (!isText || isMap && item != value.Value(inner)) {
			spelled = value.NewMap(m.Len())
			for j := range i {
				spelled.Set(m.At(j))
			}
		}
		if !isText {
			if text, err := codec.DumpJSON(key, compactJSON); err == nil {
				key = text
			}
		}
		if spelled != nil {
			spelled.Set(key, item)
		}
	}
	if spelled == nil {
		return m
	}
	return spelled
}

// threeWayPatch returns the merge patch that gives live what is wanted, removes
// what was applied before and is no longer wanted, and keeps what others set.
func threeWayPatch(applied, live, wanted *value.Map, keys *keyTree) *value.Map {
	patch := value.NewMap(0)
	for key, old := range applied.All() {
		if _, kept := wanted.Lookup(key); !kept && old != nil {
			patch.Set(key, nil)
		}
	}
	for key, want := range wanted.All() {
		old, wasApplied := applied.Lookup(key)
		current, stored := live.Lookup(key)
		edited := wasApplied && !value.Equal(old, want)
		switch want := want.(type) {
		case *value.Map:
			currentMap, exists := current.(*value.Map)
			inner := threeWayPatch(mapUnder(applied, key), currentMap, want, keys.field(key))
			if inner.Len() > 0 || !exists {
				patch.Set(key, inner)
			}
		case *value.List:
			oldList, _ := old.(*value.List)
			currentList, _ := current.(*value.List)
			merged := mergeItems(oldList, currentList, want, keys.field(key))
			// An empty list that was always empty leaves others' items alone.
			if (merged.Len() > 0 || edited || current == nil) && (!value.Equal(merged, current) || holdsNull(current)) {
				patch.Set(key, merged)
			}
		default:
			if !value.Equal(want, current) || stored && holdsNull(current) {
				patch.Set(key, want)
			}
		}
	}
	return patch
}

// holdsNull reports whether a live value is null or has a null field. A custom
// resource keeps the nulls that it was created with until they are sent again.
func holdsNull(v value.Value) bool {
	switch v := v.(type) {
	case *value.List:
		return slices.ContainsFunc(v.Items(), holdsNull)
	case *value.Map:
		for _, item := range v.All() {
			if holdsNull(item) {
				return true
			}
		}
	}
	return v == nil
}

// mergeItems returns the list that replaces live. Where items have keys, they
// keep the fields that others set, and items that others added stay at the end.
func mergeItems(applied, live, wanted *value.List, keys *keyTree) *value.List {
	merged := value.NewList()
	appliedItems, liveItems, wantedItems := keys.index(applied), keys.index(live), keys.index(wanted)
	if applied.Len() == 0 || live == nil || appliedItems == nil || liveItems == nil || wantedItems == nil {
		for _, item := range wanted.Items() {
			if item != nil || live == nil {
				merged.Append(item)
			}
		}
		return merged
	}
	// kubernetes.core folds repeats on its second apply. Unfolding them would restart Pods for nothing.
	if !keys.ports && keys.folded(liveItems).Len() == liveItems.Len() {
		appliedItems, wantedItems = keys.folded(appliedItems), keys.folded(wantedItems)
	}
	for key := range wantedItems.All() {
		old, current, want := mapUnder(appliedItems, key), mapUnder(liveItems, key), mapUnder(wantedItems, key)
		if old != nil && current != nil {
			want = mergePatched(current, threeWayPatch(old, current, want, keys))
		}
		merged.Append(want)
	}
	for key, item := range liveItems.All() {
		foreign := mapUnder(wantedItems, key) == nil && mapUnder(appliedItems, key) == nil
		if foreign && !keys.isEdited(mapUnder(liveItems, key), liveItems, wantedItems) {
			merged.Append(item)
		}
	}
	return merged
}

// mergePatched returns object after a JSON merge patch.
func mergePatched(object, patch *value.Map) *value.Map {
	if patch.Len() == 0 {
		return orEmpty(object)
	}
	patched := orEmpty(object).Clone()
	for key, change := range patch.All() {
		switch change := change.(type) {
		case nil:
			patched.Delete(key)
		case *value.Map:
			patched.Set(key, mergePatched(mapUnder(object, key), change))
		default:
			patched.Set(key, change)
		}
	}
	return patched
}
