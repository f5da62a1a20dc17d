// Package runlog writes the operator's log of a run: its start, its tasks and its
// end. Each line names the resource, and hides the run's secrets.
package runlog

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Events says how much of a run's progress is logged.
type Events int

// The amounts. With Tasks, a task that is not skipped gets one line when it ends,
// and one before that if it has to wait. Everything adds plays, starts, skipped
// tasks, items, retries and includes.
const (
	Nothing Events = iota
	Tasks
	Everything
)

// Options hold for all the runs of a kind.
type Options struct {
	Events Events
	// Results adds each task's result to its line, unless the resource has its own verbosity.
	Results bool
	// Transcript, unless nil, gets each run as ansible-playbook prints it at Verbosity.
	Transcript io.Writer
	Verbosity  int
	// Warnings are the resource's own, so they are the one option that differs within a kind.
	Warnings *Warnings
	// OnTaskEnd is told of each task that was not skipped.
	OnTaskEnd func(file string, line int, action string, took time.Duration)
}

// A Log is that of one run.
type Log struct {
	*slog.Logger
	options Options
	started time.Time
	// transcript is nil unless one is asked for.
	transcript *transcript
	// current is the task in progress, until it has been said to wait.
	current atomic.Pointer[engine.Event]
}

// New returns the log for a run of a resource.
func New(next slog.Handler, resource plugin.Ref, secrets *redact.Secrets, options Options) *Log {
	l := &Log{Logger: slog.New(&maskingHandler{next: next, secrets: secrets, resource: resource, warnings: options.Warnings}), options: options}
	if options.Transcript != nil {
		l.transcript = newTranscript(options.Transcript, resource, options.Verbosity)
	}
	return l
}

// Start logs why the run starts.
func (l *Log) Start(start reconcile.Start) {
	l.started = time.Now()
	l.options.Warnings.nextRun()
	if start.Verbosity != nil {
		l.options.Results = *start.Verbosity > 0
		if l.transcript != nil {
			l.transcript.printer.Verbosity = *start.Verbosity
		}
	}
	attrs := []slog.Attr{Public("cause", start.Cause.String()), slog.Int("generation", start.Generation)}
	if trigger := start.Trigger; trigger != nil {
		attrs = append(attrs, Public("trigger", trigger.Object.String()))
		if len(trigger.Fields) > 0 {
			attrs = append(attrs, Fields(trigger.Fields))
		}
		if trigger.Manager != "" {
			attrs = append(attrs, Public("manager", trigger.Manager))
		}
	}
	l.at(slog.LevelInfo, "Run started", attrs)
}

// Fields is the attribute that names the first few of some changed fields.
func Fields(paths []string) slog.Attr {
	const most = 10
	if len(paths) > most {
		paths = append(paths[:most:most], "...")
	}
	return Public("fields", "["+strings.Join(paths, " ")+"]")
}

// End logs a result. stopped is why an abandoned run was cancelled, and retryIn is zero for no retry.
func (l *Log) End(result *reconcile.Result, stopped error, retryIn time.Duration) {
	if l.transcript != nil {
		l.transcript.end(result.Hosts)
	}
	switch result.Outcome {
	case reconcile.Skipped:
	case reconcile.Abandoned:
		if !l.started.IsZero() {
			l.Info("Run abandoned", Public("cause", result.Cause.String()), "reason", stopped)
		}
	default:
		l.outcome(result, retryIn)
	}
	if result.Err != nil {
		l.Error("Run not completed", Public("error", result.Err.Error()), Duration("retryIn", retryIn))
	}
	l.started = time.Time{}
}

func (l *Log) outcome(result *reconcile.Result, retryIn time.Duration) {
	attrs := append(make([]slog.Attr, 0, 12), Public("cause", result.Cause.String()), Duration("duration", time.Since(l.started)))
	if recap := result.Recap; recap != nil {
		attrs = append(attrs, slog.Int("ok", recap.OK), slog.Int("changed", recap.Changed), slog.Int("skipped", recap.Skipped), slog.Int("failed", recap.Failed))
	}
	if retryIn > 0 {
		attrs = append(attrs, Duration("retryIn", retryIn))
	}
	switch result.Outcome {
	case reconcile.Succeeded:
		l.at(slog.LevelInfo, "Run succeeded", attrs)
	case reconcile.Requeued:
		l.at(slog.LevelInfo, "Run requeued", attrs)
	case reconcile.Waiting:
		l.at(slog.LevelInfo, "Run is waiting", append(attrs, Public("message", result.Message)))
	default:
		if first := result.Failures[0]; first.File != "" {
			attrs = append(attrs, Public("file", first.File), slog.Int("line", first.Line), Public("task", first.Task))
		}
		l.at(slog.LevelError, "Run failed", append(attrs, slog.Bool("permanent", result.Permanent()), Public("error", result.Message)))
	}
}

// at spares the logger's search for its caller, which no line of a run shows.
func (l *Log) at(level slog.Level, message string, attrs []slog.Attr) {
	if ctx := context.Background(); l.Enabled(ctx, level) {
		record := slog.NewRecord(time.Now(), level, message, 0)
		record.AddAttrs(attrs...)
		_ = l.Handler().Handle(ctx, record) // there is nowhere to tell of a log that fails
	}
}
