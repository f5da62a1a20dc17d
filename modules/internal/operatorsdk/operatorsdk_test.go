package operatorsdk_test

import (
	"context"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

// play runs a playbook of testdata, which asserts for itself.
func play(t *testing.T, name, kubeconfig string, extra ...*plugin.Module) {
	t.Helper()
	registry := modules.Registry()
	registry.Modules.Add(extra...)
	loaded, err := project.Load(".", project.Options{Registry: registry})
	if err != nil {
		t.Fatal(err)
	}
	var output strings.Builder
	recap, err := loaded.Play(t.Context(), "testdata/"+name, project.PlayOptions{Kubeconfig: kubeconfig, Output: &output})
	if err != nil || recap.Failed > 0 || recap.OK == 0 {
		t.Fatalf("%s: %+v, %v\n%s", name, recap, err, &output)
	}
}

// rival changes the status just before a run's first patch of it.
type rival struct {
	hosting.Cluster
	strike func()
}

func (r *rival) Patch(ctx context.Context, ref plugin.Ref, kind plugin.PatchType, patch value.Value, options plugin.WriteOptions) (*value.Map, error) {
	if r.strike != nil {
		r.strike()
		r.strike = nil
	}
	return r.Cluster.Patch(ctx, ref, kind, patch, options)
}

func TestModulesInAnOperatorsRun(t *testing.T) {
	plane := controlplane.ForTest(t)
	strike := func() {
		if _, err := plane.Kubectl(t.Context(), "patch", "service", "subject", "--subresource=status", "--type=merge", "-p",
			`{"status":{"conditions":[{"type":"Theirs","status":"True","reason":"R","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`); err != nil {
			t.Error(err)
		}
	}
	play(t, "operator.yml", plane.Kubeconfig, &plugin.Module{Name: "test.reconcile", Run: func(ctx context.Context, call *plugin.Call) (*value.Map, error) {
		host := hosting.Of(call)
		cluster, err := host.WholeCluster(ctx)
		if err != nil {
			return nil, err
		}
		kind, err := cluster.Resolve(ctx, "v1", "Service")
		host.Resource = &plugin.Ref{Kind: kind, Namespace: "default", Name: "subject"}
		contested := &rival{cluster, strike}
		host.Connect = func(context.Context) (hosting.Cluster, error) { return contested, nil }
		return value.NewMap(0), err
	}})
}

func TestMetrics(t *testing.T) {
	play(t, "metrics.yml", "")
	families, err := metrics.Registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]float64{"test_counter": 3.5, "test_gauge": 7, "test_reset": 0, "test_histogram": 5, "test_summary": 4}
	for _, family := range families {
		if total, ours := want[family.GetName()]; ours {
			m := family.GetMetric()[0]
			if got := m.GetCounter().GetValue() + m.GetGauge().GetValue() + m.GetHistogram().GetSampleSum() + m.GetSummary().GetSampleSum(); got != total {
				t.Errorf("%s: got %v, want %v", family.GetName(), got, total)
			}
			delete(want, family.GetName())
		}
	}
	if len(want) > 0 {
		t.Errorf("not served: %v", want)
	}
}
