package plugin

import "github.com/playbook-operator/playbook-operator/runtime/value"

// An Arg declares one argument of a module, or one option of a lookup.
type Arg struct {
	Name    string
	Aliases []string
	Type    Type
	// Elements is the type of a List's items.
	Elements Type
	// Options declares the keys of a Dict, or of each Dict in a List.
	Options  []Arg
	Required bool
	Default  value.Value
	Choices  []value.Value
	// Env names an environment variable that supplies the value when the task does not.
	Env string
	// Is says what the value stands for, so that `check` and `rbac` can follow it.
	Is Meaning
	// Outline is for an argument that names a folder or a file from which manifests are
	// rendered, as a module's stdout or a lookup's value. For `check` and `rbac`, it returns
	// all the YAML that may come of path, with {{}} for each part that only a run can tell.
	// mayBe is Plan.MayBe. An error that comes with text is a warning, of a part that could not be read.
	Outline func(path string, mayBe func(arg string, want value.Value) bool) (string, error)
	// Starts is for `check` too. It returns the program that does the work if the argument has a value, or "".
	// The value is spelt as for Outline, and an argument with one is not asked about what the project holds.
	// For a Bool that may be true, the value is what the argument with the Outline names: its path, if the project holds it.
	Starts func(given string) string
	// Secret masks the value, as Host.AddSecret does.
	Secret bool
	// Untemplated hands the module the value as written, because it holds
	// expressions for Scope.Condition.
	Untemplated bool
	// Unsupported, when set, is why giving this argument fails the task.
	Unsupported string
}

// A Type is what an argument is converted to, by Ansible's rules.
type Type int

// The types. Text keeps its taint, so read it with value.AsString or Map.String.
const (
	Raw    Type = iota // any value, unchanged
	String             // text
	Bool               // bool; yes, on, 1 and the like are accepted
	Int                // int
	Float              // float64
	Path               // text, with ~ and $VARIABLE expanded
	List               // *value.List; text is split at commas
	Dict               // *value.Map; text is read as JSON or key=value
)

// A Meaning is what an argument, or a lookup's term, stands for. The zero value is plain data.
type Meaning int

// The meanings.
const (
	// File, Template and VarsFile name a file of the project, which is looked for in a
	// role's files, templates or vars, unless the argument remote_src is true. The
	// variables of a VarsFile are defined from then on, under the argument name if that is given.
	File Meaning = iota + 1
	Template
	VarsFile
	// Output is a path that may exist once the task has run.
	Output
	// Command is a program with its arguments, as text or as a list. Script is a Command
	// whose program is a File. ShellCommand is for sh, or for the argument executable.
	Command
	Script
	ShellCommand
	// Manifest holds Kubernetes objects that are written as they are given.
	Manifest
	// OwnKind is a kind that defaults to that of the resource being reconciled.
	OwnKind
	// Status holds fields for the status of an object of the kind that the arguments give.
	Status
	// Expression is evaluated as if it stood in {{ }}.
	Expression
)

// StartsProgram reports whether m is a Command, a Script or a ShellCommand.
func (m Meaning) StartsProgram() bool { return m == Command || m == Script || m == ShellCommand }

// Rules relate arguments to one another. Each inner slice is a set of names.
type Rules struct {
	Exclusive  [][]string // at most one of each set
	OneOf      [][]string // at least one of each set
	Together   [][]string // all of a set, or none
	RequiredIf []RequiredIf
}

// RequiredIf makes arguments required when another has a certain value.
type RequiredIf struct {
	Name     string
	Is       value.Value
	Requires []string
}

func (t Type) String() string {
	return [...]string{"raw", "str", "bool", "int", "float", "path", "list", "dict"}[t]
}
