package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const noSELinux = "a container cannot change SELinux labels"

// Args returns own, followed by the arguments of every module that writes a file.
func Args(own ...plugin.Arg) []plugin.Arg {
	return append(own,
		plugin.Arg{Name: "mode"},
		plugin.Arg{Name: "owner", Type: plugin.String},
		plugin.Arg{Name: "group", Type: plugin.String},
		plugin.Arg{Name: "unsafe_writes", Type: plugin.Bool, Default: false, Env: "ANSIBLE_UNSAFE_WRITES"},
		plugin.Arg{Name: "attributes", Aliases: []string{"attr"}, Unsupported: "chattr flags are not set; use a command task"},
		plugin.Arg{Name: "seuser", Unsupported: noSELinux},
		plugin.Arg{Name: "serole", Unsupported: noSELinux},
		plugin.Arg{Name: "setype", Unsupported: noSELinux},
		plugin.Arg{Name: "selevel", Unsupported: noSELinux},
	)
}

// Attributes are what a task wants of a file besides its content. Zero fields
// leave the file as it is.
type Attributes struct {
	// Mode is an argument for the function Mode.
	Mode value.Value
	// Owner and Group are names or numbers.
	Owner, Group       string
	Accessed, Modified time.Time
}

// WithMode returns a with another mode.
func (a Attributes) WithMode(mode value.Value) Attributes {
	a.Mode = mode
	return a
}

// Apply gives the file at path the attributes. A link is not followed, and has
// only an owner and a group. In check mode the file need not exist.
func (e *Editor) Apply(path string, want Attributes) error {
	if want.Mode == nil && want.Owner == "" && want.Group == "" && want.Accessed.IsZero() && want.Modified.IsZero() {
		return nil
	}
	status, err := Stat(path, false)
	if err != nil {
		if e.call.CheckMode && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	// The owner goes first, because changing it clears the set-ID bits.
	if err := e.applyOwner(path, status, want); err != nil || status.Is(unix.S_IFLNK) {
		return err
	}
	if err := e.applyMode(path, status, want.Mode); err != nil {
		return err
	}
	if accessed, modified := e.timeDiffers("atime", want.Accessed, status.Atim), e.timeDiffers("mtime", want.Modified, status.Mtim); accessed || modified {
		return e.Do(path, func() error { return os.Chtimes(path, want.Accessed, want.Modified) })
	}
	return nil
}

func (e *Editor) timeDiffers(attribute string, want time.Time, has unix.Timespec) bool {
	if want.IsZero() || want.UnixNano() == has.Nano() {
		return false
	}
	e.Differs(attribute, Seconds(has), Seconds(unix.NsecToTimespec(want.UnixNano())))
	return true
}

// Seconds returns a time as results show it.
func Seconds(t unix.Timespec) float64 { return float64(t.Sec) + float64(t.Nsec)*1e-9 }

func (e *Editor) applyMode(path string, status *Status, argument value.Value) error {
	if argument == nil {
		return nil
	}
	mode, err := Mode(argument, status.Mode)
	if err != nil || !e.Differs("mode", Octal(status.Mode), Octal(mode)) {
		return err
	}
	return e.Do(path, func() error { return os.NewSyscallError("chmod "+path, unix.Chmod(path, mode)) })
}

func (e *Editor) applyOwner(path string, status *Status, want Attributes) error {
	uid, err := accountNumber(want.Owner, status.Uid, func(name string) (string, error) {
		account, err := user.Lookup(name)
		if err != nil {
			return "", fmt.Errorf("chown failed: failed to look up user %s", name)
		}
		return account.Uid, nil
	})
	if err != nil {
		return err
	}
	gid, err := accountNumber(want.Group, status.Gid, func(name string) (string, error) {
		group, err := user.LookupGroup(name)
		if err != nil {
			return "", fmt.Errorf("chgrp failed: failed to look up group %s", name)
		}
		return group.Gid, nil
	})
	if err != nil {
		return err
	}
	if newOwner, newGroup := e.Differs("owner", int(status.Uid), uid), e.Differs("group", int(status.Gid), gid); !newOwner && !newGroup {
		return nil
	}
	return e.Do(path, func() error { return os.Lchown(path, uid, gid) })
}

func accountNumber(name string, current uint32, lookup func(name string) (string, error)) (int, error) {
	if name == "" {
		return int(current), nil
	}
	if number, err := strconv.Atoi(name); err == nil {
		return number, nil
	}
	number, err := lookup(name)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(number)
}
