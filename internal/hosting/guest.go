package hosting

import (
	"context"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Guest supplies plugins that are files of a project, written in another language.
// It is the value of plugin.Registry.Guest, until Visit puts its Visitor there.
type Guest func(project Places) Visitor

// A Visitor finds the guest plugins of one project. Each method is asked about
// every name, and told whether a Go plugin has it. It returns nil to leave the
// answer as it is. Nothing may be started until a plugin is called.
type Visitor interface {
	Module(name string, collections []string, native bool) *plugin.Module
	Filter(name string, collections []string, native bool) *plugin.Filter
	Test(name string, collections []string, native bool) *plugin.Test
	Lookup(name string, collections []string, native bool) *plugin.Lookup
	// Remote returns the guest's version of a module, for a host other than this machine.
	Remote(module string) RemoteRun
	// Inventory runs the scripts and plugins among an inventory's sources. It returns what
	// `ansible-inventory --list --export` prints, and the complaints of the sources that failed.
	Inventory(ctx context.Context, host *Host, playbookDir string, sources []string) (listing *value.Map, complaints string, err error)
	// Lack says what this machine lacks to run the plugins that were found so far, or returns nil.
	Lack() error
	// EndTask drops what the plugins have kept during the task that host was running.
	EndTask(host *Host)
	// Close ends the programs that the plugins have started.
	Close()
}

// Places says where a project keeps plugins.
type Places struct {
	// Folders lists the folders of the playbooks and roles read so far.
	Folders func() []string
	// Config is the ansible.cfg that was read, or empty.
	Config string
	// The search paths of ansible.cfg and the environment.
	Modules, ModuleUtils, Actions, Filters, Tests, Lookups, Collections []string
}

// Visit returns a copy of r that also finds the guest plugins of a project, and
// a function that ends their programs.
func Visit(r *plugin.Registry, project Places) (visited *plugin.Registry, leave func()) {
	guest, ok := r.Guest.(Guest)
	if !ok {
		return r, func() {}
	}
	visitor, visited := guest(project), new(*r)
	visited.Modules.Override, visited.Filters.Override = visitor.Module, visitor.Filter
	visited.Tests.Override, visited.Lookups.Override = visitor.Test, visitor.Lookup
	visited.Guest = visitor
	return visited, visitor.Close
}

// EndTask tells the guest plugins of a visited registry that host's task has ended.
func EndTask(visited *plugin.Registry, host *Host) {
	if visitor, ok := visited.Guest.(Visitor); ok {
		visitor.EndTask(host)
	}
}

// Lack is Visitor.Lack for a visited registry.
func Lack(visited *plugin.Registry) error {
	if visitor, ok := visited.Guest.(Visitor); ok {
		return visitor.Lack()
	}
	return nil
}

// CallPython is the effect of the project's own filters and tests. The target names one.
// The guest calls Host.MayWrite itself, since it may know that one writes no file.
const CallPython plugin.Effect = "start Python"
