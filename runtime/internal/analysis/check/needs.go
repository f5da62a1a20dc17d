package check

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
)

const needsPython, needsProgram, builtinUsed = "needs-python", "needs-program", "builtin-used"

// A need is something that the image must provide, or need not. It is reported at the first of its places.
type need struct {
	code, name, message, cure string
	places                    []analysis.Position
}

func (c *checker) need(at analysis.Position, n need) {
	if c.needs[n.message] == nil {
		c.needs[n.message] = &n
	}
	if known := c.needs[n.message]; !slices.Contains(known.places, at) {
		known.places = append(known.places, at)
	}
}

// guest notes a plugin that has no Go version.
func (c *checker) guest(at analysis.Position, kind, name, needs string) {
	if meant := c.misspeltCollection(kind, name); meant != "" {
		c.add(at, analysis.Error, "unknown-"+kind, "no "+kind+" named '"+name+"'", "did you mean '"+meant+"'?")
		return
	}
	c.need(at, need{code: needsPython, name: name, message: "the " + kind + " '" + name + "' needs " + needs, cure: "use an image that has it"})
}

// replaced notes that the project's file, unless that is "", gives way to the built-in plugin of a name.
func (c *checker) replaced(at analysis.Position, name, file string) {
	if file != "" {
		c.need(at, need{code: builtinUsed, message: "the built-in " + name + " runs in place of " + c.Relative(file), cure: "delete that file if it is a copy, or else rename it"})
	}
}

func (c *checker) programs(call analysis.Call) {
	for _, program := range call.Programs() {
		c.program(call.Task.ActionAt, program)
	}
}

func (c *checker) lookup(lookup analysis.Lookup) {
	for _, program := range lookup.Programs() {
		c.program(lookup.At, program)
	}
	task, found := lookup.Task, lookup.Plugin
	if isLoop := task != nil && task.Loop != nil && task.Loop.Position == lookup.At; isLoop && found != nil {
		if c.replaced(lookup.At, found.Name, found.Replaces); found.Needs != "" {
			c.guest(lookup.At, "lookup", task.Loop.Lookup, found.Needs)
		}
	}
}

func (c *checker) program(at analysis.Position, path string) {
	name := filepath.Base(path)
	n := need{code: needsProgram, name: name, message: "this starts the program '" + name + "'", cure: "use an image that has it"}
	switch {
	case !possible.IsKnown(name):
		n.name, n.message = "(computed)", "this starts a program whose name is computed"
	case strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pip") || strings.HasPrefix(name, "ansible") || filepath.Ext(name) == ".py":
		n.code = needsPython
	}
	c.need(at, n)
}
