package python

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A process is a Python that leads a session of its own. It reads and writes a line
// of JSON at a time, on a socket, so that plugins may print. What they print is
// dropped: it could not be masked.
type process struct {
	pid    int
	socket *net.UnixConn
	lines  *bufio.Scanner
	ending sync.Once
}

func newProcess(pid int, socket *net.UnixConn) *process {
	p := &process{pid: pid, socket: socket, lines: bufio.NewScanner(socket)}
	p.lines.Buffer(nil, limit.ProgramOutput.Max())
	return p
}

// socketPair returns our end of a new socket, and the end to hand to Python.
func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // no program may inherit these
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	near, theirs := os.NewFile(uintptr(ends[0]), "python"), os.NewFile(uintptr(ends[1]), "python")
	defer func() { _ = near.Close() }()
	connection, err := net.FileConn(near)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return connection.(*net.UnixConn), theirs, nil
}

// end kills the process, and leaves what it has started. Only the first call of end or abort does anything.
func (p *process) end() { p.kill(p.pid) }

// abort kills the process with its children. A new one may not lead its group yet.
func (p *process) abort() { p.kill(-p.pid, p.pid) }

func (p *process) kill(targets ...int) {
	p.ending.Do(func() {
		for _, target := range targets {
			_ = syscall.Kill(target, syscall.SIGKILL) // it may have ended
		}
		_ = p.socket.Close()
	})
}

// listens reports whether the process still has its end of the socket.
func (p *process) listens() bool {
	_, err := p.socket.Write(nil)
	return err == nil
}

var errEnded = errors.New("its Python process ended")

// ask sends one message and reads one reply. After an error the process has been aborted.
func (p *process) ask(ctx context.Context, message *value.Map) (_ *value.Map, err error) {
	defer func() {
		if err != nil {
			p.abort()
		}
	}()
	line, err := codec.AppendJSON(nil, message)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer program.AfterOwnTime(p.pid, time.Duration(limit.PythonSeconds.Max())*time.Second, func() { cancel(&limit.Error{Limit: limit.PythonSeconds}) })()
	stop := context.AfterFunc(ctx, p.abort)
	defer func() {
		if !stop() { // it must have ended before another run can get it
			p.abort()
		}
	}()
	if _, err = p.socket.Write(append(line, '\n')); err == nil && p.lines.Scan() {
		parsed, err := codec.ParseJSON(p.lines.Text())
		reply, _ := parsed.(*value.Map)
		return reply, err
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, &limit.Error{Limit: limit.ProgramOutput}
	}
	return nil, cmp.Or(context.Cause(ctx), errEnded)
}
