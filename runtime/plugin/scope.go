package plugin

import (
	"context"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Scope is the place in a run from which a plugin is called. It is valid
// only during that call. The runtime implements it, and may add methods.
type Scope interface {
	// Context ends when the run does.
	Context() context.Context
	// Host is the world outside the run.
	Host() Host

	// Variable returns a variable, templated, or a *value.Undefined.
	Variable(name string) (value.Value, error)
	// Template evaluates the author's {{ }} anywhere in v, as for a task's arguments.
	Template(v value.Value) (value.Value, error)
	// Condition decides a bare expression, as for when.
	Condition(expression value.Value) (bool, error)
	// RenderFile renders the template file at an absolute path.
	RenderFile(path string, options RenderOptions) (value.Value, error)

	// SearchPath lists the folders in which relative file names are looked for,
	// nearest first: the roles', the task file's and the playbook's.
	SearchPath() []string
	// FindFile looks for name in subfolder ("files", "templates" or "vars") of
	// each folder of SearchPath, and in that folder itself. Its error wraps
	// fs.ErrNotExist and lists the places tried.
	FindFile(subfolder, name string) (string, error)
	// ReadFile reads a file, and decrypts it if it is a vault.
	ReadFile(path string) ([]byte, error)
	// LoadVars reads a YAML or JSON file of variables. Like RenderFile, it leaves
	// as data all that is not known to be the author's.
	LoadVars(path string) (*value.Map, error)
	// NoteWrite says that the file at an absolute path now holds content, so that the
	// author's text in it is still evaluated when the file is loaded.
	NoteWrite(path string, content value.Value)
}

// RenderOptions adjust Scope.RenderFile. The zero value renders to text with
// Ansible's default syntax.
type RenderOptions struct {
	// Vars are laid over the scope's variables.
	Vars *value.Map
	// NoFileVars leaves out ansible_managed, template_path and their like.
	NoFileVars bool
	// Syntax overrides Jinja's settings, by their names in a #jinja2: header:
	// variable_start_string, trim_blocks, newline_sequence and so on.
	Syntax *value.Map
	// ConvertData types the result as a task's argument would be, so that text
	// which reads as a list or a dict becomes one.
	// Without it, it stays text, even where a template prints nothing else.
	ConvertData bool
	// Native renders with jinja2_native, if the project has that on.
	Native bool
}
