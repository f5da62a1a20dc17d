package analysis

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/intrinsic"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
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
	raw, at := c.Raw("dir")
	names := possible.Given(c.Arg("dir"))
	mayPassOver := slices.ContainsFunc([]string{"files_matching", "ignore_files", "depth", "extensions"}, func(name string) bool { return c.Arg(name) != nil })
	isStrict := !mayPassOver && !MayBe(c.Arg("ignore_unknown_extensions"), true) && !IsComputed(raw) && !c.Tolerant()
	extensions := append(possible.Given(oneOf(asList(c.Arg("extensions")), nil)), "yml", "yaml", "json")
	read := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
		case slices.Contains(extensions, strings.TrimPrefix(filepath.Ext(path), ".")):
			if _, err := c.Loader.Vars(path); err == nil || !mayPassOver {
				c.includeVars(engine.IncludedVars, path, at, c.Arg("name"))
			}
		case isStrict:
			c.fail(at, fmt.Errorf("%s is not named as YAML or JSON; move it, or set ignore_unknown_extensions", path))
		}
		return nil
	}
	var missing []*playbook.NotFound
	for _, name := range names {
		if strings.Trim(name, "/"+possible.Unknown) == "" {
			continue
		}
		bases := []string{c.folderBase(name)}
		folders := c.glob(bases, name, playbook.IsDir)
		for _, folder := range folders {
			_ = filepath.WalkDir(folder, read) // which returns no error
		}
		if len(folders) == 0 && possible.IsKnown(name) && c.mustExist(name) {
			missing = append(missing, &playbook.NotFound{What: "the folder '" + name + "'", Tried: []string{c.Loader.Settings().Abs(filepath.Join(bases[0], name))}})
		}
	}
	c.reportMissing(at, missing, len(names), raw == nil || IsComputed(raw))
}

// folderBase returns the one place in which a folder of variables is looked for.
func (c Call) folderBase(name string) string {
	switch first, _, _ := strings.Cut(name, "/"); {
	case filepath.IsAbs(name):
		return "/"
	case c.Role == nil:
		return c.view.SearchPath()[0]
	case first == "vars":
		return c.Role.Dir
	}
	return filepath.Join(c.Role.Dir, "vars")
}
