package filters

import (
	"fmt"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func isNewer(scope plugin.Scope) bool { return hosting.Of(scope).Ansible.Has(release.NewerPlugins) }

// newArgument checks an argument that only the newer filter takes, and whose default is none.
func (r *reader) newArgument(scope plugin.Scope, v value.Value, name string) {
	if v != nil {
		r.check(hosting.Of(scope).Ansible.Require(release.NewerPlugins, "the argument '"+name+"'"))
	}
}

// failf is fmt.Errorf for a message that starts with Ansible's own phrase, which playbooks match on.
func failf(format string, arguments ...any) error { return fmt.Errorf(format, arguments...) }

// require fails with Ansible's phrase for a value of the wrong type, unless ok.
func (r *reader) require(ok bool, phrase string, got value.Value) {
	if !ok {
		r.check(value.Defined(got))
		r.check(failf("%s, got %s instead", phrase, value.TypeName(got)))
	}
}
