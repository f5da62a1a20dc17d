package core

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func touching(_ plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
	path, err := parsePath(args.Values[0])
	if err != nil {
		return false, err
	}
	changes, err := changesIn(input)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(changes, func(change *value.Map) bool { return touches(change, path) }), nil
}

func parsePath(v value.Value) ([]string, error) {
	var path []string
	if text, ok := value.AsString(v); ok {
		path = strings.Split(text, ".")
	} else if list, ok := v.(*value.List); ok {
		for _, step := range list.Items() {
			path = append(path, value.Str(step))
		}
	}
	if len(path) == 0 || slices.Contains(path, "") {
		return nil, fmt.Errorf("got the path %s, want one such as 'spec.image' or ['metadata', 'labels', 'example.com/tier']", value.Repr(v))
	}
	return path, nil
}

// changesIn returns the entries of an event's diff, of a diff, or the one given.
func changesIn(input value.Value) ([]*value.Map, error) {
	entries := []value.Value{input}
	switch input := input.(type) {
	case *value.List:
		entries = input.Items()
	case *value.Map:
		if input.Has("diff") {
			entries = input.List("diff")
		} else if input.Has("cause") {
			return nil, errors.New("the event has no diff: set trackChanges: true on the watch")
		}
	}
	changes := make([]*value.Map, len(entries))
	for i, entry := range entries {
		changes[i], _ = entry.(*value.Map)
		if _, ok := changes[i].Dig("path").(*value.List); !ok {
			return nil, fmt.Errorf("got %s, want ansible_operator_event, its diff, or an entry of that", value.TypeName(entry))
		}
	}
	return changes, nil
}

// touches is true for a change at or below path, and for one above it that
// gives the field at path another value.
func touches(change *value.Map, path []string) bool {
	at := change.Strings("path")
	if len(at) >= len(path) {
		return slices.Equal(at[:len(path)], path)
	}
	if !slices.Equal(at, path[:len(at)]) {
		return false
	}
	rest := path[len(at):]
	return !value.Equal(follow(change.Dig("old"), rest), follow(change.Dig("new"), rest))
}

// follow returns what is at path in v, or nil.
func follow(v value.Value, path []string) value.Value {
	for _, step := range path {
		switch container := v.(type) {
		case *value.Map:
			v = container.Dig(step)
		case *value.List:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= container.Len() {
				return nil
			}
			v = container.Items()[i]
		default:
			return nil
		}
	}
	return v
}
