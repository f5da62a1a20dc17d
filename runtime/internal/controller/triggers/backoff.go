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
	// jitter keeps resources that failed together from retrying together.
	jitter = 0.2
)

// retryBackoff is the wait after a number of failures, from one.
func retryBackoff(failures int) time.Duration {
	return time.Duration(float64(doubled(failures-1, longestRetry)) * (1 - jitter*rand.Float64()))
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
