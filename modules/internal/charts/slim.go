//go:build slim

package charts

import "github.com/playbook-operator/playbook-operator/runtime/value"

// Only check and rbac look into a chart, and the slim build has neither.
var (
	outlineChart     func(location string, mayBe func(arg string, want value.Value) bool) (string, error)
	helmForSubcharts func(location string) string
)
