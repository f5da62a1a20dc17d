package files

import (
	"os"
	"path/filepath"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Abs resolves a relative path from the playbook's folder, in which Ansible runs
// modules. The process's own folder is shared by all runs.
func Abs(scope plugin.Scope, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	folder, _ := scope.Variable("playbook_dir")
	if text, ok := value.AsString(folder); ok {
		return filepath.Join(text, path)
	}
	return path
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
