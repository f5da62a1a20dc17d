package playbook

import (
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
)

// An ignoredSetting would change a run under Ansible, and does not here.
// Those that cannot matter without SSH, such as forks or remote_tmp, are not among them.
type ignoredSetting struct {
	keys, variables string
	// harmless lists the values that ask for what happens anyway.
	harmless []string
	instead  string
}

var ignoredSettings = []ignoredSetting{
	{"defaults.error_on_undefined_vars", "ERROR_ON_UNDEFINED_VARS", []string{"true"}, "an undefined variable fails the task; give it a default()"},
	{"defaults.allow_unsafe_lookups", "", []string{"false"}, "what a lookup returns is never evaluated"},
	{"defaults.null_representation", "NULL_REPRESENTATION", nil, "null prints as nothing"},
	{"defaults.string_conversion_action", "STRING_CONVERSION_ACTION", []string{"warn", "ignore"}, "a module's argument is converted to text"},
	{"jinja2.dont_type_filters", "STRING_TYPE_FILTERS", nil, "string and the to_json and to_yaml filters keep text as text"},
	{"defaults.duplicate_dict_key", "DUPLICATE_YAML_DICT_KEY", []string{"warn", "ignore"}, "the last of two equal keys wins"},
	{"defaults.invalid_task_attribute_failed", "INVALID_TASK_ATTRIBUTE_FAILED", []string{"true"}, "an unknown keyword fails its task"},
	{"defaults.yaml_valid_extensions", "YAML_FILENAME_EXT", nil, "files of variables end in .yml, .yaml or .json"},
	{"defaults.precedence", "PRECEDENCE", nil, "variables have Ansible's default precedence"},
	{"defaults.playbook_vars_root", "PLAYBOOK_VARS_ROOT", []string{"top"}, "group_vars and host_vars are read beside the playbook"},
	{"defaults.vars_plugins_enabled", "VARS_ENABLED", []string{"host_group_vars", "ansible.builtin.host_group_vars"}, "only group_vars and host_vars are read"},
	{"defaults.executable", "EXECUTABLE", []string{"/bin/sh"}, "shell runs /bin/sh; give the task an executable"},
	{"privilege_escalation.become", "BECOME", []string{"false"}, "tasks run as the process's own user"},
	{"defaults.poll_interval", "POLL_INTERVAL", []string{"15"}, "give the task a poll"},
	{"defaults.fact_caching", "CACHE_PLUGIN", []string{"memory", "ansible.builtin.memory"}, "facts last for one run"},
	{"defaults.fact_path", "FACT_PATH", []string{"/etc/ansible/facts.d"}, "give the play a fact_path"},
	{"defaults.facts_modules", "FACTS_MODULES", []string{"smart", "setup"}, "facts come from setup"},
	{"defaults.callbacks_enabled defaults.callback_whitelist", "CALLBACKS_ENABLED CALLBACK_WHITELIST", nil, "callback plugins do not run"},
	{"defaults.stdout_callback", "STDOUT_CALLBACK", []string{"default", "ansible.builtin.default"}, "callback plugins do not run"},
	{"defaults.log_path", "LOG_PATH", []string{"/dev/null"}, "no log file is written"},
}

// warning returns nil unless the setting asks for something else than what happens.
func (s ignoredSetting) warning(from configuration) *Error {
	given, ok := from.find(s.keys, s.variables)
	if !ok || given.text == "" {
		return nil
	}
	flag, _ := binding.Boolean(given.text)
	for _, harmless := range s.harmless {
		if strings.EqualFold(given.text, harmless) || harmless == strconv.FormatBool(flag) {
			return nil
		}
	}
	return given.warning("is ignored: %s", s.instead)
}
