// Package engine runs playbooks, as ansible-playbook would.
//
// A run first plans each play: it places the shared tasks in a tree of steps,
// following roles and imports and dropping what the tags leave out (plan.go).
// Then it walks the steps (flow.go), with all the play's hosts in lockstep (lockstep.go).
// A step links to those around it, and its
// keywords and variables are looked up along that chain when they are needed
// (variables.go), so nothing is copied or merged for a task.
//
// One task is looped (loop.go), decided and called (task.go), and then counted,
// registered and reported (settle.go).
package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An Engine runs the playbooks of one project. It is safe for concurrent use.
type Engine struct {
	// Reread, which is set before the first run, makes each run take its playbook from the file again.
	Reread bool

	loader   *playbook.Loader
	settings *playbook.Settings
	registry *plugin.Registry
	templar  *templar.Engine
	// config is hosting.Host.Settings.
	config      *value.Map
	connections *hosting.Connections
}

// New returns an engine for the loader's project.
func New(loader *playbook.Loader, registry *plugin.Registry) *Engine {
	settings := loader.Settings()
	loader.Commands = commandsIn(registry)
	return &Engine{
		loader:   loader,
		settings: settings,
		registry: registry,
		templar: templar.New(registry, templar.Options{
			Native: settings.Native, Extensions: settings.JinjaExtensions, ManagedText: settings.ManagedText,
			Authors: loader.Authors(), IsVault: loader.IsRevealed,
		}),
		config:      settings.Named(),
		connections: hosting.ConnectionsOf(new(*registry)),
	}
}

// commandsIn lists the names of the modules whose free-form text is a command line.
func commandsIn(registry *plugin.Registry) (names []string) {
	for _, module := range registry.Modules.All() {
		if slices.ContainsFunc(module.Args, func(arg plugin.Arg) bool { return arg.Name == module.FreeForm && arg.Is.StartsProgram() }) {
			for _, name := range append([]string{module.Name}, module.Aliases...) {
				names = append(names, name, shortName(name), "ansible.legacy."+shortName(name))
			}
		}
	}
	return names
}

var ownModules = []*plugin.Module{addHost, asyncStatus, groupBy, validateArgumentSpec}

// Modules lists the modules that the engine supplies itself, as part of the language.
func Modules() []*plugin.Module { return slices.Clone(ownModules) }

// Templar returns the engine's template engine.
func (e *Engine) Templar() *templar.Engine { return e.templar }

// Module returns the module that an action names. The error is a *plugin.NotFound.
func (e *Engine) Module(action string, collections []string) (*plugin.Module, error) {
	name := strings.TrimPrefix(action, "ansible.legacy.")
	for _, own := range ownModules {
		if name == own.Name || name == own.Name[len("ansible.builtin."):] {
			return own, nil
		}
	}
	return e.registry.Modules.Find(action, collections...)
}

// Options adjust one run.
type Options struct {
	// Host is the world outside the run. It serves this run only. nil is the real machine.
	Host *hosting.Host
	// ExtraVars beat all other variables, and WeakVars yield to all. The run freezes both.
	ExtraVars, WeakVars *value.Map
	// Tags and SkipTags add to those of the settings.
	Tags, SkipTags []string
	Check, Diff    bool
	Verbosity      int
	// Connection replaces that of the settings.
	Connection string
	Observer   Observer
	// Brief says that the Observer prints only the results of tasks that fail, talk,
	// are withheld or have a diff. Of the others it gets the keys, which saves masking them.
	Brief bool
	// Excuse, if set, is asked about a task whose module succeeds and whose until
	// cannot be met. With true, the task ends as if it had been.
	Excuse func() bool
	// Advise, if set, returns the cure for a failure in words that hold no value, or "".
	Advise func(Trouble) string
	// CleanupTime is how long always sections may go on after the run's context has ended.
	CleanupTime time.Duration
}

// Run runs a playbook to its end, its first failure that is not rescued, or the end of ctx.
func (e *Engine) Run(ctx context.Context, p *playbook.Playbook, o Options) (outcome *Outcome) {
	r := e.newRun(ctx, o)
	defer func() {
		if cause := recover(); cause != nil {
			r.stop(playbook.Position{File: p.Path}, "", fmt.Errorf("internal error: %v", cause))
		}
		outcome = r.finish()
	}()
	if err := r.holdVariables(); err != nil {
		r.stop(playbook.Position{File: p.Path}, "", err)
		return nil
	}
	if e.Reread {
		fresh, err := e.loader.Reread(p)
		if err != nil {
			r.stop(playbook.Position{File: p.Path}, "", err)
			return nil
		}
		p = fresh
	}
	r.runPlaybook(p, nil)
	return nil
}

// A run is the state of one call of Run.
type run struct {
	*Engine
	Options
	ctx     context.Context
	outcome Outcome
	targets []*target
	// current is the host of the latest task or play, or nil.
	current *target
	// amended is nil while the inventory is as its files have it.
	amended *amendments
	jobs    map[string]*job
	// cleanup is the context of always sections, once one has been reached.
	cleanup    context.Context
	endCleanup func()
	// suspects holds the variables that may not be what the author meant, by name.
	suspects map[string]suspect
	// secretsKnown counts the loader's decrypted values that Host.Secrets has been told of.
	secretsKnown int
	writing      writing
	// passes counts the tasks so far, with their loop passes and retries.
	passes int
	// tally counts the run's part of memory, and included what the includes under way hold of that.
	memory   *limit.Share
	tally    limit.Tally
	included int
}

func (e *Engine) newRun(ctx context.Context, o Options) *run {
	if o.Host == nil {
		o.Host = &hosting.Host{}
	}
	o.Host.Settings, o.Host.Locate = e.config, e.settings.Locate
	o.ExtraVars, o.WeakVars = deep.Freeze(o.Host.Secrets.MarkResource(withoutSteering(o.ExtraVars))), deep.Freeze(o.WeakVars)
	o.Tags, o.SkipTags = splitTags(e.settings.Tags, o.Tags), splitTags(e.settings.SkipTags, o.SkipTags)
	r := &run{Engine: e, Options: o, ctx: limit.Alone(ctx)}
	r.memory = limit.ShareOf(r.ctx)
	r.tally = r.memory.Tally()
	r.writing.authors = e.loader.Authors()
	o.Host.OnWrite = r.writing.begin
	return r
}

func (r *run) finish() *Outcome {
	hosting.EndTask(r.registry, r.Host) // for templates outside any task
	r.learnSecrets()
	r.tally.Keep(0)
	r.writing.leave()
	r.outcome.Background = r.detachJobs()
	outcome := r.outcome
	if r.Check || len(r.Tags)+len(r.SkipTags) > 0 {
		outcome.Partial = "the run was limited by tags or check mode"
	}
	if r.endCleanup != nil {
		r.endCleanup()
	}
	for _, t := range r.targets {
		outcome.Recap.add(t.recap)
		outcome.Hosts = append(outcome.Hosts, HostRecap{Name: r.shown(t), Recap: t.recap})
	}
	return &outcome
}

// stop records a failure that nothing can rescue.
func (r *run) stop(at playbook.Position, task string, err error) flow {
	at, message := locate(at, err)
	shown := r.show(r.quoting(message, err))
	r.outcome.Failures = append(r.outcome.Failures, &Failure{Position: r.relative(at), Task: task, Message: shown, Fatal: true, Err: err})
	if r.current == nil {
		r.outcome.Recap.Failed++
	} else {
		r.current.recap.Failed++
	}
	return aborted
}

// locate returns err's own position and its text without it, if it has one.
func locate(at playbook.Position, err error) (playbook.Position, string) {
	if located, ok := err.(*playbook.Error); ok { //nolint:errorlint // a wrapped error's text has more in it
		return located.Position, located.Err.Error()
	}
	return at, err.Error()
}

// relative shortens a position inside the project's folder.
func (e *Engine) relative(at playbook.Position) playbook.Position {
	if inside, ok := strings.CutPrefix(at.File, e.settings.Dir); ok && strings.HasPrefix(inside, "/") {
		at.File = inside[1:]
	}
	return at
}

func (r *run) emit(event Event) {
	if r.Observer != nil {
		event.Position = r.relative(event.Position)
		r.Observer(r.masked(event))
	}
}

// notePartial keeps the first reason why the run is not complete.
func (t *taskRun) notePartial(what string) {
	if t.outcome.Partial == "" {
		t.outcome.Partial = t.relative(t.task.Position).String() + ": " + what
	}
}

func (r *run) warn(at playbook.Position, format string, args ...any) {
	message := r.show(taint.Unsafe(fmt.Sprintf(format, args...)))
	r.Host.Log().Warn(message, "at", r.relative(at).String())
}
