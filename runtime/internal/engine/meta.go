package engine

import (
	"errors"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// runMeta carries out a meta action. These are not counted in the recap.
func (t *taskRun) runMeta(hosts []*target) {
	action := value.Str(t.task.FreeForm)
	switch action {
	case "noop", "reset_connection":
		return // no connection has a state
	case "end_host", "end_role", "flush_handlers":
	default:
		hosts = hosts[:1] // the first decides for all
	}
	var chosen []*target
	for _, host := range hosts {
		on := t.on(host)
		switch skipped, err := on.place(t.step).decide(); {
		case err != nil:
			t.directAll(t.stop(t.task.Position, t.name(), err))
			return
		case skipped != nil:
			on.report(TaskDone, Skipped, &result{data: skipped})
		default:
			chosen = append(chosen, host)
		}
	}
	if len(chosen) == 0 {
		return
	}
	if err := t.doMeta(action, chosen); err != nil {
		t.directAll(t.stop(t.task.Position, t.name(), err))
	}
}

func (t *taskRun) doMeta(action string, hosts []*target) error {
	switch action {
	case "flush_handlers":
		if t.flushing {
			return errors.New("flush_handlers cannot be used as a handler")
		}
		t.flushHandlers(hosts)
	case "refresh_inventory":
		return t.refreshInventory()
	case "clear_facts":
		for _, host := range t.hosts {
			host.clearFacts()
		}
	case "clear_host_errors":
		t.clearErrors()
	case "end_role":
		if t.step.role == nil || t.step.handler {
			return errors.New("end_role must be among a role's tasks")
		}
		t.notePartial("the role ended early")
		direct(hosts, roleEnded)
	case "end_host":
		t.notePartial("the play ended early")
		direct(hosts, playEnded)
	default:
		t.notePartial("the play ended early")
		t.ended = action == "end_play"
		t.directAll(playEnded)
	}
	return nil
}

// clearErrors lets the hosts that have failed take part in later plays.
func (p *playRun) clearErrors() {
	if p.invalid {
		return
	}
	for _, host := range p.hosts {
		host.lost, host.errorsCleared = false, true
	}
	p.outcome.Failures = slices.DeleteFunc(p.outcome.Failures, func(f *Failure) bool { return !f.Fatal && !f.on.lost })
}
