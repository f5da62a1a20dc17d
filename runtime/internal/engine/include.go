package engine

import (
	"cmp"
	"errors"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An inclusion is one pass of a dynamic include, decided but not yet loaded.
type inclusion struct{ args, loopVars *value.Map }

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
	return &result{data: data, include: &inclusion{args: args}}
}

// runIncludes loads what every pass of the include names, and only then runs it all.
func (t *taskRun) runIncludes(res *result) flow {
	var steps []*step
	for _, pass := range res.passes() {
		if pass.include == nil {
			continue
		}
		// The include's keywords stay with it, so what it includes hangs from a step without them.
		s := t.step.parent.child(t.task, nil)
		s.vars, s.params, s.depth = t.task.Vars, true, s.depth+1
		if pass.include.loopVars != nil {
			s.vars = deep.Freeze(py.Merge(s.vars, pass.include.loopVars, false))
		}
		loaded, name, err := t.load(s, pass.include.args)
		if located, ok := errors.AsType[*playbook.Error](err); ok && located.Malformed || t.runaway != nil {
			return t.stop(t.task.Position, t.name(), cmp.Or(err, t.runaway))
		}
		if err != nil {
			t.notePartial("an include failed")
			unloaded := failure(err)
			unloaded.noLog = pass.noLog
			t.traceOrigins(t.place(t.step), unloaded, pass.include.args)
			return t.settleFailure(unloaded)
		}
		steps = append(steps, loaded...)
		t.target.recap.OK++
		t.report(Included, OK, &result{data: value.MapOf("include", t.quoting(name, nil, pass.include.args, value.Strings(t.place(t.step).SearchPath()))), label: pass.label, noLog: pass.noLog})
	}
	t.report(TaskDone, OK, res)
	defer t.holdInclude(res, steps)()
	return t.runSteps(steps)
}
