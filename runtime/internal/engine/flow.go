package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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
	cancelled      // to the end of the run, through each always
)

func (f flow) runsAlways() bool {
	return slices.Contains([]flow{proceed, failed, refused, cancelled}, f)
}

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
	if p.ctx.Err() != nil {
		return p.runSteps(s.body) // nothing of it has been done, so there is nothing to undo
	}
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
	after := p.runAlways(s.always)
	if p.errorsCleared && f != cancelled {
		return after
	}
	return max(f, after)
}

// runAlways runs steps in a context that outlasts the run's by CleanupTime, so
// that what a block must undo is undone even when the run is cancelled. All
// always sections share that time.
func (p *playRun) runAlways(steps []*step) flow {
	ctx := p.ctx
	if p.cleanup == nil {
		p.cleanup, p.endCleanup = outlast(ctx, p.CleanupTime)
	}
	if p.cleanup.Err() != nil && len(p.outcome.Failures) > 0 {
		return cancelled // the time is up, and that has been said
	}
	p.ctx = p.cleanup
	defer func() { p.ctx = ctx }()
	return p.runSteps(steps)
}

// outlast returns a context that ends some time after ctx, with the same cause.
func outlast(ctx context.Context, extra time.Duration) (_ context.Context, release func()) {
	if extra <= 0 {
		return ctx, func() {}
	}
	later, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(extra, func() { cancel(context.Cause(ctx)) })
	})
	return later, func() {
		stop()
		cancel(nil)
	}
}

// interrupted ends the run because its context has ended.
func (t *taskRun) interrupted() flow {
	t.stop(t.task.Position, t.name(), fmt.Errorf("the run was stopped: %w", context.Cause(t.ctx)))
	return cancelled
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
			t.errorsCleared = true
			t.outcome.Failures = slices.DeleteFunc(t.outcome.Failures, func(f *Failure) bool { return !f.Fatal })
		}
	case "end_role":
		if t.step.role == nil || t.step.handler {
			return t.stop(t.task.Position, t.name(), errors.New("end_role must be among a role's tasks"))
		}
		t.notePartial("the role ended early")
		return roleEnded
	default: // with one host, end_host and end_batch are end_play
		t.notePartial("the play ended early")
		return playEnded
	}
	return proceed
}
