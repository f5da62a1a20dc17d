package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A play's hosts take each task together, as under Ansible's linear strategy. They
// take turns at it, and none sees another's result until all have had theirs.

// runTask runs one task for hosts, and then what it includes.
func (p *playRun) runTask(s *step, hosts []*target) {
	first := &taskRun{playRun: p, step: s, task: s.task, target: hosts[0]}
	if p.current = first.target; p.ctx.Err() != nil {
		p.directAll(first.interrupted())
		return
	}
	first.announce()
	if s.task.Kind == playbook.Meta && s.err == nil {
		first.runMeta(hosts)
		return
	}
	defer p.endTask()
	rule, err := first.sharing()
	if err != nil {
		p.directAll(p.stop(s.task.Position, first.name(), err))
		return
	}
	runners := hosts
	if rule.once {
		runners = hosts[:1]
	}
	var includes []*inclusion
	for wave := range slices.Chunk(runners, cmp.Or(rule.throttle, len(runners))) {
		includes = first.runWave(wave, rule, includes)
	}
	if slices.ContainsFunc(runners, (*target).hasJustFailed) {
		p.spreadFailure(hosts, rule.once || rule.fatal)
	}
	p.runIncludes(includes)
}

// A sharing says how the hosts of a play share one task.
type sharing struct {
	// once lets the first host run it for all, and forAll gives them its facts and its result.
	once, forAll bool
	// fatal makes one host's failure that of all.
	fatal bool
	// throttle is the number of hosts that run it before the next see their results. 0 is all.
	throttle int
}

func (t *taskRun) sharing() (rule sharing, err error) {
	if len(t.hosts) == 1 {
		return rule, nil
	}
	here := t.place(t.step)
	rule.forAll = here.inheritedFlag("run_once", func(k *playbook.Keywords) value.Value { return k.RunOnce }, false)
	rule.fatal = here.inheritedFlag("any_errors_fatal", func(k *playbook.Keywords) value.Value { return k.AnyErrorsFatal }, t.settings.AnyErrorsFatal)
	rule.throttle = max(0, int(here.asNumber("throttle", here.nearest("throttle", func(k *playbook.Keywords) value.Value { return k.Throttle }), 0)))
	if rule.once = rule.forAll; t.task.Kind == playbook.Module {
		module, unknown := t.Module(t.task.Action, t.step.collections())
		rule.once = rule.once || unknown == nil && module.Once
	}
	return rule, here.err
}

// on returns the run of the same task for a host.
func (t *taskRun) on(host *target) *taskRun {
	if host == t.target {
		return t
	}
	return &taskRun{playRun: t.playRun, step: t.step, task: t.task, target: host, started: uptime()}
}

// runWave executes the task for each of hosts, and then settles the results. It adds to includes.
func (t *taskRun) runWave(hosts []*target, rule sharing, includes []*inclusion) []*inclusion {
	type turn struct {
		*taskRun
		res *result
	}
	turns := make([]turn, 0, len(hosts))
	for _, host := range those(hosts, (*target).proceeds) {
		on := t.on(host)
		if on != t && t.ctx.Err() != nil {
			turns = append(turns, turn{on, failure(context.Cause(t.ctx))})
			break
		}
		res := on.execute()
		if turns = append(turns, turn{on, res}); res.requeue() != nil {
			break
		}
	}
	for _, turn := range turns {
		t.current = turn.target
		receivers := []*target{turn.target}
		if rule.forAll {
			receivers = t.batch
		}
		next := turn.settle(turn.res, receivers)
		if next == proceed && turn.res.includes(t.task) {
			includes, next = turn.loadIncludes(turn.res, includes)
		}
		if next >= aborted {
			t.directAll(next)
			break
		}
		turn.target.flow = next
	}
	return includes
}

func (t *target) hasJustFailed() bool {
	return t.flow == failed || t.flow == refused || t.flow == playEnded && t.lost
}

// spreadFailure follows a task that failed for some of hosts.
func (p *playRun) spreadFailure(hosts []*target, fatal bool) {
	if len(p.batch) == 1 {
		return
	}
	lost := len(p.batch) - len(those(p.batch, (*target).isLeft))
	tooMany := float64(lost)*100 > p.maxFailPercentage*float64(len(p.batch))
	switch {
	case fatal && p.rescuers > 0 && !p.invalid && !slices.ContainsFunc(hosts, func(t *target) bool { return t.flow == playEnded }):
		direct(hosts, failed)
	case fatal, tooMany, p.invalid: // with an invalid task, Ansible would not have started
		for _, host := range p.batch {
			if host.flow < playEnded {
				host.flow, host.lost = refused, true
			}
		}
	}
}

func (t *target) isLeft() bool { return !t.lost }

// direct sends hosts at least as far as f. One that has left the play stays away.
func direct(hosts []*target, f flow) {
	for _, host := range hosts {
		if host.flow != playEnded || f != cancelled {
			host.flow = max(host.flow, f)
		}
	}
}

func (p *playRun) directAll(f flow) { direct(p.batch, f) }
