package plugin

// A Guest supplies plugins that are files of a project, written in another language.
type Guest func(project Places) Visitor

// A Visitor finds the guest plugins of one project. Each method is asked about
// every name, and told whether a Go plugin has it. It returns nil to leave the
// answer as it is. Nothing may be started until a plugin is called.
type Visitor interface {
	Module(name string, collections []string, native bool) *Module
	Filter(name string, collections []string, native bool) *Filter
	Test(name string, collections []string, native bool) *Test
	Lookup(name string, collections []string, native bool) *Lookup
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
func (r *Registry) Visit(project Places) (visited *Registry, leave func()) {
	if r.Guest == nil {
		return r, func() {}
	}
	visitor, visited := r.Guest(project), new(*r)
	visited.Modules.guest, visited.Filters.guest = visitor.Module, visitor.Filter
	visited.Tests.guest, visited.Lookups.guest = visitor.Test, visitor.Lookup
	visited.visitor = visitor
	return visited, visitor.Close
}

// EndTask tells the guest plugins that host's task has ended. The runtime calls it.
func (r *Registry) EndTask(host *Host) {
	if r.visitor != nil {
		r.visitor.EndTask(host)
	}
}
