// Package kubelet stands in for containers behind a real API server: it reports
// workloads as ready, and speaks a kubelet's side of exec.
package kubelet

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"

	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
	"k8s.io/streaming/pkg/httpstream/wsstream"
)

// The patterns of the paths that the API server asks for.
const (
	ExecPath = "/exec/{namespace}/{pod}/{container}"
	LogsPath = "/containerLogs/{namespace}/{pod}/{container}"
)

// A Command is what a client wants run. Streams that it did not ask for may be nil.
type Command struct {
	Arguments      []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// An ExitCode is how a command that was never a process fails.
type ExitCode int

func (c ExitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// ServeExec answers a request for ExecPath by calling run, whose error goes to
// the client: an ExitCode or *exec.ExitError as an exit code. Its own error is the protocol's.
func ServeExec(w http.ResponseWriter, r *http.Request, run func(Command) error) error {
	if wsstream.IsWebSocketRequest(r) {
		return serveWebSocket(w, r, run)
	}
	return serveSPDY(w, r, run)
}

const protocol = "v4.channel.k8s.io"

// serveWebSocket serves Python's client, which the API server passes straight through.
func serveWebSocket(w http.ResponseWriter, r *http.Request, run func(Command) error) error {
	const read, write = wsstream.ReadChannel, wsstream.WriteChannel
	connection := wsstream.NewConn(map[string]wsstream.ChannelProtocolConfig{
		protocol: {Binary: true, Channels: []wsstream.ChannelType{read, write, write, write}},
	})
	_, streams, err := connection.Open(w, r)
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	command := Command{Arguments: r.URL.Query()["command"], Stdin: streams[0], Stdout: streams[1], Stderr: streams[2]}
	_, err = io.WriteString(streams[3], execStatus(run(command)))
	return err
}

func serveSPDY(w http.ResponseWriter, r *http.Request, run func(Command) error) error {
	if _, err := httpstream.Handshake(r, w, []string{protocol}); err != nil {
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
	command := Command{Arguments: query["command"], Stdin: streams["stdin"], Stdout: streams["stdout"], Stderr: streams["stderr"]}
	_, err := io.WriteString(streams["error"], execStatus(run(command)))
	return err
}

func execStatus(err error) string {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = ExitCode(exit.ExitCode())
	}
	if code, ok := errors.AsType[ExitCode](err); ok {
		return fmt.Sprintf(`{"status":"Failure","reason":"NonZeroExitCode","details":{"causes":[{"reason":"ExitCode","message":"%d"}]}}`, int(code))
	}
	if err != nil {
		return fmt.Sprintf(`{"status":"Failure","message":%q}`, err)
	}
	return `{"status":"Success"}`
}
