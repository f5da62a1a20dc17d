package check

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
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

// runsElsewhere reports whether a task names another host or connection than this machine's.
func runsElsewhere(call analysis.Call) bool {
	connections := []value.Value{call.Play.Connection}
	for _, task := range call.Chain {
		if task.DelegateTo != nil {
			host, _ := call.Value(task.DelegateTo).(string)
			return !playbook.IsLoopback(host)
		}
		connections = append(connections, task.Connection, task.Vars.Dig("ansible_connection"))
	}
	return slices.ContainsFunc(connections, func(raw value.Value) bool {
		name, known := playbook.Literal(raw)
		return known && !strings.HasSuffix(name, "local")
	})
}

func (c *checker) programs(call analysis.Call) {
	if runsElsewhere(call) {
		return
	}
	for _, program := range slices.Concat(call.Programs(), call.Module.Programs, call.Renderers()) {
		c.program(call.Task.ActionAt, program)
	}
}

func (c *checker) lookup(lookup analysis.Lookup) {
	for _, program := range append(lookup.Programs(), lookup.Renderers()...) {
		c.program(lookup.At, program)
	}
	task, found := lookup.Task, lookup.Plugin
	if isLoop := task != nil && task.Loop != nil && task.Loop.Position == lookup.At; isLoop && found != nil {
		if c.replaced(lookup.At, found.Name, found.Replaces); found.Needs != "" {
			c.guest(lookup.At, "lookup", task.Loop.Lookup, found.Needs)
		}
	} else if lookup.ComputedName && found == nil {
		c.computedName(lookup.At, "lookup")
	} else if lookup.ComputedName && found.Needs != "" {
		c.guest(lookup.At, "lookup", found.Name, found.Needs)
	}
}

func isPythonProgram(name string) bool { return pythonProgram.MatchString(name) }

var pythonProgram = regexp.MustCompile(`^(python|pip)[\d.]*$|^ansible(-|$)|\.py$`)

func (c *checker) program(at analysis.Position, path string) {
	name := filepath.Base(path)
	n := need{code: needsProgram, name: name, message: "this starts the program '" + name + "'", cure: "use an image that has it"}
	switch {
	case !possible.IsKnown(name):
		n.name, n.message = "(computed)", "this starts a program whose name is computed"
	case isPythonProgram(name):
		n.code = needsPython
	}
	c.need(at, n)
}
