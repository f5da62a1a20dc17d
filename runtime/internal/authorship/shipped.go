package authorship

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/playbook-operator/playbook-operator/internal/value/trait"
)

// Runs can name files and roles without end, such as a temporary one each.
const mostRoots, mostShipped = 1000, 10000

// Admit adds files or folders to the places where the author keeps the project.
func (f *Files) Admit(paths ...string) {
	for _, path := range paths {
		f.mu.RLock()
		known := path == "" || slices.Contains(f.roots, path)
		f.mu.RUnlock()
		if !known {
			f.mu.Lock()
			if len(f.roots) < mostRoots {
				f.roots = append(f.roots, path)
			}
			f.mu.Unlock()
		}
	}
}

// AdmitNearby admits what the project reaches by going up with "..", unless that
// leads over the top of the file system, as the way to /tmp or a volume does.
func (f *Files) AdmitNearby(path string) {
	project := f.rootList()[0]
	top, _, _ := strings.Cut(strings.TrimPrefix(project, "/"), "/")
	switch folder := filepath.Dir(path); {
	case !isUnder(path, "/"+top):
	case isUnder(project, folder):
		f.Admit(path) // and not all that lies beside the project
	default:
		f.Admit(folder)
	}
}

func (f *Files) rootList() []string {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.Clip(f.roots)
}

// workTreeOf returns the Git work tree that dir is part of, or "".
func workTreeOf(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

func isUnder(path, root string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(root, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// isShipped reports whether no task can have written the file at path. One that is
// not the project's may be a mounted Secret, so its origin is Outside.
func (f *Files) isShipped(path string) (trait.Origin, bool) {
	info, err := os.Stat(path)
	if err != nil {
		return trait.Outside, false
	}
	if !f.inProject(path) {
		return trait.Outside, info.Mode().IsRegular() && isReadOnly(path, info)
	}
	// What is no regular file is a pipe that the command line named.
	return trait.Public, !info.Mode().IsRegular() || isReadOnly(path, info) || !f.journal.covers(changeTime(path, info))
}

func (f *Files) rememberShipped(path string, c Content) Content {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.shipped) >= mostShipped {
		clear(f.shipped)
	}
	f.shipped[path] = c
	return c
}

// inProject reports whether path is under a root, and on its volume. Another volume
// that is mounted there can outlast the container, and with that the journal.
func (f *Files) inProject(path string) bool {
	resolved := realPath(path)
	return slices.ContainsFunc(f.rootList(), func(root string) bool {
		inside := isUnder(path, root) || isUnder(resolved, realPath(root))
		// An overlay gives its own device only for folders.
		return path == root || inside && deviceOf(filepath.Dir(resolved)) == deviceOf(root)
	})
}

func deviceOf(folder string) uint64 {
	var status unix.Stat_t
	_ = unix.Stat(folder, &status) // zero is no folder's device
	return uint64(status.Dev)      //nolint:unconvert // its type depends on the system
}

// isReadOnly tells the files that this process cannot have written: those of a
// read-only mount, such as a ConfigMap's, and root's.
func isReadOnly(path string, info fs.FileInfo) bool {
	err := unix.Access(path, unix.W_OK)
	status, _ := info.Sys().(*syscall.Stat_t)
	roots := status != nil && status.Uid == 0 && os.Geteuid() != 0
	return errors.Is(err, unix.EROFS) || roots && errors.Is(err, unix.EACCES)
}

// changeTime returns when a file got its content. Archives and downloads set the time
// of modification as they like, but not that of creation. The inode's own time would
// not do alone, since a new mode or link changes that too.
func changeTime(path string, info fs.FileInfo) time.Time {
	created, inodeChanged := timesOf(path)
	switch modified := info.ModTime(); {
	case created.IsZero() || modified.After(inodeChanged):
		return inodeChanged
	case modified.After(created):
		return modified
	}
	return created
}

// walk visits the files under the roots. A project can lie in a huge folder, so it may give up.
func (f *Files) walk(visit func(path string, info fs.FileInfo)) {
	left, seen := 50000, map[string]bool{}
	roots := slices.Clone(f.rootList())
	slices.SortStableFunc(roots, func(a, b string) int { return len(b) - len(a) }) // roles before all that is around them
	for _, root := range roots {
		_ = filepath.WalkDir(realPath(root), func(path string, entry fs.DirEntry, err error) error { // it skips what it cannot read
			switch left--; {
			case left < 0:
				return fs.SkipAll
			case err != nil:
			case entry.IsDir() && (seen[path] || entry.Name() == ".git"):
				return fs.SkipDir
			case entry.IsDir():
				seen[path] = true
			default:
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
					visit(path, info)
				}
			}
			return nil
		})
	}
}

func (f *Files) indexSizes() map[int64][]string {
	bySize := map[int64][]string{}
	f.walk(func(path string, info fs.FileInfo) { bySize[info.Size()] = append(bySize[info.Size()], path) })
	return bySize
}

func (f *Files) changeTimes() (times []time.Time) {
	f.walk(func(path string, info fs.FileInfo) { times = append(times, changeTime(path, info)) })
	return times
}
