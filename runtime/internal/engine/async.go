package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/intrinsic"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A job is a task running in the background.
type job struct {
	id     string
	cancel context.CancelFunc
	// detach lets the job outlive the run, up to its own time limit, as one with poll: 0 does in Ansible.
	detach func() bool
	// data, err and late are set before done is closed.
	done chan struct{}
	data *value.Map
	err  error
	late bool
	// erased says that async_status no longer knows the job.
	erased bool
}

// asyncStatus only declares the module: jobs belong to a run, so jobStatus serves it.
var asyncStatus = intrinsic.AsyncStatus

// runAsync starts the module as a job, and waits for it unless poll is 0.
func (v *invocation) runAsync(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	if v.module.Run == nil || v.module.ControllerOnly || v.module.Foreground {
		return nil, fmt.Errorf("This action (%s) does not support async.", v.task.Action) //nolint:staticcheck,revive // Ansible's words
	}
	j := v.startJob(call)
	if v.poll <= 0 && !v.Host.NoWait {
		started := value.MapOf("changed", true, "failed", 0)
		if v.hasNewerKeywords() {
			started.Set("failed", false)
		}
		return v.describeJob(j, started, 0), nil
	}
	resume := v.Host.Idle()
	select {
	case <-j.done:
	case <-ctx.Done():
		j.cancel()
		<-j.done
	}
	resume()
	if v.poll > 0 {
		delete(v.jobs, j.id)
		j.detach()
	}
	if j.late && v.poll > 0 {
		return value.MapOf("async_result", v.describeJob(j, noOutput(), 0)), j.err
	}
	return v.describeJob(j, j.data, 1), j.err
}

func noOutput() *value.Map { return value.MapOf("stdout", "", "stderr", "") }

func (v *invocation) startJob(call *plugin.Call) *job {
	late := fmt.Errorf("async task did not complete within the requested time - %ds", v.async/time.Second)
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(v.ctx), v.async, late)
	j := &job{id: "j" + uuid.NewString(), cancel: cancel, detach: context.AfterFunc(v.ctx, cancel), done: make(chan struct{})}
	if v.jobs == nil {
		v.jobs = map[string]*job{}
	}
	v.jobs[j.id] = j
	module := v.module
	call.Scope = v.here.scopeWith(ctx, v.Host.Side(), v.here.snapshot())
	v.writing.join()
	go func() {
		defer close(j.done)
		defer v.writing.leave()
		defer hosting.EndTask(v.registry, hosting.Of(call))
		defer cancel()
		if j.data, j.err = callModule(ctx, module, call); j.err != nil && ctx.Err() != nil {
			j.data, j.err, j.late = nil, context.Cause(ctx), errors.Is(context.Cause(ctx), late)
		}
	}()
	return j
}

// detachJobs lets the jobs outlive the run, and returns Outcome.Background.
func (r *run) detachJobs() <-chan struct{} {
	var ends []chan struct{}
	for _, j := range r.jobs {
		j.detach()
		select {
		case <-j.done:
			if j.err != nil {
				r.outcome.Partial = cmp.Or(r.outcome.Partial, "an async job failed")
			}
		default:
			ends = append(ends, j.done)
		}
	}
	if len(ends) == 0 {
		return nil
	}
	r.outcome.Partial = cmp.Or(r.outcome.Partial, "an async job was still running")
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for _, end := range ends {
			<-end
		}
	}()
	return ended
}

func (r *run) describeJob(j *job, data *value.Map, finished int) *value.Map {
	data = data.Clone()
	data.Update(value.MapOf("started", 1, "finished", finished, "ansible_job_id", j.id, "results_file", "~/.ansible_async/"+j.id))
	if r.hasNewerKeywords() {
		data.Update(value.MapOf("started", true, "finished", finished == 1))
	}
	return data
}

func (r *run) jobStatus(args *value.Map) (*value.Map, error) {
	id := args.String("jid")
	j := r.jobs[id]
	switch {
	case j == nil || j.erased:
		return r.describeJob(&job{id: id}, noOutput(), 1), errors.New("could not find job")
	case args.String("mode") == "cleanup":
		j.erased = true
		erased := r.describeJob(j, noOutput(), 0)
		erased.Update(value.MapOf("erased", erased.Dig("results_file"), "started", erased.Dig("finished"))) // neither holds now
		return erased.Without("results_file"), nil
	}
	data := noOutput()
	select {
	case <-j.done:
		data.Update(j.data)
		return r.describeJob(j, data, 1), j.err
	default:
		return r.describeJob(j, data, 0), nil
	}
}

// fixedVars are variables that another goroutine may read.
type fixedVars struct{ *value.Map }

func (f fixedVars) Raw(name string) (value.Value, bool) { return f.Get(name) }

func (f fixedVars) Names() []string { return appendTexts(nil, value.NewList(f.Keys()...)) }

// snapshot copies the variables, but for those that are views of the running play.
func (p *place) snapshot() fixedVars {
	vars := value.NewMap(0)
	for _, name := range p.Names() {
		if v, ok := p.Raw(name); ok && name != "hostvars" && name != "ansible_delegated_vars" {
			vars.Set(name, v)
		}
	}
	return fixedVars{vars}
}
