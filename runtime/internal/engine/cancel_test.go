package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
)

func TestAlwaysRunsAfterACancellation(t *testing.T) {
	const hour = "pause: {minutes: 60}"
	for name, c := range map[string]struct {
		tasks, notes string
		took         time.Duration
		failures     int
	}{
		"from the inside out, and no rescue": {
			"- {block: [{block: [{" + hour + ", ignore_errors: true}, note: no], rescue: [note: no], always: [note: inner]}, note: no], always: [note: outer]}\n- note: no",
			"inner outer", time.Minute, 1,
		},
		"in a rescue":           {"- {block: [fail: ], rescue: [" + hour + "], always: [note: undone]}", "undone", time.Minute, 1},
		"it may wait":           {"- {block: [" + hour + "], always: [pause: {seconds: 20}, note: undone]}", "undone", 80 * time.Second, 1},
		"but not for long":      {"- {block: [" + hour + "], always: [note: begun, " + hour + ", note: no]}", "begun", 90 * time.Second, 2},
		"one that is under way": {"- {block: [], always: [pause: {seconds: 70}, note: undone]}\n- note: no", "undone", 70 * time.Second, 1},
		"not of a later block":  {"- {block: [], always: [pause: {seconds: 70}]}\n- {block: [note: no], always: [note: no]}", "", 70 * time.Second, 1},
		"it cannot be cleared":  {"- {block: [" + hour + "], always: [meta: clear_host_errors]}\n- note: no", "", time.Minute, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t).tasks(strings.ReplaceAll(c.tasks, "note: no", "note: wrong"))
			e, book := f.load()
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				start := time.Now()
				outcome := e.Run(ctx, book, engine.Options{CleanupTime: 30 * time.Second})
				if notes, took := strings.Join(f.noted, " "), time.Since(start); notes != c.notes || took != c.took {
					t.Errorf("noted %q in %s, want %q in %s", notes, took, c.notes, c.took)
				}
				if len(outcome.Failures) != c.failures || !errors.Is(outcome.Failures[0], context.DeadlineExceeded) {
					t.Errorf("got the failures %v", outcome.Failures)
				}
			})
		})
	}
}
