package lookups

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/modules/internal/pyre"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var envLookup = &plugin.Lookup{
	Name:    "ansible.builtin.env",
	Doc:     "Reads the process's environment variables.",
	Options: []plugin.Arg{{Name: "default", Default: ""}},
	Run: func(scope plugin.Scope, terms []value.Value, options *value.Map) ([]value.Value, error) {
		found, err := eachTerm(readVariable)(scope, terms, options)
		if !slices.ContainsFunc(terms, taint.IsForeign) { // the environment is the author's
			for i, v := range found {
				found[i] = taint.Own(v)
			}
		}
		return found, err
	},
}

func readVariable(scope plugin.Scope, term string, options *value.Map) ([]value.Value, error) {
	name, _, _ := strings.Cut(strings.TrimSpace(term), " ")
	if name == "" {
		return nil, errors.New("the name of the environment variable is empty")
	}
	if text, found, err := program.Variable(hosting.Of(scope), name); err != nil {
		return nil, err
	} else if found {
		return []value.Value{taint.MarkOrigin(text, trait.Outside)}, nil
	}
	if value.Defined(options.Dig("default")) != nil {
		return nil, value.NewUndefined("the environment variable " + name + " is undefined").Err()
	}
	return []value.Value{cmp.Or[value.Value](options.Dig("default"), "")}, nil
}

var varsLookup = &plugin.Lookup{
	Name:    "ansible.builtin.vars",
	Doc:     "Reads variables by name.",
	Options: []plugin.Arg{{Name: "default"}},
	Relays:  true,
	Run: eachTerm(func(scope plugin.Scope, name string, options *value.Map) ([]value.Value, error) {
		v, err := hosting.ScopeOf(scope).PartialVariable(name)
		if err == nil {
			err = value.Defined(v)
		}
		if _, undefined := errors.AsType[*value.UndefinedError](err); !undefined {
			return []value.Value{v}, err
		}
		exists, fallback := slices.Contains(hosting.ScopeOf(scope).VariableNames(), name), options.Dig("default")
		switch newer := isNewer(scope); {
		case fallback != nil && (!exists || !newer):
			return []value.Value{fallback}, nil
		case exists:
			return nil, err
		case newer:
			return nil, failf("No variable named '%s' was found: %w", name, err)
		}
		return nil, failf("No variable found with this name: %s: %w", name, err)
	}),
}

var varnamesLookup = &plugin.Lookup{
	Name: "ansible.builtin.varnames",
	Doc:  "Lists the names of the variables that match regular expressions.",
	Run: eachTerm(func(scope plugin.Scope, pattern string, _ *value.Map) ([]value.Value, error) {
		re, err := pyre.Compile(pattern, 0)
		if err != nil {
			return nil, err
		}
		var names []value.Value
		for _, name := range hosting.ScopeOf(scope).VariableNames() {
			if match, err := re.Search(name); err != nil {
				return nil, err
			} else if match != nil {
				names = append(names, name)
			}
		}
		return names, nil
	}),
}

const noPluginSettings = "plugins have no settings here"

var configLookup = &plugin.Lookup{
	Name: "ansible.builtin.config",
	Doc:  "Reads those of Ansible's settings that apply here, such as DEFAULT_ROLES_PATH.",
	Options: []plugin.Arg{
		{Name: "on_missing", Type: plugin.String, Default: "error", Choices: []value.Value{"error", "skip", "warn"}},
		{Name: "plugin_type", Unsupported: noPluginSettings},
		{Name: "plugin_name", Unsupported: noPluginSettings},
		{Name: "show_origin", Unsupported: "where a setting came from is not kept"},
	},
	Run: eachTerm(func(scope plugin.Scope, name string, options *value.Map) ([]value.Value, error) {
		host := hosting.Of(scope)
		if setting, ok := host.Settings.Get(name); ok {
			return []value.Value{setting}, nil
		}
		switch options.String("on_missing") {
		case "error":
			return nil, failf("Unable to find setting %s among %s", name, value.Repr(value.NewList(host.Settings.Keys()...)))
		case "warn":
			host.Log().Warn("the config lookup found no such setting", "setting", name)
		}
		return nil, nil
	}),
}
