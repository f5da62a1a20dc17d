package filters

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/modules/internal/version"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var versionTests = []plugin.Test{{
	Name: "version", Aliases: []string{"version_compare"},
	Doc:       "The input compares with `version` by `operator`; `version_type` is loose, strict, semver or pep440.",
	Signature: takes(required("version"), optional("operator", "eq"), optional("strict", nil), optional("version_type", nil)),
	Apply:     compareVersions,
}}

var versionOperators = map[string]comparison{
	"==": equal, "=": equal, "eq": equal, "!=": unequal, "<>": unequal, "ne": unequal,
	"<": less, "lt": less, "<=": atMost, "le": atMost, ">": greater, "gt": greater, ">=": atLeast, "ge": atLeast,
}

func compareVersions(_ plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
	other, strict, kind := args.Values[0], args.Values[2], args.Values[3]
	name := "loose"
	if value.Truth(strict) {
		name = "strict"
	} else if value.Truth(kind) {
		name = value.Str(kind)
	}
	parse, holds := version.Schemes[name], versionOperators[value.Str(args.Values[1])]
	switch {
	case strict != nil && kind != nil:
		return false, failf("Cannot specify both 'strict' and 'version_type'")
	case !value.Truth(input):
		return false, failf("Input version value cannot be empty")
	case !value.Truth(other):
		return false, failf("Version parameter to compare against cannot be empty")
	case parse == nil:
		return false, failf("Invalid version type: use loose, strict, semver, semantic or pep440")
	case holds == nil:
		return false, failf("Invalid operator type: use one of %s", strings.Join(slices.Sorted(maps.Keys(versionOperators)), ", "))
	}
	a, inputErr := parse(asText(input))
	b, otherErr := parse(asText(other))
	if err := cmp.Or(inputErr, otherErr); err != nil {
		return false, failf("Version comparison failed: %w", err)
	}
	order, err := py.Compare(a, b)
	if err != nil {
		return false, failf("Version comparison failed: one version has a number where the other has a word")
	}
	return holds(order, 0)
}
