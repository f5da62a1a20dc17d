package triggers

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
)

// A run that changes or deletes its own children is followed by one more, its
// echo, and roles count on that to converge in several passes. It comes from the
// run's record and not from the watches, so there is one however many children changed.

// These prove a loop: echoes that change one child again, echoes that change any,
// and updates of the resource that are its own.
const (
	repeatsOfOneChild = 2
	repeatsOfAnyChild = 9
	repeatsOfAnUpdate = 9
)

const (
	restlessMessage         = "An object changes on every run, so the runs that it triggers are slowed; make the task set the same values each time"
	endlessMessage          = "Every run changes another child, so the runs that follow are slowed; make the task leave things as they are once they are right"
	restlessResourceMessage = "Every run edits its own resource, so the runs that follow are slowed; put what keeps changing in the status"
)

// A streak is a series of runs that each changed a child.
type streak struct {
	// repeats counts those, after the first, that nothing but the resource itself caused.
	repeats int
	// byChild counts the same for each child that every run has changed since its first change.
	byChild map[ownership.ID]int
	// counted has the latest run's writes, if that run was counted as a repeat.
	counted []kube.Entry
	warned  bool
}

// excuse takes back the latest repeat, if that proves to have repaired a change
// whose news came after the run had ended.
func (s *streak) excuse(change Change) {
	id := ownership.IDOf(change.Object)
	if s == nil || !slices.ContainsFunc(s.counted, func(ours kube.Entry) bool {
		return ownership.IDOf(ours.Ref) == id && change.Version < ours.Version &&
			slices.ContainsFunc(ours.Fields, func(field string) bool { return overlaps(field, change.Fields) })
	}) {
		return
	}
	s.repeats, s.byChild[id], s.counted = s.repeats-1, max(s.byChild[id]-1, 0), nil
}

// echo asks for the run that follows one which changed children: at once, unless
// the streak has proved to be a loop.
//
// A run that someone else caused neither lengthens the streak nor ends it. It may
// have changed a child only to repair it, so it proves nothing either way.
func (s *Schedule) echo(changed []kube.Entry, selfCaused bool) []Loop {
	if len(changed) == 0 {
		s.echoes = nil
		return nil
	}
	step := 0
	if s.echoes == nil {
		s.echoes = &streak{}
	} else if selfCaused {
		step = 1
	}
	streak, byChild := s.echoes, map[ownership.ID]int{}
	worst, worstRepeats := changed[len(changed)-1], 0
	for _, entry := range changed {
		id := ownership.IDOf(entry.Ref)
		repeats, again := streak.byChild[id]
		if again {
			repeats += step
		}
		if byChild[id] = repeats; repeats > worstRepeats {
			worst, worstRepeats = entry, repeats
		}
	}
	if streak.repeats, streak.byChild, streak.counted = streak.repeats+step, byChild, nil; step > 0 {
		streak.counted = changed
	}

	wait := max(loopBackoff(worstRepeats, repeatsOfOneChild), loopBackoff(streak.repeats, repeatsOfAnyChild))
	s.addIn(wait, reconcile.Event{Cause: reconcile.Echo, Trigger: &reconcile.Trigger{Object: worst.Ref, Fields: worst.Fields}})
	if wait == 0 || streak.warned {
		return nil
	}
	streak.warned = true
	if worstRepeats >= repeatsOfOneChild {
		return []Loop{{Message: restlessMessage, Entry: worst}}
	}
	return []Loop{{Message: endlessMessage, Entry: worst}}
}

// countUpdate returns the loop once the resource has proved to edit itself on every run.
func (s *Schedule) countUpdate(result *reconcile.Result) []Loop {
	if s.updates++; result.Cause&reconcile.Update == 0 {
		s.updates = 0
	}
	if s.updates != repeatsOfAnUpdate {
		return nil
	}
	for _, entry := range result.Record.Entries {
		if entry.Self && len(entry.Fields) > 0 {
			return []Loop{{Message: restlessResourceMessage, Entry: entry}}
		}
	}
	s.updates-- // this run has left it alone
	return nil
}
