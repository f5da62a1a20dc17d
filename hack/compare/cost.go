package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/playbook-operator/playbook-operator/hack/internal/proc"
)

const (
	// A resource is settled once so many runs in a row have been periodic.
	settlingRuns = 3
	settledRuns  = 40
	period       = "200ms"
	// mostRunsToSettle bounds a playbook that never does.
	mostRunsToSettle = 30
)

// A cost is that of one run, or the mean of several.
type cost struct {
	cpu, wall time.Duration
	requests  map[string]float64
}

// measureCosts prints what the first run and a settled one cost under each binary.
func measureCosts(ctx context.Context, s *subject, binaries []string, out io.Writer) error {
	s.resource.SetAnnotations(labels.Merge(s.resource.GetAnnotations(), labels.Set{"ansible.sdk.operatorframework.io/reconcile-period": period}))
	report := report{out: out}
	var ours cost
	for i, binary := range binaries {
		var first, settled cost
		if err := withCluster(ctx, s, "", func(c *cluster) (err error) {
			first, settled, err = measureRuns(ctx, c, binary)
			return err
		}); err != nil {
			return fmt.Errorf("%s: %w", binary, err)
		}
		report.printf("%s\n  First run:   %s\n  Settled run: %s\n", binary, first, settled)
		if i == 0 {
			ours = settled
		} else {
			report.printf("  A settled run of %s takes %.2f of this CPU, and %.2f of this time\n",
				binaries[0], ours.cpu.Seconds()/settled.cpu.Seconds(), ours.wall.Seconds()/settled.wall.Seconds())
		}
	}
	return nil
}

func measureRuns(ctx context.Context, c *cluster, binary string) (first, settled cost, err error) {
	kubeconfig := filepath.Join(c.scratch, "kubeconfig")
	binary, err = filepath.Abs(binary)
	if err = errors.Join(err, c.setUp(ctx)); err != nil {
		return first, settled, err
	}
	m, err := startMeter(c, kubeconfig)
	if err != nil {
		return first, settled, err
	}
	defer m.stop()
	if err := c.createResource(ctx); err != nil {
		return first, settled, err
	}
	_, err = withOperator(ctx, c, kubeconfig, binary, io.Discard, func(process proc.Tree, log *bufio.Reader) error {
		runs := runs{log: log, meter: m, process: process}
		if first, err = runs.measure(1); err != nil {
			return err
		}
		for run := 0; runs.periodic < settlingRuns; run++ {
			if run == mostRunsToSettle {
				return fmt.Errorf("the resource has not settled after %d runs", run)
			}
			if _, err := runs.measure(1); err != nil {
				return err
			}
		}
		settled, err = runs.measure(settledRuns)
		return err
	})
	return first, settled, err
}

// runs follows those of the one resource in an operator's log.
type runs struct {
	log     *bufio.Reader
	meter   *meter
	process proc.Tree
	// periodic counts the latest runs that had no other cause.
	periodic int
}

// measure returns the mean cost of the next runs, from the start of the first to the end of the last.
func (r *runs) measure(count int) (cost, error) {
	var total cost
	for i := range count {
		start, err := r.await("Run started")
		if err != nil {
			return total, err
		}
		if i == 0 {
			r.meter.take()
			total.cpu = -r.process.CPU()
		}
		if r.periodic++; start.Cause != "periodic" {
			r.periodic = 0
		}
		began := time.Now()
		if _, err := r.await("Run succeeded", "Run requeued"); err != nil {
			return total, err
		}
		total.wall += time.Since(began)
	}
	total.cpu, total.requests = total.cpu+r.process.CPU(), r.meter.take()
	for name := range total.requests {
		total.requests[name] /= float64(count)
	}
	return cost{total.cpu / time.Duration(count), total.wall / time.Duration(count), total.requests}, nil
}

type logLine struct{ Msg, Cause, Task, Error string }

func (r *runs) await(messages ...string) (logLine, error) {
	for last := []byte(nil); ; {
		text, err := r.log.ReadBytes('\n')
		if err != nil {
			return logLine{}, fmt.Errorf("the operator has ended: %s", last)
		}
		var line logLine
		if last = text; json.Unmarshal(text, &line) == nil && slices.Contains(messages, line.Msg) {
			return line, nil
		} else if line.Msg == "Run failed" {
			return line, fmt.Errorf("the task %q failed: %s", line.Task, line.Error)
		}
	}
}

func (c cost) String() string {
	var reads, writes float64
	var kinds []string
	for _, name := range slices.SortedFunc(maps.Keys(c.requests), func(a, b string) int {
		return cmp.Or(cmp.Compare(c.requests[b], c.requests[a]), strings.Compare(a, b))
	}) {
		if verb, _, _ := strings.Cut(name, " "); slices.Contains([]string{discoveryRequest, "get", "list", "watch"}, verb) {
			reads += c.requests[name]
		} else {
			writes += c.requests[name]
		}
		kinds = append(kinds, fmt.Sprintf("%s %.3g", name, c.requests[name]))
	}
	return fmt.Sprintf("%.1f ms of CPU, %d ms in all, %.3g reads and %.3g writes\n    %s",
		c.cpu.Seconds()*1000, c.wall.Milliseconds(), reads, writes, strings.Join(kinds, ", "))
}
