// Package modules assembles the plugins that ship with playbook-operator.
package modules

import (
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Registry returns a new registry of all the shipped plugins. Add your own to
// it before loading a project.
func Registry() *plugin.Registry {
	registry := &plugin.Registry{}
	return registry
}
