// Package builtin holds the modules of ansible.builtin.
package builtin

import (
	"fmt"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Register adds the modules to registry.
func Register(registry *plugin.Registry) {
	registry.Modules.Add(
		setFactModule, setStatsModule, includeVarsModule,
		debugModule, failModule, assertModule, pingModule,
		setupModule, pauseModule, waitForModule,
		commandModule, shellModule, rawModule, scriptModule,
		fileModule, copyModule, templateModule, fetchModule, tempfileModule,
		statModule, slurpModule, findModule,
		lineinfileModule, blockinfileModule, replaceModule,
		uriModule, getURLModule, unarchiveModule,
	)
	registerRemote(registry)
}

// failf is fmt.Errorf for the messages that playbooks match on, which keep
// Ansible's capitals and full stops.
func failf(message string, args ...any) error { return fmt.Errorf(message, args...) }

// skipped is the result of a task that did not run.
func skipped(why string) *value.Map { return value.MapOf("skipped", true, "msg", why) }

// warned adds a warning to a result, where a playbook can read it.
func warned(result *value.Map, warning string) *value.Map {
	return result.With(value.Strings(append(result.Strings("warnings"), warning)), "warnings")
}

// timestamp prints t as Python prints a datetime.
func timestamp(t time.Time) string { return t.Format("2006-01-02 15:04:05.000000") }
