package python

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/playbook-operator/playbook-operator/runtime/limit"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var (
	//go:embed worker.py
	workerSource string
	//go:embed standin.py
	standInSource string
)

// A worker is one Python process. It reads and writes a line of JSON at a time,
// on pipes of their own, so that plugins may print. What they print is dropped:
// it could not be masked.
type worker struct {
	process  *exec.Cmd
	requests *os.File
	replies  *os.File
	lines    *bufio.Scanner
	exited   chan struct{}
}

func startWorker() (*worker, error) {
	interpreter := cmp.Or(os.Getenv("PLAYBOOK_OPERATOR_PYTHON"), "python3")
	process := exec.Command(interpreter, "-B", "-c", workerSource, standInSource)
	if process.Err != nil {
		return nil, fmt.Errorf("it is written in Python and needs %s, which is not installed; build on the image's python target, or name an interpreter in PLAYBOOK_OPERATOR_PYTHON", interpreter)
	}
	theirRequests, requests, err := os.Pipe()
	replies, theirReplies, otherErr := os.Pipe()
	process.ExtraFiles = []*os.File{theirRequests, theirReplies}
	// Importing Ansible makes a folder, by default in HOME, which a pod may not be able to write.
	process.Env = append([]string{"ANSIBLE_LOCAL_TEMP=" + os.TempDir()}, os.Environ()...)
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err = errors.Join(err, otherErr); err == nil {
		err = process.Start()
	}
	closeAll(theirRequests, theirReplies)
	if err != nil {
		closeAll(requests, replies)
		return nil, fmt.Errorf("cannot start Python: %w; check PLAYBOOK_OPERATOR_PYTHON", err)
	}
	w := &worker{process: process, requests: requests, replies: replies, lines: bufio.NewScanner(replies), exited: make(chan struct{})}
	w.lines.Buffer(nil, limit.ProgramOutput.Max())
	go func() {
		_ = process.Wait() // ask reports the state
		close(w.exited)
	}()
	return w, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // pipes hold nothing to lose
	}
}

func (w *worker) alive() bool {
	select {
	case <-w.exited:
		return false
	default:
		return true
	}
}

func (w *worker) stop() {
	if w.alive() {
		_ = syscall.Kill(-w.process.Process.Pid, syscall.SIGKILL)
	}
	closeAll(w.requests, w.replies)
	<-w.exited
}

// ask sends one message and reads one reply. After an error the worker is of no further use.
func (w *worker) ask(ctx context.Context, message *value.Map) (*value.Map, error) {
	line, err := value.AppendJSON(nil, message)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, w.stop)()
	if _, err = w.requests.Write(append(line, '\n')); err == nil && w.lines.Scan() {
		parsed, err := value.ParseJSON(w.lines.Text())
		reply, _ := parsed.(*value.Map)
		return reply, err
	}
	w.stop()
	if errors.Is(w.lines.Err(), bufio.ErrTooLong) {
		return nil, &limit.Error{Limit: limit.ProgramOutput}
	}
	return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("its Python worker ended (%s) and will be replaced", w.process.ProcessState))
}
