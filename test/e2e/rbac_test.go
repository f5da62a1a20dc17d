package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func expectNoRefusal(t *testing.T, operator *operatortest.Operator) {
	t.Helper()
	if log := operator.Output(); strings.Contains(log, "forbidden") || strings.Contains(log, "Run failed") {
		t.Error("the operator was refused something")
	}
}

func TestWebAppRunsWithTheLeastRole(t *testing.T) {
	t.Parallel()
	s := operatortest.NewSandbox(t)
	s.Dir = filepath.Join(controlplane.Root(), "test/workloads/webapp")
	resource, err := os.ReadFile(filepath.Join(s.Dir, "cr.yaml"))
	if err == nil {
		err = s.Plane.Apply(t.Context(), filepath.Join(s.Dir, "crd.yaml"))
	}
	if err != nil {
		t.Fatal(err)
	}
	s.RestrictTo(s.LeastRole())
	operator := s.Start()

	s.Create(strings.Replace(string(resource), "namespace: default", "namespace: $NAMESPACE", 1))
	s.AwaitCondition("WebApp/shop", "Successful")
	s.AwaitField("WebApp/shop", "status.url", "http://shop.$NAMESPACE.svc:8080")

	s.Patch("WebApp/shop", "{spec: {replicaCount: 3, ingressHost: shop.example.com}}")
	s.AwaitField("apps/v1 Deployment/shop", "spec.replicas", "3")
	operator.Await("Run succeeded", "cause", "update")

	for _, child := range []string{"Secret/shop-credentials", "ServiceAccount/shop", "ConfigMap/shop", "apps/v1 Deployment/shop", "Service/shop", "networking.k8s.io/v1 Ingress/shop"} {
		uid := s.Await(child, func(*value.Map) bool { return true }).String("metadata", "uid")
		s.Delete(child)
		s.Await(child, func(object *value.Map) bool { return object.String("metadata", "uid") != uid })
	}
	s.Patch("apps/v1 Deployment/shop", "{spec: {replicas: 9}}")
	s.AwaitField("apps/v1 Deployment/shop", "spec.replicas", "3")

	s.Delete("WebApp/shop")
	s.AwaitGone("WebApp/shop")
	expectNoRefusal(t, operator)
}

// The API server lets nobody grant rights that they lack, and each module has requests of its own.
func TestTheLeastRoleServesRolesAndEachModule(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string]string{
		"written out": `[{apiGroups: [""], resources: [pods, pods/log], verbs: [get]}]`,
		"wildcard":    `[{apiGroups: [batch], resources: ["*"], verbs: [get]}]`,
	} {
		t.Run(name, func(t *testing.T) {
			s := operatortest.NewSandbox(t)
			s.Define(operatortest.Definition{Kind: "App"})
			s.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: nodes-$NAMESPACE}, rules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]}`)
			s.Create(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`)
			s.Write("watches.yaml", `[{group: $GROUP, version: v1, kind: App, playbook: site.yml, finalizer: {name: example.com/clean, vars: {wanted: absent}}}]`)
			s.Write("site.yml", `
- hosts: localhost
  gather_facts: false
  vars: {wanted: present}
  module_defaults:
    k8s: {namespace: $NAMESPACE, state: "{{ wanted }}"}
  tasks:
    - k8s:
        definition: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, rules: `+rules+`}
    - k8s:
        definition:
          apiVersion: rbac.authorization.k8s.io/v1
          kind: RoleBinding
          metadata: {name: "{{ item.kind | lower }}"}
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: "{{ item.kind }}", name: "{{ item.name }}"}
          subjects: [{kind: ServiceAccount, name: "app{{ size }}"}]
      loop: [{kind: Role, name: reader}, {kind: ClusterRole, name: nodes-$NAMESPACE}]
    - k8s: {definition: "{{ manifest }}", wait: true}
    - k8s: {force: true, definition: {kind: Secret, metadata: {name: forced}, stringData: {size: "n{{ size }}"}}}
    - k8s: {apply: true, server_side_apply: {field_manager: a}, definition: {kind: ServiceAccount, metadata: {name: a, labels: {size: "n{{ size }}"}}}}
    - k8s_scale: {api_version: apps/v1, kind: StatefulSet, namespace: $NAMESPACE, name: db, replicas: "{{ size }}", wait: false}
    - k8s_event: {name: seen, namespace: $NAMESPACE, reason: Seen, message: "size {{ size }}"}
    - k8s_status: {status: {size: "{{ size }}"}}
`)
			const resource = `{apiVersion: $GROUP/v1, kind: App, metadata: {name: app, namespace: $NAMESPACE}, spec: {size: 2, manifest: {kind: ConfigMap, metadata: {name: learnt}}}}`
			s.Write("samples/app.yaml", resource)
			s.RestrictTo(s.LeastRole("samples/app.yaml"))
			operator := s.Start()

			s.Create(resource)
			s.AwaitField("App/app", "status.size", "2")
			s.Patch("App/app", "{spec: {size: 3, manifest: {data: {a: b}}}}")
			s.AwaitField("App/app", "status.size", "3")
			s.AwaitField("ConfigMap/learnt", "data.a", "b")
			s.Delete("App/app")
			s.AwaitGone("App/app")
			if s.Get("rbac.authorization.k8s.io/v1 Role/reader") != nil || s.Get("ConfigMap/learnt") != nil {
				t.Error("the finalizer left a child")
			}
			expectNoRefusal(t, operator)
		})
	}
}
