package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/status"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
)

var errRunFailed = errors.New("the run failed")

func (e ending) phase() status.Phase {
	switch {
	case len(e.failures) > 0:
		return status.Failed
	case e.requeue != nil:
		return status.Running
	}
	return status.Ready
}

func (e ending) permanent() bool {
	return slices.ContainsFunc(e.failures, func(f *engine.Failure) bool { return f.Permanent })
}

// conclude tells everyone how the run ended, and decides when the next one is.
func (r *run) conclude(end ending) error {
	if r.ctx.Err() != nil && end.phase() == status.Failed {
		r.log.Info("Run abandoned", "cause", r.causes.String(), "reason", context.Cause(r.ctx))
		return nil
	}
	if r.causes == causeDelete && end.phase() == status.Ready {
		if err := r.removeFinalizer(); err != nil {
			end = end.fail(fmt.Errorf("removing the finalizer: %w", err))
		}
	}
	report, past := r.reportOf(end), &r.resource.history
	past.permanentFor = report.PermanentFor

	var unwritten error
	if r.causes != causeDelete || report.Phase != status.Ready || len(r.otherFinalizers(r.object)) > 0 {
		// Tasks such as command always claim a change, so a routine run must show one.
		changed := end.recap != nil && end.recap.Changed > 0 && !r.reported && (end.wrote || r.causes&^routine != 0)
		if unwritten = r.writeStatus(report, changed); errors.Is(unwritten, errGone) || r.ctx.Err() != nil {
			unwritten = nil
		}
	}
	r.announce(report)
	r.metrics.seconds.Observe(time.Since(r.started).Seconds())

	var err error
	switch report.Phase {
	case status.Failed:
		r.metrics.failed.Inc()
		if err = errRunFailed; !end.permanent() {
			r.backOff()
		}
	case status.Running:
		r.next = timerIn(end.requeue.After, causeRetry)
	default:
		r.metrics.succeeded.Inc()
		r.next = timerIn(end.period, causePeriodic)
	}
	r.logEnd(end, report)
	if unwritten != nil {
		past.permanentFor = ""
		return r.retry(fmt.Errorf("writing the status: %w", unwritten))
	}
	if err == nil {
		past.failures = 0
	}
	return err
}

func (r *run) reportOf(end ending) status.Report {
	report := status.Report{Phase: end.phase()}
	if recap := end.recap; recap != nil {
		report.Counts = &status.Counts{OK: recap.OK, Changed: recap.Changed, Skipped: recap.Skipped, Failures: recap.Failed}
	}
	var messages []string
	for _, failure := range end.failures {
		messages = append(messages, r.messageOf(failure))
	}
	report.Message = status.Message(messages...)
	if end.permanent() {
		report.PermanentFor = r.seen
	}
	return report
}

// messageOf masks a failure of our own. The engine's come masked.
func (r *run) messageOf(failure *engine.Failure) string {
	if failure.File == "" {
		return r.host.Secrets.Mask(failure.Message)
	}
	return failure.Message
}

// backOff grows only when a retry fails. Edits and triggers during a short outage
// would otherwise put off the recovery for many minutes.
func (r *run) backOff() {
	past := &r.resource.history
	if past.failures == 0 || r.retrying {
		past.failures++
	}
	r.next = timerIn(backOff(past.failures), causeRetry)
}

// retry ends a run on an error that its status cannot tell of.
func (r *run) retry(err error) error {
	if r.next.cause != causeRetry || r.resource.history.failures == 0 {
		r.backOff()
	}
	r.log.Error("Run not completed", "error", err, durationAttr("retryIn", time.Until(r.next.at)))
	return errRunFailed
}

func (r *run) logStart() {
	attrs := []slog.Attr{public("cause", r.causes.String()), slog.Int("generation", generationOf(r.object))}
	if trigger, ok := r.triggeredBy(); ok {
		attrs = append(attrs, public("trigger", trigger.String()))
	}
	r.log.LogAttrs(r.ctx, slog.LevelInfo, "Run started", attrs...)
}

func (r *run) logEnd(end ending, report status.Report) {
	attrs := append(make([]slog.Attr, 0, 12), public("cause", r.causes.String()), durationAttr("duration", time.Since(r.started)))
	if recap := end.recap; recap != nil {
		attrs = append(attrs, slog.Int("ok", recap.OK), slog.Int("changed", recap.Changed), slog.Int("skipped", recap.Skipped), slog.Int("failed", recap.Failed))
	}
	if r.next.cause == causeRetry {
		attrs = append(attrs, durationAttr("retryIn", time.Until(r.next.at)))
	}
	switch report.Phase {
	case status.Ready:
		r.log.LogAttrs(r.ctx, slog.LevelInfo, "Run succeeded", attrs...)
	case status.Running:
		r.log.LogAttrs(r.ctx, slog.LevelInfo, "Run requeued", attrs...)
	case status.Failed:
		if first := end.failures[0]; first.File != "" {
			attrs = append(attrs, public("file", first.File), slog.Int("line", first.Line), public("task", first.Task))
		}
		attrs = append(attrs, slog.Bool("permanent", end.permanent()), public("error", report.Message))
		r.log.LogAttrs(r.ctx, slog.LevelError, "Run failed", attrs...)
	}
}

// announce makes an Event of a new failure, and of a recovery.
func (r *run) announce(report status.Report) {
	past := &r.resource.history
	switch {
	case report.Phase == status.Failed && past.failure != digest(report.Message):
		past.failure = digest(report.Message)
		r.createEvent(corev1.EventTypeWarning, "Failed", report.Message)
	case report.Phase == status.Ready && past.failure != "":
		past.failure = ""
		r.createEvent(corev1.EventTypeNormal, "Recovered", "The run succeeded, after one that failed")
	}
}

// createEvent does its best: many operators have no right to make Events.
func (r *run) createEvent(eventType, reason, message string) {
	const longestMessage, component = 1024, "playbook-operator"
	namespace := r.request.Namespace
	if namespace == "" {
		namespace = metav1.NamespaceDefault
	}
	ctx, cancel := context.WithTimeout(r.ctx, requestTimeout)
	defer cancel()
	now := metav1.Now()
	_, err := r.core.Events(namespace).Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{GenerateName: r.request.Name + "-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: r.kind.APIVersion(), Kind: r.kind.Kind,
			Namespace: r.request.Namespace, Name: r.request.Name, UID: types.UID(r.resource.uid),
		},
		Type: eventType, Reason: reason, Message: status.Shorten(message, longestMessage),
		Source: corev1.EventSource{Component: component}, ReportingController: component,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	if apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) && !r.eventsRefused.Swap(true) {
		r.log.Info("Failures are not recorded as Events; to have them, grant create on events")
	} else if err != nil {
		r.log.Debug("An Event was not recorded", "error", err)
	}
}
