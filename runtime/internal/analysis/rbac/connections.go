package rbac

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const connectionVariable = "ansible_connection"

// connections grants the rights of each connection that a task may take, or gives to a host.
func (p *planner) connections(call analysis.Call) {
	var names []value.Value
	if call.Module.OpenArgs {
		names = append(names, call.Arg(connectionVariable))
	}
	if !call.Module.ControllerOnly {
		for _, task := range call.Chain {
			names = append(names, task.Connection)
			if task.Apply != nil {
				names = append(names, task.Apply.Connection, task.Apply.Vars.Dig(connectionVariable))
			}
		}
		for _, use := range call.Play.Roles {
			names = append(names, use.Connection)
		}
		names = append(names, call.Play.Connection, call.Variable(connectionVariable), p.Loader.Settings().Connection)
		names = append(names, p.inventoryConnections(call)...)
	}
	connections := hosting.ConnectionsOf(new(*p.Registry))
	for _, raw := range names {
		if raw == nil {
			continue
		}
		for _, name := range possible.Options(call.Value(raw)) {
			if connector := connections.Find(value.Str(name)); connector != nil && connector.Rights != nil {
				connector.Rights(step{call.Scope, p, call.Task.Position, nil, call.Arg, call.Contents})
			}
		}
	}
}

// inventoryConnections lists those of the inventory's hosts, for a task that may run on one of them.
func (p *planner) inventoryConnections(call analysis.Call) []value.Value {
	delegated := slices.ContainsFunc(call.Chain, func(task *playbook.Task) bool { return task.DelegateTo != nil })
	if name, _ := playbook.Literal(call.Play.Hosts); name == playbook.Localhost && !delegated {
		return nil
	}
	inventory, err := p.Loader.Inventory(call.Playbook.Dir, true)
	if err != nil {
		return nil // the tour reports it
	}
	for _, path := range inventory.Programs {
		p.warn(analysis.Position{File: path, Line: 1}, "unknown-kind", "the requests of this inventory, and the connections of its hosts, are not known", "add their rights by hand, such as those on pods/exec")
	}
	var names []value.Value
	for _, host := range inventory.Hosts {
		names = append(names, host.Vars.Dig(connectionVariable))
	}
	return names
}
