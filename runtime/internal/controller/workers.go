package controller

import (
	"context"
	"sync"
)

// Without an explicit bound, a kind has defaultWorkers, and runs that are only
// waiting may occupy waitingOnWorkers of them.
const (
	defaultWorkers   = 24
	waitingOnWorkers = 8
)

// A pool lets any number of runs wait without holding up the others.
//
// Each run has its own goroutine, which a controller-runtime worker attends. When
// too many workers attend runs that wait, the next such run goes on unattended.
// Whenever it has work to do after that, it needs one of the pool's turns.
type pool struct {
	waiting, turns chan struct{}
}

func newPool() *pool {
	return &pool{waiting: make(chan struct{}, waitingOnWorkers), turns: make(chan struct{}, defaultWorkers)}
}

// A slot is one run's place in a pool. With a nil pool, the run keeps its worker.
type slot struct {
	pool *pool
	// unattended is closed when the worker may leave.
	unattended chan struct{}

	mu sync.Mutex
	// waits counts the run's current waits, which may nest or overlap.
	waits int
	held  chan struct{} // the pool's waiting or turns, or nil
	left  bool
	over  bool
}

func (p *pool) slot() *slot { return &slot{pool: p, unattended: make(chan struct{})} }

// idle implements hosting.Host.OnIdle.
func (s *slot) idle(ctx context.Context) (resume func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waits++; s.waits == 1 && s.pool != nil && !s.over {
		s.release()
		if !s.left {
			select {
			case s.pool.waiting <- struct{}{}:
				s.held = s.pool.waiting
			default:
				s.left = true
				close(s.unattended)
			}
		}
	}
	return func() { s.resume(ctx) }
}

func (s *slot) resume(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waits--; s.waits > 0 {
		return
	}
	s.release()
	if s.left && !s.over {
		select {
		case s.pool.turns <- struct{}{}:
			s.held = s.pool.turns
		case <-ctx.Done():
		}
	}
}

// vacate ends the run, and reports whether its worker had left.
func (s *slot) vacate() (unattended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.over = true
	s.release()
	return s.left
}

func (s *slot) release() {
	if s.held != nil {
		<-s.held
		s.held = nil
	}
}
