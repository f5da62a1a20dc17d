package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/runlog"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// startRuns returns runs of one kind that are all at work.
func startRuns(t *testing.T, count int) (runs []*run) {
	c := &kindController{operator: &operator{runs: t.Context()}, metrics: newKindMetrics("test"), running: map[key]*run{}}
	for i := range count {
		r := c.newRun(keyOf("", fmt.Sprint(i)), &resource{}, reconcile.Event{})
		r.log = runlog.New(slog.DiscardHandler, plugin.Ref{}, nil, runlog.Options{})
		c.running[r.name], runs = r, append(runs, r)
	}
	return runs
}

func TestWhenARunSaysThatItIsRunning(t *testing.T) {
	for name, c := range map[string]struct {
		runs  int
		waits bool
		want  time.Duration
	}{
		"alone":              {1, false, time.Second},
		"in a burst":         {16, false, 16 * time.Second},
		"waiting in a burst": {16, true, time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			r, start, announced := startRuns(t, c.runs)[0], time.Now(), make(chan struct{})
			if c.waits {
				defer r.onWait()()
			}
			defer r.whenSlow(func() { close(announced) })()
			if <-announced; time.Since(start) != c.want {
				t.Errorf("%s: after %s, want %s", name, time.Since(start), c.want)
			}
		})
	}
}

func TestInterruptionEndsAWaitAtOnceAndWorkAfterItsGrace(t *testing.T) {
	const grace = 30 * time.Second
	for name, c := range map[string]struct {
		before, after func(*run)
		want          time.Duration
	}{
		"waiting":         {before: func(r *run) { r.onWait() }},
		"a program":       {before: func(r *run) { r.onIdle() }, want: grace},
		"after a wait":    {before: func(r *run) { r.onWait()() }, want: grace},
		"then it waits":   {after: func(r *run) { time.Sleep(time.Second); r.onWait() }, want: time.Second},
		"the finalizer's": {after: func(r *run) { r.onStart(reconcile.Start{Event: reconcile.Event{Cause: reconcile.Delete}}); r.onWait() }, want: time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			r, start := startRuns(t, 1)[0], time.Now()
			if c.before != nil {
				c.before(r)
			}
			if r.interrupt(errDeleted, grace); c.after != nil {
				c.after(r)
			}
			select {
			case <-r.ctx.Done():
			case <-time.After(time.Hour):
			}
			if cancelled := errors.Is(context.Cause(r.ctx), errDeleted); time.Since(start) != c.want || cancelled != (c.want < time.Hour) {
				t.Errorf("%s: ended after %s with %v, want %s", name, time.Since(start), context.Cause(r.ctx), c.want)
			}
		})
	}
}
