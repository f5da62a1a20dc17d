package analysis

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Call is a task that runs a known module.
type Call struct {
	*Scope
	Module *plugin.Module
}

// Name is the module's short name, whichever alias the task uses.
func (c Call) Name() string { return shortName(c.Module.Name) }

// Iterations returns the call in each of Scope.Iterations.
func (c Call) Iterations() (calls []Call) {
	for _, s := range c.Scope.Iterations() {
		calls = append(calls, Call{s, c.Module})
	}
	return calls
}

func (c Call) declared(name string) plugin.Arg {
	if i := slices.IndexFunc(c.Module.Args, func(arg plugin.Arg) bool { return arg.Name == name }); i >= 0 {
		return c.Module.Args[i]
	}
	return plugin.Arg{Name: name}
}

// Raw returns an argument as the task itself writes it, under any alias, or nil.
func (c Call) Raw(name string) (raw value.Value, at Position) {
	for _, spelling := range append([]string{name}, c.declared(name).Aliases...) {
		if raw := c.Task.Args.Dig(spelling); raw != nil {
			_, at := c.Task.ArgAt(spelling)
			return raw, at
		}
	}
	if c.Module.FreeForm == name {
		return c.Task.FreeForm, c.Task.ActionAt
	}
	return nil, c.Task.ActionAt
}

// Arg returns what an argument may be. An option is nil where it is not given and has no default.
func (c Call) Arg(name string) value.Value {
	arg := c.declared(name)
	raw, _ := c.Raw(name)
	given := c.Value(raw)
	if raw == nil {
		given = c.indirect(append([]string{name}, arg.Aliases...))
	}
	if len(possible.Options(given)) == 0 {
		return possible.Unknown
	}
	return possible.Each(given, func(option value.Value) value.Value {
		if option == nil {
			return arg.Default
		}
		return option
	})
}

// indirect looks for an argument among those that the task does not write out.
func (c Call) indirect(spellings []string) value.Value {
	var found []value.Value
	for _, raw := range c.IndirectArgs() {
		for _, spelling := range spellings {
			found = append(found, possible.Item(c.Value(raw), spelling))
		}
	}
	if options := possible.Options(possible.Join(found...)); len(options) > 0 {
		return possible.Join(options...)
	}
	return nil
}

// IndirectArgs lists the mappings, or templates of them, that give the task further arguments.
func (c Call) IndirectArgs() (raws []value.Value) {
	if c.Task.ArgsTemplate != nil {
		raws = append(raws, c.Task.ArgsTemplate)
	}
	if c.Task.FreeForm != nil && c.Module.FreeForm == "" {
		raws = append(raws, c.Task.FreeForm)
	}
	levels := slices.Concat(c.Play.ModuleDefaults, c.roleModuleDefaults)
	for _, task := range c.Chain {
		levels = append(levels, task.ModuleDefaults...)
		if task.Apply != nil {
			levels = append(levels, task.Apply.ModuleDefaults...)
		}
	}
	for _, level := range levels {
		for key, defaults := range level.All() {
			name := value.Str(key)
			if shortName(name) == shortName(c.Task.Action) || strings.HasPrefix(name, "group/") && len(c.Module.Groups) > 0 {
				raws = append(raws, defaults)
			}
		}
	}
	return raws
}

// MayBe reports whether an argument that may be v may be want: a bool, or text.
// One that is not given is false, or "".
func MayBe(v, want value.Value) bool {
	if _, isBool := want.(bool); !isBool {
		return slices.ContainsFunc(possible.Texts(v), func(text string) bool { return text == value.Str(want) || !possible.IsKnown(text) })
	}
	return slices.ContainsFunc(possible.Options(v), func(option value.Value) bool {
		if option == nil {
			return want == false
		}
		truth, known := binding.Boolean(option)
		return truth == want || !known
	})
}

// subfolders says where a role keeps each sort of file.
var subfolders = map[plugin.Meaning]string{plugin.File: "files", plugin.Script: "files", plugin.Template: "templates", plugin.VarsFile: "vars"}

// fileNames returns the names of files that an argument gives, one value for each file.
// foreign says that they are templates with delimiters of their own.
func (c Call) fileNames(arg plugin.Arg) (names []value.Value, foreign bool) {
	if MayBe(c.Arg("remote_src"), true) {
		return nil, false
	}
	given := []value.Value{c.Arg(arg.Name)}
	if list, ok := given[0].(*value.List); ok {
		given = list.Items()
	}
	foreign = changesSyntax(c.Task.Args)
	var name func(value.Value) value.Value
	name = func(option value.Value) value.Value {
		switch option := option.(type) {
		case *value.List:
			return possible.Each(possible.Join(option.Items()...), name)
		case *value.Map:
			foreign = foreign || changesSyntax(option)
			return possible.Item(option, "path")
		case string:
			if arg.Is == plugin.Script {
				return firstWord(option)
			}
		}
		return option
	}
	for _, v := range given {
		names = append(names, possible.Each(v, name))
	}
	return names, foreign
}

func changesSyntax(options *value.Map) bool {
	return slices.ContainsFunc(options.Keys(), func(key value.Value) bool { return isDelimiter(value.Str(key)) })
}

func isDelimiter(option string) bool { return strings.HasSuffix(option, "_start_string") }

// Contents returns what an argument may hold, or, if it names files, what those may.
func (c Call) Contents(name string) value.Value {
	arg := c.declared(name)
	if subfolders[arg.Is] == "" {
		return c.Arg(name)
	}
	names, _ := c.fileNames(arg)
	return c.contents(arg.Is, possible.Join(names...))
}

// contents returns what files may hold, rendered if they are templates.
func (s *Scope) contents(is plugin.Meaning, names value.Value) value.Value {
	read := s.Read
	if is == plugin.Template {
		read = func(path string) value.Value { return s.evaluation(path).render() }
	}
	return s.eachFile(s.Search(subfolders[is]), names, read)
}

// result returns what the task registers.
func (c Call) result() value.Value {
	var results []value.Value
	for _, call := range c.Iterations() {
		result := possible.Open()
		if c.Module.Lists != "" {
			result.Set(c.Module.Lists, possible.Some(objectOf(call.Arg("api_version"), call.Arg("kind"))))
		}
		if r := call.renderer(); r != nil {
			result.Set("stdout", r.text())
		}
		if c.Task.Loop != nil {
			result.Set(loopVariable(c.Task), call.Variable(loopVariable(c.Task)))
		}
		results = append(results, result)
	}
	if c.Task.Loop != nil {
		return possible.Open("results", possible.Some(results...))
	}
	return possible.Join(results...)
}

// IsComputed reports whether raw holds a template.
func IsComputed(raw value.Value) bool { return deep.TraitsOf(raw)&trait.HasTemplate != 0 }
