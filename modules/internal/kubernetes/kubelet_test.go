package kubernetes_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/kubelet"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// startKubelet serves a kubelet's log and exec endpoints on loopback, and
// returns the variables with which pod.yml registers it as a Node. Commands run
// on this machine, in the folder "remote".
func startKubelet(t *testing.T) map[string]any {
	t.Helper()
	remote := t.TempDir()
	mux := http.NewServeMux()
	mux.HandleFunc(kubelet.LogsPath, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "%s/%s?%s\n", r.PathValue("pod"), r.PathValue("container"), r.URL.RawQuery)
	})
	mux.HandleFunc(kubelet.ExecPath, func(w http.ResponseWriter, r *http.Request) {
		// Python's client hangs up on tar without waiting for its outcome.
		if err := serveExec(w, r, remote); err != nil && !errors.Is(err, net.ErrClosed) {
			t.Errorf("the stand-in kubelet: %v", err)
		}
	})
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	return map[string]any{"kubelet_port": server.Listener.Addr().(*net.TCPAddr).Port, "remote": remote, "here": t.TempDir(), "real_ansible": *realAnsible}
}

func serveExec(w http.ResponseWriter, r *http.Request, folder string) error {
	return kubelet.ServeExec(w, r, func(asked kubelet.Command) error {
		command := exec.CommandContext(r.Context(), asked.Arguments[0], asked.Arguments[1:]...)
		command.Dir = folder
		command.Env = append(command.Environ(), "CONTAINER="+r.PathValue("container"))
		command.Stdout, command.Stderr = asked.Stdout, asked.Stderr
		// Python's client never closes its input, so Run must not wait for the end of it.
		input, err := command.StdinPipe()
		if err != nil {
			return err
		}
		go func() {
			if asked.Stdin != nil {
				_, _ = io.Copy(input, asked.Stdin)
			}
			_ = input.Close()
		}()
		if r.PathValue("container") == "bare" && asked.Arguments[0] == "find" {
			command.Err = exec.ErrNotFound
		}
		return command.Run()
	})
}

func TestExec(t *testing.T) { play(t, "exec.yml", startKubelet(t), nil) }

func TestLog(t *testing.T) { play(t, "log.yml", startKubelet(t), nil) }

func TestCopy(t *testing.T) { play(t, "copy.yml", startKubelet(t), nil) }

func TestConnection(t *testing.T) { play(t, "connection.yml", startKubelet(t), nil) }

func TestConnectionInAnOperator(t *testing.T) {
	if *realAnsible {
		t.Skip("Ansible has no such guard")
	}
	elsewhere := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("a server that a resource chose was asked for %s", r.URL)
	}))
	defer elsewhere.Close()
	vars := startKubelet(t)
	vars["elsewhere"], vars["kubeconfig"] = elsewhere.URL, controlplane.ForTest(t).Kubeconfig
	play(t, "connection_guard.yml", vars, func(host *hosting.Host) { host.Resource = &plugin.Ref{Name: "sample"} })
}
