package kubernetes

import (
	"context"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// selecting returns the query for ref, or for the selectors when ref has no name.
func selecting(ref plugin.Ref, labels, fields []string) plugin.Query {
	if !ref.Kind.Namespaced {
		ref.Namespace = ""
	}
	if ref.Name != "" {
		return plugin.Query{Ref: ref}
	}
	return plugin.Query{Ref: ref, Labels: strings.Join(labels, ","), Fields: strings.Join(fields, ",")}
}

func lacksNamespace(ref plugin.Ref) bool { return ref.Kind.Namespaced && ref.Namespace == "" }

// read returns what query matches. A name without its namespace matches nothing.
func read(ctx context.Context, cluster hosting.Cluster, query plugin.Query) (objects []*value.Map, err error) {
	switch {
	case query.Name == "":
		objects, err = cluster.List(ctx, query)
	case !lacksNamespace(query.Ref):
		objects = make([]*value.Map, 1)
		objects[0], err = cluster.Get(ctx, query.Ref)
	}
	if plugin.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return objects, nil
}

// refOf names an object of the given kind.
func refOf(kind *plugin.Kind, object *value.Map) plugin.Ref {
	ref := plugin.Ref{Kind: kind, Name: scalarText(object.Dig("metadata", "name"))}
	if kind.Namespaced {
		ref.Namespace = scalarText(object.Dig("metadata", "namespace"))
	}
	return ref
}

// scalarText lets a name that YAML read as a number reach the API server, whose
// refusal explains it.
func scalarText(v value.Value) string {
	if v == nil {
		return ""
	}
	return value.Str(v)
}

func first(objects []*value.Map) *value.Map {
	if len(objects) == 0 {
		return nil
	}
	return objects[0]
}

// orEmpty is for results, where a missing object shows as {}.
func orEmpty(object *value.Map) *value.Map {
	if object == nil {
		return value.NewMap(0)
	}
	return object
}

func valuesOf(objects []*value.Map) []value.Value {
	items := make([]value.Value, len(objects))
	for i, object := range objects {
		items[i] = object
	}
	return items
}

// mapsAt returns the dicts in the list at path.
func mapsAt(object *value.Map, path ...string) []*value.Map {
	var maps []*value.Map
	for _, item := range object.List(path...) {
		if m, ok := item.(*value.Map); ok {
			maps = append(maps, m)
		}
	}
	return maps
}
