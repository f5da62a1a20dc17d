package hosting

import (
	"context"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Connections are the ways to reach hosts other than this machine. They are the
// value of plugin.Registry.Connections.
type Connections struct {
	Connectors []*Connector
	// Modules holds the Go versions of modules for a Remote, by their full names. The Guest runs the others.
	Modules map[string]RemoteRun
}

// ConnectionsOf returns those of a registry, which it gets if it has none. That is for filling it.
func ConnectionsOf(registry *plugin.Registry) *Connections {
	if registry.Connections == nil {
		registry.Connections = &Connections{Modules: map[string]RemoteRun{}}
	}
	return registry.Connections.(*Connections)
}

// Find returns the connector that the connection keyword means by name, or nil.
func (c *Connections) Find(name string) *Connector {
	for _, connector := range c.Connectors {
		if slices.Contains(connector.Names, name) {
			return connector
		}
	}
	return nil
}

// Distrusts reports whether v may hold a resource's text, and so must not choose a connection. In a
// run for a resource, that is all text but the author's, whose own files and environment count as
// such: any module or other lookup may have read it back.
func (h *Host) Distrusts(v value.Value) bool {
	traits := deep.TraitsOf(v)
	return traits&trait.HasData != 0 || h.Resource != nil && traits&trait.HasReadBack != 0
}

// A Connector is one kind of connection.
type Connector struct {
	// Names are all that it answers to, the short one first.
	Names []string
	// Variables are those that say where it goes, and as whom. A resource cannot set them.
	Variables []string
	// Rights tells `rbac` which requests it may make of the cluster.
	Rights func(plugin.Plan)
	// Open is given the host's address, and those of Variables that are set. It decides which of them may be distrusted.
	Open func(ctx context.Context, scope plugin.Scope, address string, variables *value.Map) (Runner, error)
}

// A Runner runs a command on a host to its end, and returns the exit code.
type Runner func(ctx context.Context, command Exec) (int, error)

// A Remote is a host other than this machine, as one task reaches it.
type Remote struct {
	Run Runner
	// Variables holds those of RemoteVariables that are set.
	Variables *value.Map
}

// RemoteVariables say how programs run on any Remote.
var RemoteVariables = []string{"ansible_python_interpreter", "ansible_remote_tmp", "ansible_shell_executable"}

// A RemoteRun is plugin.Module.Run for a Remote.
type RemoteRun func(ctx context.Context, call *plugin.Call, on *Remote) (*value.Map, error)

// Unreachable wraps the error of a command that never got to its host. No rescue applies to one.
type Unreachable struct{ Err error }

func (u *Unreachable) Error() string { return u.Err.Error() }

func (u *Unreachable) Unwrap() error { return u.Err }
