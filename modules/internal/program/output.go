package program

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

// A background child may keep the pipes of a program that has ended. Its output
// is awaited only for so long.
const pipeGrace = time.Second

// An output is a pipe that is copied to a writer. The pipes of os/exec drop what is
// still in them when their time is up, which on a busy machine is the program's own output.
type output struct {
	reader, writer *os.File
	copied         chan struct{}
}

func newOutput(to io.Writer) (*output, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o := &output{reader, writer, make(chan struct{})}
	go func() {
		defer close(o.copied)
		defer func() { _ = reader.Close() }()
		if _, err := io.Copy(to, reader); errors.Is(err, os.ErrDeadlineExceeded) {
			_, _ = to.Write(o.rest()) // a writer knows of its own failure
		}
	}()
	return o, nil
}

// rest returns what is in the pipe now, without waiting for more.
func (o *output) rest() []byte {
	const largestPipe = 1 << 20
	buffer, length := make([]byte, largestPipe), 0
	if raw, err := o.reader.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) { length, _ = syscall.Read(int(descriptor), buffer) })
	}
	return buffer[:max(length, 0)]
}

// finish waits until all that a program wrote before it ended has been copied.
func finish(outputs ...*output) {
	for _, o := range outputs {
		// Either fails only if the pipe has ended already.
		_, _ = o.writer.Close(), o.reader.SetReadDeadline(time.Now().Add(pipeGrace))
	}
	for _, o := range outputs {
		<-o.copied
	}
}

// A capture keeps one stream of output, and stops the program at the limit.
type capture struct {
	ctx  context.Context
	kept bytes.Buffer
	stop context.CancelCauseFunc
}

func (c *capture) Write(p []byte) (int, error) {
	if err := c.makeRoom(len(p)); err != nil {
		c.stop(err)
		return 0, err
	}
	return c.kept.Write(p)
}

// makeRoom counts long output in the run's share of memory. Short output is counted
// only with the task's result, so that an ordinary program is never held up or stopped.
func (c *capture) makeRoom(bytes int) error {
	const short, copies = 256 << 10, 3
	if err := limit.ProgramOutput.Check(c.kept.Len() + bytes); err != nil || c.kept.Len()+bytes <= short {
		return err
	}
	// The runs that hold the memory may be waiting for this program's place. With
	// a deadline, this run gives way to them before long.
	ctx, cancel := context.WithTimeout(c.ctx, 5*time.Minute)
	defer cancel()
	return limit.ShareOf(ctx).Take(ctx, copies*bytes)
}
