// Package triggers decides when a resource runs. It holds every rule of timing,
// and makes no request and starts no goroutine, so it is tested on a fake clock.
//
//	schedule.go  causes become runs, in an order; results become timers
//	backoff.go   how long a failing or a looping resource waits
//	children.go  which changes to other objects are causes
//	echo.go      a run that its own writes caused, and slowing a loop of them
//	fight.go     someone who keeps changing what the resource keeps changing back
//
// Only a loop that has been proved is slowed, and only the trigger that closes
// it. Any other edit or deletion is repaired at once.
package triggers

import (
	"slices"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
)

// A Schedule is what is known of when one resource is to run. The zero value has
// nothing to do. It is not safe for concurrent use, and need not survive a restart.
type Schedule struct {
	// pending is to run as soon as a worker is free.
	pending reconcile.Event
	// timers are to run later. A run that plays makes those set before it needless.
	timers []timer
	// started is what the run in progress took from pending, and overtaken are the
	// timers that were waiting then.
	started   reconcile.Event
	overtaken []timer
	// failures counts a run that failed, and the retries that have failed since.
	failures int
	// waits counts the same for runs that ended as waiting.
	waits int
	// updates counts the runs in a row that an update caused, since someone else's.
	updates int

	echoes *streak
	fights fights
}

type timer struct {
	at time.Time
	reconcile.Event
}

// Add asks for a run.
func (s *Schedule) Add(cause reconcile.Cause) { s.add(reconcile.Event{Cause: cause}) }

func (s *Schedule) add(event reconcile.Event) {
	const byObject = reconcile.Echo | reconcile.Repairs
	if event.Trigger != nil && event.Cause >= s.pending.Cause&byObject {
		s.pending.Trigger = event.Trigger
	}
	s.pending.Cause |= event.Cause
}

// addIn asks for a run after a delay, in place of any timer with the same cause.
func (s *Schedule) addIn(delay time.Duration, event reconcile.Event) {
	if delay <= 0 {
		s.add(event)
		return
	}
	s.timers = slices.DeleteFunc(s.timers, func(t timer) bool { return t.Cause == event.Cause })
	s.timers = append(s.timers, timer{time.Now().Add(delay), event})
}

// Edited tells that someone else has changed the resource. What its runs did
// before says nothing of the next ones, so nothing is slowed any more.
func (s *Schedule) Edited() {
	s.Add(reconcile.Update)
	s.echoes, s.fights, s.waits, s.updates = nil, nil, 0, 0
}

// EditedItself tells that the resource's own run has changed it.
func (s *Schedule) EditedItself() {
	s.addIn(loopBackoff(s.updates, repeatsOfAnUpdate), reconcile.Event{Cause: reconcile.Update})
}

// Changed tells that someone else has changed a child, for the cause Dependent,
// or something that the last run read, for Read.
func (s *Schedule) Changed(cause reconcile.Cause, change Change) {
	trigger := &reconcile.Trigger{Object: change.Object, Fields: change.Fields, Manager: change.Manager}
	s.echoes.excuse(change)
	s.addIn(s.fights.note(change), reconcile.Event{Cause: cause, Trigger: trigger})
}

// Next says how long it is until the next run, and why. The cause is 0 for never.
func (s *Schedule) Next() (time.Duration, reconcile.Cause) {
	if s.pending.Cause != 0 || len(s.timers) == 0 {
		return 0, s.pending.Cause
	}
	first := slices.MinFunc(s.timers, func(a, b timer) int { return a.at.Compare(b.at) })
	return max(time.Until(first.at), 0), first.Cause
}

// Start takes the causes that are due. If there are any, Finish must follow.
func (s *Schedule) Start() (event reconcile.Event, due bool) {
	s.timers = slices.DeleteFunc(s.timers, func(t timer) bool {
		due := !time.Now().Before(t.at)
		if due {
			s.add(t.Event)
		}
		return due
	})
	if s.pending.Cause == 0 {
		return event, false
	}
	s.started, s.overtaken, s.pending, s.timers = s.pending, s.timers, reconcile.Event{}, nil
	s.fights.age()
	return s.started, true
}

// A Verdict is what a Schedule makes of a result.
type Verdict struct {
	// RetryIn is zero unless the run is to be tried again.
	RetryIn time.Duration
	// Loops are those that this run has proved.
	Loops []Loop
}

// A Loop is a reason why a resource never comes to rest. It holds no value.
type Loop struct {
	Message string
	// Entry is the run's part in it.
	kube.Entry
	// OtherResource or else OtherManager is the other side of a fight.
	OtherResource, OtherManager string
}

// Finish sets the timers that follow from a run of a resource of the given watch.
func (s *Schedule) Finish(result *reconcile.Result, watch *watches.Watch, namespaced bool) (verdict Verdict) {
	started, overtaken := s.started, s.overtaken
	s.started, s.overtaken = reconcile.Event{}, nil
	switch result.Outcome {
	case reconcile.Abandoned:
		s.add(started)
		return verdict
	case reconcile.Skipped:
		s.timers = append(overtaken, s.timers...)
	}
	if record := result.Record; record != nil {
		verdict.Loops = append(s.fights.judge(record), s.countUpdate(result)...)
		// Whoever else asked for this run, or for the next, may be why it changed something.
		selfCaused := (result.Cause|s.pending.Cause&reconcile.Repairs)&^reconcile.Routine == 0 || s.updates >= repeatsOfAnUpdate
		verdict.Loops = append(verdict.Loops, s.echo(changedChildren(record, watch, namespaced), selfCaused)...)
	}

	switch {
	case result.Err != nil, result.Outcome == reconcile.Failed && !result.Permanent():
		// The back-off grows only when a retry fails. Edits and triggers during a
		// short outage would otherwise put off the recovery for many minutes.
		if s.failures == 0 || started.Cause&reconcile.Retry != 0 {
			s.failures++
		}
		verdict.RetryIn = retryBackoff(s.failures)
	case result.Outcome == reconcile.Skipped:
	case result.Outcome == reconcile.Requeued:
		s.failures, verdict.RetryIn = 0, max(result.After, 0)
	case result.Outcome == reconcile.Waiting:
		if s.waits == 0 || started.Cause&reconcile.Retry != 0 {
			s.waits++
		}
		s.failures, verdict.RetryIn = 0, waitBackoff(s.waits, watch.WatchReads, result.After)
	default:
		if s.failures = 0; result.After > 0 {
			s.addIn(result.After, reconcile.Event{Cause: reconcile.Periodic})
		}
	}
	if result.Outcome == reconcile.Succeeded {
		s.waits = 0
	}
	if result.Unwatched {
		s.addIn(unwatchedPoll, reconcile.Event{Cause: reconcile.ChildStatus})
	}
	if verdict.RetryIn > 0 {
		s.addIn(verdict.RetryIn, reconcile.Event{Cause: reconcile.Retry})
	}
	return verdict
}

// Priority is the place of a set of causes in the queue. The highest goes first.
func Priority(cause reconcile.Cause) int {
	switch {
	case cause&reconcile.Edits != 0:
		return 0
	case cause&(reconcile.Repairs|reconcile.ChildStatus) != 0:
		return -10
	case cause&(reconcile.Retry|reconcile.Echo) != 0:
		return -50
	}
	return -100
}
