package workspace

import (
	"context"
	"crypto/sha256"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Save is a change to a project's files.
type Save struct {
	// Files are those that a run reads afresh. They are relative to the project's folder, where they are in it.
	Files []string
	// Jobs are those that may use one of them.
	Jobs []reconcile.Job
	// Restart has those that are read only at start-up.
	Restart []string
}

// The files are polled. That works on every file system and with every editor's way of saving,
// and takes a save of several files as one.
const (
	savePoll   = 300 * time.Millisecond
	mostPolled = 20000
)

type fileState struct {
	size     int64
	modified time.Time
	digest   [sha256.Size]byte
}

// FollowSaves makes each run read its playbook afresh. The function that it returns
// calls saved for each change of the files' content from now on, until ctx ends.
func (p *Project) FollowSaves(jobs []reconcile.Job, watchesFile string) func(ctx context.Context, saved func(Save)) {
	p.Engine.Reread = true
	watchesFile = p.Settings.Abs(p.watchesFile(watchesFile))
	roots := []string{p.dir}
	for _, job := range jobs {
		for _, path := range p.sourcesOf(job).paths {
			if !strings.HasPrefix(path, p.dir+"/") && !slices.Contains(roots, path) {
				roots = append(roots, path)
			}
		}
	}
	known := scan(roots, nil)
	return func(ctx context.Context, saved func(Save)) {
		for wire.Pause(ctx, savePoll) == nil {
			now := scan(roots, known)
			all := maps.Clone(known)
			maps.Copy(all, now)
			changed := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return known[path].digest == now[path].digest })
			if known = now; len(changed) > 0 {
				saved(p.saveOf(changed, jobs, watchesFile))
			}
		}
	}
}

// scan reads only the files that differ from those known.
func scan(roots []string, known map[string]fileState) map[string]fileState {
	found, left := map[string]fileState{}, mostPolled
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // it skips what it cannot read
			inside := strings.TrimPrefix(path, root)
			switch left--; {
			case left < 0:
				return fs.SkipAll
			case err != nil:
				return nil
			case entry.IsDir() && path != root && (entry.Name()[0] == '.' || slices.Contains(notPlayed, inside)):
				return fs.SkipDir
			case entry.IsDir() || !isSource(path, inside):
				return nil
			}
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				state := known[path]
				if state.size != info.Size() || !state.modified.Equal(info.ModTime()) {
					content, _ := os.ReadFile(path) // a run says why it cannot be read
					state = fileState{info.Size(), info.ModTime(), sha256.Sum256(content)}
				}
				found[path] = state
			}
			return nil
		})
	}
	return found
}

// notPlayed are the folders of a project that hold nothing that a run reads.
var notPlayed = []string{"/bin", "/bundle", "/config", "/molecule", "/node_modules", "/tests", "/vendor"}

// isSource is false for an editor's own files, and for what a playbook is unlikely to read.
func isSource(path, inside string) bool {
	if name := filepath.Base(path); strings.ContainsAny(name[:1], ".#") || strings.HasSuffix(name, "~") {
		return false
	}
	return slices.Contains([]string{".yml", ".yaml", ".json", ".j2"}, filepath.Ext(path)) || isPlugin(path) ||
		slices.ContainsFunc(strings.Split(filepath.Dir(inside), "/"), func(folder string) bool {
			return slices.Contains([]string{"templates", "files", "vars", "defaults", "group_vars", "host_vars"}, folder)
		})
}

// isPlugin tells a Python plugin from a script that a task copies or runs.
func isPlugin(path string) bool {
	folder := filepath.Base(filepath.Dir(path))
	inCollection := filepath.Base(filepath.Dir(filepath.Dir(path))) == "plugins"
	return filepath.Ext(path) == ".py" && (folder == "library" || folder == "module_utils" || strings.HasSuffix(folder, "_plugins") || inCollection)
}

// sources are the playbooks, files of tasks and folders of roles that a job runs.
type sources struct {
	paths []string
	// open says that there may be others.
	open bool
}

func (s sources) hold(file string) bool {
	return slices.ContainsFunc(s.paths, func(path string) bool { return file == path || strings.HasPrefix(file, path+"/") })
}

func (p *Project) sourcesOf(job reconcile.Job) (s sources) {
	add := func(path string) {
		if !s.hold(path) {
			s.paths = append(s.paths, path)
		}
	}
	for _, book := range []*playbook.Playbook{job.Main, job.Cleanup} {
		if book == nil {
			continue
		}
		add(book.Path)
		fresh, err := p.Loader.Reread(book)
		if s.open = s.open || err != nil; err != nil {
			continue
		}
		p.Loader.Walk(fresh, playbook.Visitor{
			Play:       func(site playbook.Site) { add(site.Playbook.Path) },
			Role:       func(site playbook.Site) { add(site.Role.Dir) },
			Task:       func(_ playbook.Site, task *playbook.Task) { add(task.Position.File) },
			Unreadable: func(playbook.Position, error) { s.open = true },
			Names: func(playbook.Site, playbook.Position, value.Value, []string) []string {
				s.open = true
				return nil
			},
		})
	}
	return s
}

// saveOf takes a file that is no job's own, such as a template beside the playbooks, to be every job's.
func (p *Project) saveOf(changed []string, jobs []reconcile.Job, watchesFile string) (save Save) {
	needsRestart := func(path string) bool { return path == watchesFile || isPlugin(path) }
	for _, path := range changed {
		if name := strings.TrimPrefix(path, p.dir+"/"); needsRestart(path) {
			save.Restart = append(save.Restart, name)
		} else {
			save.Files = append(save.Files, name)
		}
	}
	changed = slices.DeleteFunc(changed, needsRestart)
	all := make([]sources, len(jobs))
	for i, job := range jobs {
		all[i] = p.sourcesOf(job)
	}
	for i, job := range jobs {
		if slices.ContainsFunc(changed, func(path string) bool {
			return all[i].open || all[i].hold(path) || !slices.ContainsFunc(all, func(s sources) bool { return s.hold(path) })
		}) {
			save.Jobs = append(save.Jobs, job)
		}
	}
	return save
}
