package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/modules/internal/shell"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An Editor makes one task's changes to the disk. It asks the host first, notes
// that something changed, and in check mode does only that. Its paths are absolute.
type Editor struct {
	// Wanted holds the task's mode, owner and group.
	Wanted Attributes
	// Changed says that something was, or would have been, changed.
	Changed bool
	// BackupFile is the copy that Save made for the backup argument.
	BackupFile string
	// Before and After hold the attributes that differed.
	Before, After *value.Map

	call *plugin.Call
}

// Edit returns the Editor for a module that declares Args.
func Edit(call *plugin.Call) *Editor {
	wanted := Attributes{Owner: call.Args.String("owner"), Group: call.Args.String("group")}
	if mode := call.Args.Dig("mode"); !value.Equal(mode, "") {
		wanted.Mode = mode
	}
	return &Editor{Wanted: wanted, Before: value.NewMap(0), After: value.NewMap(0), call: call}
}

// Do makes a change to path.
func (e *Editor) Do(path string, change func() error) error {
	if !e.call.CheckMode {
		if err := e.call.Host().Permit(plugin.WriteFile, path); err != nil {
			return err
		}
		if err := change(); err != nil {
			return err
		}
	}
	e.Changed = true
	return nil
}

// Differs reports whether an attribute has to change, and notes it for the diff.
func (e *Editor) Differs(attribute string, has, want value.Value) bool {
	if value.Equal(has, want) {
		return false
	}
	e.Before.Set(attribute, has)
	e.After.Set(attribute, want)
	return true
}

// MakeDirs makes the folders of path that are missing, each with the attributes.
func (e *Editor) MakeDirs(path string, want Attributes) error {
	if path = filepath.Clean(path); IsDir(path) || path == filepath.Dir(path) {
		return nil
	}
	if err := e.MakeDirs(filepath.Dir(path), want); err != nil {
		return err
	}
	// Unlike Mkdir, this lets another run make the folder first.
	if err := e.Do(path, func() error { return os.MkdirAll(path, 0o777) }); err != nil {
		return err
	}
	return e.Apply(path, want)
}

// Symlink makes path a symbolic link to target.
func (e *Editor) Symlink(target, path string) error {
	if current, err := os.Readlink(path); err == nil && current == target {
		return nil
	}
	return e.link(os.Symlink, target, path)
}

// HardLink makes path another name of the file at target.
func (e *Editor) HardLink(target, path string) error {
	if SameFile(target, path) {
		return nil
	}
	return e.link(os.Link, target, path)
}

func (e *Editor) link(link func(target, path string) error, target, path string) error {
	return e.Do(path, func() error {
		scratch := scratchName(path)
		err := commit(scratch, path, link(target, scratch))
		if refused, ok := errors.AsType[*os.LinkError](err); ok {
			refused.Old, refused.New = target, path
		}
		return err
	})
}

// Save writes the file at path with the attributes, as the task's backup,
// validate and unsafe_writes arguments direct.
func (e *Editor) Save(ctx context.Context, path string, content Content, want Attributes) error {
	return e.Do(path, func() error {
		if folder := filepath.Dir(path); !IsDir(folder) {
			return fmt.Errorf("Destination directory %s does not exist", folder) //nolint:staticcheck // Ansible's words.
		}
		r, err := content()
		if err != nil {
			return err
		}
		defer func() { _ = r.Close() }()
		// Until its mode is set, the file is nobody else's to read.
		perm := fs.FileMode(0o666)
		if want.Mode != nil {
			perm = 0o600
		}
		err = Write(path, Interruptible(ctx, r), perm, func(scratch string) error {
			if err := e.prepare(scratch, path, want); err != nil {
				return err
			}
			if err := e.validate(ctx, scratch); err != nil {
				return err
			}
			return e.BackUp(path)
		})
		if e.call.Args.Bool("unsafe_writes") && cannotReplace(err) {
			return e.overwrite(ctx, path, content, want)
		}
		return err
	})
}

// prepare gives the attributes to the file that will replace path. The mode is
// judged against the file that is there, or else against a new one.
func (e *Editor) prepare(scratch, path string, want Attributes) error {
	if err := e.Apply(scratch, want.WithMode(nil)); err != nil || want.Mode == nil {
		return err
	}
	current := 0o666 &^ Umask
	if status, err := Stat(path, false); err == nil && status.Is(unix.S_IFREG) {
		current = status.Mode
	}
	mode, err := Mode(want.Mode, current)
	if err != nil {
		return err
	}
	e.Differs("mode", Octal(current), Octal(mode))
	return os.NewSyscallError("chmod "+path, unix.Chmod(scratch, mode))
}

// cannotReplace recognises a file that is mounted, or whose folder is read-only.
func cannotReplace(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS)
}

func (e *Editor) overwrite(ctx context.Context, path string, content Content, want Attributes) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(content.CopyTo(ctx, file), file.Close(), e.Apply(path, want))
}

// BackUp copies the file at path, if it is there and the task asks for that.
func (e *Editor) BackUp(path string) (err error) {
	if e.call.Args.Bool("backup") && Exists(path) {
		e.BackupFile, err = backup(path, e.call.Host().Now())
	}
	return err
}

// Invalid is the error for new content that the validate command refused.
type Invalid struct{ program.Result }

func (i *Invalid) Error() string {
	return fmt.Sprintf("failed to validate: rc:%d error:%s", i.Code, i.Stderr)
}

func (e *Editor) validate(ctx context.Context, path string) error {
	command := e.call.Args.String("validate")
	if command == "" {
		return nil
	}
	if !strings.Contains(command, "%s") {
		return fmt.Errorf("validate must contain %%s: %s", command)
	}
	argv, err := shell.Split(command)
	if err != nil {
		return fmt.Errorf("validate: %w", err)
	}
	for i, word := range argv {
		argv[i] = strings.NewReplacer("%s", path, "%%", "%").Replace(word)
	}
	ran, err := program.Run(ctx, hosting.Of(e.call), program.Command{Argv: argv, Dir: Abs(e.call, ""), Env: e.call.Environment})
	if err == nil && ran.Code != 0 {
		return &Invalid{ran}
	}
	return err
}

// Result returns a module's result: changed, the pairs, and any backup_file.
func (e *Editor) Result(pairs ...value.Value) *value.Map {
	result := value.MapOf(append([]value.Value{"changed", e.Changed}, pairs...)...)
	if e.BackupFile != "" {
		result.Set("backup_file", e.BackupFile)
	}
	return result
}
