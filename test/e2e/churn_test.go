package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

const (
	restlessWarning = "An object changes on every run, so the runs that it triggers are slowed; make the task set the same values each time"
	fightWarning    = "Two resources keep changing one object back and forth, so the runs that it triggers are slowed; let only one of them set these fields"
)

func TestRoleConvergesByChangingItsOwnChild(t *testing.T) {
	a := newApp(t, "", `
- {k8s_info: {kind: ConfigMap, name: "{{ ansible_operator_meta.name }}", namespace: $NAMESPACE}, register: found}
- k8s:
    kind: ConfigMap
    name: "{{ ansible_operator_meta.name }}"
    namespace: $NAMESPACE
    definition:
      data: {staged: "v{{ edition | default(0) }}", live: "{{ found.resources[0].data.staged | default('v1') }}"}
`)
	operator := a.run()
	a.add("shop", "edition: 1")
	operator.Await("Run succeeded")
	for edition := 2; edition <= 5; edition++ {
		a.Patch("App/shop", fmt.Sprintf("spec: {edition: %d}", edition))
		a.AwaitField("ConfigMap/shop", "data.live", fmt.Sprint("v", edition))
		operator.AwaitMany(1+3*(edition-1), "Run succeeded")
	}
	a.expectCauses(operator, "shop", "create"+strings.Repeat(" update dependent dependent", 4))
	expect(t, "warnings", strings.Count(operator.Output(), "slowed"), 0)
}

func TestAnEditCostsOneMoreRunAndNoMoreRequests(t *testing.T) {
	a := newApp(t, "", `
- k8s: {kind: "{{ item }}", name: "{{ ansible_operator_meta.name }}", namespace: $NAMESPACE,
    definition: {metadata: {labels: {message: "{{ message | default('') }}"}}}}
  loop: [ConfigMap, Secret, ServiceAccount]
- {debug: {msg: claims a change}, changed_when: true}
`)
	proxy := a.Proxy()
	operator := a.run()
	a.add("shop", "message: first")
	operator.Await("Run succeeded")
	a.settle(operator)
	proxy.Take()
	a.Patch("App/shop", "spec: {message: second}")
	operator.Await("Run succeeded", "cause", "dependent")
	var writes []string
	for _, write := range proxy.TakeWrites() {
		// On a busy machine, the edit's run may last long enough to say that it is running.
		if !strings.HasSuffix(write.Path, "/status") {
			writes = append(writes, strings.SplitAfter(write.Path, a.Namespace+"/")[1])
		}
	}
	expect(t, "writes to children", strings.Join(writes, " "), "configmaps/shop secrets/shop serviceaccounts/shop")
	expect(t, "changes in the status, which is the edit's", operatortest.Condition(a.Get("App/shop"), "Running").Int("ansibleResult", "changed"), 2)
	a.expectCauses(operator, "shop", "create update dependent")
}

// How much each loop is slowed is tested on a fake clock, in package triggers.
func TestRoleThatRestampsItsChildIsNamed(t *testing.T) {
	a := newApp(t, "", `
- name: Stamp it
  k8s: {kind: ConfigMap, name: shop, namespace: $NAMESPACE, definition: {data: {stamp: "hush{{ 999999999 | random }}"}}}
`)
	operator := a.run()
	a.add("shop", "")
	operator.Await("Run succeeded")
	a.Patch("App/shop", "spec: {edited: true}")
	warning := operator.Await(restlessWarning, "object", a.Expand("ConfigMap $NAMESPACE/shop"), "fields", "[data.stamp]")
	expectIn(t, "the task", warning.Text("task"), "roles/app/tasks/main.yml:1", "Stamp it")
	expect(t, "warnings", len(operator.Logged(restlessWarning)), 1)
	expect(t, "values in the log", strings.Count(operator.Output(), "hush"), 0)
}

func TestFightOverAChildIsNamed(t *testing.T) {
	a := newApp(t, "watchReads: true", `
- k8s_info: {kind: ConfigMap, name: shared, namespace: $NAMESPACE}
- name: Paint it
  k8s: {kind: ConfigMap, name: shared, namespace: $NAMESPACE, definition: {data: {colour: "hush-{{ ansible_operator_meta.name }}"}}}
- {name: The other strikes back before this run has ended, command: sleep 0.1}
`)
	operator := a.run()
	a.add("red", "")
	operator.Await("Run succeeded")
	a.add("blue", "")
	warning := operator.Await(fightWarning, "object", a.Expand("ConfigMap $NAMESPACE/shared"), "fields", "[data.colour]")
	expectIn(t, "the rivals", warning.Text("resource")+warning.Text("otherResource"), "/red", "/blue")
	expectIn(t, "the task", warning.Text("task"), "Paint it")
	expect(t, "values in the log", strings.Count(operator.Output(), "hush"), 0)
}

func TestRepairsOfAChildWithTwoTasksAreNotTakenForALoop(t *testing.T) {
	a := newApp(t, "", `
- k8s: {kind: ConfigMap, name: shop, namespace: $NAMESPACE, definition: {data: {a: one}}}
- k8s: {kind: ConfigMap, name: shop, namespace: $NAMESPACE, definition: {data: {b: two}}}
`)
	operator := a.run()
	a.add("shop", "")
	for i := range 12 { // a back-off would outlast the test's patience
		a.AwaitField("ConfigMap/shop", "data", "{'a': 'one', 'b': 'two'}")
		a.Patch("ConfigMap/shop", fmt.Sprintf("data: {a: hush%d, b: hush%d}", i, i))
	}
	operator.Await("Run started", "cause", "dependent", "fields", "[data.a data.b]", "manager", "e2e.test")
	expect(t, "warnings", strings.Count(operator.Output(), "slowed")+strings.Count(operator.Output(), "undoing"), 0)
	expect(t, "values in the log", strings.Count(operator.Output(), "hush"), 0)
}

func TestRestlessChildIsStillRestored(t *testing.T) {
	a := newApp(t, "", `
- k8s: {kind: ConfigMap, name: "{{ item }}", namespace: $NAMESPACE, definition: {data: {stamp: "at {{ 999999999 | random }}"}}}
  loop: [kept, deleted]
`)
	operator := a.run()
	a.add("shop", "")
	operator.Await("Run succeeded")
	a.Patch("App/shop", "spec: {edited: true}")
	operator.Await(restlessWarning)
	for range 12 {
		a.Delete("ConfigMap/deleted")
		a.AwaitField("ConfigMap/deleted", "metadata.name", "deleted")
	}
}

func TestUndoingAnAutoscalerIsNamed(t *testing.T) {
	a := newApp(t, "", `
- name: Keep the web server
  k8s:
    definition: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: $NAMESPACE}, spec: {replicas: 1,
      selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: web, image: web}]}}}}
`)
	operator := a.run()
	a.add("shop", "")
	for i := range 6 {
		a.AwaitField("apps/v1 Deployment/web", "spec.replicas", "1")
		_, err := a.Plane.Kubectl(t.Context(), "patch", "deployment/web", "--namespace="+a.Namespace, "--subresource=scale", "--field-manager=autoscaler",
			"--type=merge", fmt.Sprintf(`--patch={"spec":{"replicas":%d}}`, 3+i))
		if err != nil {
			t.Fatal(err)
		}
	}
	warning := operator.Await("The playbook keeps undoing another manager's change; leave these fields out of the task, or stop the other manager",
		"object", a.Expand("Deployment $NAMESPACE/web"), "fields", "[spec.replicas]", "otherManager", "autoscaler")
	expectIn(t, "the task", warning.Text("task"), "Keep the web server")
}

func TestRoleThatRestampsItsResourceIsNamed(t *testing.T) {
	a := newApp(t, "", `- k8s: {api_version: $GROUP/v1, kind: App, name: shop, namespace: $NAMESPACE, definition: {spec: {stamp: "at{{ 999999999 | random }}"}}}`)
	operator := a.run()
	a.add("shop", "")
	operator.Await("Every run edits its own resource, so the runs that follow are slowed; put what keeps changing in the status", "fields", "[spec.stamp]")
}

// Two resources that read each other would otherwise take turns for ever.
func TestClaimedChangeAfterAReadIsNoNewsForTheStatus(t *testing.T) {
	a := newApp(t, "watchReads: true", "- k8s_info: {kind: Secret, name: gate, namespace: $NAMESPACE}\n- {debug: , changed_when: true}")
	operator := a.run()
	a.add("shop", "")
	version := a.awaitConditions("shop", afterSuccess).String("metadata", "resourceVersion")
	a.open("gate")
	operator.Await("Run succeeded", "cause", "read")
	expect(t, "the resource's version", a.Get("App/shop").String("metadata", "resourceVersion"), version)
}
