package e2e_test

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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

func TestARestartListsEachPlaceOnceForAllResources(t *testing.T) {
	a := newApp(t, pruning+", selector: {matchExpressions: [{key: shard, operator: DoesNotExist}]}", keepAll)
	proxy := a.Proxy()
	operator := a.run()
	const count = 12
	for i := range count {
		a.add(fmt.Sprint("shop-", i), fmt.Sprintf("names: [kept-%d, dropped-%[1]d]", i))
	}
	operator.AwaitMany(count, "Run succeeded", "cause", "create")
	operator.Kill()
	for i := range count {
		a.Patch(fmt.Sprint("App/shop-", i), fmt.Sprintf("spec: {names: [kept-%d]}", i))
	}
	a.Patch("App/shop-0", "metadata: {labels: {shard: other}}")
	var lists atomic.Int32
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if strings.Contains(r.URL.Query().Get("labelSelector"), "made-by") {
			lists.Add(1)
		}
		forward.ServeHTTP(w, r)
	})
	operator = a.Start()
	operator.AwaitMany(count-1, "Child pruned")
	expect(t, "lists", lists.Load(), 1)

	// What another shard has made since then is found too.
	signed := a.Get("ConfigMap/dropped-0").Map("metadata")
	a.Create(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: late, labels: %s, ownerReferences: %s,
  annotations: {playbook-operator/made-as: ConfigMap/$NAMESPACE/late}}}`, value.Repr(signed.Map("labels")), value.Repr(signed.Dig("ownerReferences"))))
	a.Patch("App/shop-0", "metadata: {labels: {shard: null}}")
	a.AwaitGone("ConfigMap/late")
	a.AwaitGone("ConfigMap/dropped-0")
	expect(t, "the children that are left", strings.Count(a.names("ConfigMap"), "kept-"), count)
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

func TestPruneAdoptsOnlyWhatTheResourceCanHaveMade(t *testing.T) {
	a := newApp(t, "readyStatus: true", `
- k8s: {kind: ConfigMap, name: "{{ item }}", namespace: $NAMESPACE, apply: true, definition: {metadata: {ownerReferences: [
    {apiVersion: $GROUP/v1, kind: App, name: shop, uid: "{{ lookup('k8s', api_version='$GROUP/v1', kind='App', namespace='$NAMESPACE', resource_name='shop').metadata.uid }}"}]}}}
  loop: "{{ names }}"
`)
	born := a.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: foreign}}").String("metadata", "creationTimestamp")
	operator := a.run()
	operatortest.Eventually(t, "a second has passed", func() bool { return time.Now().UTC().Format(time.RFC3339) > born })
	a.add("shop", "names: [older, foreign]")
	operator.Await("Run succeeded")
	operator.Stop()

	a.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: App, role: app, "+pruning+"}")
	a.Start().Await("Run succeeded")
	a.edit("names: []")
	expect(t, "ConfigMaps", a.names("ConfigMap"), "foreign")
}

func TestPruneKeepsWhatACreationFoundAndEvents(t *testing.T) {
	a := newApp(t, pruning, `
- shell: '{{ kubectl }} --kubeconfig="$KUBECONFIG" create configmap once --namespace=$NAMESPACE || true'
- k8s_info: {kind: ConfigMap, namespace: $NAMESPACE, field_selectors: [metadata.name=selected]}
- k8s_event: {name: born, namespace: $NAMESPACE, reason: Born, message: Hello, type: Normal, reportingComponent: app,
    source: {component: app}, involvedObject: {apiVersion: $GROUP/v1, kind: App, name: shop, namespace: $NAMESPACE}}
  when: names
`+keepAll)
	operator := a.run()
	a.add("shop", "names: [selected], kubectl: "+filepath.Join(a.Plane.Assets, "kubectl"))
	operator.Await("Run succeeded")
	a.edit("names: []")
	expect(t, "ConfigMaps", a.names("ConfigMap"), "once selected")
	expect(t, "Events", a.names("Event"), "born")
}

// A template's empty loop leaves a null, and a role may hand on the labels of a resource that is itself a child.
func TestPatchLeavesTheSignature(t *testing.T) {
	for name, task := range map[string]string{
		"null":         "definition: {metadata: {labels: null, annotations: null}}",
		"applied null": "apply: true, definition: {metadata: {labels: null}}",
		"handed on":    "definition: {metadata: {labels: {playbook-operator/made-by: other}}}",
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t, pruning, "- {k8s: {kind: ConfigMap, name: shop, namespace: $NAMESPACE, "+task+"}, when: wanted}")
			operator := a.run()
			a.add("shop", "wanted: true")
			operator.Await("Run succeeded")
			version := a.Get("ConfigMap/shop").String("metadata", "resourceVersion")
			a.edit("again: true")
			expect(t, "the child's version", a.Get("ConfigMap/shop").String("metadata", "resourceVersion"), version)
			a.Patch("ConfigMap/shop", "metadata: {labels: {stray: a}}")
			operator.Await("Run succeeded", "cause", "dependent")
			expect(t, "another's label is left", a.Get("ConfigMap/shop").Bool("metadata", "labels", "stray"), name == "handed on")
			a.edit("wanted: false")
			expect(t, "ConfigMaps", a.names("ConfigMap"), "")
		})
	}
}

func TestRunMayApplyItsOwnResourceAnewUnderPrune(t *testing.T) {
	a := newApp(t, pruning, `
- block:
    - k8s: {api_version: $GROUP/v1, kind: App, name: shop, namespace: $NAMESPACE, state: absent}
    - k8s: {api_version: $GROUP/v1, kind: App, name: shop, namespace: $NAMESPACE, apply: true, server_side_apply: {field_manager: m}}
  when: outdated is defined
`)
	a.run()
	a.add("shop", "outdated: true")
	a.awaitReady("Ready", "True/")
}

func TestPruneHoweverAChildIsMade(t *testing.T) {
	for name, c := range map[string]struct{ first, later, after string }{
		"append_hash":  {"k8s: {kind: ConfigMap, name: made, namespace: $NAMESPACE, append_hash: true, definition: {data: {a: b}}}", "", ""},
		"List":         {"k8s: {namespace: $NAMESPACE, definition: {apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: made}}]}}", "", ""},
		"impersonated": {"k8s: {kind: ConfigMap, name: made, namespace: $NAMESPACE, impersonate_user: ann, impersonate_groups: ['system:masters']}", "", ""},
		"program":      {`shell: '{{ kubectl }} --kubeconfig="$KUBECONFIG" create configmap made --namespace=$NAMESPACE --dry-run=client --output=json | {{ kubectl }} --kubeconfig="$KUBECONFIG" apply --validate=false --filename=-'`, "", ""},
		"then patched": {"k8s: {kind: ConfigMap, name: made, namespace: $NAMESPACE}", "k8s: {kind: ConfigMap, name: made, namespace: $NAMESPACE, state: patched}", "made"},
		"then checked": {"k8s: {kind: ConfigMap, name: made, namespace: $NAMESPACE}", "k8s: {kind: ConfigMap, name: made, namespace: $NAMESPACE, definition: {data: {a: b}}}, check_mode: true", "made"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAppOf(t, operatortest.Definition{ClusterScoped: true}, pruning, "- {"+c.first+", when: wanted}\n- {"+cmp.Or(c.later, "debug: ")+", when: not wanted}")
			operator := a.run()
			a.add("shop", "wanted: true, kubectl: "+filepath.Join(a.Plane.Assets, "kubectl"))
			operator.Await("Run succeeded")
			a.edit("again: true")
			expect(t, "ConfigMaps while one is wanted", len(a.List("ConfigMap")), 1)
			operator.Stop()
			a.Start()
			a.edit("wanted: false")
			expect(t, "ConfigMaps", a.names("ConfigMap"), c.after)
		})
	}
}

func TestPruneFollowsAKindThroughItsVersionsAndItsEnd(t *testing.T) {
	a := newApp(t, pruning, `
- k8s: {api_version: "$GROUP/{{ at }}", kind: Part, name: "{{ item }}", namespace: $NAMESPACE}
  loop: "{{ parts }}"
`)
	a.Define(operatortest.Definition{Kind: "Part"})
	a.Define(operatortest.Definition{Kind: "Other"}) // which keeps v1, the group's preferred version, served
	const definition = "apiextensions.k8s.io/v1 CustomResourceDefinition/parts.$GROUP"
	serve := func(v1 bool) {
		const schema = "schema: {openAPIV3Schema: {type: object}}"
		a.Patch(definition, fmt.Sprintf("spec: {versions: [{name: v1, served: %t, storage: true, %s}, {name: v1beta1, served: true, storage: false, %[2]s}]}", v1, schema))
		a.AwaitServed("$GROUP/v1beta1 Part")
	}
	serve(true)
	operator := a.run()
	a.add("shop", "at: v1beta1, parts: [a, b, c]")
	operator.Await("Run succeeded")
	a.edit("at: v1")
	expect(t, "at another version", a.names("Part"), "a b c")
	serve(false)
	operatortest.Eventually(t, "v1 is gone", func() bool { return a.Get("Part/a") == nil })
	a.edit("at: v1beta1, parts: [a, b]")
	expect(t, "once the version is gone", a.names("$GROUP/v1beta1 Part"), "a b")
	operator.Stop()

	a.Delete(definition)
	a.AwaitGone(definition)
	a.Patch("App/shop", "spec: {parts: []}")
	a.Start().Await("Run succeeded")
}

func TestPruneForgetsAChildWhoseKindCameBackWithAnotherScope(t *testing.T) {
	a := newApp(t, pruning, `
- k8s: {api_version: $GROUP/v1, kind: Part, name: "{{ item }}", namespace: $NAMESPACE}
  loop: "{{ parts }}"
`)
	const definition = "apiextensions.k8s.io/v1 CustomResourceDefinition/parts.$GROUP"
	a.Define(operatortest.Definition{Kind: "Part", ClusterScoped: true})
	operator := a.run()
	a.add("shop", "parts: [a]")
	operator.Await("Run succeeded")
	a.Patch("App/shop", `metadata: {annotations: {playbook-operator/suspend: "true"}}`)
	a.Delete(definition)
	a.AwaitGone(definition)
	a.Define(operatortest.Definition{Kind: "Part"})
	a.Patch("App/shop", "{metadata: {annotations: {playbook-operator/suspend: null}}, spec: {parts: [b]}}")
	a.Await("App/shop", func(shop *value.Map) bool {
		return shop.Int("status", "observedGeneration") == 2 && shop.String("status", "phase") == "Ready"
	})
	expect(t, "the parts", a.names("Part"), "b")
}
