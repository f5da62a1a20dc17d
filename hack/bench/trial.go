package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// The figures, in the order of the table.
const (
	rate            = "New resources a second"
	cpuPerResource  = "CPU per new resource (ms)"
	editLatency     = "Edit to changed child (ms)"
	peakMemory      = "Peak memory, PSS (MiB)"
	peakData        = "Of that, heap and stacks (MiB)"
	requestsPerNew  = "API requests per new resource"
	restartWrites   = "Writes per resource on a restart"
	restartRequests = "API requests per resource on a restart"
	restartCPU      = "CPU per resource on a restart (ms)"
	restartLatency  = "A new resource, halfway through a restart (ms)"
	restartMemory   = "Peak memory on a restart, PSS (MiB)"
)

var rows = []string{
	rate, cpuPerResource, editLatency, peakMemory, peakData, requestsPerNew,
	restartWrites, restartRequests, restartCPU, restartLatency, restartMemory,
}

type figures map[string]float64

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// A trial measures one operator once.
type trial struct {
	*cluster
	command   string
	resources int
	figures   figures
}

// measureOperator creates, edits and restarts, beside a number of unrelated Secrets.
func measureOperator(ctx context.Context, command string, resources, secrets int) (figures, error) {
	t := trial{command: command, resources: resources, figures: figures{}}
	return t.figures, withCluster(ctx, func(ctx context.Context, c *cluster) error {
		t.cluster = c
		secret := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"blob": strings.Repeat("x", 10<<10)},
		}}
		if err := createAll(ctx, c.secrets, secret, "unrelated", secrets); err != nil {
			return err
		}
		if err := t.withOperator(ctx, t.createAndEdit); err != nil {
			return err
		}
		return t.restart(ctx)
	})
}

// withOperator ends measure early if the operator dies.
func (t *trial) withOperator(ctx context.Context, measure func(context.Context, *process) error) error {
	p, err := startProcess(t.command, t.Kubeconfig)
	if err != nil {
		return err
	}
	defer p.stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		<-p.exited
		cancel(p.failure())
	}()
	if err := measure(ctx, p); err != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	return nil
}

func (t *trial) createAndEdit(ctx context.Context, p *process) error {
	_, err := t.converge(ctx, "warm", 1)
	if err = errors.Join(err, p.settle(ctx)); err != nil {
		return err
	}
	count, cpuBefore := float64(t.resources), p.cpu()
	before, _, err := t.requests(ctx)
	if err != nil {
		return err
	}
	took, err := t.converge(ctx, "app", t.resources)
	if err = errors.Join(err, p.settle(ctx)); err != nil {
		return err
	}
	after, _, err := t.requests(ctx)
	t.figures[rate] = count / took.Seconds()
	t.figures[cpuPerResource] = milliseconds(p.cpu()-cpuBefore) / count
	t.figures[requestsPerNew] = (after - before - count - 1) / count // less our own creates and list
	err = errors.Join(err, t.edit(ctx))
	t.figures[peakMemory], t.figures[peakData] = p.peakMiB(), p.peakDataMiB()
	return errors.Join(err, p.settle(ctx))
}

func (t *trial) edit(ctx context.Context) error {
	watcher, err := watchFromNow(ctx, t.deployments)
	if err != nil {
		return err
	}
	defer watcher.Stop()
	var latencies []float64
	for i := range min(t.resources, 50) {
		name := fmt.Sprint("app-", i)
		took, err := timeUntil(ctx, watcher, func() error {
			_, err := t.apps.Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"replicaCount":7}}`), metav1.PatchOptions{})
			return err
		}, func(deployment *unstructured.Unstructured) bool {
			replicas, _, _ := unstructured.NestedInt64(deployment.Object, "spec", "replicas")
			return deployment.GetName() == name && replicas == 7
		})
		if err != nil {
			return err
		}
		latencies = append(latencies, milliseconds(took))
	}
	t.figures[editLatency] = median(latencies)
	return nil
}

// restart starts the operator again twice: alone, and then with a new resource
// that arrives during its pass over the old ones.
func (t *trial) restart(ctx context.Context) error {
	count := float64(t.resources + 1)
	allBefore, writesBefore, err := t.requests(ctx)
	return errors.Join(err, t.withOperator(ctx, func(ctx context.Context, p *process) error {
		settled := p.settle(ctx)
		all, writes, err := t.requests(ctx)
		t.figures[restartWrites], t.figures[restartRequests] = (writes-writesBefore)/count, (all-allBefore)/count
		t.figures[restartCPU], t.figures[restartMemory] = milliseconds(p.cpu())/count, p.peakMiB()
		return errors.Join(settled, err)
	}), t.withOperator(ctx, func(ctx context.Context, p *process) error {
		for p.cpu() < time.Duration(t.figures[restartCPU]*count/2)*time.Millisecond && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond) // until half of the pass's work is done
		}
		took, err := t.converge(ctx, "late", 1)
		t.figures[restartLatency] = milliseconds(took)
		return err
	}))
}

// measureAnsible runs the role under real ansible-playbook for one new resource.
func measureAnsible(ctx context.Context) (figures, error) {
	f := figures{}
	return f, withCluster(ctx, func(ctx context.Context, c *cluster) error {
		if err := createAll(ctx, c.apps, &c.sample, "app", 1); err != nil {
			return err
		}
		spec := c.sample.Object["spec"].(map[string]any)
		variables, _ := json.Marshal(map[string]any{
			"ansible_operator_meta": map[string]any{"name": "app-0", "namespace": "default"},
			"replica_count":         spec["replicaCount"], "extra_env": spec["extraEnv"], "image": spec["image"], "settings": spec["settings"],
		})
		start := time.Now()
		p, err := startProcess(fmt.Sprintf("ansible-playbook -e '%s' <<END /dev/stdin\n- {hosts: localhost, roles: ['%s/roles/webapp']}\nEND", variables, workload), c.Kubeconfig)
		if err != nil {
			return err
		}
		if <-p.exited; !p.command.ProcessState.Success() {
			return p.failure()
		}
		f[rate], f[peakMemory] = 1/time.Since(start).Seconds(), p.peakMiB()
		f[cpuPerResource] = milliseconds(p.command.ProcessState.UserTime() + p.command.ProcessState.SystemTime())
		return nil
	})
}
