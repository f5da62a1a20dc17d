// Package modules assembles the plugins that ship with playbook-operator.
package modules

import (
	"github.com/playbook-operator/playbook-operator/modules/internal/builtin"
	"github.com/playbook-operator/playbook-operator/modules/internal/charts"
	"github.com/playbook-operator/playbook-operator/modules/internal/community"
	"github.com/playbook-operator/playbook-operator/modules/internal/core"
	"github.com/playbook-operator/playbook-operator/modules/internal/crypto"
	"github.com/playbook-operator/playbook-operator/modules/internal/filters"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubernetes"
	"github.com/playbook-operator/playbook-operator/modules/internal/lookups"
	"github.com/playbook-operator/playbook-operator/modules/internal/operatorsdk"
	"github.com/playbook-operator/playbook-operator/modules/internal/python"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Registry returns a new registry of all the shipped plugins. Add your own to
// it before loading a project.
func Registry() *plugin.Registry {
	registry := &plugin.Registry{}
	builtin.Register(registry)
	filters.Register(registry)
	lookups.Register(registry)
	crypto.Register(registry)
	kubernetes.Register(registry)
	charts.Register(registry)
	operatorsdk.Register(registry)
	community.Register(registry)
	core.Register(registry)
	python.Register(registry)
	return registry
}
