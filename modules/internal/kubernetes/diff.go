package kubernetes

import "github.com/playbook-operator/playbook-operator/runtime/value"

// reportChange sets changed, and diff when it is asked for. A change that shows only in the
// version counters is none. Nor is one in hidden fields, if managedFields is among them:
// otherwise Ansible sees it there, in the time of the write.
func (t *task) reportChange(result, before, after *value.Map) {
	var was, is *value.Map
	if before != after {
		if before != nil && before.Dig("metadata", "managedFields") == nil {
			// A cached object does not keep them.
			after = after.Without("metadata", "managedFields")
		}
		was, is = diffMaps(before, after, keyTrees[after.String("kind")])
	}
	if was == nil {
		result.Set("changed", false)
		if t.Diff {
			result.Set("diff", value.NewMap(0))
		}
		return
	}
	if t.Diff {
		result.Set("diff", value.MapOf("before", t.hide(was), "after", t.hide(is)))
	}
	if t.hides("metadata", "managedFields") {
		was, is = t.hide(was), t.hide(is)
	}
	result.Set("changed", !onlyCounters(was) || !onlyCounters(is))
}

func onlyCounters(difference *value.Map) bool {
	return difference.Without("metadata").Len() == 0 &&
		difference.Map("metadata").Without("generation").Without("resourceVersion").Len() == 0
}

// diffMaps returns the parts of a and of b that differ, or two nils.
func diffMaps(a, b *value.Map, keys *keyTree) (inA, inB *value.Map) {
	note := func(side **value.Map, key, v value.Value) {
		if inA == nil {
			inA, inB = value.NewMap(0), value.NewMap(0)
		}
		(*side).Set(key, v)
	}
	for key, left := range a.All() {
		right, shared := b.Lookup(key)
		if !shared {
			note(&inA, key, left)
		} else if left, right, differ := diffValues(left, right, keys.field(key)); differ {
			note(&inA, key, left)
			note(&inB, key, right)
		}
	}
	for key, right := range b.All() {
		if _, shared := a.Lookup(key); !shared {
			note(&inB, key, right)
		}
	}
	return inA, inB
}

func diffValues(a, b value.Value, keys *keyTree) (inA, inB value.Value, differ bool) {
	if value.Equal(a, b) {
		return nil, nil, false
	}
	switch a := a.(type) {
	case *value.Map:
		if b, ok := b.(*value.Map); ok {
			inA, inB := diffMaps(a, b, keys)
			return inA, inB, inA != nil
		}
	case *value.List:
		if b, ok := b.(*value.List); ok {
			if itemsA, itemsB := keys.index(a), keys.index(b); itemsA != nil && itemsB != nil {
				inA, inB := differingItems(itemsA, itemsB, keys), differingItems(itemsB, itemsA, keys)
				return inA, inB, inA.Len()+inB.Len() > 0
			}
		}
	}
	return a, b, true
}

// differingItems returns one side of the difference between two indexed lists.
func differingItems(ours, theirs *value.Map, keys *keyTree) *value.List {
	items := value.NewList()
	for key, item := range ours.All() {
		if other := mapUnder(theirs, key); other == nil {
			items.Append(item)
		} else if part, _ := diffMaps(mapUnder(ours, key), other, keys); part != nil {
			items.Append(keys.identify(part, mapUnder(ours, key)))
		}
	}
	return items
}
