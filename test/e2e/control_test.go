package e2e_test

import (
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func TestSuspend(t *testing.T) {
	a := newApp(t, "readyStatus: true, "+withFinalizer, passGate+keepChild)
	a.Write("roles/cleanup/tasks/main.yml", doNothing)
	suspend := func(word string) {
		a.Patch("App/shop", "metadata: {annotations: {playbook-operator/suspend: "+word+"}}")
	}
	operator := a.run()
	a.add("shop", "message: first")
	a.AwaitField("App/shop", "status.phase", "Ready")
	suspend("'true'")
	expectIn(t, "the conditions", conditions(a.AwaitField("App/shop", "status.phase", "Suspended")), "Suspended=True/")
	a.Delete("ConfigMap/shop")
	a.Patch("App/shop", "spec: {message: second}")
	a.expectCauses(operator, "shop", "create")
	operator.Stop()

	operator = a.run()
	a.expectCauses(operator, "shop", "")
	suspend("null")
	a.AwaitField("ConfigMap/shop", "data.message", "second")
	expect(t, "the condition stays", strings.Contains(conditions(a.AwaitField("App/shop", "status.phase", "Ready")), "Suspended"), false)

	a.Patch("App/shop", "spec: {gate: never}")
	operator.Await("Task is waiting")
	suspend("'true'")
	operator.Await("Run abandoned", "reason", "the resource has been suspended")
	a.AwaitField("App/shop", "status.phase", "Suspended")
	a.Delete("App/shop")
	a.AwaitGone("App/shop")
	operator.Await("Run succeeded", "cause", "delete")
}

func TestAnnotationsThatStartARun(t *testing.T) {
	a := newApp(t, "", "- {playbook_operator.core.fail_permanently: , when: broken is defined}")
	operator := a.run()
	a.add("shop", "broken: true")
	for i, annotation := range []string{"playbook-operator/run-now: a", "playbook-operator/run-now: b", "ansible.sdk.operatorframework.io/verbosity: '4'"} {
		operator.AwaitMany(i+1, "Run failed")
		a.Patch("App/shop", "metadata: {annotations: {"+annotation+"}}")
	}
	operator.AwaitMany(4, "Run failed")
	a.Patch("App/shop", "metadata: {annotations: {example.com/other: c}}")
	a.expectCauses(operator, "shop", "create update update update")
	operator.Stop()

	a.Patch("App/shop", "metadata: {annotations: {playbook-operator/run-now: c}}")
	a.Start().Await("Run failed", "name", "shop")
}

func TestInterruptWaits(t *testing.T) {
	a := newApp(t, "interruptWaits: true", `
- k8s: {api_version: $GROUP/v1, kind: App, name: "{{ ansible_operator_meta.name }}", namespace: $NAMESPACE, definition: {spec: {seen: true}}}
`+passGate+keepChild)
	operator := a.run()
	a.add("shop", "gate: never")
	operator.Await("Task is waiting")
	a.Patch("App/shop", "metadata: {labels: {a: b}, annotations: {c: d}}")
	a.settle(operator)
	expect(t, "runs ended by its own edit, or by metadata", len(operator.Logged("Run abandoned")), 0)
	a.Patch("App/shop", "spec: {gate: null, message: reverted}")
	a.AwaitField("ConfigMap/shop", "data.message", "reverted")
	operator.Await("Run abandoned", "reason", "the resource has been edited")
	expect(t, "failures", len(operator.Logged("Run failed")), 0)
}

// With no generation to go by, the revert looks just like the spec that was last handled.
func TestRevertOfAnInterruptedEditRuns(t *testing.T) {
	a := newAppOf(t, operatortest.Definition{NoStatusSubresource: true}, "interruptWaits: true", keepChild+passGate)
	operator := a.run()
	a.add("shop", "message: good")
	operator.Await("Run succeeded")
	a.Patch("App/shop", "spec: {message: bad, gate: never}")
	operator.Await("Task is waiting")
	a.Patch("App/shop", "spec: {message: good, gate: null}")
	a.AwaitField("ConfigMap/shop", "data.message", "good")
	a.awaitConditions("shop", afterSuccess)
}
