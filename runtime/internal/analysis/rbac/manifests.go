package rbac

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// objectsIn returns the objects that some arguments describe, with the gaps filled from the others.
func (s step) objectsIn(manifests []string) (objects []*value.Map) {
	var documents []value.Value
	described := false
	for _, arg := range manifests {
		if s.arg(arg) != nil {
			documents, described = append(documents, documentsIn(s.contents(arg), 0)...), true
		}
	}
	if !described || len(documents) == 0 && s.arg("kind") != nil {
		documents = []value.Value{value.NewMap(0)}
	}
	for _, document := range documents {
		m, ok := document.(*value.Map)
		if !ok {
			m = possible.Open()
		}
		object := m.Clone()
		object.Set("kind", filled(possible.Item(m, "kind"), s.arg("kind")))
		object.Set("apiVersion", filled(possible.Item(m, "apiVersion"), s.arg("api_version")))
		object.Set("name", filled(possible.Dig(m, "metadata", "name"), s.arg("name")))
		object.Set("namespace", possible.Join(possible.Dig(m, "metadata", "namespace"), s.arg("namespace")))
		objects = append(objects, object)
	}
	return objects
}

// filled returns a field of a manifest, or the argument that stands in for it.
// An author who gives the argument knows what the field is.
func filled(field, argument value.Value) value.Value {
	if len(possible.Options(field)) == 0 {
		return argument
	}
	return possible.Each(field, func(option value.Value) value.Value {
		if option == nil || option == possible.Unknown && argument != nil && argument != "v1" {
			return argument
		}
		return option
	})
}

// documentsIn lists the objects in a dict, in YAML text, in a List, or in a list of those.
func documentsIn(v value.Value, depth int) (documents []value.Value) {
	const deepest = 6
	for _, option := range possible.Options(v) {
		var inner []value.Value
		switch option := option.(type) {
		case *value.List:
			inner = option.Items()
		case *value.Map:
			if kind, _ := option.Dig("kind").(string); !strings.HasSuffix(kind, "List") || !option.Has("items") {
				documents = append(documents, option)
				continue
			}
			inner = itemsOfList(option)
		case string:
			if !possible.IsKnown(option) && !strings.Contains(option, ":") {
				documents = append(documents, possible.Unknown)
				continue
			}
			inner = possible.Documents(option)
		}
		if depth < deepest {
			documents = append(documents, documentsIn(possible.Join(inner...), depth+1)...)
		}
	}
	return documents
}

// itemsOfList gives the items of a ConfigMapList, or its like, their kind.
func itemsOfList(list *value.Map) []value.Value {
	items, _ := possible.Items(list.Dig("items"))
	for i, item := range items {
		if m, ok := item.(*value.Map); ok && !m.Has("kind") {
			items[i] = m.With(strings.TrimSuffix(list.String("kind"), "List"), "kind").With(list.Dig("apiVersion"), "apiVersion")
		}
	}
	return items
}

// mayBeEmpty reports whether v may be absent or blank.
func mayBeEmpty(v value.Value) bool {
	return len(possible.Options(v)) == 0 || slices.Contains(possible.Texts(v), "")
}
