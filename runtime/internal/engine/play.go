package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A playRun is the state of one play of a run, for one batch of its hosts.
type playRun struct {
	*run
	book      *playbook.Playbook
	play      *playbook.Play
	name      string
	inventory *playbook.Inventory
	// hosts are all that the play is for, and batch those that serial lets run now, less any that were lost before.
	hosts, batch []*target
	// target is the first of them, whose variables serve what is evaluated once for all.
	// It is nil until they are known.
	target *target
	root   *step

	playVars *value.Map
	// files serves while there is no host, and for those outside the batch. It is nil unless the play has vars_files.
	files *varsFiles

	// roles are those named so far, and exported those of them whose variables the whole play sees.
	roles, exported []*roleRun

	// handlers come in groups, one for each list that was loaded.
	handlers [][]*handler
	flushing bool

	// runaway is set once includes nest past their limit. Nothing more is loaded
	// after that, or a file that imports itself twice would double at each level.
	runaway error
	// rescuers counts the blocks around the current task that would rescue it.
	rescuers          int
	maxFailPercentage float64
	// ended is set by meta: end_play.
	ended bool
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
		if next() >= aborted {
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
	err := p.loadInventory()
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
	queue, sizes, err := p.findHosts()
	if err != nil {
		return p.stop(p.play.Position, "", err)
	}
	if len(p.hosts) == 0 {
		p.emit(Event{Kind: PlayStart, Name: p.name, Position: p.play.Position})
		return proceed
	}
	if len(sizes) == 0 {
		return p.runBatch(queue)
	}
	for rest := queue; len(rest) > 0; {
		size := min(sizes[0], len(rest))
		fresh := new(*p) // each batch has its own roles and handlers
		if f := fresh.runBatch(rest[:size]); f >= aborted || fresh.ended {
			return f
		}
		if rest = rest[size:]; len(sizes) > 1 {
			sizes = sizes[1:]
		}
		if err := p.loadInventory(); err != nil {
			return p.stop(p.play.Position, "", err)
		}
	}
	return proceed
}

// runBatch runs the play for some of its hosts. The run ends if none of them is left.
func (p *playRun) runBatch(hosts []*target) flow {
	p.emit(Event{Kind: PlayStart, Name: p.name, Position: p.play.Position, Host: p.shown(hosts[0])})
	if hosts = those(hosts, (*target).isLeft); len(hosts) == 0 {
		return proceed
	}
	p.batch, p.target, p.current = hosts, hosts[0], hosts[0]
	for _, host := range p.targets {
		host.progress = progress{lost: host.lost}
	}
	if err := p.runSections(); err != nil {
		return p.stop(p.play.Position, "", err)
	}
	if slices.ContainsFunc(hosts, func(host *target) bool { return host.flow >= aborted }) || !slices.ContainsFunc(hosts, (*target).isLeft) {
		return aborted
	}
	return proceed
}

func (p *playRun) runSections() error {
	here := p.place(p.root)
	gather := here.flag("gather_facts", p.play.GatherFacts, p.settings.Gathering != "explicit")
	force := here.flag("force_handlers", p.play.ForceHandlers, p.settings.ForceHandlers)
	p.maxFailPercentage = here.number("max_fail_percentage", withoutPercentSign(p.play.MaxFailPercentage), 100)
	if here.err != nil {
		return here.err
	}
	if gather {
		p.runSteps(p.plan([]*playbook.Task{p.play.Gather}, p.root), those(p.batch, p.needsFacts))
	}
	if !slices.ContainsFunc(p.batch, (*target).proceeds) {
		return nil
	}
	for _, host := range p.batch {
		if err := p.loadVarsFiles(host); err != nil {
			return err
		}
	}
	if validation, err := p.playValidation(here); err != nil {
		return err
	} else if validation != nil {
		p.runSteps(p.plan([]*playbook.Task{validation}, p.root), p.batch)
	}
	sections, err := p.planPlay()
	if err != nil {
		return err
	}
	for _, section := range sections {
		entered := those(p.batch, (*target).proceeds)
		p.runSteps(section, entered)
		flushed := those(entered, func(host *target) bool { return host.proceeds() || force && host.flow == failed })
		detour(flushed, func() { p.flushHandlers(flushed) })
	}
	return nil
}

func (p *playRun) needsFacts(host *target) bool {
	return p.settings.Gathering != "smart" || !host.hasFacts()
}

// planPlay returns the sections after each of which handlers run.
func (p *playRun) planPlay() ([3][]*step, error) {
	var roles []*roleRun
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
