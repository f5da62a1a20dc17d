package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// moduleArgs returns the task's arguments for module: templated, over its module_defaults, and without the omitted.
func (p *place) moduleArgs(module *plugin.Module) *value.Map {
	task := p.step.task
	args := p.moduleDefaults(module)
	if task.ArgsTemplate != nil {
		p.addSplat(args, "args", task.ArgsTemplate)
	}
	if task.FreeForm != nil && module.FreeForm == "" {
		p.addSplat(args, task.Action, task.FreeForm)
	}
	p.addArgs(args, task.Args, module)
	if task.FreeForm != nil && module.FreeForm != "" {
		p.addArgs(args, value.MapOf(module.FreeForm, task.FreeForm), module)
	}
	return args
}

func (p *place) templateArgs(raw *value.Map, module *plugin.Module) *value.Map {
	args := value.NewMap(raw.Len())
	p.addArgs(args, raw, module)
	return args
}

func (p *place) includeArgs() *value.Map { return p.templateArgs(p.step.task.Args, nil) }

// addArgs templates raw into args, one argument at a time so that an error can name its own.
func (p *place) addArgs(args, raw *value.Map, module *plugin.Module) {
	for key, v := range raw.All() {
		if p.err != nil {
			return
		}
		if !needsTemplating(v) || isUntemplated(module, key) {
			args.Set(key, v)
			continue
		}
		v, err := p.scope().Template(v)
		if err != nil {
			p.fail(p.describeArg(value.Str(key)), err)
		}
		setUnlessOmitted(args, key, v)
	}
}

func (p *place) describeArg(name string) string {
	text := "argument '" + name + "'"
	if at, _ := p.step.task.ArgAt(name); at.Line > p.step.task.Position.Line {
		text += " (line " + strconv.Itoa(at.Line) + ")"
	}
	return text
}

func isUntemplated(module *plugin.Module, key value.Value) bool {
	return module != nil && slices.ContainsFunc(module.Args, func(arg plugin.Arg) bool { return arg.Untemplated && key == arg.Name })
}

// addSplat adds the arguments that one template gives all at once.
func (p *place) addSplat(args *value.Map, keyword string, raw value.Value) {
	v := p.template(keyword, raw)
	given, ok := v.(*value.Map)
	switch {
	case !needsTemplating(raw):
		p.fail(keyword, fmt.Errorf("got the text %s, want key=value pairs or a mapping: quote a value that has spaces", value.Repr(raw)))
	case !ok && v != nil:
		p.fail(keyword, fmt.Errorf("the template gave a %s, want a mapping of arguments", value.TypeName(v)))
	}
	for key, v := range given.All() {
		setUnlessOmitted(args, key, v)
	}
}

func setUnlessOmitted(args *value.Map, key, v value.Value) {
	if templar.IsOmit(v) {
		args.Delete(key)
	} else {
		v, _ = dropOmitted(v, 0)
		args.Set(key, v)
	}
}

// dropOmitted removes omit from the mappings inside v, copying only what changes.
func dropOmitted(v value.Value, depth int) (_ value.Value, changed bool) {
	if depth > limit.DataDepth.Max() {
		return v, false
	}
	switch original := v.(type) {
	case *value.Map:
		m := original
		for key, item := range original.All() {
			kept, differs := dropOmitted(item, depth+1)
			omitted := templar.IsOmit(item)
			if (differs || omitted) && m == original {
				m = original.Clone()
			}
			if omitted {
				m.Delete(key)
			} else if differs {
				m.Set(key, kept)
			}
		}
		return m, m != original
	case *value.List:
		list := original
		for i, item := range original.Items() {
			if kept, differs := dropOmitted(item, depth+1); differs {
				if list == original {
					list = original.Clone()
				}
				list.Items()[i] = kept
			}
		}
		return list, list != original
	}
	return v, false
}

// moduleDefaults returns the defaults of module's groups, then its own. For each
// name the innermost entry replaces the others.
func (p *place) moduleDefaults(module *plugin.Module) *value.Map {
	args := value.NewMap(p.step.task.Args.Len() + 1)
	levels := inherited(p.step, func(k *playbook.Keywords) []*value.Map { return k.ModuleDefaults })
	if len(levels) == 0 {
		return args
	}
	groups := value.NewMap(0)
	var own value.Value
	for _, level := range levels {
		for key, defaults := range level.All() {
			if group, ok := strings.CutPrefix(value.Str(key), "group/"); ok {
				if name := p.groupOf(module, group); name != "" {
					groups.Set(name, defaults)
				}
			} else if named, err := p.play.Module(value.Str(key), p.step.collections()); err == nil && named.Name == module.Name {
				own = defaults
			}
		}
	}
	groups.Set("", own)
	for _, defaults := range groups.All() {
		if raw, ok := defaults.(*value.Map); ok {
			p.addArgs(args, p.withoutOverridden(raw), module)
		} else if defaults != nil {
			p.addSplat(args, "module_defaults", defaults)
		}
	}
	return args
}

// withoutOverridden drops the defaults that lazy templating never gets to, because the task has its own.
func (p *place) withoutOverridden(defaults *value.Map) *value.Map {
	if p.play.Host.Ansible.Has(release.LazyTemplating) {
		for name := range defaults.All() {
			if p.step.task.Args.Has(value.Str(name)) {
				defaults = defaults.Without(value.Str(name))
			}
		}
	}
	return defaults
}

// groupOf returns the full name of a group of module_defaults if module is in it, or else "".
func (p *place) groupOf(module *plugin.Module, group string) string {
	if i := slices.Index(module.Groups, strings.TrimPrefix(group, "ansible.builtin.")); i >= 0 {
		// A group may have had several homes.
		return shortName(module.Groups[i])
	}
	if role := p.step.role; role != nil && role.Collection != "" && !strings.Contains(group, ".") {
		group = role.Collection + "." + group
	}
	actions, err := p.play.loader.ActionGroup(group, p.play.book.Dir)
	if err != nil {
		p.fail("module_defaults", err)
	}
	for _, action := range actions {
		if member, err := p.play.Module(action, nil); err == nil && member.Name == module.Name {
			return group
		}
	}
	return ""
}

func shortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// environment returns the environment keyword of every level, as NAME=value.
func (p *place) environment() []string { return p.environmentOf(p.template) }

// definedEnvironment is the environment for gathering facts. It leaves out the settings that need them.
func (p *place) definedEnvironment() []string {
	return p.environmentOf(func(keyword string, level value.Value) value.Value {
		settings, ok := level.(*value.Map)
		if !ok {
			return p.template(keyword, level)
		}
		defined := value.NewMap(settings.Len())
		for name, raw := range settings.All() {
			if v := p.template(keyword, raw); v != nil {
				defined.Set(name, v)
			}
		}
		return defined
	})
}

func (p *place) environmentOf(evaluate func(keyword string, level value.Value) value.Value) []string {
	levels := inherited(p.step, func(k *playbook.Keywords) []value.Value { return k.Environment })
	if len(levels) == 0 {
		return nil
	}
	all := value.NewMap(0)
	for _, level := range levels {
		for _, v := range playbook.AsList(evaluate("environment", level)) {
			if settings, ok := v.(*value.Map); ok {
				all.Update(settings)
			} else {
				p.play.warn(p.step.task.Position, "environment is passed over: got a %s, want a mapping", value.TypeName(v))
			}
		}
	}
	var environment []string
	for name, v := range all.All() {
		if !templar.IsOmit(v) {
			environment = append(environment, value.Str(name)+"="+value.Str(v))
		}
	}
	return environment
}
