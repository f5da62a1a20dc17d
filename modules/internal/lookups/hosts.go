package lookups

import (
	"cmp"

	"github.com/playbook-operator/playbook-operator/internal/hostpattern"
	"github.com/playbook-operator/playbook-operator/modules/internal/pyre"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var inventoryHostnamesLookup = &plugin.Lookup{
	Name:   "ansible.builtin.inventory_hostnames",
	Doc:    "Lists the inventory's hosts that match a host pattern.",
	Relays: true,
	Run:    inventoryHostnames,
}

func inventoryHostnames(scope plugin.Scope, terms []value.Value, _ *value.Map) ([]value.Value, error) {
	v, err := scope.Variable("groups")
	if err != nil {
		return nil, err
	}
	groups, _ := v.(*value.Map)
	// These names have their origins: a run may have made one from a secret.
	listed := map[string]value.Value{"localhost": "localhost", "127.0.0.1": "127.0.0.1"}
	for _, name := range groups.List("all") {
		listed[value.Str(name)] = name
	}
	inventory := hostpattern.Inventory{Hosts: groups.Strings("all"), Groups: groups}
	inventory.Named = func(term string) string {
		if listed[term] == nil {
			return ""
		}
		return term
	}
	inventory.Matches = func(expression, name string) bool {
		re, invalid := pyre.Compile(expression, 0)
		if err = cmp.Or(err, invalid); invalid != nil {
			return false
		}
		match, _ := re.Match(name) // A host's name is too short to reach the time limit.
		return match != nil
	}
	var patterns []string
	for _, term := range flatten(terms) {
		patterns = append(patterns, value.Str(term))
	}
	if len(patterns) == 0 {
		patterns = []string{"all"}
	}
	hosts, _ := inventory.Match(patterns)
	names := make([]value.Value, len(hosts))
	for i, host := range hosts {
		names[i] = cmp.Or[value.Value](listed[host], host)
	}
	return names, err
}
