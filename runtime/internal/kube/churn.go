package kube

import (
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An object that an owner changes run after run, while the owner itself stays
// the same, collects points. From restlessPoints on it is named in the log, and
// the runs that it triggers are put off for longer and longer.
const (
	// Undoing an outsider's edit is an operator's job, so it takes many to count.
	repairPoints   = 1
	churnPoints    = 15
	restlessPoints = 2 * churnPoints

	firstBackOff   = time.Second
	longestBackOff = 2 * time.Minute
	// A repair this long after the back-off ended is not part of a fight.
	truce = 10 * time.Second
	// After quietRuns without a change, the object has settled. The first is only the change's echo.
	quietRuns = 3

	mostFieldsNamed = 10
)

// A change is what one run did to an object that existed.
type change struct {
	ref  plugin.Ref
	task string
	// request is a hash of what was sent.
	request uint64
	// before and after are nil for a deletion.
	before, after *value.Map
	repeated      bool
	// interval led up to the run's first change of the object.
	interval
}

// An interval is what happened to an object after one of an owner's changes to it.
type interval struct {
	start time.Time
	// disturbed says that someone else changed the object: rival, if that is an
	// owner in this process.
	disturbed bool
	rival     ownership.ID
	// excused says that something which the owner only reads has changed.
	excused bool
}

// noteChange records that the run changed an object, other than its owner.
func (s *Session) noteChange(next *change) {
	if s.options.Owner == nil || ownership.IDOf(next.ref) == s.owner {
		return
	}
	next.interval = s.client.ledger.nextInterval(s.owner, idOf(next.ref))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changes == nil {
		s.changes = map[objectID]*change{}
	}
	if earlier := s.changes[idOf(next.ref)]; earlier != nil {
		next.repeated, next.interval = true, earlier.interval
	}
	s.changes[idOf(next.ref)] = next
}

// A churn is the history of one owner's changes to one object.
type churn struct {
	points, quiet int
	// request and owner are hashes of what was last sent, and of the owner's intent then.
	request, owner uint64
	// interval is the one since the last change.
	interval
	warned  bool
	delayed *time.Timer
}

// recordChanges returns the changes to objects that have now proved restless.
func (a *account) recordChanges(changes map[objectID]*change, owner uint64) (restless []*change) {
	for id, ch := range a.churn {
		if ch.quiet++; changes[id] == nil && ch.quiet >= quietRuns || ch.owner != owner {
			ch.release()
			delete(a.churn, id)
		}
	}
	for id, change := range changes {
		if a.churn == nil {
			a.churn = map[objectID]*churn{}
		}
		ch := a.churn[id]
		switch {
		case ch == nil:
			ch = &churn{owner: owner}
			a.churn[id] = ch
		case change.excused && change.rival == ownership.ID{}:
		case change.request != ch.request || change.repeated || change.after == nil || !change.disturbed || change.rival != ownership.ID{}:
			ch.points += churnPoints
		case ch.start.Sub(change.start) > ch.backOff()+truce:
			ch.points, ch.warned = 0, false
		default:
			ch.points += repairPoints
		}
		if ch.points >= restlessPoints && !ch.warned {
			ch.warned = true
			restless = append(restless, change)
		}
		ch.quiet, ch.request, ch.start = 0, change.request, time.Now()
	}
	return restless
}

func (ch *churn) backOff() time.Duration {
	if ch.points < restlessPoints {
		return 0
	}
	return backOff((ch.points - restlessPoints) / churnPoints)
}

// backOff is nothing for a negative number of doublings.
func backOff(doublings int) time.Duration {
	if doublings < 0 {
		return 0
	}
	return min(firstBackOff<<min(doublings, 16), longestBackOff)
}

// stop cancels the trigger that was put off, and reports whether there was one.
func (ch *churn) stop() bool { return ch.delayed != nil && ch.delayed.Stop() }

// release lets the trigger that was put off go now.
func (ch *churn) release() {
	if ch.stop() {
		ch.delayed.Reset(0)
	}
}

// details names a change for the log, without its values.
func (c *change) details(owner ownership.ID) []any {
	details := []any{"resource", describe(owner), "task", c.task, "object", c.ref.String()}
	if c.after != nil {
		details = append(details, "fields", changedFields(c.before, c.after))
	}
	return details
}

func (c *change) warn(log *slog.Logger, owner ownership.ID) {
	details := c.details(owner)
	if c.rival == (ownership.ID{}) {
		log.Warn("An object changes on every run, so the runs that it triggers are slowed; make the task set the same values each time", details...)
		return
	}
	log.Warn("Two resources keep changing one object back and forth, so the runs that it triggers are slowed; let only one of them set these fields",
		append(details, "otherResource", describe(c.rival))...)
}

func describe(owner ownership.ID) string {
	return plugin.Ref{Kind: &plugin.Kind{Kind: owner.Kind, Namespaced: true}, Namespace: owner.Namespace, Name: owner.Name}.String()
}

var bookkeeping = []string{".metadata.resourceVersion", ".metadata.generation", ".metadata.managedFields", ".status"}

// changedFields returns the first few paths at which two states differ.
func changedFields(before, after *value.Map) (paths []string) {
	var compare func(path string, a, b value.Value)
	compare = func(path string, a, b value.Value) {
		if len(paths) == mostFieldsNamed || slices.Contains(bookkeeping, path) || value.Equal(a, b) {
			return
		}
		aMap, _ := a.(*value.Map)
		bMap, _ := b.(*value.Map)
		aList, _ := a.(*value.List)
		bList, _ := b.(*value.List)
		switch {
		case aMap.Len()+bMap.Len() > 0:
			both := aMap.Clone()
			both.Update(bMap)
			for key := range both.All() {
				compare(path+"."+value.Str(key), aMap.Dig(value.Str(key)), bMap.Dig(value.Str(key)))
			}
		case aList.Len() > 0 && aList.Len() == bList.Len():
			for i, item := range aList.Items() {
				compare(path+"["+strconv.Itoa(i)+"]", item, bList.Items()[i])
			}
		default:
			paths = append(paths, path[1:])
		}
	}
	compare("", before, after)
	return paths
}
