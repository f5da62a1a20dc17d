package files

import (
	"os"
	"path/filepath"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Abs resolves a path that a task may write to, or run a program in. A relative one starts
// at playbook_dir, where Ansible runs modules: the process's own folder is shared by all runs.
func Abs(scope plugin.Scope, path string) string {
	path = fromPlaybookDir(scope, path)
	_ = hosting.Of(scope).MakeWorkDir(path) // Permit reports the failure, if it comes to a write
	return path
}

// Source is Abs for a path that is only read. Where the run has a folder of its own, a
// relative path that is not in there may be the project's, and only a look at the folder itself makes it.
// Outside the operator's image, a path of the image's is the file that would be put there.
func Source(scope plugin.Scope, path string) string {
	own, workDir := fromPlaybookDir(scope, path), hosting.Of(scope).WorkDir
	if filepath.Clean(own) == workDir {
		return Abs(scope, own)
	}
	if workDir == "" || filepath.IsAbs(path) {
		return located(scope, own)
	}
	if shipped := filepath.Join(ProjectDir(scope), path); !isPresent(own) && isPresent(shipped) {
		return shipped
	}
	return own
}

// Local is Source for filters and tests, which Ansible does not run in a playbook's folder.
func Local(scope plugin.Scope, path string) string {
	if path == "" || hosting.Of(scope).WorkDir == "" {
		return located(scope, path)
	}
	return Source(scope, path)
}

func located(scope plugin.Scope, path string) string {
	if locate := hosting.Of(scope).Locate; locate != nil && filepath.IsAbs(path) {
		if here := locate(path); here != path && isPresent(here) {
			return here
		}
	}
	return path
}

// ProjectDir is the playbook's folder or, for a watch's role, the project's.
func ProjectDir(scope plugin.Scope) string {
	folders := scope.SearchPath()
	return folders[len(folders)-1]
}

func fromPlaybookDir(scope plugin.Scope, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	folder, _ := scope.Variable("playbook_dir")
	if text, ok := value.AsString(folder); ok {
		return filepath.Join(text, path)
	}
	return path
}

// isPresent is true for a broken link too.
func isPresent(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Real is Python's os.path.realpath: it follows links as far as they lead.
func Real(path string) string {
	const maxLinks = 40
	for range maxLinks {
		if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(folder, filepath.Base(path))
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return path
}

// Exists reports whether path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// SameFile reports whether two paths are names of one file. Links are not followed.
func SameFile(a, b string) bool {
	first, firstErr := os.Lstat(a)
	second, secondErr := os.Lstat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
