package preview_test

import (
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

// TestReadyAdmitsARoute stays in memory, since OpenShift's CRD would change what the other tests' playbooks detect.
func TestReadyAdmitsARoute(t *testing.T) {
	t.Parallel()
	s := operatortest.NewSandbox(t)
	appProject(s, "", "[]")
	s.Write("tests/route.yaml", `
apiGroups: [openshift]
steps:
  - apply: `+app("{}")+`
    given: {apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: web}, spec: {host: web.example.com}, status: {ingress: []}}
    expect: {Route/web: {status: {ingress: []}}}
  - ready: Route/web
    expect: {Route/web: {status: {ingress: [{host: web.example.com, conditions: [{type: Admitted, status: "True"}]}]}}}
`)
	command(t, s, "", "test").expect(t, 0, "1 passed")
}
