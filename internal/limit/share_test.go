package limit

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const mib = 1 << 20

// newPool returns the pool of a process with 200 MiB. The tests only count
// memory, and their time is synctest's, which also reports a deadlock.
func newPool(t *testing.T) *pool {
	t.Helper()
	before := RunMemory.max
	t.Cleanup(func() { RunMemory.max = before })
	RunMemory.max = 100 * mib
	return &pool{size: 100 * mib, reserve: 25 * mib}
}

// A job takes its steps, and sleeps after each.
type job struct {
	steps []int
	sleep time.Duration
}

// run returns how often the job started. inUse follows what all jobs have taken.
func (j job) run(t *testing.T, p *pool, inUse *atomic.Int64) (starts int) {
	t.Helper()
	p.run(t.Context(), nil, func(ctx context.Context) {
		starts++
		for _, step := range j.steps {
			if err := ShareOf(ctx).Take(ctx, step); err != nil {
				if !errors.Is(err, ErrPreempted) {
					t.Errorf("a run that fits failed: %v", err)
				}
				return
			}
			defer inUse.Add(-int64(step))
			if now := inUse.Add(int64(step)); now > int64(p.size+p.reserve) {
				t.Errorf("the runs have taken %d MiB", now/mib)
			}
			time.Sleep(j.sleep)
		}
	})
	return starts
}

func TestRunsThatFitAloneAllEnd(t *testing.T) {
	for seed := range uint64(30) {
		synctest.Test(t, func(t *testing.T) {
			p, random := newPool(t), rand.New(rand.NewPCG(seed, 0))
			var running sync.WaitGroup
			var inUse atomic.Int64
			for range 40 {
				j := job{sleep: time.Duration(random.IntN(3)) * time.Duration(random.IntN(2000)) * time.Millisecond}
				count, total := 1+random.IntN(20), 1+random.IntN(100)
				for range count {
					j.steps = append(j.steps, total*mib/count)
				}
				running.Go(func() {
					if starts := j.run(t, p, &inUse); starts > 8 {
						t.Errorf("seed %d: a run started %d times", seed, starts)
					}
				})
			}
			running.Wait()
			time.Sleep(growthLease)
			if p.large != 0 || p.small != 0 || len(p.queue) != 0 {
				t.Errorf("seed %d: the pool is left with %d and %d bytes, and %d runs", seed, p.large, p.small, len(p.queue))
			}
		})
	}
}

func TestWhoWaitsForWhom(t *testing.T) {
	asleep := func(size int) job { return job{steps: []int{size}, sleep: time.Hour} }
	quick := func(size int) job { return job{steps: []int{size}} }
	var crowd []job
	for range 200 {
		crowd = append(crowd, job{steps: []int{mib, mib, mib, 50 * mib}, sleep: time.Minute})
	}
	for name, test := range map[string]struct {
		before []job
		last   job
		waits  bool
	}{
		"a small run, for a sleeper with the whole pool":    {[]job{asleep(100 * mib)}, quick(5 * mib), false},
		"a small run, for a crowd of large ones":            {crowd, quick(mib / 2), false},
		"a large run, for a sleeper that leaves it room":    {[]job{asleep(20 * mib)}, quick(60 * mib), false},
		"a large run, for a sleeper that does not":          {[]job{asleep(60 * mib)}, quick(60 * mib), true},
		"a run that fits, for one that waits for its elder": {[]job{asleep(60 * mib), quick(60 * mib)}, quick(20 * mib), false},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := newPool(t)
			var running sync.WaitGroup
			var inUse atomic.Int64
			for _, j := range test.before {
				running.Go(func() { j.run(t, p, &inUse) })
				synctest.Wait()
			}
			time.Sleep(5 * time.Minute)
			started := time.Now()
			test.last.run(t, p, &inUse)
			if waited := time.Since(started); waited > 0 != test.waits {
				t.Errorf("%s: it waited for %s", name, waited)
			}
			running.Wait()
			time.Sleep(growthLease)
		})
	}
}

func TestWhatLeavesTheReserveForAFullPoolIsNotGrantedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t)
		claims := []*claim{{}}
		p.request(claims[0], 0, p.size)
		for range 100 { // none of them has got as far as to wait, and to be preempted
			c := &claim{cancel: func(error) {}}
			if claims = append(claims, c); p.request(c, 0, mib) == nil {
				p.request(c, mib, 50*mib)
			}
		}
		if held := p.large + p.small; held > p.size+p.reserve {
			t.Errorf("the runs hold %d MiB", held/mib)
		}
		for _, c := range claims {
			p.leave(c, false)
		}
		time.Sleep(growthLease)
	})
}

func TestASmallRunDoesNotWaitForALargeOneThatOverfillsThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t)
		elder, sleeper := &claim{}, &claim{}
		p.request(elder, 0, 10*mib)
		time.Sleep(computingLease)
		p.request(sleeper, 0, 85*mib)
		p.request(elder, 45*mib, 50*mib)
		if p.large <= p.size+p.reserve || p.request(&claim{}, 0, mib) != nil {
			t.Errorf("a small run waits, or %d MiB do not overfill the pool", p.large/mib)
		}
		p.leave(sleeper, false)
		time.Sleep(growthLease)
	})
}

func TestAStreamOfSmallerRunsDoesNotStarveALargeOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t)
		var running sync.WaitGroup
		var inUse atomic.Int64
		var served atomic.Bool
		for i := range 100 {
			running.Go(func() { job{steps: []int{20 * mib}, sleep: 3 * time.Second}.run(t, p, &inUse) })
			if time.Sleep(time.Second); i == 10 {
				running.Go(func() {
					job{steps: []int{90 * mib}}.run(t, p, &inUse)
					served.Store(true)
				})
			}
		}
		if !served.Load() {
			t.Error("the large run has not had its turn")
		}
		running.Wait()
		time.Sleep(growthLease)
	})
}

func TestWaitingForMemoryMissesNoDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t)
		go job{steps: []int{80 * mib}, sleep: time.Hour}.run(t, p, new(atomic.Int64))
		synctest.Wait()
		var err error
		p.run(t.Context(), nil, func(ctx context.Context) {
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			err = ShareOf(ctx).Take(ctx, 80*mib)
		})
		if err != nil {
			t.Errorf("its last start ended with: %v", err)
		}
		time.Sleep(growthLease)
	})
}

func TestARunThatCannotFitFailsWithoutWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		newPool(t).run(t.Context(), nil, func(ctx context.Context) {
			err := ShareOf(ctx).Take(ctx, 101*mib)
			if past, ok := errors.AsType[*Error](err); !ok || past.Limit != RunMemory {
				t.Errorf("got %v, want the run-memory limit", err)
			}
		})
	})
}
