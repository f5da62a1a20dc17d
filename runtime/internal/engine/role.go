package engine

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A roleRun is one use of a role in a play.
type roleRun struct {
	*playbook.Role
	use *playbook.RoleUse
	// parent is the role that depends on this one or includes it, or nil.
	parent       *roleRun
	dependencies []*roleRun
	// included tells include_role and import_role from roles and dependencies.
	included, allowDuplicates, validate bool

	// What the role gives the whole play, with its dependencies, strongest first.
	publicDefaults, publicVars []*value.Map
	// What its own tasks see, strongest first.
	defaults, vars, params []*value.Map
}

func (r *roleRun) dir() string {
	if r == nil {
		return ""
	}
	return r.Dir
}

// useRole resolves an entry of roles or dependencies.
func (p *playRun) useRole(use *playbook.RoleUse, at *step, parent *roleRun) (*roleRun, error) {
	if use.Problem != nil {
		return nil, use.Problem
	}
	here := p.place(at)
	name := here.text("role", use.Name)
	if here.err != nil {
		return nil, &playbook.Error{Position: use.Position, Err: here.err}
	}
	collections := at.collections()
	if parent != nil {
		collections = parent.Collections
	}
	role, err := p.loader.Role(name, playbook.RoleSearch{PlaybookDir: p.book.Dir, From: parent.dir(), Collections: collections}, playbook.EntryFiles{})
	if err != nil {
		return nil, placed(use.Position, err)
	}
	for user := parent; user != nil; user = user.parent {
		if user.Dir == role.Dir {
			return nil, use.Position.Errorf("the role '%s' depends on itself: remove it from these dependencies", name)
		}
		if user.included {
			break
		}
	}
	r := &roleRun{Role: role, use: use, parent: parent, allowDuplicates: role.AllowDuplicates, validate: true}
	return r, p.link(r, at)
}

// placed gives err a position, unless it has one.
func placed(at playbook.Position, err error) error {
	if _, located := err.(*playbook.Error); located { //nolint:errorlint // a wrapped error's text has more in it
		return err
	}
	return &playbook.Error{Position: at, Err: err}
}

// link resolves r's dependencies, and lays out its variables.
func (p *playRun) link(r *roleRun, at *step) error {
	for _, use := range r.Dependencies {
		dependency, err := p.useRole(use, at, r)
		if err != nil {
			return err
		}
		r.dependencies = append(r.dependencies, dependency)
	}
	r.layOut()
	return nil
}

func (r *roleRun) layOut() {
	var givenDefaults, givenVars []*value.Map
	for _, dependency := range slices.Backward(r.dependencies) {
		givenDefaults, givenVars = addLayers(givenDefaults, dependency.publicDefaults...), addLayers(givenVars, dependency.publicVars...)
	}
	r.publicDefaults = addLayers(addLayers(nil, r.Defaults), givenDefaults...)
	r.publicVars = addLayers(addLayers(nil, r.Vars), givenVars...)

	r.vars = addLayers(addLayers(nil, r.use.Vars), r.publicVars...)
	for user := r; user != nil; user = user.parent {
		r.defaults = addLayers(r.defaults, user.Defaults)
		r.vars = addLayers(r.vars, user.Vars, user.use.Vars)
		r.params = addLayers(r.params, user.use.Params)
	}
	r.defaults = addLayers(r.defaults, givenDefaults...)
}

// addLayers appends the maps that could still supply a variable.
func addLayers(layers []*value.Map, weaker ...*value.Map) []*value.Map {
	for _, layer := range weaker {
		if layer.Len() > 0 && !slices.Contains(layers, layer) {
			layers = append(layers, layer)
		}
	}
	return layers
}

// addRole makes r one of the play's roles.
func (p *playRun) addRole(r *roleRun, public bool) {
	p.roles = append(p.roles, r)
	if public {
		p.exported = append(slices.DeleteFunc(p.exported, func(other *roleRun) bool { return other.Role == r.Role }), r)
	}
}

// loadRole plans the role that the include_role or import_role at s names, under inside.
func (p *playRun) loadRole(s, inside *step, args *value.Map) ([]*step, error) {
	here := p.place(s)
	public := here.flag("public", args.Dig("public"), p.settings.IsPublic(s.task))
	r := &roleRun{
		use:             &playbook.RoleUse{Keywords: playbook.Keywords{Vars: s.vars}},
		parent:          s.role,
		included:        true,
		allowDuplicates: here.flag("allow_duplicates", args.Dig("allow_duplicates"), true),
		validate:        here.flag("rolespec_validate", args.Dig("rolespec_validate"), true),
	}
	if here.err != nil {
		return nil, here.err
	}
	var err error
	search := playbook.RoleSearch{PlaybookDir: p.book.Dir, From: s.role.dir(), Collections: s.collections()}
	if r.Role, err = p.loader.Role(value.Str(args.Dig("name")), search, playbook.EntryFilesOf(args)); err != nil {
		return nil, err
	}
	if err := p.link(r, s); err != nil {
		return nil, err
	}
	p.addRole(r, public)
	p.addRoleHandlers(r, inside)
	return p.planRole(r, inside), nil
}

// enter returns the step under which r's tasks stand.
func (r *roleRun) enter(parent *step) *step {
	s := parent.child(nil, &r.use.Keywords)
	s.role, s.vars = r, nil
	return s
}

// planRole returns a step for each of r's dependencies, then one for r.
func (p *playRun) planRole(r *roleRun, parent *step) []*step {
	s := r.enter(parent)
	var steps []*step
	for _, dependency := range r.dependencies {
		steps = append(steps, p.planRole(dependency, s)...)
	}
	tasks := r.Tasks
	if r.ArgumentSpec != nil && r.validate {
		tasks = append([]*playbook.Task{validationTask(r)}, tasks...)
	}
	s.body = p.plan(tasks, s)
	return append(steps, s)
}

// runRole runs a role's own tasks, for the hosts that have not run the same use of it in this play.
func (p *playRun) runRole(s *step, hosts []*target) {
	r := s.role
	if !r.allowDuplicates {
		hosts = those(hosts, func(host *target) bool { return !slices.ContainsFunc(host.completed, r.sameUse) })
	}
	outer := make([]bool, len(hosts))
	for i, host := range hosts {
		outer[i], host.ranTask = host.ranTask, false
	}
	p.runSteps(s.body, hosts)
	for i, host := range hosts {
		if host.flow == roleEnded {
			host.flow = proceed
		}
		if host.proceeds() && host.ranTask {
			host.completed = append(host.completed, r)
		}
		host.ranTask = outer[i]
	}
}

func (r *roleRun) sameUse(other *roleRun) bool {
	a, b := r.use, other.use
	sameVars := func(x, y *value.Map) bool { return x.Len()+y.Len() == 0 || value.Equal(x, y) }
	return r.Dir == other.Dir && r.Entry == other.Entry && r.included == other.included &&
		sameVars(a.Params, b.Params) && sameVars(a.Vars, b.Vars) && slices.EqualFunc(a.Tags, b.Tags, value.Equal) &&
		slices.EqualFunc(a.When, b.When, func(x, y playbook.Condition) bool { return value.Equal(x.Expression, y.Expression) })
}
