package program

import (
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

// A usage is what the processes of one session take of the machine. Where there is
// no /proc it is zero, as for a program that sleeps.
type usage struct {
	// runnable says that a thread has a processor, or waits for one or for the disk.
	runnable bool
	cpu      time.Duration
	// memory leaves out the pages of files, which the kernel shares and can take back.
	memory int64
}

// clockTick is the unit of times in /proc.
const clockTick = 10 * time.Millisecond

// measure returns the usage of each session that one of leaders started.
func measure(leaders ...int) map[int]usage {
	usages := map[int]usage{}
	processes, _ := procfs.AllProcs()
	for _, process := range processes {
		stat, err := process.Stat()
		if err != nil || !slices.Contains(leaders, stat.Session) {
			continue
		}
		sum := usages[stat.Session]
		sum.runnable = sum.runnable || isRunnable(stat) || stat.NumThreads > 1 && hasRunnableThread(process.PID)
		sum.cpu += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * clockTick
		if pages, err := process.Statm(); err == nil {
			sum.memory += int64(pages.ResidentBytes()) - int64(pages.SHRBytes())
		}
		usages[stat.Session] = sum
	}
	return usages
}

func isRunnable(stat procfs.ProcStat) bool { return stat.State == "R" || stat.State == "D" }

func hasRunnableThread(pid int) bool {
	threads, _ := procfs.AllThreads(pid) // it may have ended
	return slices.ContainsFunc(threads, func(thread procfs.Proc) bool {
		stat, err := thread.Stat()
		return err == nil && isRunnable(stat)
	})
}

// AfterOwnTime calls expire once the session that leader started has computed or
// slept for so long, unless stop is called first. The time in which it waits for a
// processor is its neighbours', and does not count.
func AfterOwnTime(leader int, allowed time.Duration, expire func()) (stop func()) {
	step, stopped := min(allowed/8, time.Second), make(chan struct{})
	// Most work ends within the first step, and is never measured.
	timer := time.AfterFunc(step, func() {
		before := measure(leader)[leader]
		for spent := time.Duration(0); spent < allowed; {
			select {
			case <-stopped:
				return
			case <-time.After(step):
			}
			now := measure(leader)[leader]
			if now.runnable {
				spent += max(now.cpu-before.cpu, 0)
			} else {
				spent += step
			}
			before = now
		}
		expire()
	})
	return func() {
		timer.Stop()
		close(stopped)
	}
}
