package engine

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Reserved reports whether a resource may not define a variable, because it steers
// the runtime or is the runtime's own. A name is reserved even where the runtime
// leaves it undefined, as a fact is before it is gathered.
func Reserved(name string) bool {
	if name == "role_name" {
		return false // a role's own beats it, and elsewhere it is what a spec's roleName becomes
	}
	_, isMagic := magicVariables[name]
	return isMagic || steers(name) || slices.Contains(playbook.HostVariables, name) || runVariables[name]
}

// runVariables are those that the runtime sets as a run goes on, which extra vars
// would beat. TestEveryVariableOfTheRuntimeIsReserved finds any that is missing.
var runVariables = setOf(`vars ansible_limit
	ansible_loop ansible_loop_var ansible_index_var ansible_failed_task ansible_failed_result
	ansible_facts ansible_local ansible_env ansible_date_time gather_subset module_setup
	ansible_system ansible_kernel ansible_kernel_version ansible_machine ansible_architecture ansible_fips
	ansible_userspace_architecture ansible_userspace_bits ansible_fqdn ansible_hostname ansible_nodename ansible_domain
	ansible_distribution ansible_distribution_version ansible_distribution_major_version ansible_distribution_release
	ansible_os_family ansible_user_id ansible_user_uid ansible_user_gid ansible_user_gecos ansible_user_dir
	ansible_user_shell ansible_real_user_id ansible_effective_user_id ansible_real_group_id ansible_effective_group_id`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// steers reports whether a variable chooses what runs tasks, or where, or as whom.
func steers(name string) bool {
	rest, ok := strings.CutPrefix(name, "ansible_")
	return ok && (rest == "connection" || rest == "host" || rest == "shell_executable" || rest == "managed" ||
		strings.HasPrefix(rest, "become") || strings.HasPrefix(rest, "ssh_") && !strings.HasPrefix(rest, "ssh_host_key_") || strings.HasSuffix(rest, "_interpreter"))
}

// withoutSteering drops the text of a resource from the variables that steer the runtime or its plugins.
func withoutSteering(vars *value.Map) *value.Map {
	kept := vars
	for key, v := range vars.All() {
		name, _ := value.AsString(key)
		if Reserved(name) && isData(v) {
			kept = kept.Without(name)
		}
	}
	return kept
}

// withoutChosenSteering drops the reserved facts whose very name is a resource's
// text, as when a loop makes a fact of each key of a spec. A module may name
// other reserved facts, as setup does, but none that steers.
func (r *run) withoutChosenSteering(facts *value.Map) *value.Map {
	kept := facts
	for key := range facts.All() {
		if !r.Host.Distrusts(key) {
			continue
		}
		if name := value.Str(key); steers(name) || r.steersConnection(name) || isData(key) && Reserved(name) {
			kept = kept.Without(name)
		}
	}
	return kept
}

func (e *Engine) steersConnection(name string) bool {
	reads := func(c *hosting.Connector) bool { return slices.Contains(c.Variables, name) }
	return slices.Contains(hosting.RemoteVariables, name) || slices.ContainsFunc(e.connections.Connectors, reads)
}
