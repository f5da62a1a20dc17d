// Package operatorsdk implements the operator_sdk.util collection.
package operatorsdk

import "github.com/playbook-operator/playbook-operator/runtime/plugin"

// Register adds the collection's modules to registry.
func Register(registry *plugin.Registry) {
	registry.Modules.Add(statusModule(), eventModule(), requeueModule(), metricModule())
}
