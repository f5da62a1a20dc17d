package controller

import (
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
)

// The first three have ansible-operator's names, types and labels.
var (
	buildInfo = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "ansible_operator_build_info",
		Help: "The version and commit of the operator's binary.",
	}, []string{"version", "commit"})
	runResults = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "ansible_operator_reconcile_result",
		Help: "Runs that have ended, by result.",
	}, []string{"GVK", "result"})
	runSeconds = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "ansible_operator_reconciles",
		Help: "The duration of runs, in seconds.",
	}, []string{"GVK"})
	runsInFlight = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "playbook_operator_runs_in_flight",
		Help: "Runs that have started and not ended, those that are waiting included.",
	}, []string{"GVK"})
	// Operators have hundreds of tasks, so each gets a sum and a count but no
	// buckets. It is known by its position: its name may hold a resource's text.
	taskSeconds = promauto.With(metrics.Registry).NewSummaryVec(prometheus.SummaryOpts{
		Name: "playbook_operator_task_duration_seconds",
		Help: "The duration of tasks that were not skipped, by file and line.",
	}, []string{"GVK", "task", "action"})
)

// kindMetrics are the series of one watched kind.
type kindMetrics struct {
	gvk                         string
	succeeded, failed, inFlight prometheus.Gauge
	seconds                     prometheus.Observer
	tasks                       sync.Map // of prometheus.Observer, by the task's position
}

func newKindMetrics(gvk string) *kindMetrics {
	return &kindMetrics{
		gvk:       gvk,
		succeeded: runResults.WithLabelValues(gvk, "succeeded"),
		failed:    runResults.WithLabelValues(gvk, "failed"),
		inFlight:  runsInFlight.WithLabelValues(gvk),
		seconds:   runSeconds.WithLabelValues(gvk),
	}
}

// count leaves out the runs that were skipped or abandoned.
func (m *kindMetrics) count(outcome reconcile.Outcome, took time.Duration) {
	switch outcome {
	case reconcile.Skipped, reconcile.Abandoned:
		return
	case reconcile.Succeeded:
		m.succeeded.Inc()
	case reconcile.Failed:
		m.failed.Inc()
	}
	m.seconds.Observe(took.Seconds())
}

func (m *kindMetrics) timeTask(file string, line int, action string, took time.Duration) {
	type position struct {
		file string
		line int
	}
	series, ok := m.tasks.Load(position{file, line})
	if !ok {
		series = taskSeconds.WithLabelValues(m.gvk, file+":"+strconv.Itoa(line), action)
		m.tasks.Store(position{file, line}, series)
	}
	series.(prometheus.Observer).Observe(took.Seconds())
}
