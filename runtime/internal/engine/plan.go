package engine

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A step is a task, a role or a play, placed in one run.
type step struct {
	parent *step
	// task is nil for a play, a role, and the apply of an include.
	task *playbook.Task
	// keywords hold for the step and all inside it. They may be nil.
	keywords *playbook.Keywords
	// vars have the precedence of a task's. With params, they have that of an include's too.
	vars    *value.Map
	params  bool
	handler bool
	// role is the nearest role, or nil.
	role *roleRun
	// depth counts the includes and imports around.
	depth int

	// body holds what a block, an import or a role runs.
	body, rescue, always []*step
	// err is why the step will fail if it is reached.
	err error
}

func (s *step) child(task *playbook.Task, keywords *playbook.Keywords) *step {
	child := &step{parent: s, task: task, keywords: keywords, role: s.role, handler: s.handler, depth: s.depth}
	if keywords != nil {
		child.vars = keywords.Vars
	}
	return child
}

// place returns the step of a task that stands directly under s.
func (s *step) place(task *playbook.Task) *step {
	child := s.child(task, &task.Keywords)
	child.params = task.Kind == playbook.IncludeTasks || task.Kind == playbook.IncludeRole
	return child
}

// isGroup reports whether the step only holds other steps.
func (s *step) isGroup() bool {
	return s.err == nil && (s.task.Kind == playbook.Block || s.task.Kind == playbook.ImportTasks || s.task.Kind == playbook.ImportRole)
}

// inherited gathers a keyword that each level adds to, outermost first.
func inherited[T any](s *step, of func(*playbook.Keywords) []T) []T {
	var all []T
	for ; s != nil; s = s.parent {
		switch {
		case s.keywords == nil || len(of(s.keywords)) == 0:
		case all == nil:
			all = of(s.keywords)
		default:
			all = slices.Concat(of(s.keywords), all)
		}
	}
	return all
}

// collections returns the search list for short names. A role does not see its caller's.
func (s *step) collections() []string {
	var all []string
	add := func(more []string) {
		if len(all) == 0 {
			all = more
		} else if len(more) > 0 {
			all = slices.Concat(all, more)
		}
	}
	role := s.role
	for ; s != nil && s.role == role; s = s.parent {
		if s.keywords != nil {
			add(s.keywords.Collections)
		}
	}
	if role != nil {
		add(role.Collections)
	}
	return slices.Clip(all)
}

// plan places tasks under parent, follows their imports, and leaves out what the tags do.
func (p *playRun) plan(tasks []*playbook.Task, parent *step) []*step {
	steps := make([]*step, 0, len(tasks))
	for _, task := range tasks {
		s := parent.place(task)
		if s.err = task.Problem; s.err == nil {
			s.err = p.expand(s)
		}
		if s.isGroup() && len(s.body)+len(s.rescue)+len(s.always) > 0 || !s.isGroup() && p.selected(s) {
			steps = append(steps, s)
		}
	}
	return steps
}

// expand fills in the steps inside a block or an import.
func (p *playRun) expand(s *step) error {
	switch task := s.task; task.Kind {
	case playbook.Block:
		s.body, s.rescue, s.always = p.plan(task.Block, s), p.plan(task.Rescue, s), p.plan(task.Always, s)
	case playbook.ImportTasks, playbook.ImportRole:
		here := p.place(s)
		args := here.includeArgs()
		if here.err != nil {
			return here.err
		}
		s.depth++
		var err error
		s.body, _, err = p.load(s, args)
		return err
	default:
	}
	return nil
}

// load plans what the include or import at s names, and returns its path or name too.
func (p *playRun) load(s *step, args *value.Map) ([]*step, string, error) {
	if err := limit.IncludeDepth.Check(s.depth); err != nil {
		p.runaway = err
	}
	if p.runaway != nil {
		return nil, "", p.runaway
	}
	inside := s
	if s.task.Apply != nil {
		inside = s.child(nil, s.task.Apply)
	}
	if s.task.Kind == playbook.IncludeRole || s.task.Kind == playbook.ImportRole {
		steps, err := p.loadRole(s, inside, args)
		return steps, args.String("name"), err
	}
	search := playbook.TaskSearch{PlaybookDir: p.book.Dir, RoleDir: s.role.dir(), WorkDir: p.Host.WorkDir, Handler: s.handler}
	for outer := s; outer != nil; outer = outer.parent {
		if outer.task != nil {
			search.Tasks = append(search.Tasks, outer.task)
		}
	}
	path, err := p.loader.FindTasks(value.Str(args.Dig("file")), search)
	if err != nil {
		return nil, "", err
	}
	tasks, err := p.loader.Tasks(path)
	return p.plan(tasks, inside), path, err
}

// selected applies --tags and --skip-tags to a task.
func (p *playRun) selected(s *step) bool {
	if s.handler {
		return true
	}
	var tags []string
	for _, raw := range inherited(s, func(k *playbook.Keywords) []value.Value { return k.Tags }) {
		if tag, ok := playbook.Literal(raw); ok {
			tags = append(tags, tag)
			continue
		}
		here := p.place(s)
		if tags = append(tags, here.texts("tags", raw)...); here.err != nil {
			s.err = here.err
			return true
		}
	}
	return selectedByTags(tags, p.Tags, p.SkipTags)
}
