package python

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

//go:embed connection.py
var connectionSource []byte

// Remote implements hosting.Visitor.
func (b *bridge) Remote(module string) hosting.RemoteRun {
	return func(ctx context.Context, call *plugin.Call, on *hosting.Remote) (*value.Map, error) {
		return moduleRunner{&b.finder, found{moduleKind, module}, on}.run(ctx, call)
	}
}

// A relay runs the commands of Ansible's connection on a remote host, one at a time.
type relay struct {
	listener net.Listener
	cancel   context.CancelFunc
	// err is why a command did not run. It is set before done is closed.
	err  error
	done chan struct{}
}

// startRelay puts the connection plugin and its socket in scratch, which only this user can enter.
func startRelay(ctx context.Context, on *hosting.Remote, scratch string) (*relay, error) {
	folder := filepath.Join(scratch, "connection")
	if err := errors.Join(os.Mkdir(folder, 0o700), os.WriteFile(filepath.Join(folder, "through_operator.py"), connectionSource, 0o600)); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(scratch, "socket"))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	r := &relay{listener: listener, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		for link, err := listener.Accept(); err == nil; link, err = listener.Accept() {
			r.err = cmp.Or(r.err, serve(ctx, on, link))
		}
	}()
	return r, nil
}

// stop returns the error of the first command that did not run.
func (r *relay) stop() error {
	r.cancel()
	_ = r.listener.Close()
	<-r.done
	return r.err
}

func serve(ctx context.Context, on *hosting.Remote, link net.Conn) error {
	defer func() { _ = link.Close() }()
	defer context.AfterFunc(ctx, func() { _ = link.Close() })()
	var request struct {
		Line  string
		Stdin []byte
	}
	if err := json.NewDecoder(link).Decode(&request); err != nil {
		return err
	}
	command := program.Command{Argv: []string{program.ShellOn(on), "-c", request.Line}, Stdin: bytes.NewReader(request.Stdin), On: on}
	ran, err := program.RunRemote(ctx, command)
	return cmp.Or(err, json.NewEncoder(link).Encode(struct {
		Failed         bool
		Code           int
		Stdout, Stderr []byte
	}{err != nil, ran.Code, []byte(ran.Stdout), []byte(ran.Stderr)}))
}

// aim points an ad-hoc task at the relay.
func (m moduleRunner) aim(command *program.Command, scratch string) {
	command.Argv[1] = "remote"
	command.Argv = append(command.Argv, "--inventory", "remote,", "--connection", "through_operator")
	command.Env = append(command.Env,
		"ANSIBLE_CONNECTION_PLUGINS="+filepath.Join(scratch, "connection"), "ANSIBLE_INVENTORY_ENABLED=host_list",
		"ANSIBLE_PIPELINING=true", "ANSIBLE_REMOTE_TEMP=/tmp", "ANSIBLE_PYTHON_INTERPRETER=auto_silent")
}
