package patch

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// AppliedFields returns the fields that a manager last applied to live, as a
// FieldsV1 tree, or nil.
func AppliedFields(live *value.Map, manager, subresource string) *value.Map {
	for _, item := range live.List("metadata", "managedFields") {
		entry, _ := item.(*value.Map)
		if entry.String("manager") == manager && entry.String("operation") == "Apply" && entry.String("subresource") == subresource {
			return entry.Map("fieldsV1")
		}
	}
	return nil
}

// applyKeeps reports whether a server-side apply names exactly the fields that
// its manager named last time, with the values that they have now.
func (w Write) applyKeeps(want, live *value.Map) bool {
	fields := AppliedFields(live, w.Manager, w.Subresource)
	if fields == nil || !want.Has("apiVersion") || !want.Has("kind") {
		return false
	}
	// These identify the object, and have no manager.
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		if given := want.Dig(path...); given != nil && !sameScalar(given, live.Dig(path...)) {
			return false
		}
		want = want.Without(path...)
	}
	if want.Map("metadata").Len() == 0 && !fields.Has("f:metadata") {
		want = want.Without("metadata")
	}
	if w.isSecret() && want.Has("stringData") {
		live = live.With(decoded(live.Map("data")), "stringData")
	}
	return shapeOf(w.Kind).managesMap(fields, want, live)
}

func decoded(data *value.Map) *value.Map {
	plain := value.NewMap(data.Len())
	for key, encoded := range data.All() {
		if text, err := base64.StdEncoding.DecodeString(value.Str(encoded)); err == nil {
			plain.Set(key, string(text))
		}
	}
	return plain
}

// members counts a FieldsV1 node's children. "." is the node itself.
func members(fields *value.Map) int {
	if fields.Has(".") {
		return fields.Len() - 1
	}
	return fields.Len()
}

func (s *shape) managesMap(fields, want, live *value.Map) bool {
	if members(fields) != want.Len() {
		return false
	}
	for key, item := range want.All() {
		name, _ := value.AsString(key)
		f, inner := s.field(name), fields.Map("f:"+name)
		nested, _ := item.(*value.Map)
		items, _ := item.(*value.List)
		var same bool
		switch {
		case inner == nil:
		case members(inner) > 0 && items != nil:
			same = f.shape.items().managesItems(inner, items.Items(), live.List(name))
		case members(inner) > 0:
			same = f.shape.managesMap(inner, nested, live.Map(name))
		case nested.Len() > 0 && !slices.Contains(atomicMaps, name), items.Len() > 0 && f.merged:
			// It was applied empty, and now has parts to take charge of.
		default:
			same = f.storesAs(item, live, name)
		}
		if !same {
			return false
		}
	}
	return true
}

// atomicMaps are the common fields that are managed whole although they have
// members. The Go types do not say so, and FieldsV1 shows them as if empty.
var atomicMaps = []string{
	"selector", "nodeSelector", "podSelector", "namespaceSelector", "objectSelector", "roleRef",
	"fieldRef", "resourceFieldRef", "secretKeyRef", "configMapKeyRef", "requiredDuringSchedulingIgnoredDuringExecution",
}

// managesItems is managesMap for a list whose items are managed one by one:
// "k:" and a key for records, "v:" and the value for scalars.
func (s *shape) managesItems(fields *value.Map, want, live []value.Value) bool {
	if members(fields) != len(want) {
		return false
	}
	places := slices.Repeat([]int{-1}, len(want))
	for name, node := range fields.All() {
		_, text, ok := strings.Cut(value.Str(name), ":")
		if !ok {
			continue
		}
		key, err := codec.ParseJSON(text)
		identified := func(item value.Value) bool { return s.hasKey(item, key) }
		from, to := slices.IndexFunc(want, identified), slices.IndexFunc(live, identified)
		if err != nil || from < 0 || to < 0 {
			return false
		}
		places[from] = to
		if item, ok := want[from].(*value.Map); ok {
			inner, _ := node.(*value.Map)
			stored, _ := live[to].(*value.Map)
			if members(inner) == 0 && !s.storesAs(item, stored) || members(inner) > 0 && !s.managesMap(inner, item, stored) {
				return false
			}
		}
	}
	return !slices.Contains(places, -1) && slices.IsSorted(places)
}

func (s *shape) hasKey(item, key value.Value) bool {
	parts, ok := key.(*value.Map)
	if !ok {
		return sameScalar(item, key)
	}
	inner, _ := item.(*value.Map)
	for name := range parts.All() {
		if !s.field(value.Str(name)).storesAs(inner.Dig(value.Str(name)), parts, value.Str(name)) {
			return false
		}
	}
	return inner != nil
}
