package analysis

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Visitor is shown what a tour meets, often more than once. Any of its functions may be nil.
type Visitor struct {
	// Fault is told what engine.Survey would find outside templates, and of files that cannot be read.
	Fault func(s *Scope, fault *playbook.Error)
	// Task is shown each task, block and include, and Call each that runs a known module.
	Task func(s *Scope)
	Call func(call Call)
	// Template is shown each string and condition, and each file that one of them or a task renders.
	Template func(s *Scope, t *Template, at Position)
	Lookup   func(lookup Lookup)
	Missing  func(s *Scope, missing Missing)
	// Unfollowed is told of an include whose name fits no file of the project,
	// and, with no name, of a watch that is too large to follow.
	Unfollowed func(s *Scope, at Position, name string)
}

// A tour follows one playbook or role of a watch.
type tour struct {
	*Project
	Watch *watches.Watch
	Spec  *Spec
	// InWebhook says that what is toured is the watch's validate, mutate or convert.
	InWebhook bool
	// Vars are those of the watch, and of the finalizer or the webhook that is toured.
	Vars *value.Map
	// Defined holds the name of each variable that the project has set so far.
	Defined map[string]bool

	visitor Visitor
	here    *Scope
	// arrivals holds the latest scope of each include.
	arrivals map[Position]*Scope
	viewer   *engine.Viewer
	// history has the facts in the order in which they were set, which is their time.
	facts   map[factKey][]fact
	history []fact
	reads   []read
	// unions holds the latest of each variable.
	unions map[string]union
	// perhaps holds the role of the variables that an include may or may not have given to the play.
	perhaps            map[*value.Map]*playbook.Role
	roleModuleDefaults []*value.Map
	// written holds the last part of the paths that tasks may have written.
	written map[string]bool
	// ruledOut tells, of each condition asked about, whether Vars make it false.
	ruledOut map[string]bool
	// following and rendering are the files under way.
	following, rendering []string
	steps, depth         int
}

// Tour shows visitor all that each watch, finalizer and webhook can reach.
func (p *Project) Tour(visitor Visitor) {
	p.Rendered, p.files, p.found = map[string]bool{}, map[string]*Template{}, map[string]searched{}
	for _, watch := range p.Watches {
		spec := p.specOf(watch)
		p.tour(visitor, watch, spec, &watch.Target, watch.Vars)
		if finalizer := watch.Finalizer; finalizer != nil {
			p.tour(visitor, watch, spec, &finalizer.Target, p.Loader.Combine(watch.Vars, finalizer.Vars))
		}
		for _, webhook := range watch.Webhooks() {
			specs := []*Spec{spec}
			if webhook == watch.Convert {
				specs = append(specs, p.otherSpecs(watch)...)
			}
			for _, spec := range specs {
				p.tour(visitor, watch, spec, webhook, p.Loader.Combine(watch.Vars, webhook.Vars))
			}
		}
	}
}

func (p *Project) tour(visitor Visitor, watch *watches.Watch, spec *Spec, target *watches.Target, vars *value.Map) {
	t := &tour{
		InWebhook: slices.Contains(watch.Webhooks(), target),
		Project:   p, Watch: watch, Spec: spec, Vars: vars, Defined: map[string]bool{}, visitor: visitor,
		arrivals: map[Position]*Scope{}, facts: map[factKey][]fact{}, written: map[string]bool{}, ruledOut: map[string]bool{},
		viewer: p.Engine.Viewer(vars), perhaps: map[*value.Map]*playbook.Role{}, unions: map[string]union{},
	}
	defer t.viewer.Close()
	var book *playbook.Playbook
	var err error
	switch {
	case isFile(target.Playbook):
		book, err = p.Loader.Playbook(target.Playbook)
	case target.Role != "":
		book, _ = p.Loader.RolePlaybook(target.Role) // the walk meets each of its faults
	}
	outside := &playbook.Frame{Playbook: &playbook.Playbook{Dir: p.Dir()}, Play: &playbook.Play{}}
	t.here = t.scopeAt(playbook.Site{Playbook: outside.Playbook, Play: outside.Play, Frame: outside}, nil)
	t.fail(Position{File: target.Playbook}, err)
	t.define(vars, p.Given)
	(*playbook.Source)(nil).EachText(vars, WatchAt(watch), func(text string, at Position) { t.here.template(p.Parse(text, templar.Argument), at) })
	if book != nil {
		p.Loader.Walk(book, t.walker())
	}
	if t.steps > mostSteps && visitor.Unfollowed != nil {
		visitor.Unfollowed(t.here, WatchAt(watch), "")
	}
}

// WatchAt returns where a watch starts.
func WatchAt(watch *watches.Watch) Position {
	file, line := model.Manifest{Place: watch.Position}.Position()
	return Position{File: file, Line: line}
}

func (t *tour) fail(at Position, err error) {
	fault, located := errors.AsType[*playbook.Error](err)
	if !located {
		fault = &playbook.Error{Position: at, Err: err}
	}
	if err != nil && t.visitor.Fault != nil {
		t.visitor.Fault(t.here, fault)
	}
}

func (t *tour) define(layers ...*value.Map) {
	for _, vars := range layers {
		for name := range vars.All() {
			t.Defined[value.Str(name)] = true
		}
	}
}

func (t *tour) walker() playbook.Visitor {
	survey := t.Engine.Surveyor(
		func(fault *playbook.Error) { t.fail(fault.Position, fault) },
		func(_ playbook.Site, text string, form templar.Form, at Position) {
			t.here.template(t.Parse(text, form), at)
		})
	return playbook.Visitor{
		Names:      t.names,
		Rounds:     t.rounds,
		Unreadable: t.fail,
		Play: func(site playbook.Site) {
			t.here = t.scopeAt(site, nil)
			t.define(site.Play.Vars)
			for _, host := range t.here.hosts() {
				t.define(host.Vars)
			}
			t.here.varsFiles()
			survey.Play(site)
		},
		Use: func(site playbook.Site, use *playbook.RoleUse) {
			t.here = t.scopeAt(site, nil)
			t.roleModuleDefaults = append(t.roleModuleDefaults, use.ModuleDefaults...)
			survey.Use(site, use)
			t.define(use.Vars, use.Params)
		},
		Role: func(site playbook.Site) {
			if slices.ContainsFunc(site.Parents, isDynamic) {
				t.perhaps[site.Role.Defaults], t.perhaps[site.Role.Vars] = site.Role, site.Role
			}
			t.here = t.scopeAt(site, nil)
			t.define(site.Role.Defaults, site.Role.Vars)
			survey.Role(site)
		},
		Task: func(site playbook.Site, task *playbook.Task) {
			s := t.scopeAt(site, task)
			t.here, t.arrivals[task.Position] = s, s
			t.define(task.Vars)
			survey.Task(site, task)
			s.task()
		},
	}
}

func isDynamic(task *playbook.Task) bool {
	return task.Kind == playbook.IncludeTasks || task.Kind == playbook.IncludeRole
}

func (s *Scope) task() {
	task := s.Task
	if s.visitor.Task != nil {
		s.visitor.Task(s)
	}
	if loop := task.Loop; loop != nil {
		s.Defined[loopVariable(task)] = true
		s.Defined[value.Str(loop.IndexVar)] = true
		if loop.Lookup != "" {
			s.loopHead(0).loopLookup().visit()
		}
	}
	if task.Kind != playbook.Module || task.Problem != nil {
		return
	}
	module, err := s.Engine.Module(task.Action, s.Collections)
	if err != nil {
		if IsComputed(task.Action) {
			s.fail(task.ActionAt, Partial{errors.New("this module's name is computed, so the task was not followed; write the name out")})
		}
		s.register(func() value.Value { return possible.Unknown })
		return
	}
	call := Call{s, module}
	if s.visitor.Call != nil {
		s.visitor.Call(call)
	}
	for _, arg := range module.Args {
		if subfolders[arg.Is] != "" {
			call.followArg(arg)
		}
	}
	call.renderer().visit(task.ActionAt)
	call.setVariables()
	for _, path := range call.mayWrite() {
		s.written[filepath.Base(path)] = true
	}
	s.register(call.result)
}

func (s *Scope) register(result func() value.Value) {
	if s.Task.Register != "" {
		s.remember(s.Task.Register, nil, result)
	}
}
