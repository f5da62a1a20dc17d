package operatorsdk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var metricTypes = []string{"counter", "gauge", "histogram", "summary"}

func metricModule() *plugin.Module {
	number := func(name string) plugin.Arg { return plugin.Arg{Name: name, Type: plugin.Float} }
	flag := func(name string) plugin.Arg { return plugin.Arg{Name: name, Type: plugin.Bool} }
	return &plugin.Module{
		Name: "operator_sdk.util.osdk_metric",
		Doc:  "Creates or updates a Prometheus metric on the operator's metrics endpoint.",
		Args: []plugin.Arg{
			{Name: "name", Type: plugin.String, Required: true},
			{Name: "description", Type: plugin.String, Required: true},
			// Where ansible-operator listened for this module. We are the same process.
			{Name: "address", Type: plugin.String},
			{Name: "counter", Type: plugin.Dict, Options: []plugin.Arg{flag("increment"), number("add")}},
			{Name: "gauge", Type: plugin.Dict, Options: []plugin.Arg{
				number("set"), flag("increment"), flag("decrement"), number("add"), number("subtract"), flag("set_to_current_time"),
			}},
			{Name: "histogram", Type: plugin.Dict, Options: []plugin.Arg{number("observe")}},
			{Name: "summary", Type: plugin.Dict, Options: []plugin.Arg{number("observe")}},
		},
		Run: updateMetric,
	}
}

func updateMetric(_ context.Context, call *plugin.Call) (*value.Map, error) {
	given := slices.DeleteFunc(slices.Clone(metricTypes), func(name string) bool { return call.Args.Map(name) == nil })
	if len(given) != 1 {
		return nil, errors.New("give exactly one of counter, gauge, histogram and summary")
	}
	metricType, host := given[0], hosting.Of(call)
	collector, err := userMetrics.find(metricType, shown(call, "name"), shown(call, "description"))
	if err != nil {
		return nil, err
	}
	change := call.Args.Map(metricType)
	switch metric := collector.(type) {
	case prometheus.Gauge:
		changeGauge(metric, change, host)
	case prometheus.Counter:
		amount, _ := value.AsFloat(change.Dig("add"))
		if change.Bool("increment") {
			amount = 1
		}
		if amount < 0 {
			return nil, errors.New("counter metrics cannot decrease in value; use a gauge")
		}
		metric.Add(amount)
	case prometheus.Observer:
		if observed, ok := value.AsFloat(change.Dig("observe")); ok {
			metric.Observe(observed)
		}
	}
	return value.MapOf("changed", true), nil
}

// changeGauge makes one change: the first of those given, in ansible-operator's order.
func changeGauge(gauge prometheus.Gauge, change *value.Map, host *hosting.Host) {
	add, _ := value.AsFloat(change.Dig("add"))
	subtract, _ := value.AsFloat(change.Dig("subtract"))
	set, hasSet := value.AsFloat(change.Dig("set"))
	switch {
	case change.Bool("increment"):
		gauge.Inc()
	case change.Bool("decrement"):
		gauge.Dec()
	case add != 0:
		gauge.Add(add)
	case subtract != 0:
		gauge.Sub(subtract)
	case hasSet:
		gauge.Set(set)
	case change.Bool("set_to_current_time"):
		gauge.Set(float64(host.Now().UnixMicro()) / 1e6)
	}
}

// userMetrics lasts as long as the process, like the registry that serves them.
var userMetrics = metricSet{byName: map[string]userMetric{}}

type metricSet struct {
	mu     sync.Mutex
	byName map[string]userMetric
}

type userMetric struct {
	metricType string
	collector  prometheus.Collector
}

// find returns the metric of that name, and registers it on first use.
func (s *metricSet) find(metricType, name, help string) (prometheus.Collector, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, ok := s.byName[name]; ok {
		if known.metricType != metricType {
			return nil, fmt.Errorf("cannot change metric type of %s, which is a %s", name, known.metricType)
		}
		return known.collector, nil
	}
	var collector prometheus.Collector
	switch metricType {
	case "counter":
		collector = prometheus.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	case "gauge":
		collector = prometheus.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	case "histogram":
		collector = prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help})
	default:
		collector = prometheus.NewSummary(prometheus.SummaryOpts{Name: name, Help: help})
	}
	if err := metrics.Registry.Register(collector); err != nil {
		return nil, fmt.Errorf("cannot register the metric %q; choose another name: %w", name, err)
	}
	s.byName[name] = userMetric{metricType, collector}
	return collector, nil
}
