package operatorsdk

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var conditionsArg = plugin.Arg{Name: "conditions", Type: plugin.List, Elements: plugin.Dict, Options: []plugin.Arg{
	{Name: "type", Type: plugin.String, Required: true},
	{Name: "status", Type: plugin.String, Required: true, Choices: []value.Value{"True", "False", "Unknown"}},
	{Name: "reason", Type: plugin.String},
	{Name: "message", Type: plugin.String},
	{Name: "lastHeartbeatTime", Type: plugin.String},
	{Name: "lastTransitionTime", Type: plugin.String},
}}

var (
	oneWord   = regexp.MustCompile(`^[A-Za-z]*$`)
	timestamp = regexp.MustCompile(`^\d{4}-\d{2}-\d{2}[T ]\d{2}:\d{2}(:\d{2})?(\.\d+)?(Z|[+-]\d{2}:\d{2})$`)
)

// checkConditions validates the conditions argument, and drops its null fields.
func checkConditions(given []value.Value) (*value.List, error) {
	conditions := value.NewList()
	for _, item := range given {
		fields, _ := item.(*value.Map)
		if !fields.Bool("type") {
			return nil, errors.New("a condition's type must be set")
		}
		if reason := fields.String("reason"); !oneWord.MatchString(reason) {
			return nil, fmt.Errorf("the reason %q must be a single, CamelCase word", reason)
		}
		for _, field := range []string{"lastHeartbeatTime", "lastTransitionTime"} {
			if text := fields.String(field); text != "" && !timestamp.MatchString(text) {
				return nil, fmt.Errorf("'%s' must be an RFC3339 time such as 2026-01-31T05:32:25Z, not %q", field, text)
			}
		}
		condition := value.NewMap(fields.Len())
		for key, v := range fields.All() {
			if v != nil {
				condition.Set(key, v)
			}
		}
		conditions.Append(condition)
	}
	return conditions, nil
}

// mergeConditions lays wanted over current by type. A condition that differs
// only in lastTransitionTime has not moved, and keeps its time. The result is
// nil when there is nothing to merge.
func mergeConditions(current, wanted []value.Value) *value.List {
	if len(current) == 0 || len(wanted) == 0 {
		return nil
	}
	merged := slices.Clone(current)
	for _, item := range wanted {
		i := slices.IndexFunc(merged, func(other value.Value) bool {
			return value.Equal(fieldsOf(other).Dig("type"), fieldsOf(item).Dig("type"))
		})
		if i < 0 {
			merged = append(merged, item)
		} else if !holds(fieldsOf(merged[i]), fieldsOf(item).Without("lastTransitionTime"), true) {
			merged[i] = item
		}
	}
	return value.NewList(merged...)
}

func fieldsOf(condition value.Value) *value.Map {
	fields, _ := condition.(*value.Map)
	return fields
}
