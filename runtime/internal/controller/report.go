package controller

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/triggers"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/status"
	"github.com/playbook-operator/playbook-operator/runtime/internal/runlog"
)

// report tells of a result everywhere but in the status, which the run has written.
func (r *run) report(result *reconcile.Result, verdict triggers.Verdict) {
	r.reportPruned(result)
	switch {
	case result.News && result.Outcome == reconcile.Failed:
		r.createEvent(corev1.EventTypeWarning, "Failed", result.Message)
	case result.News:
		r.createEvent(corev1.EventTypeNormal, "Recovered", "The run succeeded, after one that failed")
	}
	r.controller.metrics.count(result.Outcome, time.Since(r.started))
	for _, loop := range verdict.Loops {
		r.warnOf(loop)
	}
	r.log.End(result, cmp.Or(context.Cause(r.ctx), errGone), verdict.RetryIn)
}

func (r *run) reportPruned(result *reconcile.Result) {
	for _, child := range result.Pruned {
		r.log.Info("Child pruned", runlog.Public("object", child.String()))
		r.createEvent(corev1.EventTypeNormal, "Pruned", "Deleted "+child.String()+", which the playbook no longer wants")
	}
	if result.NotPruned != "" {
		r.log.Info("Nothing is pruned, because the run was not complete", runlog.Public("reason", result.NotPruned))
	}
}

func (r *run) warnOf(loop triggers.Loop) {
	attrs := []any{runlog.Public("resource", r.request.Resource.Ref.String()), runlog.Public("task", loop.Task), runlog.Public("object", loop.Ref.String())}
	if len(loop.Fields) > 0 {
		attrs = append(attrs, runlog.Fields(loop.Fields))
	}
	if loop.OtherResource != "" {
		attrs = append(attrs, runlog.Public("otherResource", loop.OtherResource))
	} else if loop.OtherManager != "" {
		attrs = append(attrs, runlog.Public("otherManager", loop.OtherManager))
	}
	r.log.Warn(loop.Message, attrs...)
}

// createEvent does its best: many operators have no right to make Events.
func (r *run) createEvent(eventType, reason, message string) {
	const longestMessage, component, timeout = 1024, "playbook-operator", 30 * time.Second
	c := r.controller
	ctx, cancel := context.WithTimeout(r.ctx, timeout)
	defer cancel()
	now := metav1.Now()
	_, err := c.operator.core.Events(cmp.Or(r.name.Namespace, metav1.NamespaceDefault)).Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{GenerateName: r.name.Name + "-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: c.kind.APIVersion(), Kind: c.kind.Kind,
			Namespace: r.name.Namespace, Name: r.name.Name, UID: types.UID(r.request.Resource.UID),
		},
		Type: eventType, Reason: reason, Message: status.Shorten(message, longestMessage),
		Source: corev1.EventSource{Component: cmp.Or(c.operator.Election.name(), component)}, ReportingController: component,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	lacksRight := apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
	if lacksRight && !c.eventsRefused.Swap(true) {
		r.log.Info("Failures and pruning are not recorded as Events; to have them, grant create on events")
	} else if err != nil {
		r.log.Debug("An Event was not recorded", "error", err)
	}
}
