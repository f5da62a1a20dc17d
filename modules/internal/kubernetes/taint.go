package kubernetes

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func taintModule() *plugin.Module {
	return define("k8s_taint", plugin.Module{
		Doc: "Adds taints to a Node, changes their values, or removes them.",
		Args: kubeapi.Args([]plugin.Arg{
			{Name: "name", Type: plugin.String, Required: true},
			{Name: "taints", Type: plugin.List, Elements: plugin.Dict, Required: true},
			{Name: "state", Type: plugin.String, Default: "present", Choices: []value.Value{"present", "absent"}},
			{Name: "replace", Type: plugin.Bool},
		}),
		Rights: taintRights,
	}, (*task).taint)
}

func (t *task) taint(ctx context.Context) (*value.Map, error) {
	given := mapsAt(t.Args, "taints")
	if slices.ContainsFunc(given, func(taint *value.Map) bool { return !taint.Bool("key") }) {
		return nil, errors.New("taints: each needs a key")
	}
	// The list is written whole, and controllers write it too: a write holds only for the version that was read.
	for attempt := 0; ; attempt++ {
		n, err := t.node(ctx, "Node '%s' has not been found.")
		if err != nil {
			return refusalFields(err), err
		}
		taints, changed := t.retainted(mapsAt(n.object, "spec", "taints"), given)
		if changed {
			err = n.patch(ctx, value.MapOf(
				"metadata", value.MapOf("resourceVersion", n.object.Dig("metadata", "resourceVersion")),
				"spec", value.MapOf("taints", value.NewList(valuesOf(taints)...))))
		}
		switch {
		case plugin.StatusCode(err) == http.StatusConflict && attempt < pinnedRetries:
		case err != nil:
			return refusalFields(err), err
		case changed && t.CheckMode, t.Args.String("state") == "absent":
			return unchanged().With(changed, "changed"), nil
		default:
			return value.MapOf("changed", changed, "result", nodeModel(n.object)), nil
		}
	}
}

// retainted returns the taints that a Node should have. A given one without an effect stands for all of its key.
func (t *task) retainted(present, given []*value.Map) (taints []*value.Map, changed bool) {
	means := func(wanted, taint *value.Map) bool {
		return wanted.String("key") == taint.String("key") && (!wanted.Has("effect") || wanted.String("effect") == taint.String("effect"))
	}
	others := slices.DeleteFunc(slices.Clone(present), func(taint *value.Map) bool {
		return slices.ContainsFunc(given, func(wanted *value.Map) bool { return means(wanted, taint) })
	})
	if t.Args.String("state") == "absent" {
		return others, len(others) < len(present)
	}
	for _, wanted := range given {
		i := slices.IndexFunc(present, func(taint *value.Map) bool { return means(wanted, taint) })
		if i < 0 && t.Args.Bool("replace") {
			return given, true
		}
		changed = changed || i < 0 || scalarText(wanted.Dig("value")) != present[i].String("value")
	}
	return append(others, given...), changed
}

// nodeModel returns a Node as the Python client's model spells it, which is what k8s_taint gives.
func nodeModel(object *value.Map) *value.Map {
	taints := value.NewList()
	for _, taint := range mapsAt(object, "spec", "taints") {
		taints.Append(value.MapOf("effect", taint.Dig("effect"), "key", taint.Dig("key"), "timeAdded", taint.Dig("timeAdded"), "value", taint.Dig("value")))
	}
	if taints.Len() > 0 {
		object = object.With(taints, "spec", "taints")
	}
	return withSnakeKeys(object).(*value.Map)
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

func withSnakeKeys(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		items := value.NewList()
		for _, item := range v.Items() {
			items.Append(withSnakeKeys(item))
		}
		return items
	case *value.Map:
		fields := value.NewMap(v.Len())
		for key, item := range v.All() {
			name := value.Str(key)
			if keysAreData := slices.Contains([]string{"labels", "annotations", "capacity", "allocatable", "fieldsV1"}, name); !keysAreData {
				item = withSnakeKeys(item)
			}
			fields.Set(strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")), item)
		}
		return fields
	}
	return v
}
