// Package intrinsic declares the modules that are part of the language. The engine
// carries them out itself, so no registry holds them.
package intrinsic

import (
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Modules lists them all.
var Modules = []*plugin.Module{AddHost, AsyncStatus, GroupBy, ValidateArgumentSpec}

// The declarations.
var (
	AddHost = &plugin.Module{
		Name: "ansible.builtin.add_host",
		Doc:  "Adds a host to the inventory for the rest of the run. Other arguments become its variables.",
		Args: []plugin.Arg{
			{Name: "name", Aliases: []string{"host", "hostname"}, Type: plugin.String},
			{Name: "groups", Aliases: []string{"group", "groupname"}},
		},
		OpenArgs: true, CheckMode: true, ControllerOnly: true, KeepsTaint: true, Once: true,
	}
	AsyncStatus = &plugin.Module{
		Name: "ansible.builtin.async_status",
		Doc:  "Reports on a task that this run started with async.",
		Args: []plugin.Arg{
			{Name: "jid", Type: plugin.String, Required: true},
			{Name: "mode", Type: plugin.String, Default: "status", Choices: []value.Value{"status", "cleanup"}},
		},
		CheckMode: true,
	}
	GroupBy = &plugin.Module{
		Name: "ansible.builtin.group_by",
		Doc:  "Puts the host in a group for the rest of the run.",
		Args: []plugin.Arg{
			{Name: "key", Type: plugin.String},
			{Name: "parents", Default: "all"},
		},
		CheckMode: true, ControllerOnly: true, KeepsTaint: true,
	}
	ValidateArgumentSpec = &plugin.Module{
		Name: "ansible.builtin.validate_argument_spec",
		Doc:  "Checks variables against an argument specification, as a role's meta/argument_specs.yml asks.",
		Args: []plugin.Arg{
			{Name: "argument_spec", Type: plugin.Dict, Required: true},
			{Name: "provided_arguments", Type: plugin.Dict},
			{Name: "validate_args_context", Type: plugin.Dict},
		},
		CheckMode:      true,
		ControllerOnly: true,
	}
)
