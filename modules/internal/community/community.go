// Package community holds the filters and modules that operators take from the
// community.general and ansible.utils collections.
package community

import (
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Register adds the plugins.
func Register(registry *plugin.Registry) {
	registry.Modules.Add(archiveModule, htpasswdModule)
	registry.Filters.Add(generalFilters...)
	registry.Filters.Add(addressFilters...)
}
