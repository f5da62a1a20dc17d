// Package core implements the playbook_operator.core collection: what playbooks
// can say here that they cannot under ansible-operator.
package core

import (
	"context"
	"errors"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Register adds the collection's plugins to registry.
func Register(registry *plugin.Registry) {
	registry.Modules.Add(&plugin.Module{
		Name:      "playbook_operator.core.fail_permanently",
		Doc:       "Fails the run, which is not retried until the resource changes.",
		Args:      []plugin.Arg{{Name: "msg", Type: plugin.String, Default: "Failed permanently as requested from task"}},
		CheckMode: true,
		Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
			return nil, &plugin.Permanent{Err: errors.New(call.Args.String("msg"))}
		},
	})
	registry.Modules.Add(amendModule)
	registry.Modules.Add(warnModule)
	registry.Modules.Add(notReady)
	registry.Tests.Add(&plugin.Test{
		Name:      "playbook_operator.core.touching",
		Doc:       "Tells whether ansible_operator_event, its diff or one entry of it changes the field at a path.",
		Signature: plugin.Signature{Params: []plugin.Param{{Name: "path", Required: true}}},
		Apply:     touching,
	})
}
