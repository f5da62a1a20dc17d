package engine

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// A flow says where a host goes after a step. A greater one reaches further.
type flow uint8

const (
	proceed   flow = iota
	roleEnded      // to the end of the role
	failed         // to the nearest rescue or always
	refused        // through every always, and past every rescue
	playEnded      // to the next play
	aborted        // to the end of the run
	cancelled      // to the end of the run, through each always
)

func (t *target) proceeds() bool { return t.flow == proceed }

func (t *target) awaitsRescue() bool { return t.flow == failed }

func (t *target) runsAlways() bool {
	return t.flow == proceed || t.flow == failed || t.flow == refused || t.flow == cancelled
}

// those returns the hosts that keep accepts. It copies nothing for all or none of them.
func those(hosts []*target, keep func(*target) bool) []*target {
	drop := func(t *target) bool { return !keep(t) }
	switch {
	case !slices.ContainsFunc(hosts, drop):
		return hosts
	case !slices.ContainsFunc(hosts, keep):
		return nil
	}
	return slices.DeleteFunc(slices.Clone(hosts), drop)
}

// runSteps takes each step with those of hosts that get to it. It leaves where each goes next in its flow.
func (p *playRun) runSteps(steps []*step, hosts []*target) {
	for _, s := range steps {
		if hosts = those(hosts, (*target).proceeds); len(hosts) == 0 {
			return
		}
		p.runStep(s, hosts)
	}
}

func (p *playRun) runStep(s *step, hosts []*target) {
	switch {
	case s.task == nil:
		p.runRole(s, hosts)
	case s.isGroup():
		p.runBlock(s, hosts)
	default:
		p.runTask(s, hosts)
	}
}

func (p *playRun) runBlock(s *step, hosts []*target) {
	if p.ctx.Err() != nil {
		p.runSteps(s.body, hosts) // nothing of it has been done, so there is nothing to undo
		return
	}
	if len(s.rescue) == 0 {
		p.runSteps(s.body, hosts)
	} else {
		p.rescuers++
		p.runSteps(s.body, hosts)
		p.rescuers--
		rescued := those(hosts, (*target).awaitsRescue)
		for _, host := range rescued {
			host.flow = proceed
		}
		p.runSteps(s.rescue, rescued)
	}
	if len(s.always) > 0 {
		hosts = those(hosts, (*target).runsAlways)
		detour(hosts, func() { p.runAlways(s.always, hosts) })
	}
}

// detour lets hosts proceed for as long as run lasts, wherever they were going.
func detour(hosts []*target, run func()) {
	before := make([]flow, len(hosts))
	for i, host := range hosts {
		before[i], host.flow, host.errorsCleared = host.flow, proceed, false
	}
	run()
	for i, host := range hosts {
		if !host.errorsCleared || before[i] == cancelled {
			host.flow = max(host.flow, before[i])
		}
	}
}

// runAlways runs steps in a context that outlasts the run's by CleanupTime, so
// that what a block must undo is undone even when the run is cancelled. All
// always sections share that time.
func (p *playRun) runAlways(steps []*step, hosts []*target) {
	ctx := p.ctx
	if p.cleanup == nil {
		p.cleanup, p.endCleanup = outlast(ctx, p.CleanupTime)
	}
	if p.cleanup.Err() != nil && slices.ContainsFunc(p.outcome.Failures, func(f *Failure) bool { return f.Fatal }) {
		p.directAll(cancelled) // the time is up, and that has been said
		return
	}
	p.ctx = p.cleanup
	defer func() { p.ctx = ctx }()
	p.runSteps(steps, hosts)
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
