package filters

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/playbook-operator/playbook-operator/internal/expand"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/internal/vault"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var pathTests = []plugin.Test{
	{Name: "abs", Aliases: []string{"is_abs"}, Doc: "The path is absolute.", Apply: isAbs},
	{Name: "exists", Doc: "The path leads to something.", Apply: fileTest(os.Stat, anyMode)},
	{Name: "link_exists", Doc: "The path exists, if only as a broken link.", Apply: fileTest(os.Lstat, anyMode)},
	{Name: "file", Aliases: []string{"is_file"}, Doc: "The path leads to a regular file.", Apply: fileTest(os.Stat, fs.FileMode.IsRegular)},
	{Name: "directory", Aliases: []string{"is_dir"}, Doc: "The path leads to a folder.", Apply: fileTest(os.Stat, fs.FileMode.IsDir)},
	{
		Name: "link", Aliases: []string{"is_link"}, Doc: "The path is a symbolic link.",
		Apply: fileTest(os.Lstat, func(mode fs.FileMode) bool { return mode&fs.ModeSymlink != 0 }),
	},
	{Name: "vaulted_file", Doc: "The path leads to a file that is an Ansible Vault.", Apply: isVaultedFile},
	{Name: "mount", Aliases: []string{"is_mount"}, Doc: "The path is a mount point.", Apply: pathTest(isMountPoint)},
	{
		Name: "same_file", Aliases: []string{"is_same_file"}, Doc: "Two paths lead to one file.", Signature: takes(required("f2")),
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
			var r reader
			a, aErr := os.Stat(files.Local(scope, r.text(input, theInput)))
			b, bErr := os.Stat(files.Local(scope, r.text(args.Values[0], "the other path")))
			r.check(cmp.Or(aErr, bErr))
			return r.err == nil && os.SameFile(a, b), r.err
		},
	},
}

func isAbs(_ plugin.Scope, input value.Value, _ plugin.Arguments) (bool, error) {
	var r reader
	p := r.text(input, theInput)
	return path.IsAbs(p), r.err
}

func isVaultedFile(scope plugin.Scope, input value.Value, _ plugin.Arguments) (bool, error) {
	const headerSize = 32
	start := make([]byte, headerSize)
	file, err := os.OpenFile(files.Local(scope, asText(input)), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe must not hold the run
	if err == nil {
		defer func() { _ = file.Close() }()
		_, err = file.ReadAt(start, 0)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return false, failf("Cannot test if the file is a vault: %w", errors.Unwrap(err))
	}
	return vault.IsEncrypted(start), nil
}

func pathTest(holds func(path string) bool) testFunc {
	return func(scope plugin.Scope, input value.Value, _ plugin.Arguments) (bool, error) {
		var r reader
		p := r.text(input, theInput)
		return holds(files.Local(scope, p)), r.err
	}
}

func fileTest(stat func(string) (fs.FileInfo, error), holds func(fs.FileMode) bool) testFunc {
	return pathTest(func(p string) bool {
		info, err := stat(p)
		return err == nil && holds(info.Mode())
	})
}

func anyMode(fs.FileMode) bool { return true }

func isMountPoint(p string) bool {
	var self, parent syscall.Stat_t
	if syscall.Lstat(p, &self) != nil || self.Mode&syscall.S_IFMT == syscall.S_IFLNK || syscall.Lstat(p+"/..", &parent) != nil {
		return false
	}
	return self.Dev != parent.Dev || self.Ino == parent.Ino
}

// As many links as Linux follows in one path.
const mostLinks = 40

// realPath follows the links that exist, and keeps the rest of p as it is.
func realPath(p string) string {
	resolved := "/"
	if here, err := os.Getwd(); err == nil && !path.IsAbs(p) {
		p = here + "/" + p
	}
	for links := 0; p != ""; {
		var name string
		name, p, _ = strings.Cut(p, "/")
		next := path.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || links == mostLinks {
			resolved = next
			continue
		}
		if p, links = target+"/"+p, links+1; path.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved
}

func expandUser(p string) value.Value { return expand.User(p) }

// What the environment holds is not the author's, so it is never evaluated.
func expandVariables(scope plugin.Scope, input value.Value, _ plugin.Arguments) (_ value.Value, err error) {
	text, ok := value.AsString(input)
	if !ok {
		return nil, wrongType(theInput, "text", input)
	}
	expanded := expand.Variables(text, func(name string) (string, bool) {
		setting, found, failure := program.Variable(hosting.Of(scope), name)
		err = cmp.Or(err, failure)
		return setting, found
	})
	if expanded != text {
		return taint.MarkOrigin(taint.Data(expanded), trait.Outside), err
	}
	return text, err
}

func resolved(scope plugin.Scope, p string) value.Value { return realPath(files.Local(scope, p)) }

// matchingFiles keeps the paths as relative as the pattern is.
func matchingFiles(scope plugin.Scope, pattern string) value.Value {
	folders := []string{""}
	if own := hosting.Of(scope).WorkDir; own != "" && !path.IsAbs(pattern) {
		folders = []string{own + "/", files.ProjectDir(scope) + "/"}
	}
	var matches []string
	for _, folder := range folders {
		for _, match := range files.Glob(folder, pattern) {
			matches = append(matches, strings.TrimPrefix(match, folder))
		}
		if len(matches) > 0 {
			break
		}
	}
	return taint.MarkData(value.Strings(matches))
}
