package python

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"os/exec"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
)

func TestTheRelayRunsACommandOnItsHost(t *testing.T) {
	here := &hosting.Remote{Run: func(ctx context.Context, command hosting.Exec) (int, error) {
		process := exec.CommandContext(ctx, command.Command[0], command.Command[1:]...)
		process.Stdin, process.Stdout, process.Stderr = command.Stdin, command.Stdout, command.Stderr
		_ = process.Run() // its code tells
		return process.ProcessState.ExitCode(), nil
	}}
	plugin, link := net.Pipe()
	served := make(chan error, 1)
	go func() { served <- serve(t.Context(), here, link) }()
	if _, err := io.WriteString(plugin, `{"line": "cat; exit 3", "stdin": "aGVsbG8="}`); err != nil {
		t.Fatal(err)
	}
	var answer struct {
		Failed bool
		Code   int
		Stdout []byte
	}
	if err := json.NewDecoder(plugin).Decode(&answer); err != nil || answer.Failed || answer.Code != 3 || string(answer.Stdout) != "hello" {
		t.Errorf("got %+v, %v", answer, err)
	}
	if err := <-served; err != nil {
		t.Error(err)
	}
}
