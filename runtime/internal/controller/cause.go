package controller

import "math/bits"

// A cause is why a run starts. Causes are bits, so that those which arrive
// together can be kept as a set; the highest names the run.
type cause uint16

const (
	causePeriodic cause = 1 << iota
	// causeEcho is the last run's own change to a child. To users it is dependent.
	causeEcho
	causeRetry
	causeRead
	causeDependent
	causeResume
	causeUpdate
	causeCreate
	causeDelete
)

var causeNames = [...]string{"periodic", "dependent", "retry", "read", "dependent", "resume", "update", "create", "delete"}

const (
	// edits are the causes that somebody is waiting on.
	edits = causeCreate | causeUpdate | causeDelete
	// routine causes give no reason to think that anything has changed.
	routine = causePeriodic | causeEcho | causeRetry | causeResume
	// byObject causes come with the object that changed.
	byObject = causeEcho | causeRead | causeDependent
)

// strongest returns the one cause that names a set which is not empty.
func (c cause) strongest() cause { return 1 << (bits.Len16(uint16(c)) - 1) }

func (c cause) String() string { return causeNames[bits.Len16(uint16(c))-1] }

// priority is a set's place in the queue. The highest goes first.
func (c cause) priority() *int {
	switch {
	case c&edits != 0:
		return new(0)
	case c&(causeDependent|causeRead) != 0:
		return new(-10)
	case c&(causeRetry|causeEcho) != 0:
		return new(-50)
	}
	return new(-100)
}
