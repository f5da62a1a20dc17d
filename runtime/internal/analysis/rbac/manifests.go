package rbac

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// objectsOf returns the objects that a task describes, with the gaps filled from its arguments.
func objectsOf(call analysis.Call) (objects []*value.Map) {
	var documents []value.Value
	described := false
	for _, arg := range []string{"resource_definition", "src", "template"} {
		given := call.Arg(arg)
		if given == nil {
			continue
		}
		if described = true; arg != "resource_definition" {
			given = call.Contents(arg)
		}
		documents = append(documents, documentsIn(given, 0)...)
	}
	if !described || len(documents) == 0 && call.Arg("kind") != nil {
		documents = []value.Value{value.NewMap(0)}
	}
	for _, document := range documents {
		m, ok := document.(*value.Map)
		if !ok {
			m = possible.Open()
		}
		object := m.Clone()
		object.Set("kind", filled(possible.Item(m, "kind"), call.Arg("kind")))
		object.Set("apiVersion", filled(possible.Item(m, "apiVersion"), call.Arg("api_version")))
		object.Set("name", filled(possible.Dig(m, "metadata", "name"), call.Arg("name")))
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

// mayBeGiven reports whether v may be anything else.
func mayBeGiven(v value.Value) bool {
	return slices.ContainsFunc(possible.Texts(v), func(text string) bool { return text != "" })
}
