package engine

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
)

// lastStep returns the step after which no other can run, if it succeeds. It
// returns nil where that is not known before the play starts.
func (p *playRun) lastStep(sections [3][]*step) *step {
	if p.root.parent != nil || p.play != p.book.Plays[len(p.book.Plays)-1] {
		return nil
	}
	for steps := slices.Concat(sections[:]...); len(steps) > 0; {
		switch s := steps[len(steps)-1]; {
		case len(s.always) > 0:
			return nil
		case s.task != nil && s.task.Kind == playbook.Module:
			return s
		default:
			steps = s.body
		}
	}
	return nil
}

// foretell calls Options.OnLastTask, if the module's word will be the run's last.
func (v *invocation) foretell() {
	task := v.task
	if v.OnLastTask == nil || v.step != v.last || len(v.notify)+len(v.notifications) > 0 ||
		task.Loop != nil || len(task.Until)+len(task.FailedWhen)+len(task.ChangedWhen) > 0 || v.async > 0 || v.attempts > 1 {
		return
	}
	recap := v.outcome.Recap
	for _, t := range v.targets {
		recap.add(t.recap)
	}
	v.OnLastTask(v.module.Name, recap)
}
