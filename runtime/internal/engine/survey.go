package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Survey reads all that p can reach without running it. Each warning is a
// *playbook.Error for something that will fail, or need more than this program, if
// a run gets to it. err is for a file that cannot be parsed.
func (e *Engine) Survey(p *playbook.Playbook) (warnings []error, err error) {
	seen := map[string]bool{}
	for _, warning := range e.settings.Warnings {
		warnings = append(warnings, &playbook.Error{Position: e.relative(warning.Position), Err: warning.Err})
	}
	for _, path := range e.loader.MissingInventory() {
		warnings = append(warnings, e.relative(Position{File: e.settings.Abs(path)}).Errorf("there is no such inventory, so only localhost is available"))
	}
	s := &survey{Engine: e, seen: map[string]bool{}}
	s.template = s.checkTemplate
	s.report = func(fault *playbook.Error) {
		fault.Position = e.relative(fault.Position)
		if fault.Malformed {
			err = cmp.Or[error](err, fault)
		} else if text := fault.Error(); !seen[text] {
			seen[text] = true
			warnings = append(warnings, fault)
		}
	}
	visitor := s.visitor()
	visitor.Play = func(site playbook.Site) {
		s.play(site)
		s.templateFolder(site, filepath.Join(site.Playbook.Dir, "templates"))
	}
	visitor.Role = func(site playbook.Site) {
		s.role(site)
		s.templateFolder(site, filepath.Join(site.Role.Dir, "templates"))
	}
	e.loader.Walk(p, visitor)
	return warnings, err
}

// A TemplateVisitor is shown a template, and the place where it starts.
type TemplateVisitor func(site playbook.Site, text string, form templar.Form, at Position)

// Surveyor returns a visitor that finds what Survey does, except in templates: it
// hands those among tasks and variables to template, and reads no template file.
// It may report a fault more than once.
func (e *Engine) Surveyor(report func(*playbook.Error), template TemplateVisitor) playbook.Visitor {
	return (&survey{Engine: e, report: report, template: template, seen: map[string]bool{}}).visitor()
}

// A GuestModule is the warning for a module that has no Go version.
type GuestModule struct{ Name, Needs string }

func (g *GuestModule) Error() string {
	return fmt.Sprintf("the module '%s' has no Go version: it needs %s", g.Name, g.Needs)
}

// A GuestInventory is the warning for an inventory script or plugin.
type GuestInventory struct{}

func (*GuestInventory) Error() string {
	return "an inventory script or plugin runs at the start of each run: it needs Python with ansible-core"
}

type survey struct {
	*Engine
	report   func(*playbook.Error)
	template TemplateVisitor
	// seen holds the folders of templates and the files of variables that have been read.
	seen map[string]bool
	// addsHosts and namesConnection say that something read so far does, so that a run may know more hosts than the inventory.
	addsHosts, namesConnection bool
}

func (s *survey) visitor() playbook.Visitor {
	return playbook.Visitor{Play: s.play, Role: s.role, Use: s.use, Task: s.task, Unreadable: s.note}
}

func (s *survey) note(at Position, err error) {
	if err == nil {
		return
	}
	if located, ok := errors.AsType[*playbook.Error](placed(at, err)); ok {
		s.report(new(*located))
	}
}

func (s *survey) play(site playbook.Site) {
	play := site.Play
	s.definition(site, &play.Definition, &play.Keywords)
	inventory, err := s.loader.Inventory(site.Playbook.Dir, false)
	if s.note(play.Position, err); err == nil {
		s.hosts(play, inventory)
	}
	for _, raw := range slices.Concat(play.VarsFiles...) {
		name, ok := playbook.Literal(raw)
		if path, missing := s.loader.FindFile([]string{site.Playbook.Dir}, "vars", name); ok && missing == nil {
			_, err := s.loader.Vars(path)
			s.note(play.Position, err)
			s.varsFile(site, path)
		}
	}
}

// hosts checks what can be known of a play's hosts before it runs.
func (s *survey) hosts(play *playbook.Play, inventory *playbook.Inventory) {
	for _, path := range inventory.Programs {
		s.note(Position{File: path, Line: 1}, &GuestInventory{})
	}
	if play.Hosts == nil || needsTemplating(play.Hosts) || s.addsHosts || len(inventory.Programs) > 0 {
		return
	}
	if _, unknown := inventory.Match(appendTexts(nil, play.Hosts)); len(unknown) > 0 {
		s.note(play.Source.Value(play.Raw, "hosts"), fmt.Errorf("the inventory has no host or group '%s', so the play leaves it out: use localhost, or add it", unknown[0]))
	}
}

func (s *survey) role(site playbook.Site) {
	for _, path := range site.Role.VarsFiles {
		s.varsFile(site, path)
	}
}

func (s *survey) use(site playbook.Site, use *playbook.RoleUse) {
	s.definition(site, &use.Definition, &use.Keywords)
	s.templates(site, use.Source, use.Params, use.Position)
}

func (s *survey) varsFile(site playbook.Site, path string) {
	if s.seen[path] {
		return
	}
	s.seen[path] = true
	if vars, source, err := s.loader.Document(path); err == nil { // whoever needs the file reports the error
		s.templates(site, source, vars, Position{File: path})
	}
}

// definition checks what plays, uses of roles and tasks have in common.
func (s *survey) definition(site playbook.Site, d *playbook.Definition, k *playbook.Keywords) {
	s.note(d.Position, d.Problem)
	s.conditions(site, k.When)
	s.templates(site, d.Source, k.Vars, d.Position)
	for _, keyword := range []string{"environment", "module_defaults", "ignore_errors", "no_log", "retries", "delay", "timeout"} {
		if v := d.Raw.Dig(keyword); v != nil {
			s.templates(site, d.Source, v, d.Source.Value(d.Raw, keyword))
		}
	}
	for _, level := range k.ModuleDefaults {
		for key := range level.All() {
			if name := value.Str(key); !strings.HasPrefix(name, "group/") {
				_, err := s.Module(name, site.Collections)
				s.note(d.Source.Key(level, name), err)
			}
		}
	}
	if name, ok := playbook.Literal(k.Connection); ok {
		s.note(d.Source.Value(d.Raw, "connection"), s.CheckConnection(name))
	}
	if become, _ := binding.Boolean(k.Become); become {
		if user, ok := playbook.Literal(cmp.Or[value.Value](k.BecomeUser, "root")); ok {
			s.note(d.Source.Value(d.Raw, "become"), checkBecome(user))
		}
	}
	if name, ok := playbook.Literal(k.Vars.Dig("ansible_connection")); ok {
		s.note(d.Source.Value(k.Vars, "ansible_connection"), s.CheckConnection(name))
	}
	s.namesConnection = s.namesConnection || k.Connection != nil || k.Vars.Has("ansible_connection")
	if name, ok := playbook.Literal(k.DelegateTo); ok && name != "" && !s.addsHosts && !s.namesConnection && s.settings.Connection == "" {
		if inventory, err := s.loader.Inventory(site.Playbook.Dir, false); err == nil && inventory.Host(name) == nil && len(inventory.Programs) == 0 {
			s.note(d.Source.Value(d.Raw, "delegate_to"), s.needsSSH(name))
		}
	}
}

func (s *survey) task(site playbook.Site, task *playbook.Task) {
	s.definition(site, &task.Definition, &task.Keywords)
	s.conditions(site, slices.Concat(task.ChangedWhen, task.FailedWhen, task.Until))
	for key, v := range task.Args.All() {
		_, at := task.ArgAt(value.Str(key))
		s.templates(site, task.Source, v, at)
	}
	s.templates(site, nil, task.FreeForm, task.ActionAt)
	s.templates(site, nil, task.ArgsTemplate, task.Source.Value(task.Raw, "args"))
	if loop := task.Loop; loop != nil {
		s.templates(site, task.Source, loop.Items, loop.Position)
		s.templates(site, task.Source, loop.Label, task.Source.Value(task.Raw.Map("loop_control"), "label"))
		s.conditions(site, loop.BreakWhen)
		if loop.Lookup != "" {
			_, err := s.registry.Lookups.Find(loop.Lookup, site.Collections...)
			s.note(loop.Position, err)
		}
	}
	if task.Kind != playbook.Module || task.Problem != nil || deep.IsTemplate(task.Action) {
		return
	}
	module, err := s.Module(task.Action, site.Collections)
	if s.note(task.ActionAt, err); err != nil {
		return
	}
	s.addsHosts = s.addsHosts || module == addHost || module == groupBy
	if name, ok := playbook.Literal(task.Args.Dig("ansible_connection")); ok && module == addHost {
		_, at := task.ArgAt("ansible_connection")
		s.note(at, s.CheckConnection(name))
	}
	if module.Needs != "" {
		s.note(task.ActionAt, &GuestModule{task.Action, module.Needs})
	}
	for key, v := range task.Args.All() {
		name := value.Str(key)
		at, valueAt := task.ArgAt(name)
		s.note(at, checkArgument(module, name))
		_, isText := v.(string)
		isExpression := func(arg plugin.Arg) bool { return arg.Name == name && arg.Is == plugin.Expression && isText }
		if isUntemplated(module, key) || slices.ContainsFunc(module.Args, isExpression) && !needsTemplating(v) {
			for _, expression := range playbook.AsList(v) {
				s.conditions(site, []playbook.Condition{{Position: valueAt, Expression: expression}})
			}
		}
	}
}

func checkArgument(module *plugin.Module, name string) error {
	var names []string
	for _, arg := range module.Args {
		if names = append(append(names, arg.Name), arg.Aliases...); !slices.Contains(names, name) {
			continue
		}
		if arg.Unsupported != "" {
			return fmt.Errorf("the argument '%s' of %s is not supported: %s", name, module.Name, arg.Unsupported)
		}
		return nil
	}
	if module.OpenArgs {
		return nil
	}
	return fmt.Errorf("%s has no argument '%s'%s", module.Name, name, spell.Hint(name, names))
}

func (s *survey) conditions(site playbook.Site, conditions []playbook.Condition) {
	for _, condition := range conditions {
		if text, ok := condition.Expression.(string); ok {
			s.template(site, text, templar.Expression, condition.Position)
		}
	}
}

// templates checks each template inside v, which stands at a position. source may be nil.
func (s *survey) templates(site playbook.Site, source *playbook.Source, v value.Value, at Position) {
	source.EachText(v, at, func(text string, at Position) { s.template(site, text, templar.Argument, at) })
}

func (s *survey) checkTemplate(site playbook.Site, text string, form templar.Form, at Position) {
	usage, err := s.templar.Inspect(text, form)
	if err != nil {
		// A file may never be rendered, or be rendered with other delimiters.
		if form != templar.File {
			s.note(at, err)
		}
		return
	}
	note := func(use templar.Use, err error) {
		if form == templar.File {
			at.Line, at.Column = use.Line, use.Column
		}
		if use.Name != "" {
			s.note(at, err)
		}
	}
	for _, use := range usage.Filters {
		_, err := s.registry.Filters.Find(use.Name)
		note(use, err)
	}
	for _, use := range usage.Tests {
		_, err := s.registry.Tests.Find(use.Name)
		note(use, err)
	}
	for _, use := range usage.Lookups {
		_, err := s.registry.Lookups.Find(use.Name, site.Collections...)
		note(use, err)
	}
}

// templateFolder checks every file below dir, because their names are often computed.
func (s *survey) templateFolder(site playbook.Site, dir string) {
	if s.seen[dir] {
		return
	}
	s.seen[dir] = true
	// What cannot be read is reported by the task that needs it.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, unreadable error) error {
		if unreadable == nil && entry.Type().IsRegular() {
			if text, err := s.loader.File(path); err == nil {
				s.template(site, string(text), templar.File, Position{File: path})
			}
		}
		return nil
	})
}
