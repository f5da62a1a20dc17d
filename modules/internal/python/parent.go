package python

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var (
	//go:embed worker.py
	workerSource string
	//go:embed standin.py
	standInSource string
	//go:embed stateless.py
	statelessSource string
)

// A parent is the Python that imports plugins, and from which workers are forked. It
// never calls a plugin and is never told a run's data, so each worker starts clean.
type parent struct {
	*process
	// handoff carries each new worker's socket.
	handoff *net.UnixConn
	exited  chan struct{}
	// turn is held for one question and its answer.
	turn chan struct{}
	// imported holds the keys of the plugins that it has been told to import, and whether
	// each is stateless. imports counts them.
	imported sync.Map
	imports  atomic.Int64

	mu sync.Mutex
	// killed lists the workers to reap. Until then no other process can get their ids.
	killed []value.Value
}

// startParent starts Python. config is the ansible.cfg that applies, or "".
func startParent(config string) (*parent, error) {
	interpreter := interpreter()
	command := exec.Command(interpreter, "-B", "-c", workerSource, standInSource, statelessSource)
	if command.Err != nil {
		return nil, fmt.Errorf("it is written in Python and needs %s, which is not installed; build on the image's python target, or name an interpreter in PLAYBOOK_OPERATOR_PYTHON", interpreter)
	}
	socket, theirSocket, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirSocket.Close() }()
	handoff, theirHandoff, err := socketPair()
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	defer func() { _ = theirHandoff.Close() }()
	command.ExtraFiles = []*os.File{theirSocket, theirHandoff}
	// Importing Ansible makes a folder, by default in HOME, which a pod may not be able to write.
	command.Env = append(append([]string{"ANSIBLE_LOCAL_TEMP=" + os.TempDir()}, os.Environ()...), "PLAYBOOK_OPERATOR_CONFIG="+config)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("cannot start Python: %w; check PLAYBOOK_OPERATOR_PYTHON", errors.Join(err, socket.Close(), handoff.Close()))
	}
	p := &parent{process: newProcess(command.Process.Pid, socket), handoff: handoff, exited: make(chan struct{}), turn: make(chan struct{}, 1)}
	go func() {
		_ = command.Wait() // whoever asks it next learns that it has ended
		p.kill()
		_ = handoff.Close()
		close(p.exited)
	}()
	return p, nil
}

func (p *parent) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// errReplaced is for a caller that can try again with a new parent.
var errReplaced = fmt.Errorf("%w before the call began", errEnded)

// inTurn calls talk while nobody else does. If that fails, the parent has ended when inTurn returns.
func (p *parent) inTurn(ctx context.Context, talk func() error) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if !p.alive() {
		return errReplaced
	}
	err := talk()
	if err != nil {
		p.abort()
		<-p.exited
	}
	return err
}

// load imports a plugin for all later workers, and reports whether its code shows that a
// call leaves nothing behind. It leaves an exception for the call to report.
func (p *parent) load(ctx context.Context, key string, plugin *value.Map) (stateless bool, err error) {
	if known, done := p.imported.Load(key); done {
		return known.(bool), nil
	}
	err = p.inTurn(ctx, func() error {
		reply, err := p.ask(ctx, value.MapOf("load", plugin))
		stateless = reply.Bool("stateless")
		p.imports.Add(1)
		p.imported.Store(key, stateless)
		return err
	})
	return stateless, err
}

// fork returns a new worker, which must be passed to forget once it has been killed.
func (p *parent) fork(ctx context.Context) (worker *process, err error) {
	socket, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirs.Close() }()
	var reply *value.Map
	err = p.inTurn(ctx, func() (err error) {
		if _, _, err = p.handoff.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(theirs.Fd())), nil); err != nil {
			return errReplaced
		}
		// One run's end must not cost all others their parent.
		reply, err = p.ask(context.WithoutCancel(ctx), value.MapOf("fork", p.takeKilled()))
		return err
	})
	if err == nil && reply.Int("pid") <= 0 {
		err = fmt.Errorf("cannot start a Python worker: %s", reply.String("error"))
	}
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	return newProcess(reply.Int("pid"), socket), nil
}

// forget has a worker reaped before the next fork.
func (p *parent) forget(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.killed = append(p.killed, worker.pid)
}

func (p *parent) takeKilled() *value.List {
	p.mu.Lock()
	defer p.mu.Unlock()
	killed := value.NewList(p.killed...)
	p.killed = nil
	return killed
}

// reap takes the place of forget, and says how the worker ended.
func (p *parent) reap(ctx context.Context, worker *process) string {
	var reply *value.Map
	_ = p.inTurn(context.WithoutCancel(ctx), func() (err error) { // without a parent, it is not known
		reply, err = p.ask(context.WithoutCancel(ctx), value.MapOf("reap", worker.pid))
		return err
	})
	return cmp.Or(reply.String("status"), "for an unknown reason")
}
