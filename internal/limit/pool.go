package limit

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A pool hands out the memory of runs.
//
// A small run draws on the reserve, and so never meets a large one. Large runs
// queue in the order in which they became large. No run says beforehand how much
// it will need, so runs that wait could hold all the memory that each of them
// lacks. Then an older run preempts younger ones (the wound-wait rule): they let
// go of everything and start again later, in their old place. So the oldest run
// always gets on, and each run becomes the oldest.
type pool struct {
	mu sync.Mutex
	// size and reserve are the room for large and for small runs; large and small are what they hold.
	size, reserve int
	large, small  int
	queue         []*claim
	recheck       *time.Timer
	// crowded says that a run has been preempted since the queue was last short.
	crowded bool
}

// A claim is a run's standing in its pool, whose lock guards it. It lasts when the run starts again.
type claim struct {
	held int
	// granted repeats held, for reading without the lock.
	granted atomic.Int64
	// inModule is set without the lock.
	inModule atomic.Bool
	// cancel ends the run. It is nil for one that cannot start again.
	cancel context.CancelCauseFunc
	// queued says that held is part of the pool's large, not of its small.
	queued bool
	// fromReserve says that the run has been granted nothing since it joined the queue.
	fromReserve bool
	// wanted is what a waiting run needs to hold in all, and 0 for any other.
	// ready is closed when it is granted.
	wanted int
	ready  chan struct{}
	// preempted says that the run is ending, to start again.
	preempted bool
	// floor is what a run that has started again is granted from its start.
	floor   int
	grownAt time.Time
}

// blocks reports that the run holds memory while it waits for more.
func (c *claim) blocks() bool { return c.wanted > 0 && c.held > 0 }

// preempt ends a run that needs that many bytes. It will start again with twice
// as many, so that this cannot happen to it often.
func (c *claim) preempt(bytes int) {
	c.floor = min(2*max(bytes, c.floor), RunMemory.max)
	c.wanted, c.preempted = 0, true
	c.cancel(ErrPreempted)
}

// These say for how long after a grant a run is expected to ask for more: while
// it is in a module, which may wait for hours, and while it computes.
const growthLease, computingLease = 500 * time.Millisecond, 30 * time.Second

func (c *claim) mayGrow() bool {
	lease := computingLease
	if c.wanted == 0 && c.inModule.Load() {
		lease = growthLease
	}
	return time.Since(c.grownAt) < lease
}

func (p *pool) resize(size, reserve int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.size, p.reserve = size, reserve
}

// book records what c holds, and where.
func (p *pool) book(c *claim, bytes int, queued bool) {
	if c.queued {
		p.large -= c.held
	} else {
		p.small -= c.held
	}
	if queued {
		p.large += bytes
	} else {
		p.small += bytes
	}
	switch {
	case queued && !c.queued:
		p.queue = append(p.queue, c)
	case !queued && c.queued:
		p.queue = slices.DeleteFunc(p.queue, func(other *claim) bool { return other == c })
	}
	c.held, c.queued = bytes, queued
	c.granted.Store(int64(bytes))
}

// isSmall reports whether c may hold that much of the reserve. A run gets at
// most a quarter of what the others have left, so there is room for a smaller one.
func (p *pool) isSmall(c *claim, bytes int) bool {
	left := p.reserve - p.small - p.overflow()
	if !c.queued {
		left += c.held
	}
	return bytes <= left/4
}

// overflow returns what runs have carried out of the reserve into a pool that has
// no room for it. That is not free until they let go of it.
func (p *pool) overflow() (bytes int) {
	if p.large <= p.size {
		return 0
	}
	for _, c := range p.queue {
		if c.fromReserve {
			bytes += c.held
		}
	}
	return min(bytes, p.large-p.size)
}

// request asks for c to hold wanted bytes, while it uses inUse. It returns nil
// when they are granted at once. Otherwise c waits until the channel is closed,
// or withdraws.
func (p *pool) request(c *claim, inUse, wanted int) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !c.queued && p.isSmall(c, wanted) {
		p.book(c, wanted, false)
		return nil
	}
	c.wanted, c.ready, c.fromReserve = wanted, make(chan struct{}), c.fromReserve || !c.queued
	p.book(c, inUse, true)
	p.schedule()
	if c.wanted == 0 && !c.preempted {
		return nil
	}
	return c.ready
}

// park is for a run that is about to wait. If the pool has no room even for what
// it holds, it is preempted, unless it is the oldest.
func (p *pool) park(c *claim) {
	p.mu.Lock()
	defer p.mu.Unlock()
	overfull := p.large-p.leaving() > p.size
	if overfull && c.blocks() && p.queue[0] != c {
		c.preempt(c.wanted)
	}
}

// yield preempts a run of its own accord, if it can start again. With once, a
// run that has been preempted before is left alone. It reports whether it did.
func (p *pool) yield(c *claim, bytes int, once bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.cancel == nil || once && c.floor > 0 {
		return false
	}
	c.preempt(bytes)
	return true
}

// withdraw takes back a request.
func (p *pool) withdraw(c *claim) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.wanted = 0
	p.schedule()
}

// shrink lowers what c holds to bytes. A run that has started again keeps its
// floor until it has made as much as it was preempted for.
func (p *pool) shrink(c *claim, bytes, made int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if made < c.floor/2 {
		bytes = max(bytes, c.floor)
	}
	if bytes < c.held && c.wanted == 0 {
		p.book(c, bytes, c.queued)
		p.schedule()
	}
}

// begin says how to end the run that is starting.
func (p *pool) begin(c *claim, cancel context.CancelCauseFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.cancel = cancel
}

// leave gives back all that c holds. A run that is restarting keeps its place.
func (p *pool) leave(c *claim, restarting bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.wanted, c.preempted, p.crowded = 0, false, p.crowded || restarting
	p.book(c, 0, restarting)
	p.schedule()
}

// heldByOthers returns what the runs other than c hold.
func (p *pool) heldByOthers(c *claim) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.large + p.small - c.held
}

// leaving returns what preempted runs are about to give back.
func (p *pool) leaving() (bytes int) {
	for _, c := range p.queue {
		if c.preempted {
			bytes += c.held
		}
	}
	return bytes
}

// schedule grants what it can, oldest run first.
func (p *pool) schedule() {
	var (
		elders int // what the runs ahead hold
		// growing says that a run ahead is at work. Half the pool is left for it, or
		// all once that has proved too little. One that only sits and waits needs no more.
		growing bool
		// barred says that a run ahead lacks only what younger ones hold. They get
		// no more, or it could starve. Behind older ones, it lets them pass.
		barred, waiting bool
		small           []*claim
	)
	for i, c := range p.queue {
		room := p.size
		if growing {
			room /= 2
		}
		shortage := p.large - c.held + c.wanted - room
		switch {
		case c.wanted == 0:
		case p.isSmall(c, c.wanted):
			small = append(small, c)
		case barred, growing && p.crowded:
		case shortage <= 0:
			p.grant(c, true)
		case elders+c.wanted <= room:
			if barred = true; !growing {
				preemptAmong(p.queue[i+1:], shortage-p.leaving())
			}
		}
		elders += c.held
		waiting = waiting || c.wanted > 0
		// In a crowd, a run that passed one which has only just begun to wait would be preempted by it.
		growing = growing || (c.wanted == 0 || p.crowded) && c.mayGrow()
	}
	for _, c := range small { // only now, since they leave the queue
		if c.wanted > 0 && p.isSmall(c, c.wanted) {
			p.grant(c, false)
		}
	}
	p.crowded = p.crowded && len(p.queue) > 1
	if waiting && p.recheck == nil {
		p.recheck = time.AfterFunc(growthLease/2, p.scheduleAgain)
	}
}

func (p *pool) scheduleAgain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recheck = nil
	p.schedule()
}

func (p *pool) grant(c *claim, queued bool) {
	p.book(c, c.wanted, queued)
	c.wanted, c.grownAt, c.fromReserve = 0, time.Now(), false
	close(c.ready)
}

// preemptAmong frees bytes from the youngest of those runs that wait for memory,
// if they hold enough. The others will end, or come to wait too.
func preemptAmong(runs []*claim, bytes int) {
	var victims []*claim
	for _, c := range slices.Backward(runs) {
		if bytes > 0 && c.blocks() {
			victims, bytes = append(victims, c), bytes-c.held
		}
	}
	if bytes > 0 {
		return
	}
	for _, c := range victims {
		c.preempt(c.wanted)
	}
}
