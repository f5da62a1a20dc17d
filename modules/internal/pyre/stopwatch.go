package pyre

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

func timeLimit() time.Duration { return time.Duration(limit.RegexpMillis.Max()) * time.Millisecond }

// A stopwatch measures the processor time of one goroutine, to which its neighbours
// add nothing. It holds the goroutine to its thread until it is stopped.
type stopwatch struct {
	started time.Time
	before  time.Duration
}

func startStopwatch() stopwatch {
	runtime.LockOSThread()
	var s stopwatch
	s.reset()
	return s
}

func (*stopwatch) stop() { runtime.UnlockOSThread() }

func (s *stopwatch) reset() { s.started, s.before = time.Now(), threadTime() }

// check fails once the time limit is spent. The wall clock is cheaper, and is asked first.
func (s *stopwatch) check() error {
	if time.Since(s.started) >= timeLimit() && threadTime()-s.before >= timeLimit() {
		return &limit.Error{Limit: limit.RegexpMillis}
	}
	return nil
}

func threadTime() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now); err != nil {
		return time.Duration(time.Now().UnixNano()) // a runaway match must still end
	}
	return time.Duration(now.Nano())
}
