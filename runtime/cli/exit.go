package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/workspace"
)

// incomplete is the exit code of a preview that has passed over something.
const incomplete = 3

// exitError chooses the exit code. With a nil err, nothing more is printed.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return fmt.Sprintf("exit code %d", e.code) }

// report prints err and returns the exit code for it.
func report(err error) int {
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{code: 1, err: err}
	}
	if exit.err != nil {
		fmt.Fprintln(os.Stderr, "Error:", exit.err)
	}
	return exit.code
}

// exitCode returns what ansible-playbook exits with for an error from Play:
// 2 for a failed task, 4 for a file that cannot be parsed, 99 for an interruption, and else 1.
func exitCode(err error) int {
	failure, isFailure := errors.AsType[*engine.Failure](err)
	located, isLocated := errors.AsType[*playbook.Error](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return 99
	case errors.Is(err, workspace.ErrIncomplete):
		return incomplete
	case isFailure && !failure.Fatal:
		return 2
	case isLocated && located.Malformed:
		return 4
	}
	return 1
}
