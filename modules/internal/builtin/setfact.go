package builtin

import (
	"context"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var setFactModule = &plugin.Module{
	Name:           "ansible.builtin.set_fact",
	Doc:            "Sets variables for the rest of the run.",
	Args:           []plugin.Arg{{Name: "cacheable", Type: plugin.Bool}},
	OpenArgs:       true,
	CheckMode:      true,
	Facts:          plugin.SetFacts,
	KeepsTaint:     true,
	ControllerOnly: true,
	Run:            setFact,
}

func setFact(_ context.Context, call *plugin.Call) (*value.Map, error) {
	host := hosting.Of(call)
	native := host.Ansible.Has(release.NativeTypes) || host.Settings.Bool("DEFAULT_JINJA2_NATIVE")
	facts := value.NewMap(call.Args.Len())
	for key, v := range call.Args.All() {
		if key == "cacheable" {
			continue
		}
		name, err := variableName(call, key)
		if err != nil {
			return nil, err
		}
		if !native {
			v = wordToBool(v)
		}
		facts.Set(name, v)
	}
	if facts.Len() == 0 {
		return nil, failf("No key/value pairs provided, at least one is required for this action to succeed")
	}
	result := value.MapOf("ansible_facts", facts)
	if call.Args.Bool("cacheable") {
		result.Set("_ansible_facts_cacheable", true)
	}
	return result, nil
}

// wordToBool turns yes, no, true and false, in any case, into booleans.
func wordToBool(v value.Value) value.Value {
	if word, ok := value.AsString(v); ok && len(word) <= len("false") {
		switch strings.ToLower(word) {
		case "true", "yes":
			return true
		case "false", "no":
			return false
		}
	}
	return v
}

var pythonKeywords = strings.Fields(`False None True and as assert async await break class continue def del elif
	else except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield`)

var jinjaKeywords = strings.Fields("False None True false none true not")

// variableName templates key, and checks that it can name a variable. The name keeps its taint.
func variableName(scope plugin.Scope, key value.Value) (value.Value, error) {
	key, err := scope.Template(key)
	if err != nil {
		return nil, err
	}
	name, _ := value.AsString(key)
	keywords := pythonKeywords
	if hosting.Of(scope).Ansible.Has(release.NewerKeywords) {
		keywords = jinjaKeywords
	}
	if slices.Contains(keywords, name) {
		return "", failf("The variable name '%s' is not valid. It is a keyword: choose another.", name)
	}
	valid := name != ""
	for i, r := range name {
		valid = valid && (r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || i > 0 && '0' <= r && r <= '9')
	}
	if !valid && isNewer(scope) {
		return nil, failf("Invalid variable name '%s'. Use letters, digits and underscores, and start with no digit.", value.Str(key))
	} else if !valid {
		return nil, failf("The variable name '%s' is not valid. Use letters, digits and underscores, and start with no digit.", value.Str(key))
	}
	return key, nil
}

var setStatsModule = &plugin.Module{
	Name: "ansible.builtin.set_stats",
	Doc:  "Returns custom statistics in its result.",
	Args: []plugin.Arg{
		{Name: "data", Type: plugin.Dict},
		{Name: "per_host", Type: plugin.Bool, Default: false},
		{Name: "aggregate", Type: plugin.Bool, Default: true},
	},
	CheckMode: true,
	Run:       setStats,
}

func setStats(_ context.Context, call *plugin.Call) (*value.Map, error) {
	data := value.NewMap(0)
	for key, v := range call.Args.Map("data").All() {
		name, err := variableName(call, key)
		if err != nil {
			return nil, err
		}
		data.Set(name, v)
	}
	stats := value.MapOf("data", data, "per_host", call.Args.Bool("per_host"), "aggregate", call.Args.Bool("aggregate"))
	return value.MapOf("changed", false, "ansible_stats", stats), nil
}
