package playbook

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// ActionGroup lists the modules of a group that a collection's meta/runtime.yml
// defines, by their full names. A group that is not installed has none.
func (l *Loader) ActionGroup(name, playbookDir string) (actions []string, err error) {
	groups := []string{name}
	for i := 0; i < len(groups); i++ {
		end := strings.LastIndexByte(groups[i], '.')
		if end < 0 {
			continue
		}
		collection := groups[i][:end]
		qualified := func(name value.Value) string {
			if strings.Count(value.Str(name), ".") < 2 {
				return collection + "." + value.Str(name)
			}
			return value.Str(name)
		}
		runtime, err := l.collectionRuntime(collection, playbookDir)
		if err != nil {
			return nil, err
		}
		for _, entry := range runtime.List("action_groups", groups[i][end+1:]) {
			settings, isSettings := entry.(*value.Map)
			if !isSettings {
				actions = append(actions, qualified(entry))
			}
			for _, other := range AsList(settings.Dig("metadata", "extend_group")) {
				if !slices.Contains(groups, qualified(other)) {
					groups = append(groups, qualified(other))
				}
			}
		}
	}
	return actions, nil
}

func (l *Loader) collectionRuntime(collection, playbookDir string) (*value.Map, error) {
	for _, dir := range l.CollectionDirs(collection, playbookDir) {
		if path := filepath.Join(dir, "meta", "runtime.yml"); isFile(path) {
			return l.Vars(path)
		}
	}
	return nil, nil
}
