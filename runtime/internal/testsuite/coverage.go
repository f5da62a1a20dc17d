package testsuite

import (
	"cmp"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A census lists the project's own tasks that call a module, by their positions as the engine reports them.
type census struct {
	loader *playbook.Loader
	dir    string
	names  map[playbook.Position]string
}

func (c *census) add(tasks ...*playbook.Task) {
	for _, task := range tasks {
		c.add(slices.Concat(task.Block, task.Rescue, task.Always)...)
		at := task.Position
		if file, isOwn := strings.CutPrefix(at.File, c.dir+"/"); isOwn && task.Kind == playbook.Module {
			at.File = file
			c.names[at] = value.Str(cmp.Or[value.Value](task.Name, task.Action))
		}
	}
}

func (c *census) addFile(path string) {
	tasks, _ := c.loader.Tasks(path) // what holds no tasks has none to reach
	c.add(tasks...)
}

// addRole takes all of a role's files of tasks, since an include may compute its name.
func (c *census) addRole(site playbook.Site) {
	_ = filepath.WalkDir(filepath.Join(site.Role.Dir, "tasks"), func(path string, _ fs.DirEntry, _ error) error { // it skips what it cannot read
		if extension := filepath.Ext(path); extension == ".yml" || extension == ".yaml" {
			c.addFile(path)
		}
		return nil
	})
}

// ReportCoverage prints how many of the jobs' tasks the tests have reached, and names the others.
func (s *Suite) ReportCoverage(loader *playbook.Loader, jobs []reconcile.Job) {
	c := &census{loader: loader, dir: s.Dir, names: map[playbook.Position]string{}}
	playbooks := map[string]bool{}
	visitor := playbook.Visitor{
		Play: func(site playbook.Site) { playbooks[site.Playbook.Path] = true },
		Role: c.addRole,
		Task: func(_ playbook.Site, task *playbook.Task) { c.add(task) },
	}
	for _, job := range jobs {
		for _, book := range append(slices.Collect(maps.Values(job.Answers)), job.Main, job.Cleanup) {
			if book != nil {
				loader.Walk(book, visitor)
			}
		}
	}
	for at := range s.Reached {
		if _, known := c.names[at]; !known && !playbooks[s.abs(at.File)] { // in a file whose name was computed
			c.addFile(s.abs(at.File))
		}
	}
	// A file of which nothing was reached takes one line.
	byFile, reached := map[string][]playbook.Position{}, 0
	for at := range c.names {
		if byFile[at.File] = append(byFile[at.File], at); s.Reached[at] {
			reached++
		}
	}
	s.printf("\nThe tests reached %d of %d tasks.\n", reached, len(c.names))
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		all := len(byFile[file])
		missed := slices.DeleteFunc(byFile[file], func(at playbook.Position) bool { return s.Reached[at] })
		if len(missed) == all && all > 1 {
			s.printf("  not reached: %s: all %d tasks\n", file, all)
			continue
		}
		slices.SortFunc(missed, func(a, b playbook.Position) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
		for _, at := range missed {
			s.printf("  not reached: %s:%d: %s\n", file, at.Line, c.names[at])
		}
	}
}
