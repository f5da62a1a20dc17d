// Package filters holds the filters and tests of Jinja and of ansible.builtin.
//
// Each file declares those of one subject, under their short names. Errors name
// the types of values and never the values, which may be secret.
package filters

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const collection = "ansible.builtin."

// Register adds every filter and test.
func Register(registry *plugin.Registry) {
	for _, f := range slices.Concat(
		logicFilters, numberFilters, sizeFilters, textFilters, layoutFilters, htmlFilters, regexpFilters,
		listFilters, selectFilters, sortFilters, setFilters, combinatoricFilters, dictFilters,
		serializeFilters, encodeFilters, secretFilters, randomFilters, timeFilters, pathFilters, urlFilters,
	) {
		f.Name, f.Aliases = collection+f.Name, qualified(f.Aliases)
		registry.Filters.Add(&f)
	}
	for _, t := range slices.Concat(typeTests, comparisonTests, regexpTests, versionTests, resultTests, pathTests, urlTests) {
		t.Name, t.Aliases = collection+t.Name, qualified(t.Aliases)
		registry.Tests.Add(&t)
	}
}

func qualified(names []string) (whole []string) {
	for _, name := range names {
		whole = append(whole, collection+name)
	}
	return whole
}

type (
	filterFunc = func(plugin.Scope, value.Value, plugin.Arguments) (value.Value, error)
	testFunc   = func(plugin.Scope, value.Value, plugin.Arguments) (bool, error)
)

func takes(params ...plugin.Param) plugin.Signature { return plugin.Signature{Params: params} }

func takesUndefined(params ...plugin.Param) plugin.Signature {
	return plugin.Signature{Params: params, TakesUndefined: true}
}

func required(name string) plugin.Param { return plugin.Param{Name: name, Required: true} }

func optional(name string, fallback value.Value) plugin.Param {
	return plugin.Param{Name: name, Default: fallback}
}
