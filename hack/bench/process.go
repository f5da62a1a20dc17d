package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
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

// procFields returns the words of the files under /proc/<pid> that match pattern.
// A process that has just ended has none.
func procFields(pid, pattern string) (fields []string) {
	paths, _ := filepath.Glob(filepath.Join("/proc", pid, pattern))
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		text := string(data)
		fields = append(fields, strings.Fields(text[strings.LastIndexByte(text, ')')+1:])...) // stat starts with "(name)"
	}
	return fields
}

// tree lists the ids of the process and its descendants.
func (p *process) tree() []string {
	pids := []string{strconv.Itoa(p.command.Process.Pid)}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, procFields(pids[i], "task/*/children")...)
	}
	return pids
}

// cpu is the user and system time so far, with that of children that have ended.
func (p *process) cpu() (total time.Duration) {
	const firstTime, times, tick = 11, 4, 10 * time.Millisecond
	for _, pid := range p.tree() {
		if fields := procFields(pid, "stat"); len(fields) >= firstTime+times {
			for _, field := range fields[firstTime : firstTime+times] {
				ticks, _ := strconv.Atoi(field)
				total += time.Duration(ticks) * tick
			}
		}
	}
	return total
}

func (p *process) sampleMemory() {
	for ticks := time.Tick(200 * time.Millisecond); ; {
		totals := map[string]int64{}
		for _, pid := range p.tree() {
			fields := procFields(pid, "smaps_rollup")
			for i := 1; i < len(fields); i++ {
				kib, _ := strconv.ParseInt(fields[i], 10, 64) // 0 for a name or a unit
				totals[fields[i-1]] += kib
			}
		}
		p.peakKiB.Store(max(p.peakKiB.Load(), totals["Pss:"]))
		p.peakDataKiB.Store(max(p.peakDataKiB.Load(), totals["Pss_Anon:"]))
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
