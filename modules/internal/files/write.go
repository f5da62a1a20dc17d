// Package files holds what the modules that touch the disk have in common:
// atomic writes, modes and owners, and the way results describe a file.
package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Write replaces the file at path in one step, so that no reader sees a part of
// it. A file that was there lends its mode and owner; a new one gets perm less
// the umask. prepare, if not nil, sees the finished scratch file first, and may
// adjust or refuse it. The caller has asked Host.Permit.
func Write(path string, content io.Reader, perm fs.FileMode, prepare func(scratch string) error) error {
	scratch := scratchName(path)
	file, err := os.OpenFile(scratch, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	if old, statErr := Stat(path, false); statErr == nil && old.Is(unix.S_IFREG) {
		_ = file.Chown(int(old.Uid), int(old.Gid)) // Only root may give a file away.
		err = unix.Chmod(scratch, old.Mode&Permissions)
	}
	if err == nil {
		_, err = io.Copy(file, content)
	}
	err = cmp.Or(err, file.Close())
	if err == nil && prepare != nil {
		err = prepare(scratch)
	}
	return commit(scratch, path, err)
}

// scratchName is beside path, so that renaming it crosses no file system.
func scratchName(path string) string {
	return filepath.Join(filepath.Dir(path), ".tmp"+rand.Text()[:12]+filepath.Ext(path))
}

func commit(scratch, path string, err error) error {
	if err == nil {
		err = os.Rename(scratch, path)
	}
	if err != nil {
		_ = os.Remove(scratch)
	}
	return err
}

// backup copies the file at path to a name beside it, and returns that name.
func backup(path string, now time.Time) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s.%d.%s~", path, os.Getpid(), now.Format("2006-01-02@15:04:05"))
	return name, Write(name, file, 0o600, func(scratch string) error {
		return cmp.Or(os.Chmod(scratch, info.Mode()), os.Chtimes(scratch, time.Time{}, info.ModTime()))
	})
}
