package engine

import (
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Position is a place in a file. The engine reports files of the project relative to its folder.
type Position = playbook.Position

// An Outcome is how a run ended.
type Outcome struct {
	// Recap is the sum over Hosts.
	Recap Recap
	Hosts []HostRecap
	// Failures are those that were neither rescued nor ignored.
	Failures []*Failure
	// Requeue is set if a module ended the run to ask for another.
	Requeue *plugin.Requeue
	// Partial says why a run that did not fail may have left out work, or is "".
	Partial string
	// Background is closed when the async jobs that outlive the run have ended. It
	// is nil if there are none.
	Background <-chan struct{}
}

// A Recap counts tasks as Ansible's PLAY RECAP does.
type Recap struct{ OK, Changed, Failed, Skipped, Rescued, Ignored, Unreachable int }

func (r *Recap) add(other Recap) {
	r.OK += other.OK
	r.Changed += other.Changed
	r.Failed += other.Failed
	r.Skipped += other.Skipped
	r.Rescued += other.Rescued
	r.Ignored += other.Ignored
	r.Unreachable += other.Unreachable
}

// A HostRecap is the recap for one host.
type HostRecap struct {
	Name string
	Recap
}

// A Failure is a task that failed, or a fault that stopped the run.
type Failure struct {
	Position
	// Task is the task's name, or empty. It and Message are masked, and Message holds no value under no_log.
	Task, Message string
	// Permanent says that trying again cannot help.
	Permanent bool
	// Fatal says that nothing could rescue it: the run was cancelled, or cannot go on.
	Fatal bool
	// Err is for errors.As. Its text is not masked.
	Err error

	on *target
}

// Error reads as a compiler's message does.
func (f *Failure) Error() string {
	if f.Task == "" {
		return f.Position.String() + ": " + f.Message
	}
	return f.Position.String() + ": task '" + f.Task + "': " + f.Message
}

// String is Error. It hides that of the Position.
func (f *Failure) String() string { return f.Error() }

func (f *Failure) Unwrap() error { return f.Err }

// An Observer is told what a run does, on the run's goroutine. All that it is told is
// masked. Masking it again would hide ordinary words that a Secret also holds.
type Observer func(Event)

// EventKind says what an Event reports.
type EventKind int

// The kinds of events.
const (
	PlayStart EventKind = iota // Host is empty if the play matches none
	TaskStart
	Retry    // an attempt failed, and RetriesLeft follow
	ItemDone // one pass of a loop ended
	TaskDone
	Included // Result has the included file or role as include
)

// Status is how a task or an item ended.
type Status int

// The statuses.
const (
	OK Status = iota
	Changed
	Skipped
	Failed
	Ignored // it failed under ignore_errors
	Rescued // it failed, and a rescue section follows
	Unreachable
)

func (s Status) String() string {
	return [...]string{"ok", "changed", "skipped", "failed", "ignored", "rescued", "unreachable"}[s]
}

// An Event is one step of a run's progress.
type Event struct {
	Kind EventKind
	// Name is the play's or the task's, masked. Action is as written.
	Name, Action string
	// Role is the name of the task's role, or empty. The Host of a delegated task's result is "host -> delegate".
	Role, Host string
	Position   Position
	Handler    bool
	// Task is the task as it is written, or nil for a play. It is not masked.
	Task *playbook.Task
	// Looped says that the task has a loop.
	Looped bool
	// NoLog says, at TaskStart in a run that has a Gate, that the task's values may not be shown.
	NoLog  bool
	Status Status
	// Result and Label are masked, and censored under no_log.
	Result *value.Map
	Label  value.Value
	// Module is the one that was called, when a task or an item has ended. It may be nil.
	Module *plugin.Module
	// Talks says that the task exists to show its result, as debug does.
	Talks bool
	// Diff says that the task was asked for a diff.
	Diff bool
	// Withheld is why the task was skipped, if it was denied an effect.
	Withheld    *hosting.Withheld
	RetriesLeft int
	Duration    time.Duration
}
