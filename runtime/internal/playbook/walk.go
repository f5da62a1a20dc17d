package playbook

import (
	"path/filepath"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Site is where a walk has come to.
type Site struct {
	Playbook *Playbook
	Play     *Play
	// Role is the nearest role, or nil.
	Role *Role
	// Parents are the blocks, includes and imports around, nearest first.
	Parents []*Task
	// Collections are searched for short names here.
	Collections []string
	Handler     bool
	// Frame is the innermost of all that is around.
	Frame *Frame
}

// A Frame is one level of the way to a site: a play of a playbook, a role, or a task that holds others.
type Frame struct {
	// Outer is nil for a play that is not imported.
	Outer    *Frame
	Playbook *Playbook
	Play     *Play
	Role     *Role
	// Use is nil for a role that the task of Outer includes or imports.
	Use  *RoleUse
	Task *Task
}

// A Visitor is told what a walk meets. Any of its functions may be nil.
type Visitor struct {
	Play func(site Site)
	// Role is called once for each role and choice of entry files, which is site.Role.
	Role func(site Site)
	// Use is called for each entry of roles and dependencies.
	Use func(site Site, use *RoleUse)
	// Task is called for every task, including blocks, includes and handlers.
	Task func(site Site, task *Task)
	// Unreadable is told why the file or role named at a position could not be followed.
	Unreadable func(at Position, err error)
	// Names returns the names that the author's name of a playbook, a role or a file
	// of tasks may come to, relative to one of dirs. With it, a file is visited again
	// for each inclusion, since that may bring other variables.
	Names func(site Site, at Position, name value.Value, dirs []string) []string
	// Rounds goes with Names. It is called where something starts that may run again and again: a task that
	// has a loop or an until, or a file that may include itself. Its result is asked, after each
	// round, how many there are to be in all. Handlers are then visited at each flush too.
	Rounds func() func() int
}

// mostVisits bounds the visits to one file of a walk that has Names.
const mostVisits = 100

// Walk visits all that p can reach through names without templates, each file
// once for each role. Visitor.Names takes it further.
func (l *Loader) Walk(p *Playbook, visitor Visitor) {
	w := &walker{Loader: l, Visitor: visitor, visits: map[visitKey]int{}, open: map[any]*recursion{}}
	w.visit(p.Path, func() { w.playbook(p, nil) })
}

// Literal returns the text of v, if it is text that holds no template.
func Literal(v value.Value) (string, bool) {
	text, ok := value.AsString(v)
	return text, ok && deep.TraitsOf(v)&trait.HasTemplate == 0
}

type walker struct {
	Visitor
	Loader *Loader
	visits map[visitKey]int
	open   map[any]*recursion
	// repeating says that the walk is in a further round of something.
	repeating bool
	// handlers has a site for each role with handlers that the play has met, and one for the play.
	handlers []Site
}

// A visitKey counts further rounds apart, so that they take nothing from the first.
type visitKey struct {
	key       any
	repeating bool
}

// A recursion is a file that is being walked.
type recursion struct {
	depth  int
	rounds func() int
}

// visit calls walk, unless what key names has been walked often enough, in all or inside itself.
func (w *walker) visit(key any, walk func()) {
	r, counted := w.open[key], visitKey{key, w.repeating}
	if visits := w.visits[counted]; visits >= mostVisits || visits > 0 && w.Names == nil || r != nil && r.depth > r.rounds() {
		return
	}
	w.visits[counted]++
	if r != nil {
		r.depth++
		w.again(walk)
		return
	}
	w.open[key] = &recursion{depth: 1, rounds: w.rounds()}
	walk()
	delete(w.open, key)
}

func (w *walker) rounds() func() int {
	if w.Rounds == nil {
		return func() int { return 1 }
	}
	return w.Rounds()
}

func (w *walker) again(walk func()) {
	was := w.repeating
	w.repeating = true
	walk()
	w.repeating = was
}

func (w *walker) names(site Site, at Position, named value.Value, dirs []string) []string {
	if name, ok := Literal(named); ok {
		return []string{name}
	}
	if w.Names == nil || named == nil {
		return nil
	}
	return w.Names(site, at, named, dirs)
}

// readable reports whether err is nil, and passes it on if not.
func (w *walker) readable(at Position, err error) bool {
	if err != nil && w.Unreadable != nil {
		w.Unreadable(at, err)
	}
	return err == nil
}

func (w *walker) playbook(p *Playbook, importer *Frame) {
	for _, play := range p.Plays {
		site := Site{Playbook: p, Play: play, Collections: play.Collections, Frame: &Frame{Outer: importer, Playbook: p, Play: play}}
		if w.Play != nil {
			w.Play(site)
		}
		for _, name := range w.names(site, play.Position, play.Import, []string{p.Dir}) {
			if imported, err := w.Loader.ImportedPlaybook(name, p.Dir); play.Problem == nil && w.readable(play.Position, err) {
				w.visit(imported.Path, func() { w.playbook(imported, site.Frame) })
			}
		}
		w.handlers = []Site{site}
		w.tasks(site, play.PreTasks)
		w.flush(len(play.PreTasks) > 0)
		w.uses(site, play.Roles)
		w.tasks(site, play.Tasks)
		w.flush(len(play.PostTasks) > 0)
		w.tasks(site, play.PostTasks)
		if w.flush(true); w.Rounds == nil {
			w.handlersOf(site)
		}
	}
}

// flush visits the handlers that may run here, if any may.
func (w *walker) flush(may bool) {
	if !may || w.Rounds == nil {
		return
	}
	for _, site := range w.handlers {
		w.again(func() { w.handlersOf(site) })
	}
}

func (w *walker) handlersOf(site Site) {
	if site.Handler = true; site.Role != nil {
		w.tasks(site, site.Role.Handlers)
	} else {
		w.tasks(site, site.Play.Handlers)
	}
}

func (w *walker) uses(site Site, uses []*RoleUse) {
	for _, use := range uses {
		if w.Use != nil {
			w.Use(site, use)
		}
		w.role(site, use.Position, use.Name, use, nil)
	}
}

// role follows a role's name. It comes from a use, or from the args of include_role.
func (w *walker) role(site Site, at Position, named value.Value, use *RoleUse, args *value.Map) {
	search := RoleSearch{PlaybookDir: site.Playbook.Dir, From: site.roleDir(), Collections: site.Collections}
	for _, name := range w.names(site, at, named, w.Loader.roleDirs(search)) {
		for _, entry := range w.entries(site, at, name, search, args) {
			role, err := w.Loader.Role(name, search, entry)
			if role == nil {
				w.readable(at, err)
				continue
			}
			for _, fault := range role.faults {
				w.readable(at, fault)
			}
			w.visit(roleKey{dir: role.Dir, entry: entry}, func() { w.inRole(site, role, use) })
		}
	}
}

// entries returns the choices of entry files that args allow. Only tasks_from may be computed.
func (w *walker) entries(site Site, at Position, role string, search RoleSearch, args *value.Map) []EntryFiles {
	literal := value.NewMap(args.Len())
	for key, v := range args.All() {
		if _, ok := Literal(v); ok {
			literal.Set(key, v)
		}
	}
	entry := EntryFilesOf(literal)
	dir, err := w.Loader.findRole(role, search)
	if err != nil || entry.Tasks == args.String("tasks_from") {
		return []EntryFiles{entry}
	}
	var entries []EntryFiles
	for _, entry.Tasks = range w.names(site, at, args.Dig("tasks_from"), []string{filepath.Join(dir, "tasks")}) {
		entries = append(entries, entry)
	}
	return entries
}

func (w *walker) inRole(site Site, role *Role, use *RoleUse) {
	site.Frame = &Frame{Outer: site.Frame, Role: role, Use: use}
	site.Role, site.Collections = role, role.Collections
	if w.Role != nil {
		w.Role(site)
	}
	if len(role.Handlers) > 0 && !slices.ContainsFunc(w.handlers, func(known Site) bool { return known.Role == role }) {
		w.handlers = append(w.handlers, site)
	}
	w.uses(site, role.Dependencies)
	w.tasks(site, role.Tasks)
	w.handlersOf(site)
}

func (s *Site) roleDir() string {
	if s.Role == nil {
		return ""
	}
	return s.Role.Dir
}

func (w *walker) tasks(outer Site, tasks []*Task) {
	for _, task := range tasks {
		if task.Loop == nil && len(task.Until) == 0 {
			w.task(outer, task)
			continue
		}
		rounds := w.rounds()
		w.task(outer, task)
		for done := 1; done < rounds(); done++ {
			w.again(func() { w.task(outer, task) })
		}
	}
}

func (w *walker) task(outer Site, task *Task) {
	site := outer
	site.Collections = slices.Concat(task.Collections, outer.Collections)
	if w.Task != nil {
		w.Task(site, task)
	}
	if task.Kind == Module || task.Kind == Meta {
		w.flush(task.Kind == Meta && !site.Handler && value.Str(task.FreeForm) == "flush_handlers")
		return
	}
	site.Parents = append([]*Task{task}, outer.Parents...)
	site.Frame = &Frame{Outer: outer.Frame, Task: task}
	switch {
	case task.Kind == Block:
		w.tasks(site, slices.Concat(task.Block, task.Rescue, task.Always))
	case task.Problem != nil:
	case task.Kind == IncludeRole || task.Kind == ImportRole:
		w.role(site, task.Position, task.Args.Dig("name"), nil, task.Args)
	default:
		w.taskFile(site, task)
	}
}

func (w *walker) taskFile(site Site, task *Task) {
	search := TaskSearch{PlaybookDir: site.Playbook.Dir, RoleDir: site.roleDir(), Tasks: site.Parents, Handler: site.Handler}
	for _, name := range w.names(site, task.Position, task.Args.Dig("file"), search.dirs()) {
		path, err := w.Loader.FindTasks(name, search)
		if !w.readable(task.Position, err) {
			continue
		}
		w.visit([2]string{search.RoleDir, path}, func() {
			if tasks, err := w.Loader.Tasks(path); w.readable(task.Position, err) {
				w.tasks(site, tasks)
			}
		})
	}
}

// EntryFilesOf reads tasks_from and its like from the templated arguments of include_role.
func EntryFilesOf(args *value.Map) EntryFiles {
	return EntryFiles{
		Tasks:    args.String("tasks_from"),
		Vars:     args.String("vars_from"),
		Defaults: args.String("defaults_from"),
		Handlers: args.String("handlers_from"),
	}
}
