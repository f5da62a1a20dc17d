package changes

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// appendDiff compares mappings key by key, and everything else whole.
func appendDiff(diff, path []value.Value, before, after *value.Map) []value.Value {
	keys := append(before.Keys(), after.Keys()...)
	slices.SortFunc(keys, func(a, b value.Value) int {
		order, _ := py.Compare(a, b) // keys are text, which always compares
		return order
	})
	for _, key := range slices.CompactFunc(keys, value.Equal) {
		was, existed := before.Lookup(key)
		is, exists := after.Lookup(key)
		wasMap, _ := was.(*value.Map)
		isMap, _ := is.(*value.Map)
		at, op := append(slices.Clip(path), key), "change"
		switch {
		case wasMap != nil && isMap != nil:
			diff = appendDiff(diff, at, wasMap, isMap)
			continue
		case !existed:
			op = "add"
		case !exists:
			op = "remove"
		case value.Repr(was) == value.Repr(is): // Equal would take true for 1
			continue
		}
		diff = append(diff, value.MapOf("op", op, "path", value.NewList(at...), "old", was, "new", is))
	}
	return diff
}
