package playbook

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const collectionsFolder = "ansible_collections"

// A RoleSearch says from where a role is named.
type RoleSearch struct {
	PlaybookDir string
	// From is the folder of the role that names it, or empty. Its siblings are searched.
	From        string
	Collections []string
}

func (l *Loader) findRole(name string, search RoleSearch) (string, error) {
	what := "the role '" + name + "'"
	if name == "" {
		return "", errors.New("the role's name is empty")
	}
	if filepath.IsAbs(name) {
		return firstOf(what, IsDir, l.settings.Abs(name))
	}
	candidates := l.inCollections(name, "roles", search.PlaybookDir, search.Collections)
	for _, dir := range l.roleDirs(search) {
		candidates = append(candidates, l.settings.resolve(dir, name))
	}
	return firstOf(what, IsDir, candidates...)
}

func (l *Loader) roleDirs(search RoleSearch) []string {
	dirs := append([]string{filepath.Join(search.PlaybookDir, "roles")}, l.settings.RolesPath...)
	if search.From != "" {
		dirs = append(dirs, filepath.Dir(search.From))
	}
	return append(dirs, search.PlaybookDir, l.settings.Dir, filepath.Join(l.settings.Dir, "roles"))
}

// CollectionDirs lists the folders in which a collection, "namespace.name", may be installed.
func (l *Loader) CollectionDirs(collection, playbookDir string) []string {
	var dirs []string
	for _, root := range append([]string{filepath.Join(playbookDir, "collections")}, l.settings.CollectionsPath...) {
		if filepath.Base(root) != collectionsFolder {
			root = filepath.Join(root, collectionsFolder)
		}
		dirs = append(dirs, l.settings.resolve(root, strings.Replace(collection, ".", "/", 1)))
	}
	return dirs
}

// inCollections lists the paths that name could have in a part of a collection:
// the one that it names itself, or else those of collections.
func (l *Loader) inCollections(name, part, playbookDir string, collections []string) []string {
	if strings.Contains(name, "/") {
		return nil
	}
	if words := strings.Split(name, "."); len(words) >= 3 {
		name, collections = filepath.Join(words[2:]...), []string{words[0] + "." + words[1]}
	}
	var paths []string
	for _, collection := range collections {
		for _, dir := range l.CollectionDirs(collection, playbookDir) {
			paths = append(paths, filepath.Join(dir, part, name))
		}
	}
	return paths
}

// ImportedPlaybook reads the playbook that import_playbook names from the folder dir.
func (l *Loader) ImportedPlaybook(name, dir string) (*Playbook, error) {
	candidates := []string{l.settings.resolve(dir, name)}
	for _, path := range l.inCollections(name, "playbooks", dir, nil) {
		candidates = append(candidates, path+".yml", path+".yaml")
	}
	path, err := firstOf("the playbook '"+name+"'", isFile, candidates...)
	if err != nil {
		return nil, err
	}
	l.admitIfAbove(name, path)
	text, err := l.File(path)
	if err == nil {
		err = l.authors.Of(path, string(text)).Vouch(path)
	}
	if err != nil {
		return nil, err
	}
	return l.playbook(path)
}

// admitIfAbove takes what name reaches by going up for a part of the project. path is where it was found, or "".
func (l *Loader) admitIfAbove(name, path string) {
	if path != "" && strings.Contains(name, "../") {
		l.authors.AdmitNearby(path)
	}
}

// A TaskSearch says from where a file of tasks is named.
type TaskSearch struct {
	PlaybookDir, RoleDir string
	// Tasks are the task that names it and those that it lies in, nearest first.
	Tasks []*Task
	// WorkDir is the run's own folder, or empty.
	WorkDir string
	// Handler says that a handler names it.
	Handler bool
}

// FindTasks returns the path of a file of tasks. If there is none, the error wraps fs.ErrNotExist.
func (l *Loader) FindTasks(name string, search TaskSearch) (string, error) {
	paths := search.dirs()
	for i, dir := range paths {
		paths[i] = l.settings.resolve(dir, name)
	}
	path, err := firstOf("'"+name+"'", isFile, paths...)
	l.admitIfAbove(name, path)
	return path, err
}

func (search TaskSearch) dirs() []string {
	var inRole []string
	if search.RoleDir != "" {
		if search.Handler {
			inRole = append(inRole, filepath.Join(search.RoleDir, "handlers"))
		}
		inRole = append(inRole, filepath.Join(search.RoleDir, "tasks"), search.RoleDir)
	}
	tasks := slices.DeleteFunc(slices.Clone(search.Tasks), func(t *Task) bool { return t.Kind == Block })
	var dirs []string
	for _, task := range tasks {
		dirs = append(dirs, task.Dir())
	}
	first := 0
	if isIncluded := len(tasks) > 1 && (tasks[1].Kind == IncludeTasks || tasks[1].Kind == ImportTasks); isIncluded && tasks[0].Kind == ImportTasks {
		first = 1 // an import looks beside its own file before the role's folders, unless that file is the role's entry
	}
	dirs = slices.Insert(dirs, first, inRole...)
	if search.WorkDir != "" {
		dirs = append(dirs, search.WorkDir)
	}
	if search.RoleDir != "" {
		dirs = append(dirs, filepath.Join(search.PlaybookDir, "tasks"))
	}
	return append(dirs, search.PlaybookDir)
}

// FindFile looks for name in subfolder of each of dirs, and in the folder itself.
// If it is nowhere, the error wraps fs.ErrNotExist.
func (l *Loader) FindFile(dirs []string, subfolder, name string) (string, error) {
	var tried []string
	for _, dir := range dirs {
		places := []string{filepath.Join(dir, subfolder), dir}
		if parent := filepath.Dir(dir); filepath.Base(parent) == "tasks" {
			places = append([]string{parent}, places...)
		}
		for _, place := range places {
			path := l.settings.resolve(place, name)
			if name != "" && Exists(path) {
				l.admitIfAbove(name, path)
				return path, nil
			}
			tried = append(tried, path)
		}
	}
	return "", &NotFound{"'" + name + "'", tried}
}

// Locate returns nil if name, with one of extensions, is in one of dirs.
func (l *Loader) Locate(dirs []string, name string, extensions []string) *NotFound {
	absent := &NotFound{What: "'" + name + "'"}
	for _, dir := range dirs {
		if slices.ContainsFunc(extensions, func(extension string) bool { return Exists(l.settings.resolve(dir, name+extension)) }) {
			return nil
		}
		absent.Tried = append(absent.Tried, l.settings.resolve(dir, name))
	}
	return absent
}

func firstOf(what string, accept func(path string) bool, paths ...string) (string, error) {
	if i := slices.IndexFunc(paths, accept); i >= 0 {
		return paths[i], nil
	}
	return "", &NotFound{what, paths}
}

// NotFound is the error for a file or a role that is in none of its places.
type NotFound struct {
	What  string
	Tried []string
}

// Error starts with the words that playbooks look for in Ansible's message.
func (e *NotFound) Error() string {
	var places []string
	for _, path := range e.Tried {
		if !slices.Contains(places, path) {
			places = append(places, path)
		}
	}
	return "Could not find or access " + e.What + "; tried " + strings.Join(places, ", ")
}

func (*NotFound) Unwrap() error { return fs.ErrNotExist }

// Exists reports whether path names anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDir reports whether path names a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
