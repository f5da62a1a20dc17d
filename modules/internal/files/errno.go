package files

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// AsPython rewords the system's refusal in err as Python prints it, since playbooks
// match on that: [Errno 2] No such file or directory: '/a'.
func AsPython(err error) error {
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok || strings.Contains(err.Error(), "[Errno ") {
		return err
	}
	ours, theirs := errno.Error(), program.Errno(errno)
	if refused, ok := errors.AsType[*fs.PathError](err); ok {
		ours, theirs = refused.Error(), theirs+": "+value.Repr(refused.Path)
	} else if refused, ok := errors.AsType[*os.LinkError](err); ok {
		ours, theirs = refused.Error(), theirs+": "+value.Repr(refused.Old)+" -> "+value.Repr(refused.New)
	}
	return &reworded{strings.Replace(err.Error(), ours, theirs, 1), err}
}

type reworded struct {
	text  string
	cause error
}

func (r *reworded) Error() string { return r.text }

func (r *reworded) Unwrap() error { return r.cause }
