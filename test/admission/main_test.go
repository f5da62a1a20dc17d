// Package admission_test has a real API server call an operator's webhooks.
package admission_test

import (
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

const demoSchema = `{type: object, properties: {status: {type: object, x-kubernetes-preserve-unknown-fields: true},
  spec: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {password: {type: string, format: password}}}}}`

// project writes a watch of Demo at v1, with more keys, and a role with the given tasks for each webhook.
func project(s *operatortest.Sandbox, keys string, tasks map[string]string) {
	s.Write("roles/main/tasks/main.yml", "[]")
	for role, text := range tasks {
		if s.Write("roles/"+role+"/tasks/main.yml", text); role != "main" {
			keys += ", " + role + ": {role: " + role + ", vars: {webhook: " + role + "}}"
		}
	}
	s.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: Demo, role: main"+keys+"}")
}

// serve starts such a project, and registers its validate and mutate.
func serve(t *testing.T, tasks map[string]string, operations ...string) (*operatortest.Sandbox, *operatortest.Operator) {
	t.Helper()
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "Demo", Schema: demoSchema})
	project(s, "", tasks)
	webhooks := s.NewWebhooks()
	operator := webhooks.Start()
	if tasks["mutate"] != "" {
		webhooks.Mutate("$GROUP/v1", "Demo", "demos", operations...)
	}
	if tasks["validate"] != "" {
		webhooks.Validate("$GROUP/v1", "Demo", "demos", operations...)
	}
	return s, operator
}

func demo(name, spec string) string {
	return "{apiVersion: $GROUP/v1, kind: Demo, metadata: {name: " + name + "}, spec: " + spec + "}"
}

func wantRefusal(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want a refusal with %q", err, part)
		}
	}
}

func wantJSON(t *testing.T, got value.Value, want string) {
	t.Helper()
	if text, err := codec.DumpJSON(got, codec.JSONStyle{SortKeys: true}); text != want {
		t.Errorf("got %s (%v), want %s", text, err, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
