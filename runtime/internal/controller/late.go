package controller

import (
	"context"
	"sync/atomic"
	"time"
)

// latePatience is how long ansible-operator waits for a kind's cache.
const latePatience = 2 * time.Minute

// A lateController stands for a watch whose CRD or rights were missing at
// start-up. Another watch's playbook may be what installs them.
type lateController struct {
	*operator
	job     Job
	problem error
	started atomic.Pointer[kindController]
}

// Start implements manager.Runnable.
func (l *lateController) Start(ctx context.Context) error {
	l.Logger.Warn("A watch cannot start yet", "problem", l.problem.Error(), durationAttr("waiting", latePatience))
	for deadline := time.Now().Add(latePatience); time.Now().Before(deadline); {
		if sleep(ctx, time.Second) != nil {
			return nil //nolint:nilerr // the operator is stopping
		}
		var c *kindController
		if c, l.problem = l.controllerFor(ctx, l.job); l.problem == nil {
			l.started.Store(c)
			return c.Start(ctx)
		}
	}
	return l.problem
}

func (l *lateController) awaitRuns() {
	if c := l.started.Load(); c != nil {
		c.awaitRuns()
	}
}
