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

var sayChanges = say(`{{ ansible_operator_event.cause }}:{% for d in ansible_operator_event.diff %} {{ d.op }} {{ d.path | join('.') }} {{ d.old }}>{{ d.new }}{% endfor %}`)

func TestTrackChanges(t *testing.T) {
	a := newApp(t, "trackChanges: true", sayChanges+failIfBroken+
		"- {debug: {msg: 'image was {{ ansible_operator_event.old.spec.image | default(0) }}'}, when: ansible_operator_event is touching('spec.image')}\n")
	operator := a.run()
	expectRun := func(message string) {
		t.Helper()
		operator.Await("Task ended", "name", "shop", "message", message)
	}
	a.add("shop", "image: a")
	expectRun("create: add spec.image >a")
	a.Patch("App/shop", "{metadata: {labels: {tier: web}}}")
	expectRun("update: add metadata.labels.tier >web")
	operator.Await("Run succeeded", "cause", "update")
	expect(t, "runs of the field handler", strings.Count(operator.Output(), "image was"), 1)
	operator.Stop()

	a.Patch("App/shop", "{metadata: {labels: {tier: null}}, spec: {image: '{{ 1 }}'}}")
	operator = a.Start()
	expectRun("update: remove metadata.labels.tier web> change spec.image a>{{ 1 }}")
	expectRun("image was a")
	operator.Await("Run succeeded")
	operator.Stop()

	operator = a.Start()
	expectRun("resume:")
	a.Patch("App/shop", "spec: {broken: x}")
	expectRun("update: add spec.broken >x")
	expectRun("retry: add spec.broken >x")
}

func TestTrackChangesRefusesWhatItCannotStore(t *testing.T) {
	a := newApp(t, "trackChanges: true", doNothing)
	a.run()
	a.add("shop", "text: "+strings.Repeat("x", 300_000))
	expectIn(t, "the conditions", conditions(a.AwaitCondition("App/shop", "Failure")), "too large for trackChanges", "move large values")
	a.Patch("App/shop", "spec: {text: short}")
	a.awaitConditions("shop", afterSuccess)
}

func TestWatchReads(t *testing.T) {
	a := newApp(t, "watchReads: true", `
- {k8s_info: {kind: Secret, name: token, namespace: $NAMESPACE}, register: found}
- set_fact:
    message: >-
      {{ found.resources[0].metadata.labels.edition | default('missing') }}
      {{ query('k8s', kind='ServiceAccount', namespace='$NAMESPACE', label_selector='team=a') | length }}
`+keepChild)
	operator := a.run()
	a.add("shop", "")
	a.AwaitField("ConfigMap/shop", "data.message", "missing 0")
	a.Create("{apiVersion: v1, kind: Secret, metadata: {name: token, labels: {edition: first}}}")
	a.AwaitField("ConfigMap/shop", "data.message", "first 0")
	operator.Await("Run started", "cause", "read", "trigger", a.Expand("Secret $NAMESPACE/token"))
	operator.Stop()

	a.Start().Await("Run succeeded", "cause", "resume")
	a.Patch("Secret/token", "metadata: {labels: {edition: second}}")
	a.AwaitField("ConfigMap/shop", "data.message", "second 0")
	a.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: member, labels: {team: a}}}")
	a.AwaitField("ConfigMap/shop", "data.message", "second 1")
}

func TestWatchReadsFollowsAKindThatIsInstalledLater(t *testing.T) {
	a := newApp(t, "watchReads: true", `
- {k8s_info: {api_version: $GROUP/v1, kind: Addon, namespace: $NAMESPACE}, register: found}
- set_fact: {message: "{{ found.api_found }} {{ found.resources | length }}"}
`+keepChild)
	operator := a.run()
	a.add("shop", "")
	a.AwaitField("ConfigMap/shop", "data.message", "False 0")
	a.Define(operatortest.Definition{Kind: "Addon"})
	a.AwaitField("ConfigMap/shop", "data.message", "True 0")
	operator.Await("Run started", "cause", "read")
	a.Create("{apiVersion: $GROUP/v1, kind: Addon, metadata: {name: first}}")
	a.AwaitField("ConfigMap/shop", "data.message", "True 1")
}

func TestPermanentFailure(t *testing.T) {
	a := newApp(t, "reconcilePeriod: 1h", keepChild+strings.Replace(failIfBroken, "fail:", "playbook_operator.core.fail_permanently:", 1))
	operator := a.run()
	a.add("shop", "broken: for good")
	a.awaitConditions("shop", afterFailure("for good"))
	operator.Await("Run failed", "permanent", "true")
	a.expectCauses(operator, "shop", "create")
	expectRepair := func() {
		t.Helper()
		a.AwaitField("ConfigMap/shop", "metadata.name", "shop")
		operator.Await("Run failed", "permanent", "true", "name", "shop")
	}
	a.Delete("ConfigMap/shop")
	expectRepair()
	a.expectCauses(operator, "shop", "create dependent")
	operator.AwaitMany(2, "Run failed")
	operator.Stop()

	a.Delete("ConfigMap/shop")
	operator = a.run()
	expectRepair()
	operator.Stop()

	operator = a.run()
	a.expectCauses(operator, "shop", "")
	a.Delete("ConfigMap/shop")
	expectRepair()
	a.Patch("App/shop", "spec: {broken: null}")
	a.awaitConditions("shop", afterSuccess)
}

func TestTimeout(t *testing.T) {
	a := newApp(t, "timeout: 500ms", passGate)
	a.run()
	a.add("shop", "gate: gate")
	a.Await("App/shop", func(shop *value.Map) bool {
		message := operatortest.Condition(shop, "Failure").String("message")
		return strings.Contains(message, "timed out after 500ms") && strings.Contains(message, "Pass the gate") && strings.Contains(message, "roles/app/tasks/main.yml:1")
	})
	a.open("gate")
	a.awaitConditions("shop", afterSuccess)
}

func TestEventNamesEachCause(t *testing.T) {
	a := newApp(t, "watchReads: true, finalizer: {name: $GROUP/cleanup, role: app}",
		say(`{{ ansible_operator_event.cause }} {{ ansible_operator_event.object.kind | default('-') }} {{ ansible_operator_event.diff is defined }}`)+
			"- k8s_info: {kind: Secret, name: token, namespace: $NAMESPACE}\n"+keepChild+failIfBroken)
	operator := a.run()
	expectRun := func(cause, object string) {
		t.Helper()
		operator.Await("Task ended", "name", "shop", "message", cause+" "+object+" False")
	}
	a.add("shop", "")
	expectRun("create", "-")
	operator.Await("Run succeeded")
	a.Delete("ConfigMap/shop")
	expectRun("dependent", "ConfigMap")
	operator.Await("Run succeeded", "cause", "dependent")
	a.open("token")
	expectRun("read", "Secret")
	a.Patch("App/shop", "spec: {broken: x}")
	expectRun("update", "-")
	expectRun("retry", "-")
	a.Patch("App/shop", "spec: {broken: null}")
	a.awaitConditions("shop", afterSuccess)
	operator.Stop()

	operator = a.run("--reconcile-period=200ms")
	expectRun("resume", "-")
	expectRun("periodic", "-")
	a.Delete("App/shop")
	expectRun("delete", "-")
}

func TestPatternsAreOptIn(t *testing.T) {
	a := newApp(t, "", "- k8s_info: {kind: Secret, name: token, namespace: $NAMESPACE}\n")
	operator := a.run()
	a.add("shop", "")
	a.awaitConditions("shop", afterSuccess)
	a.open("token")
	a.Patch("App/shop", "metadata: {labels: {tier: web}}")
	a.expectCauses(operator, "shop", "create")
	shop := a.Get("App/shop")
	expect(t, "annotations", shop.Map("metadata", "annotations").Len(), 0)
	expect(t, "status fields", shop.Map("status").Len(), 1)
}

func TestFailedRunSeesItsDiffAfterARestart(t *testing.T) {
	a := newApp(t, "trackChanges: true", sayChanges+failIfBroken)
	operator := a.run()
	a.add("shop", "image: a")
	record := func() string {
		return a.Get("App/shop").String("metadata", "annotations", "playbook-operator/last-handled")
	}
	uid := a.awaitConditions("shop", afterSuccess).String("metadata", "uid")
	stored := `{"version":1,"uid":"` + uid + `","labels":{},"spec":{"image":"a"}}`
	expect(t, "the record", record(), stored)
	a.Patch("App/shop", "spec: {image: b, broken: x}")
	a.awaitConditions("shop", afterFailure("x"))
	operator.Stop()

	a.Start().Await("Task ended", "message", "update: add spec.broken >x change spec.image a>b")
	expect(t, "the record after failures", record(), stored)
}

// The playbook is the one in docs/patterns.md.
func TestKopfHandlers(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(controlplane.Root(), "docs", "patterns.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, tasks, _ := strings.Cut(string(page), "# roles/app/tasks/main.yml\n")
	tasks, _, _ = strings.Cut(tasks, "```")
	a := newApp(t, "trackChanges: true", tasks)
	operator := a.run()
	a.add("shop", "size: 1, image: a")
	operator.Await("Run succeeded", "cause", "create")
	a.Patch("App/shop", "spec: {size: 2}")
	operator.Await("Run succeeded", "cause", "update")
	a.Patch("App/shop", "spec: {image: b}")
	operator.AwaitMany(2, "Run succeeded", "cause", "update")
	a.Patch("App/shop", "spec: {size: 1}")
	a.awaitConditions("shop", afterFailure("size cannot shrink from 2 to 1"))
	operator.Await("Run failed", "permanent", "true")
	expect(t, "greetings", strings.Count(operator.Output(), "Welcome"), 1)
	expect(t, "runs of the field handler", strings.Count(operator.Output(), "Migrating"), 1)
	expectIn(t, "the log", operator.Output(), "Migrating from a to b")
}
