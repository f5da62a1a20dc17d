package runlog

import (
	"context"
	"encoding/json"
	"log/slog"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var eventMessages = map[engine.EventKind]string{
	engine.PlayStart: "Play started",
	engine.TaskStart: "Task started",
	engine.Retry:     "Task will be retried",
	engine.ItemDone:  "Item ended",
	engine.TaskDone:  "Task ended",
	engine.Included:  "Tasks included",
}

// Observe is the run's engine.Observer.
func (l *Log) Observe(event engine.Event) {
	ended := event.Kind == engine.TaskDone && event.Status != engine.Skipped
	if ended {
		l.options.OnTaskEnd(event.Position.File, event.Position.Line, event.Action, event.Duration)
	}
	if l.transcript != nil {
		l.transcript.observe(event)
	}
	if l.options.Events == Nothing || !l.Enabled(context.Background(), slog.LevelInfo) {
		return
	}
	if event.Kind == engine.TaskStart {
		l.current.Store(new(event))
	}
	itemTalks := event.Kind == engine.ItemDone && event.Status != engine.Skipped && (event.Talks || event.Status == engine.Failed)
	if ended || itemTalks || l.options.Events == Everything {
		l.at(slog.LevelInfo, eventMessages[event.Kind], l.describe(&event))
	}
}

// Waiting is called each time that the run starts to wait.
func (l *Log) Waiting() {
	if event := l.current.Swap(nil); event != nil {
		l.at(slog.LevelInfo, "Task is waiting", l.describe(event))
	}
}

// describe prints an event, which the engine has masked.
func (l *Log) describe(event *engine.Event) []slog.Attr {
	attrs := append(make([]slog.Attr, 0, 8),
		Public("task", event.Name), Public("action", event.Action),
		Public("file", event.Position.File), slog.Int("line", event.Position.Line))
	switch event.Kind {
	case engine.TaskDone:
		attrs = append(attrs, Public("status", event.Status.String()), Duration("duration", event.Duration))
	case engine.ItemDone:
		attrs = append(attrs, Public("status", event.Status.String()), Public("item", asText(event.Label)))
	case engine.Retry:
		attrs = append(attrs, slog.Int("retriesLeft", event.RetriesLeft))
	}
	message, hasMessage := event.Result.Get("msg")
	if hasMessage && (event.Talks || event.Status >= engine.Failed) {
		attrs = append(attrs, Public("message", asText(message)))
	}
	if event.Result != nil && (l.options.Results || event.Talks && !hasMessage) {
		attrs = append(attrs, slog.Any("result", asJSON(event.Result)))
	}
	return attrs
}

// asText is for a field that is always a string. A list or a mapping is spelled as JSON in it.
func asText(v value.Value) string {
	switch v.(type) {
	case *value.List, *value.Map:
		return string(asJSON(v))
	}
	return value.Str(v)
}

func asJSON(v value.Value) maskedJSON {
	encoded, err := codec.AppendJSON(nil, v)
	if err != nil || !json.Valid(encoded) { // it holds what JSON cannot, such as NaN
		encoded, _ = json.Marshal(value.Repr(v))
	}
	return encoded
}
