package playbook

import (
	"slices"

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
}

// Walk visits all that p can reach through names without templates, each file once for each role.
func (l *Loader) Walk(p *Playbook, visitor Visitor) {
	w := &walker{Loader: l, Visitor: visitor, seen: map[any]bool{}}
	w.playbook(p)
}

// Literal returns the text of v, if it is text that holds no template.
func Literal(v value.Value) (string, bool) {
	text, ok := value.AsString(v)
	return text, ok && value.TraitsOf(v)&value.HasTemplate == 0
}

type walker struct {
	Visitor
	Loader *Loader
	seen   map[any]bool
}

func (w *walker) firstTime(key any) bool {
	seen := w.seen[key]
	w.seen[key] = true
	return !seen
}

// readable reports whether err is nil, and passes it on if not.
func (w *walker) readable(at Position, err error) bool {
	if err != nil && w.Unreadable != nil {
		w.Unreadable(at, err)
	}
	return err == nil
}

func (w *walker) playbook(p *Playbook) {
	if !w.firstTime(p.Path) {
		return
	}
	for _, play := range p.Plays {
		site := Site{Playbook: p, Play: play, Collections: play.Collections}
		if w.Play != nil {
			w.Play(site)
		}
		if name, ok := Literal(play.Import); ok && play.Problem == nil {
			if imported, err := w.Loader.ImportedPlaybook(name, p.Dir); w.readable(play.Position, err) {
				w.playbook(imported)
			}
		}
		w.tasks(site, play.PreTasks)
		w.uses(site, play.Roles)
		w.tasks(site, play.Tasks)
		w.tasks(site, play.PostTasks)
		site.Handler = true
		w.tasks(site, play.Handlers)
	}
}

func (w *walker) uses(site Site, uses []*RoleUse) {
	for _, use := range uses {
		if w.Use != nil {
			w.Use(site, use)
		}
		w.role(site, use.Position, use.Name, EntryFiles{})
	}
}

func (w *walker) role(site Site, at Position, named value.Value, entry EntryFiles) {
	name, ok := Literal(named)
	if !ok {
		return
	}
	role, err := w.Loader.Role(name, RoleSearch{PlaybookDir: site.Playbook.Dir, From: site.roleDir(), Collections: site.Collections}, entry)
	if !w.readable(at, err) || !w.firstTime(roleKey{dir: role.Dir, entry: entry}) {
		return
	}
	site.Role, site.Collections = role, role.Collections
	if w.Role != nil {
		w.Role(site)
	}
	w.uses(site, role.Dependencies)
	w.tasks(site, role.Tasks)
	site.Handler = true
	w.tasks(site, role.Handlers)
}

func (s *Site) roleDir() string {
	if s.Role == nil {
		return ""
	}
	return s.Role.Dir
}

func (w *walker) tasks(outer Site, tasks []*Task) {
	for _, task := range tasks {
		site := outer
		site.Collections = slices.Concat(task.Collections, outer.Collections)
		if w.Task != nil {
			w.Task(site, task)
		}
		if task.Kind == Module || task.Kind == Meta {
			continue
		}
		site.Parents = append([]*Task{task}, outer.Parents...)
		switch {
		case task.Kind == Block:
			w.tasks(site, slices.Concat(task.Block, task.Rescue, task.Always))
		case value.TraitsOf(task.Args)&value.HasTemplate != 0 || task.Problem != nil:
		case task.Kind == IncludeRole || task.Kind == ImportRole:
			w.role(site, task.Position, task.Args.Dig("name"), EntryFilesOf(task.Args))
		default:
			w.taskFile(site, task)
		}
	}
}

func (w *walker) taskFile(site Site, task *Task) {
	search := TaskSearch{PlaybookDir: site.Playbook.Dir, RoleDir: site.roleDir(), Import: task.Kind == ImportTasks, Handler: site.Handler}
	for _, parent := range site.Parents {
		search.Dirs = append(search.Dirs, parent.Dir())
	}
	path, err := w.Loader.FindTasks(value.Str(task.Args.Dig("file")), search)
	if !w.readable(task.Position, err) || !w.firstTime([2]string{search.RoleDir, path}) {
		return
	}
	if tasks, err := w.Loader.Tasks(path); w.readable(task.Position, err) {
		w.tasks(site, tasks)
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
