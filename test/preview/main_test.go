// Package preview_test holds render and diff to what a real API server and a
// running operator do.
package preview_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

// An outcome is how a command ended.
type outcome struct {
	stdout, stderr string
	code           int
}

// command runs playbook-operator in the sandbox's project. Only diff and play get a cluster.
func command(t *testing.T, s *operatortest.Sandbox, input string, arguments ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	program := exec.CommandContext(t.Context(), operatortest.Binary(t), arguments...)
	program.Dir, program.Env = s.Dir, []string{"PATH=" + os.Getenv("PATH")}
	if arguments[0] != "render" {
		program.Env = append(program.Env, "KUBECONFIG="+s.Kubeconfig)
	}
	program.Stdin, program.Stdout, program.Stderr = strings.NewReader(s.Expand(input)), &stdout, &stderr
	if err := program.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			t.Fatal(err)
		}
	}
	return outcome{stdout.String(), stderr.String(), program.ProcessState.ExitCode()}
}

// expect checks the exit code, and that stdout or stderr has each text. One that starts with ! must be in neither.
func (o outcome) expect(t *testing.T, code int, texts ...string) {
	t.Helper()
	all, fine := o.stdout+o.stderr, o.code == code
	for _, text := range texts {
		if absent, ok := strings.CutPrefix(text, "!"); ok == strings.Contains(all, absent) {
			t.Errorf("the output does not meet %q", text)
			fine = false
		}
	}
	if !fine {
		t.Fatalf("exit code %d, want %d, with this output:\n%s", o.code, code, all)
	}
}

// appProject gives a sandbox the kind App, which runs tasks.
func appProject(s *operatortest.Sandbox, watchOptions, tasks string) {
	s.Define(operatortest.Definition{Kind: "App"})
	s.Write("watches.yaml", "[{group: $GROUP, version: v1, kind: App, role: app, "+watchOptions+"}]")
	s.Write("roles/app/tasks/main.yml", tasks)
}

func app(spec string) string {
	return "{apiVersion: $GROUP/v1, kind: App, metadata: {name: shop, namespace: $NAMESPACE}, spec: " + spec + "}"
}
