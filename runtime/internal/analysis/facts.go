package analysis

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/intrinsic"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Facts returns the facts that the task's own arguments set, as they are written.
func (c Call) Facts() *value.Map {
	if c.Module.Facts != plugin.SetFacts || !c.Module.OpenArgs {
		return nil
	}
	return c.undeclared(c.Task.Args)
}

func (c Call) undeclared(args *value.Map) *value.Map {
	for _, arg := range c.Module.Args {
		for _, name := range append([]string{arg.Name}, arg.Aliases...) {
			args = args.Without(name)
		}
	}
	return args
}

// setVariables notes those that the task sets, apart from its register and a file that an argument names.
func (c Call) setVariables() {
	switch {
	case c.Module.Facts == plugin.SetFacts && c.Module.OpenArgs:
		for name, raw := range c.Facts().All() {
			if text := value.Str(name); IsComputed(name) {
				at, _ := c.Task.ArgAt(text)
				c.template(c.Parse(text, templar.Argument), at)
			} else {
				c.remember(text, raw, func() value.Value { return c.Value(raw) })
			}
		}
		c.setFromArgs(engine.SetFacts, IsComputed)
	case c.Module == intrinsic.AddHost:
		c.setFromArgs(engine.InventoryVars, func(value.Value) bool { return true })
	case c.Module.Facts == plugin.IncludedVars:
		for _, call := range c.Iterations() {
			call.includeFolder()
		}
	}
}

// setFromArgs notes variables that may be set: the arguments with a wanted name, and those that the task does not write out.
func (c Call) setFromArgs(layer engine.Layer, wanted func(name value.Value) bool) {
	set := func(s *Scope, names, raw, v value.Value) {
		for _, name := range possible.Given(names) {
			if possible.IsKnown(name) {
				s.note(layer, name, fact{Source: Source{Raw: raw, Scope: s, value: supplied(v).value}})
			}
		}
	}
	for name, raw := range c.undeclared(c.Task.Args).All() {
		if wanted(name) {
			for _, s := range c.Scope.Iterations() {
				set(s, s.Value(name), raw, s.Value(raw))
			}
		}
	}
	for _, raw := range c.IndirectArgs() {
		for _, s := range c.Scope.Iterations() {
			for _, option := range possible.Options(s.Value(raw)) {
				args, _ := option.(*value.Map)
				for name, v := range c.undeclared(args).All() {
					set(s, name, raw, v)
				}
			}
		}
	}
}

// includeFolder reads each file of variables in the folder that the argument dir names.
func (c Call) includeFolder() {
	_, at := c.Raw("dir")
	mayPassOver := slices.ContainsFunc([]string{"files_matching", "ignore_files", "depth", "extensions"}, c.Task.Args.Has)
	read := func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && (isYAML(path) || filepath.Ext(path) == ".json") {
			if _, err := c.Loader.Vars(path); err == nil || !mayPassOver {
				c.includeVars(engine.IncludedVars, path, at, c.Arg("name"))
			}
		}
		return nil
	}
	for _, name := range possible.Given(c.Arg("dir")) {
		bases := c.view.SearchPath()
		if c.Role != nil {
			bases = []string{filepath.Join(c.Role.Dir, "vars"), c.Role.Dir}
		}
		if strings.Trim(name, "/"+possible.Unknown) == "" {
			continue
		}
		for _, folder := range c.glob(bases, name, func(path string) bool { return !isFile(path) }) {
			_ = filepath.WalkDir(folder, read) // which returns no error
		}
	}
}
