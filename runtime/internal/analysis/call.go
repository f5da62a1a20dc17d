package analysis

import (
	"slices"
	"strings"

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
	for _, task := range c.chain {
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

// MayBe reports whether a boolean argument may be want. One that is not given is false.
func (c Call) MayBe(name string, want bool) bool {
	return slices.ContainsFunc(possible.Options(c.Arg(name)), func(option value.Value) bool {
		truth, known := plugin.Boolean(option)
		return truth == want && known || option == nil && !want || option != nil && !known
	})
}

// fileArgs names, for each module, the arguments that are files, and where a role keeps those.
var fileArgs = map[string]map[string]string{
	"template":     {"src": "templates"},
	"copy":         {"src": "files"},
	"unarchive":    {"src": "files"},
	"script":       {"cmd": "files"},
	"include_vars": {"file": "vars"},
	"k8s":          {"src": "files", "template": "templates"},
	"k8s_scale":    {"src": "files"},
	"k8s_service":  {"src": "files"},
}

// fileNames returns the names that an argument of fileArgs gives, one value for each file.
// foreign says that they are templates with delimiters of their own.
func (c Call) fileNames(arg string) (names []value.Value, foreign bool) {
	if c.MayBe("remote_src", true) {
		return nil, false
	}
	given := []value.Value{c.Arg(arg)}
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
			if words := strings.Fields(option); arg == "cmd" && len(words) > 0 {
				return strings.Trim(words[0], `"'`)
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
	return slices.ContainsFunc(options.Keys(), func(key value.Value) bool { return strings.HasSuffix(value.Str(key), "_start_string") })
}

// Contents returns what the files that an argument names may hold, rendered if they are templates.
func (c Call) Contents(arg string) value.Value {
	subfolder := fileArgs[c.Name()][arg]
	names, _ := c.fileNames(arg)
	read := c.Read
	if subfolder == "templates" {
		read = c.Render
	}
	return c.eachFile(c.Search(subfolder), possible.Join(names...), read)
}

// result returns what the task registers.
func (c Call) result() value.Value {
	var results []value.Value
	for _, call := range c.Iterations() {
		result := possible.Open()
		if c.Name() == "k8s_info" {
			result.Set("resources", possible.Some(objectOf(call.Arg("api_version"), call.Arg("kind"))))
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
func IsComputed(raw value.Value) bool { return value.TraitsOf(raw)&value.HasTemplate != 0 }
