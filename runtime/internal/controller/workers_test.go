package controller

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestRunsThatWakeTogetherTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := newPool()
		var active, unattended atomic.Int32
		finish := make(chan struct{})
		var resumes []func()
		for range 200 {
			slot := pool.slot()
			outer := slot.idle(t.Context())
			slot.idle(t.Context())() // waits may nest
			resumes = append(resumes, func() {
				outer()
				active.Add(1)
				<-finish
				if slot.vacate() {
					unattended.Add(1)
				}
			})
		}
		for _, resume := range resumes {
			go resume()
		}
		synctest.Wait()
		if got := active.Load(); got != waitingOnWorkers+defaultWorkers {
			t.Errorf("%d runs are active", got)
		}
		close(finish)
		synctest.Wait()
		if got := unattended.Load(); got != 200-waitingOnWorkers || len(pool.turns)+len(pool.waiting) != 0 {
			t.Errorf("%d runs ended unattended, and %d places are still taken", got, len(pool.turns)+len(pool.waiting))
		}
	})
}
