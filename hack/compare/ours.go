package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/playbook-operator/playbook-operator/hack/internal/proc"
)

// A reconciler runs the cluster's resource once.
type reconciler func(ctx context.Context, c *cluster, log io.Writer) (outcome, error)

func operatorCommand(ctx context.Context, c *cluster, kubeconfig, program string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, arguments...)
	command.Dir, command.Env = c.Dir, c.environment(kubeconfig)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = time.Minute
	return command
}

// cpuOf is the time used by a command that has ended, and by the programs that it ran.
func cpuOf(command *exec.Cmd) time.Duration {
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}

// reconcileWith returns a reconciler that starts the operator, and stops it
// after the resource's first run. The CPU time is that of the whole process.
func reconcileWith(binary string) reconciler {
	return func(ctx context.Context, c *cluster, log io.Writer) (result outcome, err error) {
		cpu, err := withOperator(ctx, c, c.Kubeconfig, binary, log, func(_ proc.Tree, lines *bufio.Reader) (err error) {
			result, err = awaitRun(lines, c.watch.Kind, c.resource.GetName())
			return err
		})
		result.CPU = cpu
		return result, err
	}
}

// withOperator runs the operator while use reads its log, and returns its CPU time.
func withOperator(ctx context.Context, c *cluster, kubeconfig, binary string, log io.Writer, use func(proc.Tree, *bufio.Reader) error) (time.Duration, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	command := operatorCommand(running, c, kubeconfig, binary,
		"run", "--watches-file="+c.watchesFile, "--metrics-bind-address=0", "--health-probe-bind-address=0")
	output, err := command.StdoutPipe()
	if err != nil {
		return 0, err
	}
	command.Stderr = command.Stdout
	if err := command.Start(); err != nil {
		return 0, err
	}
	lines := bufio.NewReader(io.TeeReader(output, log))
	err = use(proc.Tree(command.Process.Pid), lines)
	stop()
	_, _ = io.Copy(io.Discard, lines) // for the log
	_ = command.Wait()                // reports that it was stopped
	return cpuOf(command), errors.Join(err, ctx.Err())
}

func awaitRun(log *bufio.Reader, kind, name string) (outcome, error) {
	var last []byte
	for {
		line, err := log.ReadBytes('\n')
		if err != nil {
			return outcome{}, fmt.Errorf("playbook-operator ended before the run did: %s", last)
		}
		last = line
		var entry struct {
			Msg, Kind, Name, Error, File string
			Line                         int
			recap
		}
		if json.Unmarshal(line, &entry) != nil || entry.Kind != kind || entry.Name != name {
			continue
		}
		if slices.Contains([]string{"Run succeeded", "Run requeued"}, entry.Msg) {
			return outcome{Recap: entry.recap}, nil
		}
		if slices.Contains([]string{"Run failed", "Run not completed"}, entry.Msg) {
			return outcome{Recap: entry.recap, Failure: fmt.Sprintf("%s:%d: %s", entry.File, entry.Line, entry.Error)}, nil
		}
	}
}
