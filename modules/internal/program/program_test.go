package program

import (
	"context"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/playbook-operator/playbook-operator/runtime/limit"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

func inShell(line string) Command { return Command{Argv: []string{Shell, "-c", line}} }

func TestEndlessOutputNamesTheLimit(t *testing.T) {
	_, err := Run(t.Context(), &plugin.Host{}, inShell("cat /dev/zero"))
	if passed, ok := errors.AsType[*limit.Error](err); !ok || passed.Limit != limit.ProgramOutput {
		t.Errorf("got %v", err)
	}
}

func TestChildrenEndWithTheContext(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reader.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = reader.Read(make([]byte, 1))
		cancel()
	}()
	command := inShell("sleep 3600 & printf x; wait")
	command.Stdout = writer
	if _, err := Run(ctx, &plugin.Host{}, command); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	_ = writer.Close()
	// The pipe ends only when the child that holds it has.
	if _, err := io.ReadAll(reader); err != nil {
		t.Error(err)
	}
}

func TestTheTasksEnvironmentBeatsTheRuns(t *testing.T) {
	t.Setenv("FIRST", "process")
	t.Setenv("SECOND", "process")
	host := &plugin.Host{ProgramEnv: func() ([]string, error) { return []string{"SECOND=run", "THIRD=run"}, nil }}
	command := inShell("echo $FIRST $SECOND $THIRD")
	command.Env = []string{"THIRD=task"}
	if got, err := Run(t.Context(), host, command); err != nil || got.Stdout != "process run task\n" {
		t.Errorf("got %q, %v", got.Stdout, err)
	}
}
