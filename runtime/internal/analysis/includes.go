package analysis

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// names implements playbook.Visitor.Names. It returns only what exists.
func (t *tour) names(site playbook.Site, at Position, raw value.Value, dirs []string) (names []string) {
	scope := t.arrivals[at]
	if scope == nil {
		scope = t.scopeAt(site, nil)
	}
	fits, extensions := scope.includable(raw)
	unfollowed := false
	for _, s := range scope.Iterations() {
		options := possible.Given(s.Value(raw))
		var missing []*playbook.NotFound
		for _, name := range options {
			if !possible.IsKnown(name) {
				matches := s.glob(dirs, name, fits)
				names, unfollowed = append(names, matches...), unfollowed || len(matches) == 0
			} else if absent := t.Loader.Locate(dirs, name, extensions); absent == nil || isQualified(name) {
				names = append(names, name)
			} else if s.mustExist(name) {
				missing = append(missing, absent)
			}
		}
		s.reportMissing(at, missing, len(options), true)
	}
	if unfollowed && t.visitor.Unfollowed != nil {
		t.visitor.Unfollowed(scope, at, value.Str(raw))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isQualified reports whether name is that of a role or a playbook in a collection.
func isQualified(name string) bool {
	return strings.Count(name, ".") >= 2 && !strings.Contains(name, "/") && !isYAML(name)
}

func isYAML(name string) bool { return filepath.Ext(name) == ".yml" || filepath.Ext(name) == ".yaml" }

// includable tells the paths that raw could name from others that happen to fit
// it, and lists the extensions that the name may leave out.
func (s *Scope) includable(raw value.Value) (fits func(path string) bool, extensions []string) {
	switch task := s.Task; {
	case task == nil && possible.Join(s.Play.Import) == possible.Join(raw):
		return s.isPlaybook, []string{""}
	case task != nil && (task.Kind == playbook.IncludeTasks || task.Kind == playbook.ImportTasks):
		return s.isTasks, []string{""}
	case task != nil && possible.Join(task.Args.Dig("name")) != possible.Join(raw):
		return s.isTasks, []string{"", ".yml", ".yaml"}
	}
	return isRole, []string{""}
}

func isRole(path string) bool { return playbook.IsDir(filepath.Join(path, "tasks")) }

func (s *Scope) isPlaybook(path string) bool {
	first := s.firstEntry(path)
	return first.Has("hosts") || first.Has("import_playbook")
}

func (s *Scope) isTasks(path string) bool {
	if filepath.Base(filepath.Dir(path)) == "tasks" {
		return isYAML(path) && (s.Task == nil || path != s.Task.Position.File)
	}
	first := s.firstEntry(path)
	return first != nil && !s.isPlaybook(path) && !first.Has("kind")
}

// firstEntry returns the mapping that starts a YAML file's list, or nil.
func (s *Scope) firstEntry(path string) *value.Map {
	if !isYAML(path) {
		return nil
	}
	if tasks, err := s.Loader.Tasks(path); err == nil && len(tasks) > 0 {
		return tasks[0].Raw
	}
	return nil
}
