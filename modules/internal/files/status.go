package files

import (
	"cmp"
	"fmt"
	"io/fs"
	"os/user"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Status is what lstat or stat knows about a file.
type Status struct {
	unix.Stat_t
	// Mode is st_mode, whose width differs between systems.
	Mode uint32
}

// Stat reads the status of path, or with follow, of what it leads to.
func Stat(path string, follow bool) (*Status, error) {
	status, read := &Status{}, unix.Lstat
	if follow {
		read = unix.Stat
	}
	if err := read(path, &status.Stat_t); err != nil {
		return nil, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	status.Mode = widen(status.Stat_t.Mode)
	return status, nil
}

func widen[N uint16 | uint32](n N) uint32 { return uint32(n) }

// Is reports whether the file is of a kind, such as unix.S_IFDIR.
func (s *Status) Is(kind uint32) bool { return s.Mode&unix.S_IFMT == kind }

// Owner returns the name of the file's owner, or "".
func (s *Status) Owner() string {
	if account, err := user.LookupId(strconv.Itoa(int(s.Uid))); err == nil {
		return account.Username
	}
	return ""
}

// Group returns the name of the file's group, or "".
func (s *Status) Group() string {
	if group, err := user.LookupGroupId(strconv.Itoa(int(s.Gid))); err == nil {
		return group.Name
	}
	return ""
}

// State names what is at path as the file module does: absent, link, directory,
// hard or file.
func State(path string) string {
	switch status, err := Stat(path, false); {
	case err != nil:
		return "absent"
	case status.Is(unix.S_IFLNK):
		return "link"
	case status.Is(unix.S_IFDIR):
		return "directory"
	case status.Nlink > 1:
		return "hard"
	}
	return "file"
}

// Describe adds to result what Ansible tells of the file that it names, if that exists.
func Describe(result *value.Map, path string) *value.Map {
	status, err := Stat(path, false)
	if err != nil || !Exists(path) {
		return result
	}
	result.Update(value.MapOf(
		"uid", int(status.Uid), "gid", int(status.Gid),
		"owner", cmp.Or(status.Owner(), strconv.Itoa(int(status.Uid))),
		"group", cmp.Or(status.Group(), strconv.Itoa(int(status.Gid))),
		"mode", fmt.Sprintf("0%03o", status.Mode&Permissions), "state", State(path), "size", int(status.Size),
	))
	return result
}
