package kubernetes

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// hiddenStep is one step of a path such as metadata.annotations[example.com/x].
var hiddenStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

// hide returns object less the task's hidden_fields.
func (t *task) hide(object *value.Map) *value.Map {
	var paths [][]string
	for _, field := range t.Args.Strings("hidden_fields") {
		steps := hiddenStep.FindAllString(field, -1)
		for i, step := range steps {
			steps[i] = strings.TrimSuffix(strings.TrimPrefix(step, "["), "]")
		}
		if steps != nil {
			paths = append(paths, steps)
		}
	}
	if paths == nil {
		return object
	}
	trimmed, _ := withoutPaths(object, paths).(*value.Map)
	return trimmed
}

// hides reports whether hidden_fields covers the whole field at path.
func (t *task) hides(path ...string) bool {
	return t.hide(value.NewMap(1).With(true, path...)).Len() == 0
}

// withoutPaths removes what is at each path, and the containers that this empties.
func withoutPaths(v value.Value, paths [][]string) value.Value {
	switch v := v.(type) {
	case *value.Map:
		kept := value.NewMap(v.Len())
		for key, item := range v.All() {
			if item, ok := trim(item, value.Str(key), paths); ok {
				kept.Set(key, item)
			}
		}
		return kept
	case *value.List:
		kept := value.NewList()
		for i, item := range v.Items() {
			if item, ok := trim(item, strconv.Itoa(i), paths); ok {
				kept.Append(item)
			}
		}
		return kept
	}
	return v
}

// trim applies the paths that start with step to the item there.
func trim(item value.Value, step string, paths [][]string) (trimmed value.Value, keep bool) {
	var rests [][]string
	for _, path := range paths {
		if path[0] != step {
			continue
		}
		if len(path) == 1 {
			return nil, false
		}
		rests = append(rests, path[1:])
	}
	switch item.(type) {
	case *value.Map, *value.List:
		if rests != nil {
			item = withoutPaths(item, rests)
			return item, value.Truth(item)
		}
	}
	return item, true
}
