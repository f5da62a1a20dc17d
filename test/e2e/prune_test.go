package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// keepAll keeps a ConfigMap for each of spec.names.
const keepAll = `
- k8s: {kind: ConfigMap, name: "{{ item }}", namespace: $NAMESPACE}
  loop: "{{ names | default([]) }}"
`

func (a app) names(kind string) string {
	a.t.Helper()
	var names []string
	for _, object := range a.List(kind) {
		names = append(names, object.String("metadata", "name"))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// edit changes the spec of "shop", and returns when a run has dealt with that.
func (a app) edit(spec string) {
	a.t.Helper()
	a.Patch("App/shop", "spec: {"+spec+"}")
	a.Await("App/shop", func(shop *value.Map) bool {
		return shop.Int("status", "observedGeneration") == shop.Int("metadata", "generation") && shop.String("status", "phase") != "Updating"
	})
}

const pruning = "prune: true, readyStatus: true"

func TestPruneDeletesOnlyWhatIsItsOwnAndUnwanted(t *testing.T) {
	a := newApp(t, pruning, keepAll+`
- k8s: {kind: Secret, name: "{{ item }}", namespace: $NAMESPACE}
  loop: "{{ secrets | default([]) }}"
- k8s_info: {kind: ConfigMap, name: read, namespace: $NAMESPACE}
- {k8s: {kind: ConfigMap, name: far, namespace: $NAMESPACE-far}, when: names}
- {k8s: {kind: ConfigMap, name: replaced, namespace: $NAMESPACE, force: true, definition: {data: {a: "v{{ names | length }}"}}}, when: names}
- k8s: {kind: ConfigMap, name: applied, namespace: $NAMESPACE, apply: true, server_side_apply: {field_manager: m}, definition: {data: {a: "v{{ names | length }}"}}}
  when: names
`)
	a.Create("{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE-far}}")
	a.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: foreign}}")
	operator := a.run()
	a.add("shop", "names: [read], secrets: [password, scrap]")
	a.edit("names: [read, foreign, plain, protected, shared, orphaned, released]")
	metadata := a.Get("ConfigMap/plain").Map("metadata")
	a.Create(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: copy, labels: %s, annotations: %s, ownerReferences: %s}}",
		value.Repr(metadata.Dig("labels")), value.Repr(metadata.Dig("annotations")), value.Repr(metadata.Dig("ownerReferences"))))
	a.Patch("ConfigMap/shared", fmt.Sprintf("metadata: {ownerReferences: [%s, {apiVersion: v1, kind: Pod, name: p, uid: u}]}", value.Repr(metadata.List("ownerReferences")[0])))
	a.Patch("ConfigMap/orphaned", "metadata: {ownerReferences: null}")
	a.Patch("ConfigMap/released", "metadata: {annotations: {meta.helm.sh/release-name: chart}}")
	a.Patch("ConfigMap/protected", "metadata: {annotations: {playbook-operator/prune: 'false'}}")
	a.Patch("Secret/scrap", "metadata: {annotations: {playbook-operator/prune: 'true'}}")
	operator.Stop()

	operator = a.Start()
	a.edit("names: [], secrets: []")
	expect(t, "ConfigMaps", a.names("ConfigMap"), "copy foreign orphaned protected read released shared")
	expect(t, "Secrets", a.names("Secret"), "password")
	expect(t, "the child in another namespace is left", a.Get("ConfigMap/$NAMESPACE-far/far") != nil, false)
	operator.Await("Child pruned", "object", a.Expand("ConfigMap $NAMESPACE/plain"))
	operatortest.Eventually(t, "each deletion is an Event", func() bool { return len(a.List("Event")) == 5 })
	expectIn(t, "an Event", value.Repr(a.List("Event")[0]), "'Pruned'", "which the playbook no longer wants")

	a.Patch("ConfigMap/protected", "metadata: {annotations: {playbook-operator/prune: null}}")
	a.AwaitGone("ConfigMap/protected")
	operator.Stop()
	a.expectQuietRestart("shop", "Run succeeded")
}

func TestNothingIsPrunedAfterAnIncompleteRun(t *testing.T) {
	const refused = "k8s: {kind: ConfigMap, name: Not Valid, namespace: $NAMESPACE"
	for name, task := range map[string]string{
		"failed":            "fail: ",
		"rescued":           "block: [fail: ], rescue: [debug: ]",
		"ignored":           "fail: , ignore_errors: true",
		"failed_when":       refused + "}, failed_when: false",
		"continue_on_error": refused + ", continue_on_error: true}",
		"end_play":          "meta: end_play",
		"requeued":          "requeue_after: {time: 1h}",
		"waiting":           "playbook_operator.core.not_ready: ",
		"job":               "command: sleep 60, async: 60, poll: 0",
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t, pruning, keepAll+"- {"+task+", when: broken is defined}\n")
			operator := a.run("--graceful-shutdown-timeout=1s")
			a.add("shop", "names: [old]")
			operator.Await("Run succeeded")
			a.Patch("App/shop", "spec: {names: [passing], broken: true}")
			operatortest.Eventually(t, "the run ends", func() bool {
				return slices.ContainsFunc([]string{"Run succeeded", "Run failed", "Run requeued", "Run is waiting"}, func(ending string) bool {
					return len(operator.Logged(ending, "cause", "update")) > 0
				})
			})
			expect(t, "after that run", a.names("ConfigMap"), "old passing")
			a.edit("names: [new], broken: null")
			expect(t, "after a complete one", a.names("ConfigMap"), "new")
			operator.Stop()
		})
	}
}

func TestNothingIsPrunedUnderTags(t *testing.T) {
	a := newApp(t, pruning, keepAll)
	operator := a.run("--ansible-args=--skip-tags=slow")
	a.add("shop", "names: [old]")
	operator.Await("Run succeeded")
	a.edit("names: [new]")
	expect(t, "ConfigMaps", a.names("ConfigMap"), "new old")
	operator.Await("Nothing is pruned, because the run was not complete")
}

func TestPruneFindsWhatAKilledOperatorMade(t *testing.T) {
	a := newApp(t, pruning, keepAll+passGate)
	operator := a.run()
	a.add("shop", "names: [lost], gate: never")
	operator.Await("Task is waiting")
	operator.Kill()
	a.Patch("App/shop", "spec: {names: [], gate: null}")
	a.Start()
	a.AwaitGone("ConfigMap/lost")
}

func TestPruneAdoptsOlderChildrenAndNeedsOnlyTheLeastRole(t *testing.T) {
	a := newApp(t, "readyStatus: true", keepAll)
	operator := a.run()
	a.add("shop", "names: [older]")
	operator.Await("Run succeeded")
	expect(t, "labels without prune", a.Get("ConfigMap/older").Map("metadata", "labels").Len(), 0)
	operator.Stop()

	a.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: App, role: app, "+pruning+"}")
	a.RestrictTo(a.LeastRole())
	operator = a.Start()
	operator.Await("Run succeeded")
	operator.Stop()
	operator = a.Start()
	a.edit("names: [newer]")
	expect(t, "ConfigMaps", a.names("ConfigMap"), "newer")
	expect(t, "the inventory", a.Get("App/shop").String("metadata", "annotations", "playbook-operator/inventory"),
		a.Expand(`{"version":1,"places":[{"apiVersion":"v1","kind":"ConfigMap","namespace":"$NAMESPACE"}]}`))
	expectNoRefusal(t, operator)
}
