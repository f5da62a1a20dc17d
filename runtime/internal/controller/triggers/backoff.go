package triggers

import (
	"math/rand/v2"
	"time"
)

const (
	firstBackoff = time.Second
	// longestRetry is controller-runtime's.
	longestRetry = 1000 * time.Second
	longestLoop  = 2 * time.Minute
	longestWait  = 5 * time.Minute
	// unwatchedPoll is how often readiness looks at a child that cannot be watched.
	unwatchedPoll = 10 * time.Second
	// jitter keeps resources that failed together from retrying together.
	jitter = 0.2
)

// retryBackoff is the wait after a number of failures, from one.
func retryBackoff(failures int) time.Duration {
	return time.Duration(float64(doubled(failures-1, longestRetry)) * (1 - jitter*rand.Float64()))
}

// waitBackoff is the wait after a number of runs that ended as waiting, and no
// longer than a period that is positive. Under watchReads, what they wait for
// most likely starts the next by itself, so this is only a safety net.
func waitBackoff(waits int, watchReads bool, period time.Duration) time.Duration {
	if watchReads {
		waits += 6
	}
	wait := min(retryBackoff(waits), longestWait)
	if period > 0 {
		return min(wait, period)
	}
	return wait
}

// loopBackoff is the wait before the next round of a loop that is proved by a
// number of rounds. It is nothing until then.
func loopBackoff(rounds, proof int) time.Duration {
	if rounds < proof {
		return 0
	}
	return doubled(rounds-proof, longestLoop)
}

func doubled(times int, longest time.Duration) time.Duration {
	return min(firstBackoff<<min(times, 16), longest)
}
