// Package playbook reads a project's files into an immutable tree of plays,
// roles and tasks, with positions.
//
// A file is parsed without regard to who includes it, so one tree serves every
// place and every run. Names that lead to other files may hold templates, and
// stay names: the engine follows them with a run's variables, and Loader.Walk
// follows those that are literal.
//
// A mistake within one play or task is kept as its Problem, to be reported if it
// is reached. Only a file that cannot be read at all is an error.
package playbook

import (
	"path/filepath"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Playbook is a list of plays.
type Playbook struct {
	// Path is absolute. For a role's playbook it is the role's folder.
	Path string
	// Dir is playbook_dir. For a role's playbook it is the project's folder, which is
	// only searched: each resource has a playbook_dir of its own.
	Dir    string
	IsRole bool
	Plays  []*Play
}

// A Definition is the mapping that a play, a task or a use of a role was read from.
type Definition struct {
	Position Position
	// Source gives the position of anything inside Raw.
	Source *Source
	Raw    *value.Map
	// Problem is why this cannot run, or nil. It is an *Error.
	Problem error
}

// Dir is the folder of the file that holds the definition.
func (d *Definition) Dir() string { return filepath.Dir(d.Position.File) }

// Keywords are the settings that pass from a play, role, block or import to the
// tasks inside it. A nil value was not given. Any may hold templates.
type Keywords struct {
	Vars *value.Map

	// These add to those of the levels above.
	When           []Condition
	Tags           []value.Value
	Environment    []value.Value
	ModuleDefaults []*value.Map
	Collections    []string

	// These replace those of the levels above.
	Notify, IgnoreErrors, NoLog, CheckMode, Diff, Timeout     value.Value
	Connection, Become, BecomeUser, DelegateTo, DelegateFacts value.Value
	RunOnce, AnyErrorsFatal, IgnoreUnreachable, Throttle      value.Value
}

// A Condition is one bare expression, or a boolean.
type Condition struct {
	Position   Position
	Expression value.Value
}

// A Play runs tasks on the hosts that it names. An import_playbook entry is a
// Play with Import and Keywords only.
type Play struct {
	Definition
	Keywords
	Name, Hosts, Import              value.Value
	GatherFacts, ForceHandlers       value.Value
	Serial, Order, MaxFailPercentage value.Value
	ValidateArgspec                  value.Value
	// Gather is the task that gathers facts, if they are wanted.
	Gather *Task
	// VarsFiles holds, for each entry, the names of which the first found is read.
	VarsFiles                            [][]value.Value
	Roles                                []*RoleUse
	PreTasks, Tasks, PostTasks, Handlers []*Task
}

// A RoleUse is an entry of a play's roles or of a role's dependencies.
type RoleUse struct {
	Definition
	Keywords
	Name value.Value
	// Params are the entry's keys that are not keywords.
	Params *value.Map
}

// A Role is the contents of a role's folder, for one choice of EntryFiles.
type Role struct {
	// Name is short. Collection is "namespace.name", or empty.
	Name, Collection string
	Dir              string
	Entry            EntryFiles
	Defaults, Vars   *value.Map
	// VarsFiles are the files that Defaults and Vars were read from.
	VarsFiles       []string
	Tasks, Handlers []*Task
	Dependencies    []*RoleUse
	AllowDuplicates bool
	// Collections are searched for the short names in the role's tasks.
	Collections []string
	// ArgumentSpec is the entry point's specification, or nil. ArgumentSpecAt is where it stands.
	ArgumentSpec   *value.Map
	ArgumentSpecAt Position

	// faults has an error for each part that could not be read.
	faults []error
}

// FullName is the role's name, with its collection if it has one.
func (r *Role) FullName() string {
	if r.Collection == "" {
		return r.Name
	}
	return r.Collection + "." + r.Name
}

// EntryFiles are tasks_from and its like. An empty name means main.
type EntryFiles struct{ Tasks, Vars, Defaults, Handlers string }

// Kind says what a task does.
type Kind int

// The kinds of tasks.
const (
	Module       Kind = iota // calls the module named by Action
	Block                    // holds Block, Rescue and Always
	Meta                     // FreeForm names the meta action
	IncludeTasks             // Args has file
	ImportTasks              // Args has file
	IncludeRole              // Args has name, and the action's other options
	ImportRole               // Args has name, and the action's other options
)

// A Task is one entry of a list of tasks or handlers.
type Task struct {
	Definition
	Keywords
	Kind Kind
	Name value.Value

	// Action is the module's name as written, and ActionAt is where.
	Action   string
	ActionAt Position
	// Args are the named arguments, whichever way they were written.
	Args *value.Map
	// FreeForm is the text among the arguments that is not key=value, or nil.
	FreeForm value.Value
	// ArgsTemplate is an args keyword that is one template, or nil.
	ArgsTemplate value.Value

	Block, Rescue, Always []*Task
	// Apply holds the keywords that an include gives to what it includes, or nil.
	Apply *Keywords

	Loop                           *Loop
	Register                       string
	ChangedWhen, FailedWhen, Until []Condition
	Retries, Delay, Async, Poll    value.Value
	Listen                         []value.Value

	// argMaps are the mappings of the file that Args were gathered from, weakest first.
	argMaps []*value.Map
}

// ArgAt returns the positions of an argument's name and value. For one written
// as key=value, both are the action's.
func (t *Task) ArgAt(name string) (key, val Position) {
	key, val = t.ActionAt, t.ActionAt
	for _, m := range t.argMaps {
		if m.Has(name) {
			key, val = t.Source.Key(m, name), t.Source.Value(m, name)
		}
	}
	return key, val
}

// A Loop is a task's loop or with_ keyword, and its loop_control.
type Loop struct {
	Position Position
	// Lookup is what follows with_, or empty for loop.
	Lookup string
	Items  value.Value
	// The loop_control settings. A nil value was not given.
	Var, IndexVar, Label, Pause, Extended, ExtendedAllItems value.Value
	BreakWhen                                               []Condition
}
