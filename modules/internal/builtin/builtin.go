// Package builtin holds the modules of ansible.builtin.
package builtin

import (
	"context"
	"fmt"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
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
		uriModule, getURLModule,
	)
	for _, module := range []*plugin.Module{
		fileModule, copyModule, templateModule, fetchModule, tempfileModule,
		statModule, slurpModule, findModule,
		lineinfileModule, blockinfileModule, replaceModule, unarchiveModule,
	} {
		registry.Modules.Add(withPythonErrors(*module))
	}
	registerRemote(registry)
}

func withPythonErrors(module plugin.Module) *plugin.Module {
	run := module.Run
	module.Run = func(ctx context.Context, call *plugin.Call) (*value.Map, error) {
		result, err := run(ctx, call)
		return result, files.AsPython(err)
	}
	return &module
}

// requireNewer refuses the arguments that ansible-core gained after the run's version, if the task gives them.
func requireNewer(call *plugin.Call, names ...string) error {
	for _, name := range names {
		if err := hosting.Of(call).Ansible.Require(release.NewerPlugins, "the argument '"+name+"'"); err != nil && call.Args.Has(name) {
			return err
		}
	}
	return nil
}

// isNewer reports whether results are those of 2.20.
func isNewer(scope plugin.Scope) bool { return hosting.Of(scope).Ansible.Has(release.NewerPlugins) }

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
