package program

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
)

func inShell(line string) Command { return Command{Argv: []string{Shell, "-c", line}} }

func TestEndlessOutputNamesTheLimit(t *testing.T) {
	_, err := Run(t.Context(), &hosting.Host{}, inShell("cat /dev/zero"))
	if passed, ok := errors.AsType[*limit.Error](err); !ok || passed.Limit != limit.ProgramOutput {
		t.Errorf("got %v", err)
	}
}

func TestChildrenEndWithTheContext(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	opened := make(chan *os.File, 1)
	go func() {
		reader, _ := os.Open(pipe) // this waits for the child
		opened <- reader
		cancel()
	}()
	if _, err := Run(ctx, &hosting.Host{}, inShell("sleep 3600 >"+pipe+" & wait")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	reader := <-opened
	defer func() { _ = reader.Close() }()
	// The pipe ends only when the child that holds it has.
	if _, err := io.ReadAll(reader); err != nil {
		t.Error(err)
	}
}

// A lateWriter stands for an operator that gets no processor for a while.
type lateWriter struct{ length int }

func (w *lateWriter) Write(p []byte) (int, error) {
	if w.length == 0 {
		time.Sleep(pipeGrace * 3 / 2)
	}
	w.length += len(p)
	return len(p), nil
}

func TestOutputThatIsReadLateIsWhole(t *testing.T) {
	command, late := inShell("head -c 60000 /dev/zero"), &lateWriter{}
	command.Stdout = late
	if _, err := Run(t.Context(), &hosting.Host{}, command); err != nil || late.length != 60000 {
		t.Errorf("got %d bytes and %v, want 60000", late.length, err)
	}
}

func TestABackgroundChildDoesNotHoldUpItsProgram(t *testing.T) {
	got, err := Run(t.Context(), &hosting.Host{}, inShell("sleep 3600 & echo $!"))
	child, _ := strconv.Atoi(strings.TrimSpace(got.Stdout))
	if err != nil || child <= 0 || syscall.Kill(child, syscall.SIGKILL) != nil {
		t.Errorf("got %q and %v, want the id of a child that lives on", got.Stdout, err)
	}
}

func TestTheTasksEnvironmentBeatsTheRuns(t *testing.T) {
	t.Setenv("FIRST", "process")
	t.Setenv("SECOND", "process")
	host := &hosting.Host{Setup: hosting.Setup{ProgramEnv: func() ([]string, error) { return []string{"SECOND=run", "THIRD=run"}, nil }}}
	command := inShell("echo $FIRST $SECOND $THIRD")
	command.Env = []string{"THIRD=task"}
	if got, err := Run(t.Context(), host, command); err != nil || got.Stdout != "process run task\n" {
		t.Errorf("got %q, %v", got.Stdout, err)
	}
}
