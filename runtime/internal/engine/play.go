package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A playRun is the state of one play of a run.
type playRun struct {
	*run
	book      *playbook.Playbook
	play      *playbook.Play
	name      string
	inventory *playbook.Inventory
	// target is nil until the play's host is known.
	target *target
	root   *step

	playVars, fileVars *value.Map
	// varsFiles holds the evaluated names of each entry of vars_files.
	varsFiles [][]value.Value
	// varsFilesPending says that the name of one of vars_files is still undefined.
	varsFilesPending bool

	// roles are those named so far, and exported those of them whose variables the whole play sees.
	roles, exported []*roleRun
	completed       []*roleRun

	// handlers come in groups, one for each list that was loaded.
	handlers      [][]*handler
	notifications []string
	flushing      bool

	// runaway is set once includes nest past their limit. Nothing more is loaded
	// after that, or a file that imports itself twice would double at each level.
	runaway error
	// rescuers counts the blocks around the current task that would rescue it.
	rescuers int
	// errorsCleared is set by meta: clear_host_errors.
	errorsCleared bool
	// invalid says that an invalid task was reached, which nothing clears.
	invalid bool
}

// runPlaybook runs the plays of book. importer is the step of its import_playbook, or nil.
func (r *run) runPlaybook(book *playbook.Playbook, importer *step) flow {
	for _, play := range book.Plays {
		p, err := r.newPlayRun(book, play, importer)
		if err = cmp.Or(play.Problem, err); err != nil {
			return r.stop(play.Position, "", err)
		}
		next := p.runPlay
		if play.Import != nil {
			next = p.runImport
		}
		if next() >= aborted || len(r.outcome.Failures) > 0 {
			return aborted
		}
	}
	return proceed
}

func (r *run) newPlayRun(book *playbook.Playbook, play *playbook.Play, importer *step) (*playRun, error) {
	p := &playRun{run: r, book: book, play: play, playVars: play.Vars}
	p.root = &step{parent: importer, keywords: &play.Keywords}
	if importer != nil {
		p.root.depth = importer.depth + 1
	}
	for s := importer; s != nil; s = s.parent {
		p.playVars = deep.Freeze(py.Merge(p.playVars, s.keywords.Vars, false))
	}
	var err error
	p.inventory, err = r.loader.Inventory(book.Dir, r.Host.Resource != nil)
	return p, cmp.Or(err, limit.IncludeDepth.Check(p.root.depth))
}

func (p *playRun) runImport() flow {
	here := p.place(p.root)
	name := here.text("import_playbook", p.play.Import)
	if here.err != nil {
		return p.stop(p.play.Position, "", here.err)
	}
	book, err := p.loader.ImportedPlaybook(name, p.book.Dir)
	if err != nil {
		return p.stop(p.play.Position, "", err)
	}
	return p.runPlaybook(book, p.root)
}

func (p *playRun) runPlay() flow {
	if err := p.start(); err != nil {
		return p.stop(p.play.Position, "", err)
	}
	if p.target == nil {
		return proceed
	}
	here := p.place(p.root)
	gathering := p.settings.Gathering
	gather := here.flag("gather_facts", p.play.GatherFacts, gathering != "explicit") && (gathering != "smart" || !p.target.hasFacts())
	force := here.flag("force_handlers", p.play.ForceHandlers, p.settings.ForceHandlers)
	if here.err != nil {
		return p.stop(p.play.Position, "", here.err)
	}
	if gather {
		if f := p.runSteps(p.plan([]*playbook.Task{p.play.Gather}, p.root)); f != proceed {
			return f
		}
	}
	sections, err := p.planPlay()
	if err != nil {
		return p.stop(p.play.Position, "", err)
	}
	for _, section := range sections {
		f := p.runSteps(section)
		if f == proceed || f == failed && force {
			f = max(f, p.flushHandlers())
		}
		if f != proceed {
			return f
		}
	}
	return proceed
}

// start finds the play's host and announces the play.
func (p *playRun) start() error {
	if err := p.loadVarsFiles(); err != nil {
		return err
	}
	here := p.place(p.root)
	patterns := here.texts("hosts", p.play.Hosts)
	if here.err != nil {
		return here.err
	}
	host, err := chooseHost(p.inventory, patterns)
	if err != nil {
		return err
	}
	p.name = cmp.Or(here.title(p.play.Name), strings.Join(patterns, ","))
	event := Event{Kind: PlayStart, Name: p.name, Position: p.play.Position}
	if host != nil {
		p.target, event.Host = p.targetFor(host), host.Name
		p.current = p.target
	} else {
		p.warn(p.play.Position, "the play is skipped: no host matches %s", strings.Join(patterns, ","))
	}
	p.emit(event)
	return nil
}

// planPlay returns the sections after each of which handlers run.
func (p *playRun) planPlay() ([3][]*step, error) {
	var roles []*roleRun
	if err := p.loadVarsFiles(); err != nil {
		return [3][]*step{}, err
	}
	for _, use := range p.play.Roles {
		role, err := p.useRole(use, p.root, nil)
		if err != nil {
			return [3][]*step{}, err
		}
		roles = append(roles, role)
		p.addRole(role, !p.settings.PrivateRoles)
	}
	// Handlers run in the order in which they are added: the roles', the play's, then the imported roles'.
	for _, role := range roles {
		p.addRoleHandlers(role, p.root)
	}
	p.addHandlers(p.play.Handlers, p.root)
	pre := p.plan(p.play.PreTasks, p.root)
	var main []*step
	for _, role := range roles {
		main = append(main, p.planRole(role, p.root)...)
	}
	return [3][]*step{pre, slices.Concat(main, p.plan(p.play.Tasks, p.root)), p.plan(p.play.PostTasks, p.root)}, nil
}

func isUndefined(err error) bool {
	_, ok := errors.AsType[*value.UndefinedError](err)
	return ok
}
