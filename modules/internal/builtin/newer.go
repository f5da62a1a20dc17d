package builtin

import (
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// newerArgument refuses an argument without a default that the run's release of Ansible does not have.
func newerArgument(call *plugin.Call, name string) error {
	if !call.Args.Has(name) {
		return nil
	}
	return hosting.Of(call).Ansible.Require(release.NewerPlugins, "the argument '"+name+"'")
}
