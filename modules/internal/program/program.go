// Package program runs the programs that tasks and lookups start.
package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/playbook-operator/playbook-operator/internal/expand"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/modules/internal/shell"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Shell is the interpreter of command lines.
const Shell = "/bin/sh"

// A Command is a program and what it is given.
type Command struct {
	Argv []string
	// Expand passes each word through the function Expand.
	Expand bool
	Dir    string
	// Env holds NAME=value settings, which beat the process's and the run's.
	Env   []string
	Stdin io.Reader
	// Stdout, when set, receives the output in place of Result.Stdout.
	Stdout io.Writer
	// On is the host to run on, or nil for this machine. Its connection asks for any permission.
	On *hosting.Remote
}

// A Result is what a program left behind.
type Result struct {
	Stdout, Stderr string
	// Code is the exit code, or minus the signal that ended the program.
	Code int
}

// A StartError says that the program could not be started.
type StartError struct {
	Name  string
	Errno syscall.Errno
}

func (e *StartError) Error() string { return Errno(e.Errno) + ": " + value.Repr(value.Bytes(e.Name)) }

// Errno prints a system error as Python does, which playbooks match on.
func Errno(errno syscall.Errno) string {
	text := errno.Error()
	return fmt.Sprintf("[Errno %d] %s", int(errno), strings.ToUpper(text[:1])+text[1:])
}

var programs = &queue{mostWorking: limit.Programs.Max(), mostAlive: limit.LivePrograms.Max()}

// Run starts the command in a process group of its own, and waits for it. The
// whole group is killed when ctx ends or the output passes its limit. A program
// that exits with any code is not an error.
func Run(ctx context.Context, host *hosting.Host, command Command) (Result, error) {
	if host.Answers != nil {
		if answer := host.Answers.Program(command.Argv); answer != nil && command.Stdout != nil {
			_, err := io.WriteString(command.Stdout, answer.Stdout)
			return Result{Stderr: answer.Stderr, Code: answer.Code}, err
		} else if answer != nil {
			return Result(*answer), nil
		}
	}
	if command.On != nil {
		return RunRemote(ctx, command)
	}
	if err := host.Permit(plugin.StartProgram, shell.Join(command.Argv)); err != nil {
		return Result{}, err
	}
	env, err := environment(host, command.Env)
	if err != nil {
		return Result{}, err
	}
	if command.Expand {
		command.Argv = slices.Clone(command.Argv)
		for i, word := range command.Argv {
			command.Argv[i] = expand.Path(word, func(name string) (string, bool) { return lookupEnv(env, name) })
		}
	}
	path, err := find(command.Argv[0], Getenv(env, "PATH"), command.Dir)
	if err != nil {
		return Result{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &capture{ctx: ctx, stop: stop}, &capture{ctx: ctx, stop: stop}
	cmd := exec.CommandContext(ctx, path)
	cmd.Args, cmd.Dir, cmd.Env = command.Argv, command.Dir, env
	cmd.Stdin = command.Stdin
	// A new session has no terminal either, so a prompt fails and does not hang.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = pipeGrace
	defer host.Idle()()
	err = runInTurn(ctx, ownerOf(host.Resource), cmd, cmp.Or[io.Writer](command.Stdout, stdout), stderr)
	if cmd.Process == nil {
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			return Result{}, &StartError{Name: command.Argv[0], Errno: errno}
		}
		return Result{}, cmp.Or(context.Cause(ctx), err)
	}
	if cause := context.Cause(ctx); cause != nil {
		_ = cmd.Cancel() // Children may have outlived the program.
		return Result{}, cause
	}
	if cmd.ProcessState == nil {
		return Result{}, err
	}
	result := Result{Stdout: stdout.kept.String(), Stderr: stderr.kept.String(), Code: cmd.ProcessState.ExitCode()}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Code = -int(status.Signal())
	}
	return result, nil
}

// runInTurn waits for a place among the programs of all runs, and then runs cmd.
func runInTurn(ctx context.Context, of owner, cmd *exec.Cmd, stdout, stderr io.Writer) error {
	turn, err := programs.enter(ctx, of)
	if err != nil {
		return err
	}
	defer programs.leave(turn)
	var outputs []*output
	defer func() { finish(outputs...) }()
	for _, to := range []io.Writer{stdout, stderr} {
		o, err := newOutput(to)
		if err != nil {
			return err
		}
		outputs = append(outputs, o)
	}
	cmd.Stdout, cmd.Stderr = outputs[0].writer, outputs[1].writer
	if err := cmd.Start(); err != nil {
		return err
	}
	programs.started(turn, cmd.Process.Pid)
	return cmd.Wait()
}

// find looks for a program in the folders of searchPath, which a task may have
// changed. Relative folders start at dir. The error is a *StartError.
func find(name, searchPath, dir string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	if searchPath == "" {
		searchPath = "/bin:/usr/bin"
	}
	errno := syscall.ENOENT
	for _, folder := range filepath.SplitList(searchPath) {
		if !filepath.IsAbs(folder) {
			folder, _ = filepath.Abs(filepath.Join(dir, folder))
		}
		path, err := exec.LookPath(filepath.Join(folder, name))
		if err == nil {
			return path, nil
		}
		if errors.Is(err, fs.ErrPermission) {
			errno = syscall.EACCES
		}
	}
	return "", &StartError{Name: name, Errno: errno}
}
