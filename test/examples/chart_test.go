package examples_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// TestChart runs examples/chart with only its own role, which must be what `rbac` finds in the chart.
func TestChart(t *testing.T) {
	s := operatortest.NewSandbox(t)
	s.Dir = filepath.Join(controlplane.Root(), "examples", "chart")
	if err := s.Plane.Apply(t.Context(), filepath.Join(s.Dir, "config/crd/sites.yaml")); err != nil {
		t.Fatal(err)
	}
	defer s.AwaitGone("apiextensions.k8s.io/v1 CustomResourceDefinition/sites.web.example.com") // the Demos of other tests may not list it
	defer s.Delete("apiextensions.k8s.io/v1 CustomResourceDefinition/sites.web.example.com")
	shipped, err := os.ReadFile(filepath.Join(s.Dir, "config/rbac/role.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	role := s.LeastRole()
	if _, rules, _ := strings.Cut(role, "rules:"); !strings.HasSuffix(string(shipped), "rules:"+rules) {
		t.Errorf("config/rbac/role.yaml is not what rbac prints:\n%s", role)
	}
	s.RestrictTo(role)
	s.AwaitServed("web.example.com/v1 Site")
	s.Start()

	const site, deployment = "web.example.com/v1 Site/hello", "apps/v1 Deployment/hello"
	const page = `{{ 6 * 7 }} {{ .Chart.Name }} {% raw %}: "x"`
	s.Create("{apiVersion: web.example.com/v1, kind: Site, metadata: {name: hello}, spec: {replicas: 2, page: " + quote(page) + "}}")
	first := s.AwaitField(deployment, "spec.replicas", "2")
	if got := s.Get("ConfigMap/hello").String("data", "index.html"); got != page {
		t.Errorf("the page is %q, want %q", got, page)
	}
	s.Await(site, func(site *value.Map) bool {
		s.ReportReady()
		return operatortest.Condition(site, "Ready").String("status") == "True"
	})

	s.Delete(deployment)
	s.Await(deployment, func(again *value.Map) bool { return again.String("metadata", "uid") != first.String("metadata", "uid") })

	s.AwaitField("Service/hello", "metadata.name", "hello")
	s.Patch(site, "{spec: {expose: false}}")
	s.AwaitGone("Service/hello")
}
