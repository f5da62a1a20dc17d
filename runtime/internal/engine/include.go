package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An includePass is one pass of a dynamic include, decided but not yet loaded.
type includePass struct{ args, loopVars *value.Map }

// An inclusion is what one pass of an include has loaded, with the hosts that asked for the same.
type inclusion struct {
	*includePass
	name  string
	steps []*step
	hosts []*target
	// res is the result of the whole task for the first of them.
	res *result
}

func (t *taskRun) prepareInclude(here *place) *result {
	args := here.includeArgs()
	if here.err != nil {
		return failure(here.err)
	}
	t.Host.Secrets.AddFrom(args)
	data := value.MapOf("include_args", inert(args.Without("file")))
	if file, ok := args.Get("file"); ok {
		data.Set("include", inert(file))
	}
	return &result{data: data, include: &includePass{args: args}}
}

// includes reports whether task is an include that has something to load.
func (r *result) includes(task *playbook.Task) bool {
	return task.Kind != playbook.Module && r.status() <= Changed
}

// loadIncludes loads what each pass of the include names, unless another host has, and adds it to all.
func (t *taskRun) loadIncludes(res *result, all []*inclusion) ([]*inclusion, flow) {
	ofOthers := len(all)
	for _, pass := range res.passes() {
		if pass.include == nil {
			continue
		}
		i := slices.IndexFunc(all[:ofOthers], func(other *inclusion) bool { return other.suits(t.target, pass.include) })
		if i < 0 {
			loaded, err := t.loadInclude(pass.include)
			if err != nil {
				return t.failInclude(pass, err, all)
			}
			loaded.res, i, all = res, len(all), append(all, loaded)
		}
		all[i].join(t.target, t.batch)
		t.target.recap.OK++
		name := t.quoting(all[i].name, nil, pass.include.args, value.Strings(t.place(t.step).SearchPath()))
		t.report(Included, OK, &result{data: value.MapOf("include", name), label: pass.label, noLog: pass.noLog})
	}
	t.report(TaskDone, OK, res)
	return all, proceed
}

func (in *inclusion) suits(host *target, pass *includePass) bool {
	return !slices.Contains(in.hosts, host) && value.Equal(in.args, pass.args) && value.Equal(in.loopVars.Clone(), pass.loopVars.Clone())
}

func (in *inclusion) join(host *target, batch []*target) {
	if len(batch) == 1 {
		in.hosts = batch
	} else {
		in.hosts = append(in.hosts, host)
	}
}

func (t *taskRun) loadInclude(pass *includePass) (*inclusion, error) {
	// The include's keywords stay with it, so what it includes hangs from a step without them.
	s := t.step.parent.child(t.task, nil)
	s.vars, s.params, s.depth = t.task.Vars, true, s.depth+1
	if pass.loopVars != nil {
		s.vars = deep.Freeze(py.Merge(s.vars, pass.loopVars, false))
	}
	steps, name, err := t.load(s, pass.args)
	return &inclusion{includePass: pass, name: name, steps: steps}, cmp.Or(err, t.runaway)
}

// failInclude fails the task for its host, which then runs nothing that it has included.
func (t *taskRun) failInclude(pass *result, err error, all []*inclusion) ([]*inclusion, flow) {
	if located, ok := errors.AsType[*playbook.Error](err); ok && located.Malformed || t.runaway != nil {
		return nil, t.stop(t.task.Position, t.name(), err)
	}
	for _, in := range all {
		in.hosts = those(in.hosts, func(host *target) bool { return host != t.target })
	}
	t.notePartial("an include failed")
	unloaded := failure(err)
	unloaded.noLog = pass.noLog
	t.traceOrigins(t.place(t.step), unloaded, pass.include.args)
	return all, t.settleFailure(unloaded)
}

// runIncludes runs what a task has included, in the order in which it was first asked for.
func (p *playRun) runIncludes(all []*inclusion) {
	if len(all) == 0 {
		return
	}
	held := p.holdIncludes(all)
	defer func() { p.included -= held }()
	for _, in := range all {
		p.runSteps(in.steps, in.hosts)
	}
}
