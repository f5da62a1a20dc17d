package controller

import (
	"log/slog"
	"sync/atomic"

	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A taskLog logs a run's progress.
//
// For --ansible-log-events=tasks, a task that is not skipped gets one line when
// it ends, and one before that if it has to wait. "everything" adds plays,
// starts, skipped tasks, items, retries and includes.
type taskLog struct {
	*run
	// results adds each task's whole result.
	results bool
	// current is the task in progress, until it has been said to wait.
	current atomic.Pointer[engine.Event]
}

var eventMessages = map[engine.EventKind]string{
	engine.PlayStart: "Play started",
	engine.TaskStart: "Task started",
	engine.Retry:     "Task will be retried",
	engine.ItemDone:  "Item ended",
	engine.TaskDone:  "Task ended",
	engine.Included:  "Tasks included",
}

// observe implements engine.Observer.
func (t *taskLog) observe(event engine.Event) {
	ended := event.Kind == engine.TaskDone && event.Status != engine.Skipped
	if ended {
		t.metrics.timeTask(&event)
	}
	if t.settings.logEvents == LogNothing || !t.log.Enabled(t.ctx, slog.LevelInfo) {
		return
	}
	if event.Kind == engine.TaskStart {
		t.current.Store(new(event))
	}
	itemTalks := event.Kind == engine.ItemDone && event.Status != engine.Skipped && (event.Talks || event.Status == engine.Failed)
	if ended || itemTalks || t.settings.logEvents == LogEverything {
		t.log.LogAttrs(t.ctx, slog.LevelInfo, eventMessages[event.Kind], t.describe(&event)...)
	}
}

// waiting is called each time that the run starts to wait.
func (t *taskLog) waiting() {
	if event := t.current.Swap(nil); event != nil {
		t.log.LogAttrs(t.ctx, slog.LevelInfo, "Task is waiting", t.describe(event)...)
	}
}

// describe prints an event, which the engine has masked.
func (t *taskLog) describe(event *engine.Event) []slog.Attr {
	attrs := append(make([]slog.Attr, 0, 8),
		public("task", event.Name), public("action", event.Action),
		public("file", event.Position.File), slog.Int("line", event.Position.Line))
	switch event.Kind {
	case engine.TaskDone:
		attrs = append(attrs, public("status", event.Status.String()), durationAttr("duration", event.Duration))
	case engine.ItemDone:
		attrs = append(attrs, public("status", event.Status.String()), public("item", value.Str(event.Label)))
	case engine.Retry:
		attrs = append(attrs, slog.Int("retriesLeft", event.RetriesLeft))
	}
	message, hasMessage := event.Result.Get("msg")
	if hasMessage && (event.Talks || event.Status >= engine.Failed) {
		attrs = append(attrs, public("message", value.Str(message)))
	}
	if event.Result != nil && (t.results || event.Talks && !hasMessage) {
		attrs = append(attrs, public("result", value.Str(event.Result)))
	}
	return attrs
}
