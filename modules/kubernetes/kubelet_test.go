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

	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// startKubelet serves a kubelet's log and exec endpoints on loopback, and
// returns the variables with which pod.yml registers it as a Node. Commands run
// on this machine, in the folder "remote".
func startKubelet(t *testing.T) map[string]any {
	t.Helper()
	remote := t.TempDir()
	mux := http.NewServeMux()
	mux.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "%s/%s?%s\n", r.PathValue("pod"), r.PathValue("container"), r.URL.RawQuery)
	})
	mux.HandleFunc("/exec/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		if err := serveExec(w, r, remote); err != nil {
			t.Errorf("the stand-in kubelet: %v", err)
		}
	})
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	return map[string]any{"kubelet_port": server.Listener.Addr().(*net.TCPAddr).Port, "remote": remote, "here": t.TempDir()}
}

func serveExec(w http.ResponseWriter, r *http.Request, folder string) error {
	if _, err := httpstream.Handshake(r, w, []string{"v4.channel.k8s.io"}); err != nil {
		return err
	}
	opened := make(chan httpstream.Stream, 4)
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			opened <- stream
		}()
		return nil
	})
	if connection == nil {
		return errors.New("the connection was not upgraded")
	}
	defer func() { _ = connection.Close() }()

	query := r.URL.Query()
	streams := map[string]httpstream.Stream{}
	for range 1 + len(query["input"]) + len(query["output"]) + len(query["error"]) {
		select {
		case stream := <-opened:
			streams[stream.Headers().Get("streamType")] = stream
		case <-connection.CloseChan():
			return errors.New("the connection closed before its streams were open")
		}
	}
	command := exec.CommandContext(r.Context(), query["command"][0], query["command"][1:]...)
	command.Dir = folder
	command.Env = append(command.Environ(), "CONTAINER="+r.PathValue("container"))
	command.Stdin, command.Stdout, command.Stderr = streams["stdin"], streams["stdout"], streams["stderr"]
	if r.PathValue("container") == "bare" && query["command"][0] == "find" {
		command.Err = exec.ErrNotFound
	}
	_, err := io.WriteString(streams["error"], execStatus(command.Run()))
	return err
}

func execStatus(err error) string {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Sprintf(`{"status":"Failure","reason":"NonZeroExitCode","details":{"causes":[{"reason":"ExitCode","message":"%d"}]}}`, exit.ExitCode())
	}
	if err != nil {
		return fmt.Sprintf(`{"status":"Failure","message":%q}`, err)
	}
	return `{"status":"Success"}`
}

func TestExec(t *testing.T) { play(t, "exec.yml", startKubelet(t), nil) }

func TestLog(t *testing.T) { play(t, "log.yml", startKubelet(t), nil) }

func TestCopy(t *testing.T) { play(t, "copy.yml", startKubelet(t), nil) }
