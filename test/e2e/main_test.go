// Package e2e_test runs the playbook-operator binary against a real API server.
package e2e_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

// Tasks from which the tests' roles are put together.
const (
	// keepChild keeps a ConfigMap named after the resource, with its message.
	keepChild = `
- name: Keep the child
  k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: "{{ ansible_operator_meta.name }}"
        namespace: "{{ ansible_operator_meta.namespace }}"
      data:
        message: "{{ message | default('') }}"
`
	// failIfBroken fails while spec.broken is set, with that as its message.
	failIfBroken = `
- name: Check the spec
  fail:
    msg: "{{ broken }}"
  when: broken is defined
`
	// passGate waits, if spec.gate is set, until a Secret of that name exists.
	passGate = `
- name: Pass the gate
  k8s_info: {kind: Secret, name: "{{ gate }}", namespace: $NAMESPACE, wait: true, wait_timeout: 300, wait_sleep: 1}
  when: gate is defined
`
	doNothing = "- meta: noop\n"
)

// An app is a project that runs the role "app" for the kind App.
type app struct {
	*operatortest.Sandbox
	t *testing.T
}

// newApp starts a parallel test. keys are added to the watch, in YAML's flow style.
func newApp(t *testing.T, keys, tasks string) app {
	t.Helper()
	return newAppOf(t, operatortest.Definition{}, keys, tasks)
}

func newAppOf(t *testing.T, definition operatortest.Definition, keys, tasks string) app {
	t.Helper()
	a := newProject(t, keys, tasks)
	definition.Kind = "App"
	a.Define(definition)
	return a
}

// newProject is newApp without the CRD.
func newProject(t *testing.T, keys, tasks string) app {
	t.Helper()
	t.Parallel()
	a := app{operatortest.NewSandbox(t), t}
	a.Env = append(a.Env, "ANSIBLE_GATHERING=explicit")
	a.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: App, role: app, "+keys+"}\n")
	a.Write("roles/app/tasks/main.yml", strings.TrimPrefix(tasks, "\n"))
	return a
}

// run starts the operator, and waits until what happens next is news to it.
func (a app) run(flags ...string) *operatortest.Operator {
	a.t.Helper()
	operator := a.Start(flags...)
	operator.Await("Starting workers")
	return operator
}

func (a app) add(name, spec string) {
	a.t.Helper()
	a.addWith("name: "+name, spec)
}

func (a app) addWith(metadata, spec string) {
	a.t.Helper()
	a.Create(fmt.Sprintf("{apiVersion: $GROUP/v1, kind: App, metadata: {%s}, spec: {%s}}", metadata, spec))
}

func (a app) open(gate string) {
	a.t.Helper()
	a.Create("{apiVersion: v1, kind: Secret, metadata: {name: " + gate + "}}")
}

// settle runs another resource from start to end. News is handled in order, so
// a run that earlier news calls for has started by then.
func (a app) settle(operator *operatortest.Operator) {
	a.t.Helper()
	name := "probe-" + strings.ToLower(rand.Text()[:6])
	a.addWith("name: "+name+", labels: {shard: blue}", "")
	operator.Await("Run succeeded", "name", name)
}

// expectCauses checks that the resource has had just these runs.
func (a app) expectCauses(operator *operatortest.Operator, name, causes string) {
	a.t.Helper()
	operator.AwaitMany(len(strings.Fields(causes)), "Run started", "name", name)
	a.settle(operator)
	expect(a.t, "the causes of "+name+"'s runs", operator.Causes(name), causes)
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectIn(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

// conditions prints an object's conditions as type=status/reason/message, in order.
func conditions(object *value.Map) string {
	var lines []string
	for _, item := range object.List("status", "conditions") {
		c := item.(*value.Map)
		lines = append(lines, fmt.Sprintf("%s=%s/%s/%s", c.String("type"), c.String("status"), c.String("reason"), c.String("message")))
	}
	return strings.Join(lines, " | ")
}

const (
	whileRunning = "Running=True/Running/Running reconciliation"
	afterSuccess = "Running=True/Successful/Awaiting next reconciliation | Successful=True/Successful/Last reconciliation succeeded | Failure=False//"
)

func afterFailure(message string) string {
	return "Running=False/Running/Running reconciliation | Failure=True/Failed/" + message + " | Successful=False//"
}

func (a app) awaitConditions(name, want string) *value.Map {
	a.t.Helper()
	return a.Await("App/"+name, func(object *value.Map) bool { return conditions(object) == want })
}

// expectQuietRestart starts another operator, and checks that its first run of
// the resource, which ends with the given message, writes nothing.
func (a app) expectQuietRestart(name, ending string) {
	a.t.Helper()
	proxy := a.Proxy()
	operator := a.Start()
	operator.Await(ending, "name", name, "cause", "resume")
	operator.Stop()
	if writes := proxy.TakeWrites(); len(writes) > 0 {
		a.t.Errorf("the restart wrote: %v", writes)
	}
}
