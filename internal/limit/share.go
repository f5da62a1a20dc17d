package limit

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// A Share is one run's part of the process's memory. Go cannot say which run
// holds memory, so a run counts what it makes, and with a Tally takes off what
// has become garbage. A method that counts may wait for other runs. It fails
// when the run passes RunMemory, and when its context ends.
//
// A Share is safe for concurrent use. A nil *Share allows everything.
type Share struct {
	pool  *pool
	claim *claim
	idle  func() (resume func())
	// life ends with the run.
	life context.Context
	// used is what the run's values take, and pinned what it holds beside them.
	// made counts garbage too.
	used, pinned, made atomic.Int64
	// growing lets one of the run's goroutines ask the pool at a time.
	growing sync.Mutex
}

const (
	// allowance is what a run may use without asking. Most never need more.
	allowance = 64 << 10
	// leastGuess is the least that is worth reserving. A run should not wait for
	// what it may never use, and all the workers together can afford this much.
	leastGuess = 512 << 10
	// lookEvery is how much a run makes between two looks at the real heap.
	lookEvery = 512 << 10
)

// ErrPreempted is the cause that ends the context of a run which must make room
// for an older one. It is no failure: Run starts the run again.
var ErrPreempted = errors.New("it must wait for memory, and will start again when its turn comes")

type shareKey struct{}

// Run calls run with a Share of the process's memory in its context. If that
// context ends with ErrPreempted, run is called again when there is room, so it
// must keep nothing large from one call to the next. idle brackets each wait for
// memory, and may be nil.
func Run(ctx context.Context, idle func() (resume func()), run func(context.Context)) {
	budget.runs.run(ctx, idle, run)
}

func (p *pool) run(ctx context.Context, idle func() (resume func()), run func(context.Context)) {
	c := &claim{}
	defer p.leave(c, false)
	for {
		s := &Share{pool: p, claim: c, idle: idle}
		if !s.attempt(ctx, run) {
			return
		}
		p.leave(c, true)
		waiter := &Share{pool: p, claim: c, idle: idle, life: ctx}
		if ready := p.request(c, 0, c.floor); ready != nil && !waiter.await(ctx, ready, nil) {
			return
		}
	}
}

// attempt calls run, and reports whether it was preempted.
func (s *Share) attempt(ctx context.Context, run func(context.Context)) bool {
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, shareKey{}, s))
	s.life = ctx
	s.pool.begin(s.claim, cancel)
	defer func() {
		cancel(nil)
		s.growing.Lock() // so that a job's request has been withdrawn
		defer s.growing.Unlock()
	}()
	run(ctx)
	return errors.Is(context.Cause(ctx), ErrPreempted)
}

// Alone returns ctx with a Share that is held only to RunMemory, for a run that
// could not start again. If ctx has a Share, that one stays.
func Alone(ctx context.Context) context.Context {
	if ShareOf(ctx) != nil {
		return ctx
	}
	return context.WithValue(ctx, shareKey{}, &Share{pool: &pool{reserve: math.MaxInt}, claim: &claim{}, life: context.WithoutCancel(ctx)})
}

// ShareOf returns the Share of ctx's run, or nil.
func ShareOf(ctx context.Context) *Share {
	s, _ := ctx.Value(shareKey{}).(*Share)
	return s
}

func (s *Share) inUse() int { return int(s.used.Load() + s.pinned.Load()) }

func (s *Share) covers(bytes int) bool {
	return bytes <= allowance || bytes <= int(s.claim.granted.Load())
}

// afterEnd answers a request from work that outlasts its run, such as a job or an
// always section. That waits for nothing, but a run that is making room may only tidy up.
func (s *Share) afterEnd(ctx context.Context, bytes int) error {
	if errors.Is(context.Cause(s.life), ErrPreempted) && !s.covers(bytes-leastGuess) {
		return ErrPreempted
	}
	return context.Cause(ctx)
}

// Reserve waits until there is room for work that may take that many bytes. The
// room lasts until Trim. Being a guess, it never fails a run for its size, and
// a small one is ignored.
func (s *Share) Reserve(ctx context.Context, bytes int) error {
	if s == nil || bytes < leastGuess {
		return nil
	}
	err := s.grow(ctx, s.inUse()+bytes, true)
	if err == nil {
		collectFor(bytes)
	}
	return err
}

// HasRoom reports whether Take would return without waiting.
func (s *Share) HasRoom(ctx context.Context, bytes int) bool {
	return s == nil || s.grow(ctx, s.inUse()+bytes, false) == nil
}

// Take counts a value that the run is about to make.
func (s *Share) Take(ctx context.Context, bytes int) error { return s.count(ctx, bytes, bytes) }

// Add counts a value that the run has made. Runs that all make a large value at
// once can be stopped only beforehand, so prefer Take, or Reserve first.
func (s *Share) Add(ctx context.Context, bytes int) error { return s.count(ctx, bytes, 0) }

// count adds bytes, of which unmade are not on the heap yet.
func (s *Share) count(ctx context.Context, bytes, unmade int) error {
	if s == nil || bytes <= 0 {
		return nil
	}
	if unmade > RunMemory.max {
		return &Error{Limit: RunMemory}
	}
	s.used.Add(int64(bytes - unmade))
	need := s.inUse() + unmade
	err := s.grow(ctx, need, true)
	if err == nil && need > RunMemory.max {
		err = s.measure(unmade)
	}
	if err != nil {
		s.Drop(bytes - unmade)
		return err
	}
	s.used.Add(int64(unmade))
	made := s.made.Add(int64(bytes))
	if crossed := made/lookEvery != (made-int64(bytes))/lookEvery; crossed && collectFor(unmade) {
		return s.makeWay(int(made))
	}
	return nil
}

// Drop takes off a value that has become garbage.
func (s *Share) Drop(bytes int) {
	if s != nil {
		s.used.Add(-min(int64(bytes), s.used.Load()))
	}
}

// Pin counts bytes that the run holds where no Tally finds them, or with a
// negative number takes them off. It never waits: the next Add does.
func (s *Share) Pin(bytes int) {
	if s != nil {
		s.pinned.Add(int64(bytes))
	}
}

// InModule says that the run has entered or left a module. Less room is kept
// free for a run that may be sitting in a wait.
func (s *Share) InModule(inside bool) {
	if s != nil {
		s.claim.inModule.Store(inside)
	}
}

// Trim gives back the room that the run does not use.
func (s *Share) Trim() {
	if s == nil {
		return
	}
	if keep := withSlack(s.inUse()); keep < int(s.claim.granted.Load()) {
		s.pool.shrink(s.claim, keep, int(s.made.Load()))
	}
}

// withSlack rounds a need up, so that a growing run seldom asks.
func withSlack(bytes int) int { return min(bytes+max(bytes/8, allowance), RunMemory.max) }

var errNoRoom = errors.New("there is no room")

// grow makes the run's grant cover bytes, or RunMemory if that is less.
func (s *Share) grow(ctx context.Context, bytes int, wait bool) error {
	bytes = min(bytes, RunMemory.max)
	if s.covers(bytes) {
		return nil
	}
	s.growing.Lock()
	defer s.growing.Unlock()
	if s.life.Err() != nil {
		return s.afterEnd(ctx, bytes)
	}
	if s.covers(bytes) {
		return nil
	}
	holding := s.inUse()
	if holding <= allowance {
		holding = 0
	}
	ready := s.pool.request(s.claim, holding, withSlack(bytes))
	if ready == nil {
		return nil
	}
	if !wait {
		s.pool.withdraw(s.claim)
		return errNoRoom
	}
	s.pool.park(s.claim)
	// A run's neighbours must not make it miss a deadline, so it waits for only a
	// tenth of the time that it has left. It then starts again, and so do its clocks.
	var patience <-chan time.Time
	if deadline, ok := ctx.Deadline(); ok {
		patience = time.After(time.Until(deadline) / 10)
	}
	if s.await(ctx, ready, patience) {
		return nil
	}
	if ctx.Err() == nil && s.life.Err() == nil {
		s.pool.yield(s.claim, bytes, false)
	}
	return s.afterEnd(ctx, bytes)
}

// await reports whether a request was granted. If not, it is withdrawn.
func (s *Share) await(ctx context.Context, ready <-chan struct{}, patience <-chan time.Time) bool {
	if s.idle != nil {
		defer s.idle()()
	}
	select {
	case <-ready:
		return true
	case <-patience:
	case <-s.life.Done():
	case <-ctx.Done():
	}
	s.pool.withdraw(s.claim)
	return false
}

// measure gives a run that is counted past RunMemory the benefit of the doubt,
// since its count may include garbage. It cannot hold more than the part of the
// live heap that no one else accounts for.
func (s *Share) measure(unmade int) error {
	unexplained := liveHeap() - s.pool.heldByOthers(s.claim) - int(budget.cached.Load())
	pinned := int(s.pinned.Load())
	if max(unexplained, pinned)+unmade > RunMemory.max/16*15 { // any nearer, and it would measure all the time
		return &Error{Limit: RunMemory}
	}
	s.used.Store(int64(max(unexplained-pinned, 0)))
	return nil
}

// makeWay is the last resort, for a heap that is full of what no count has
// caught, as when short texts keep alive the long ones that they were cut from.
// A run fails only if it has made enough to be the cause. Another gives way once.
func (s *Share) makeWay(made int) error {
	if made > RunMemory.max {
		return &Error{Limit: RunMemory}
	}
	if s.life.Err() == nil && s.pool.yield(s.claim, made, true) {
		return ErrPreempted
	}
	return nil
}

// A Tally follows one stretch of a run, such as a loop, of which only some
// values last. It is for one goroutine.
type Tally struct {
	share *Share
	// base is what the run used at the start, and kept what the last Keep left on top.
	base, kept int
}

// Tally starts a stretch.
func (s *Share) Tally() Tally {
	if s == nil {
		return Tally{}
	}
	return Tally{share: s, base: int(s.used.Load())}
}

// Made returns what has been counted in the stretch, and not taken off.
func (t *Tally) Made() int {
	if t.share == nil {
		return 0
	}
	return int(t.share.used.Load()) - t.base
}

// Due reports whether the stretch has made enough to be worth weighing what
// lasts. Weighing only then takes time in proportion to what is made.
func (t *Tally) Due() bool { return t.Made() > t.kept+max(t.kept/4, allowance/2) }

// Keep says that at most that many bytes of what the stretch has made are still in use.
func (t *Tally) Keep(bytes int) {
	made := t.Made()
	if t.kept = min(made, bytes); t.kept < made {
		t.share.Drop(made - t.kept)
	}
}
