// Package community holds the filters that operators take from the
// community.general and ansible.utils collections.
package community

import (
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Register adds the filters.
func Register(registry *plugin.Registry) {
	registry.Filters.Add(generalFilters...)
	registry.Filters.Add(addressFilters...)
}
