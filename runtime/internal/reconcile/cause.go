package reconcile

import (
	"math/bits"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A Cause is why a run starts. Causes are bits, so that those which arrive
// together can be kept as a set; the highest names the run.
type Cause uint16

// The causes.
const (
	// ChildStatus is any change to a child, under readyStatus. By itself it only
	// brings the status up to date, and no playbook runs.
	ChildStatus Cause = 1 << iota
	Periodic
	// Echo is the last run's own change to a child. To users it is dependent.
	Echo
	Retry
	// Read is a change to something that the last run read, under watchReads.
	Read
	// Dependent is a child that someone else deleted, or changed outside its status.
	Dependent
	// Resume is the start of the operator.
	Resume
	// Update is a change to the resource. Run decides whether it is one that matters.
	Update
	Create
	Delete
)

var causeNames = [...]string{"status", "periodic", "dependent", "retry", "read", "dependent", "resume", "update", "create", "delete"}

// Sets of causes.
const (
	// Edits are the causes that somebody is waiting on.
	Edits = Create | Update | Delete
	// Repairs say that someone has changed what the resource depends on.
	Repairs = Read | Dependent
	// Routine causes give no reason to think that anyone has changed anything.
	Routine = ChildStatus | Periodic | Echo | Retry | Resume
)

// Strongest returns the one cause that names a set which is not empty.
func (c Cause) Strongest() Cause { return 1 << (bits.Len16(uint16(c)) - 1) }

// String is the name that playbooks and the log give a set which is not empty.
func (c Cause) String() string { return causeNames[bits.Len16(uint16(c))-1] }

// An Event is all that has happened since a resource's last run.
type Event struct {
	Cause Cause
	// Trigger is behind the strongest of Echo, Read and Dependent. It is nil when
	// another cause names the run.
	Trigger *Trigger
}

// A Trigger is a change to another object.
type Trigger struct {
	Object plugin.Ref
	// Fields and Manager are those of the change's kube.Drift.
	Fields  []string
	Manager string
}
