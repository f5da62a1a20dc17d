package plugin

import (
	"cmp"
	"context"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Module is what a task runs.
type Module struct {
	// Name is fully qualified, such as "kubernetes.core.k8s". Its last part
	// works alone too.
	Name string
	// Aliases are other fully qualified names.
	Aliases []string
	// Doc is one sentence for the reference page.
	Doc string
	// Needs names what a guest plugin needs installed, such as "Python".
	Needs string
	// Programs are those that the module starts whatever its arguments, so that `check` can name them.
	Programs []string
	// Replaces is set by the runtime to the project's own file of this name, which does not run.
	Replaces string
	// Args declares the arguments.
	Args []Arg
	// Rules relate the arguments to one another.
	Rules Rules
	// FreeForm names the argument that receives text which is not key=value.
	FreeForm string
	// OpenArgs passes undeclared arguments through, as set_fact needs.
	OpenArgs bool
	// Groups are the module_defaults groups, such as "kubernetes.core.k8s".
	Groups []string
	// CheckMode says that Run honours Call.CheckMode. Otherwise a check-mode
	// task is skipped.
	CheckMode bool
	// CertainEffects are those that every call has. The runtime asks Host.Permit for each
	// before Run, so a preview passes the task over. A module whose effects
	// depend on its arguments asks by itself.
	CertainEffects []Effect
	// Rights tells `rbac` which requests Run may make of the cluster.
	Rights func(Plan)
	// Lists names the key under which the result lists objects of the kind that
	// the arguments api_version and kind give.
	Lists string
	// Waits says that the module lets time pass, so a preview's workloads become ready.
	Waits bool
	// Facts says what becomes of a result's ansible_facts. With SetFacts and
	// OpenArgs, each undeclared argument is taken to set the fact of its name.
	Facts FactKind
	// Talks shows the result at any verbosity, unless the argument quiet is true.
	Talks bool
	// OpenResult says that the playbook chooses the result's keys, as for debug,
	// so that rc, stdout, warnings and ansible_facts mean nothing there.
	OpenResult bool
	// ControllerOnly says that Ansible would run it in its own process, so it needs
	// no connection, become does not apply, and a result has no invocation.
	ControllerOnly bool
	// Foreground refuses the async keyword, as ControllerOnly does too.
	Foreground bool
	// Once says that a task runs it for the first of a play's hosts only.
	Once bool
	// KeepsTaint leaves the result's text as it is. Otherwise all of it is
	// marked unsafe. Only for modules that hand back their own arguments.
	KeepsTaint bool
	// Run does the work. The result is what register sees; changed and failed
	// default to false. With an error the task fails: its text becomes msg,
	// beside whatever result is returned with it. The runtime may change the
	// result map itself, though not the values in it. A module that went on past an
	// error sets _ansible_incomplete in it, so that nothing is pruned after the run.
	Run func(ctx context.Context, call *Call) (*value.Map, error)
}

// FactKind is the precedence that a result's ansible_facts get.
type FactKind int

// The kinds of facts.
const (
	HostFacts    FactKind = iota // as from setup
	SetFacts                     // as from set_fact
	IncludedVars                 // as from include_vars
)

// A Call is one execution of a module.
type Call struct {
	Scope
	// Args are templated, checked and converted, under their declared names,
	// with defaults filled in. An argument that was not given is absent.
	Args *value.Map
	// CheckMode asks for a report of what would change, and no change.
	CheckMode bool
	// Diff asks for a diff in the result.
	Diff bool
	// Verbosity is the number of -v flags.
	Verbosity int
	// Environment holds the task's environment keyword, as NAME=value.
	Environment []string
	// Task says where the task is, as "file:line: name".
	Task string
}

// Requeue is the error with which a module ends the run without failing it, and
// asks for another one later. No rescue or always section runs.
type Requeue struct {
	After time.Duration
	// Reason and Message say in the status what the run is waiting for. With them,
	// the operator chooses when to come back. They must be masked.
	Reason, Message string
}

func (r *Requeue) Error() string { return cmp.Or(r.Message, "run again after "+r.After.String()) }

// Permanent wraps a failure that trying again cannot mend. If the run ends with
// it, the resource is left alone until it changes.
type Permanent struct{ Err error }

func (p *Permanent) Error() string { return p.Err.Error() }

func (p *Permanent) Unwrap() error { return p.Err }
