package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A flow says where a run goes after a step. A greater one reaches further.
type flow int

const (
	proceed   flow = iota
	roleEnded      // to the end of the role
	failed         // to the nearest rescue or always
	refused        // through every always, and past every rescue
	playEnded      // to the next play
	aborted        // to the end of the run
)

func (f flow) runsAlways() bool { return f == proceed || f == failed || f == refused }

func (p *playRun) runSteps(steps []*step) flow {
	for _, s := range steps {
		if f := p.runStep(s); f != proceed {
			return f
		}
	}
	return proceed
}

func (p *playRun) runStep(s *step) flow {
	switch {
	case s.task == nil:
		return p.runRole(s)
	case s.isGroup():
		return p.runBlock(s)
	}
	t := &taskRun{playRun: p, step: s, task: s.task}
	if p.ctx.Err() != nil {
		return t.interrupted()
	}
	t.announce()
	if s.task.Kind == playbook.Meta && s.err == nil {
		return t.runMeta()
	}
	defer p.endTask()
	return t.settle(t.execute())
}

func (p *playRun) runBlock(s *step) flow {
	var f flow
	if len(s.rescue) == 0 {
		f = p.runSteps(s.body)
	} else {
		p.rescuers++
		f = p.runSteps(s.body)
		p.rescuers--
		if f == failed {
			f = p.runSteps(s.rescue)
		}
	}
	if !f.runsAlways() || len(s.always) == 0 {
		return f
	}
	p.errorsCleared = false
	after := p.runSteps(s.always)
	if p.errorsCleared {
		return after
	}
	return max(f, after)
}

// interrupted ends the run because its context has ended.
func (t *taskRun) interrupted() flow {
	return t.stop(t.task.Position, t.name(), fmt.Errorf("the run was stopped: %w", context.Cause(t.ctx)))
}

// runMeta carries out a meta action. These are not counted in the recap.
func (t *taskRun) runMeta() flow {
	action := value.Str(t.task.FreeForm)
	if action == "noop" || action == "reset_connection" || action == "refresh_inventory" {
		return proceed // a local connection has no state, and the inventory is checked at each play
	}
	switch skipped, err := t.place(t.step).decide(); {
	case err != nil:
		return t.stop(t.task.Position, t.name(), err)
	case skipped != nil:
		t.report(TaskDone, Skipped, &result{data: skipped})
		return proceed
	}
	switch action {
	case "flush_handlers":
		if t.flushing {
			return t.stop(t.task.Position, t.name(), errors.New("flush_handlers cannot be used as a handler"))
		}
		return t.flushHandlers()
	case "clear_facts":
		t.target.clearFacts()
	case "clear_host_errors":
		if !t.invalid {
			t.errorsCleared, t.outcome.Failures = true, nil
		}
	case "end_role":
		if t.step.role == nil || t.step.handler {
			return t.stop(t.task.Position, t.name(), errors.New("end_role must be among a role's tasks"))
		}
		return roleEnded
	default: // with one host, end_host and end_batch are end_play
		return playEnded
	}
	return proceed
}
