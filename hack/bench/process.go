package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/playbook-operator/playbook-operator/hack/internal/proc"
)

// A process is a running operator, measured together with all that it starts.
type process struct {
	command *exec.Cmd
	log     string
	// peakKiB is the highest PSS so far, and peakDataKiB that of its part that is no file.
	peakKiB, peakDataKiB atomic.Int64
	exited               chan struct{}
}

func startProcess(commandLine, kubeconfig string) (*process, error) {
	log, err := os.CreateTemp(filepath.Dir(kubeconfig), "operator-*.log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	command := exec.Command("sh", "-c", "exec "+commandLine)
	command.Dir, command.Stdout, command.Stderr = workload, log, log
	command.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "ANSIBLE_GATHERING=explicit")
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{command: command, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = command.Wait() // failure reads the state
		close(p.exited)
	}()
	go p.sampleMemory()
	return p, nil
}

func (p *process) stop() {
	_ = p.command.Process.Signal(syscall.SIGTERM) // it may have ended already
	<-p.exited
}

// failure describes a process that has ended.
func (p *process) failure() error {
	log, err := os.ReadFile(p.log)
	return errors.Join(err, fmt.Errorf("%s ended with %s:\n%s", p.command, p.command.ProcessState, log[max(0, len(log)-2000):]))
}

func (p *process) cpu() time.Duration { return proc.Tree(p.command.Process.Pid).CPU() }

func (p *process) sampleMemory() {
	for ticks := time.Tick(200 * time.Millisecond); ; {
		pss, data := proc.Tree(p.command.Process.Pid).Memory()
		p.peakKiB.Store(max(p.peakKiB.Load(), pss))
		p.peakDataKiB.Store(max(p.peakDataKiB.Load(), data))
		select {
		case <-ticks:
		case <-p.exited:
			return
		}
	}
}

func (p *process) peakMiB() float64     { return float64(p.peakKiB.Load()) / 1024 }
func (p *process) peakDataMiB() float64 { return float64(p.peakDataKiB.Load()) / 1024 }

// settle waits until the process has used next to no CPU for two seconds.
func (p *process) settle(ctx context.Context) error {
	for before := time.Duration(-1); ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-p.exited:
			return p.failure()
		case <-time.After(2 * time.Second):
		}
		now := p.cpu()
		if before >= 0 && now-before <= 20*time.Millisecond {
			return nil
		}
		before = now
	}
}
