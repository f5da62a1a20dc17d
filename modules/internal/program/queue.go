package program

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

const (
	// samplePeriod is how often the running programs are looked at while others wait.
	samplePeriod = 200 * time.Millisecond
	// When no turn has come for stuckAfter, each kind may have sparePlaces programs
	// beyond the bounds, so that long ones never shut out all others.
	stuckAfter  = 500 * time.Millisecond
	sparePlaces = 2
)

// A queue bounds the programs of all runs. A run that waits for one holds no
// worker, so a thousand resources would otherwise start a thousand at once.
type queue struct {
	// mostWorking bounds the programs that are not asleep, and mostAlive all of them.
	mostWorking, mostAlive int

	mu               sync.Mutex
	waiting, running []*ticket
	// lastTurn is when a program last started within the bounds, and turns when one of each kind did.
	lastTurn time.Time
	turns    map[string]time.Time
	// affordable is how many programs like the running ones fit in memory, or 0 if that is not known.
	affordable int64
	sampling   bool
}

// A ticket is one program's place in a queue.
type ticket struct {
	owner
	admitted chan struct{}

	// The queue's lock guards the rest. pid is 0 until the program has started.
	pid           int
	asleep, spare bool
	cpu           time.Duration
	peakMemory    int64
}

// An owner is the resource for which a program runs. Outside an operator it is zero.
type owner struct{ kind, namespace, name string }

func ownerOf(resource *plugin.Ref) owner {
	if resource == nil || resource.Kind == nil {
		return owner{}
	}
	return owner{resource.Kind.Kind + "." + resource.Kind.Group, resource.Namespace, resource.Name}
}

// enter waits until a program may start. Its ticket must be passed to leave.
func (q *queue) enter(ctx context.Context, of owner) (*ticket, error) {
	t := &ticket{owner: of, admitted: make(chan struct{})}
	q.change(func() { q.waiting = append(q.waiting, t) })
	select {
	case <-t.admitted:
		return t, nil
	case <-ctx.Done():
		q.leave(t)
		return nil, context.Cause(ctx)
	}
}

func (q *queue) started(t *ticket, pid int) { q.change(func() { t.pid = pid }) }

func (q *queue) leave(t *ticket) {
	q.change(func() { q.waiting, q.running = without(q.waiting, t), without(q.running, t) })
}

func without(tickets []*ticket, t *ticket) []*ticket {
	return slices.DeleteFunc(tickets, func(other *ticket) bool { return other == t })
}

// change applies edit under the lock, and then admits every program that may start.
func (q *queue) change(edit func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	edit()
	for len(q.waiting) > 0 {
		if !q.admitOne() {
			break
		}
	}
	if len(q.waiting) > 0 && !q.sampling {
		q.sampling = true
		time.AfterFunc(samplePeriod, q.sample)
	}
}

func (q *queue) admitOne() bool {
	spare := q.isBusy() || q.isCrowded()
	if spare && time.Since(q.lastTurn) < stuckAfter {
		return false
	}
	t := q.next(spare)
	if t == nil {
		return false
	}
	if !spare {
		if q.turns == nil {
			q.turns = map[string]time.Time{}
		}
		q.lastTurn = time.Now()
		q.turns[t.kind] = q.lastTurn
	}
	t.spare, q.waiting, q.running = spare, without(q.waiting, t), append(q.running, t)
	close(t.admitted)
	return true
}

func (q *queue) isBusy() bool {
	working := 0
	for _, t := range q.running {
		if !t.asleep {
			working++
		}
	}
	return working >= q.mostWorking
}

// isCrowded reports whether there is no room for one more program, even if all are asleep.
func (q *queue) isCrowded() bool {
	alive := len(q.running)
	fillsMemory := q.affordable > 0 && int64(alive) >= q.affordable
	return alive >= q.mostAlive || alive >= q.mostWorking && fillsMemory
}

// next returns the waiting program whose turn it is, or nil. The kind that has the
// fewest at work goes first, then the kind that has waited longest, then the resource
// that has the fewest. A spare place is only for a resource that has none.
func (q *queue) next(spare bool) (first *ticket) {
	working, spares, ofResource := map[string]int{}, map[string]int{}, map[owner]int{}
	for _, t := range q.running {
		ofResource[t.owner]++
		if !t.asleep {
			working[t.kind]++
		}
		if t.spare {
			spares[t.kind]++
		}
	}
	precedes := func(a, b *ticket) bool {
		return cmp.Or(working[a.kind]-working[b.kind], q.turns[a.kind].Compare(q.turns[b.kind]), ofResource[a.owner]-ofResource[b.owner]) < 0
	}
	for _, t := range q.waiting {
		eligible := !spare || spares[t.kind] < sparePlaces && ofResource[t.owner] == 0
		if eligible && (first == nil || precedes(t, first)) {
			first = t
		}
	}
	return first
}

// sample finds which programs are asleep, and how much memory they hold.
func (q *queue) sample() {
	var leaders []int
	q.change(func() {
		for _, t := range q.running {
			if t.pid != 0 {
				leaders = append(leaders, t.pid)
			}
		}
	})
	usages := measure(leaders...) // this reads many files, so the lock is not held
	// Go's limit is four fifths of the container's memory, and programs get the rest.
	budget := debug.SetMemoryLimit(-1) / 4
	q.change(func() {
		q.sampling = false
		var memory, measured int64
		for _, t := range q.running {
			if slices.Contains(leaders, t.pid) {
				t.observe(usages[t.pid])
				memory, measured = memory+t.peakMemory, measured+1
			}
		}
		if q.affordable = 0; memory > 0 {
			q.affordable = max(budget/max(memory/measured, 1), 1)
		}
		q.returnSpares()
	})
}

// observe takes a program that only polls for one that sleeps.
func (t *ticket) observe(now usage) {
	t.asleep = !now.runnable && now.cpu-t.cpu <= samplePeriod/10
	t.cpu, t.peakMemory = now.cpu, max(t.peakMemory, now.memory)
}

// returnSpares frees the spare place of each program that now fits within the bounds.
func (q *queue) returnSpares() {
	if q.isCrowded() {
		return
	}
	busy := q.isBusy()
	for _, t := range q.running {
		t.spare = t.spare && busy && !t.asleep
	}
}
