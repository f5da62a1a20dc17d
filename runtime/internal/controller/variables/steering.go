package variables

import (
	"regexp"
	"strings"
)

// steering matches the variables through which Ansible is told where, how and as
// whom to run, and those in which it reports on itself. Other names that start
// with ansible_ are ordinary: operators for Ansible's own products use them.
var steering = regexp.MustCompile(`^ansible_(` + strings.Join([]string{
	`connection`, `host`, `port`, `user`, `password`, `private_key_file`, `timeout`, `pipelining`,
	`(ssh|become|su|sudo|shell|async|winrm|psrp|paramiko|kubectl|docker)(_.*)?`,
	`.*_interpreter`, `interpreter_.*`, `executable`, `playbook_python`, `module_compression`,
	`(remote|local)_(tmp|temp)`, `system_tmpdirs`, `admin_users`, `common_remote_group`,
	`facts`, `facts_modules`, `env`, `search_path`, `config_file`,
	`check_mode`, `diff_mode`, `no_log`, `verbosity`, `run_tags`, `skip_tags`,
	`operator_meta`, `operator_event`,
}, "|") + `)$`)

// steersRuntime reports whether a resource may not define the variable.
func steersRuntime(name string) bool {
	switch name {
	case "omit", "hostvars", "inventory_hostname", "playbook_dir", "role_path":
		return true
	}
	return strings.HasPrefix(name, "ansible_") && steering.MatchString(name)
}
