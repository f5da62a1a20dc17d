package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const keepStatefulSet = `
- k8s:
    definition: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: "{{ ansible_operator_meta.name }}", namespace: $NAMESPACE}, spec: {replicas: 3,
      selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: db, image: db}]}}}}
  register: kept
`

func (a app) setReplicas(ready int) {
	a.t.Helper()
	a.PatchStatus("apps/v1 StatefulSet/shop", fmt.Sprintf("status: {observedGeneration: 1, replicas: 3, updatedReplicas: 3, currentReplicas: 3, readyReplicas: %d}", ready))
}

// awaitReady takes the phase, and the Ready condition as status/reason/message.
func (a app) awaitReady(phase, condition string) *value.Map {
	a.t.Helper()
	return a.Await("App/shop", func(shop *value.Map) bool {
		return shop.String("status", "phase") == phase && strings.Contains(conditions(shop), "Ready="+condition)
	})
}

func TestReadyFollowsTheChildrenWithoutARun(t *testing.T) {
	for _, keys := range []string{"watchReads: true", "watchDependentResources: false"} {
		t.Run(keys, func(t *testing.T) {
			a := newApp(t, "readyStatus: true, "+keys, keepStatefulSet+"- debug: {msg: '{{ kept.changed }} {{ kept.result.metadata.name }}'}\n")
			operator := a.run()
			a.add("shop", "")
			a.awaitReady("Updating", "False/ChildNotReady/StatefulSet shop has 0/3 ready")
			a.setReplicas(3)
			shop := a.awaitReady("Ready", "True/Successful")
			expect(t, "the counts are kept", operatortest.Condition(shop, "Running").Int("ansibleResult", "ok"), 2)
			a.setReplicas(2)
			expectIn(t, "the conditions", conditions(a.awaitReady("Updating", "False/ChildNotReady/StatefulSet shop has 2/3 ready")), afterSuccess)
			a.expectCauses(operator, "shop", "create")
			operator.Stop()

			a.run().Await("Run succeeded", "name", "shop")
			a.setReplicas(3)
			a.awaitReady("Ready", "True/Successful")
		})
	}
}

func TestReadyFollowsAChildThatCannotBeWatched(t *testing.T) {
	a := newApp(t, "readyStatus: true, blacklist: [{group: apps, version: v1, kind: StatefulSet}]", keepStatefulSet)
	proxy := a.Proxy()
	operator := a.run()
	a.add("shop", "")
	a.awaitReady("Updating", "False/ChildNotReady")
	a.setReplicas(3)
	a.awaitReady("Ready", "True/Successful")
	expect(t, "causes", operator.Causes("shop"), "create")
	for _, request := range proxy.Take() {
		expect(t, "a watch of the kind", request.Watch && strings.HasSuffix(request.Path, "/statefulsets"), false)
	}
}

func TestReadyMissesNothingDuringASlowList(t *testing.T) {
	a := newApp(t, "readyStatus: true", keepStatefulSet)
	changed := make(chan struct{})
	a.Proxy().Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/statefulsets") {
			select {
			case <-changed:
			case <-r.Context().Done():
			}
		}
		forward.ServeHTTP(w, r)
	})
	a.run()
	a.add("shop", "")
	a.awaitReady("Updating", "False/ChildNotReady")
	a.setReplicas(3)
	close(changed)
	a.awaitReady("Ready", "True/Successful")
}

func TestReadyFollowsAChildWithNoOwner(t *testing.T) {
	for _, keys := range []string{"prune: true", "prune: false"} {
		t.Run(keys, func(t *testing.T) {
			a := newApp(t, "readyStatus: true, "+keys, keepStatefulSet+"- k8s_status: {status: {seen: true}}\n")
			a.run("--inject-owner-ref=false")
			a.add("shop", "")
			a.awaitReady("Updating", "False/ChildNotReady/StatefulSet shop has 0/3 ready")
			a.setReplicas(3)
			a.awaitReady("Ready", "True/Successful")
		})
	}
}

func TestReadyMissesAnAppliedChildUntilItIsBack(t *testing.T) {
	a := newApp(t, "readyStatus: true, watchDependentResources: false",
		"- k8s: {kind: Service, name: shop, namespace: $NAMESPACE, apply: true, definition: {spec: {type: ExternalName, externalName: example.com}}}")
	operator := a.run()
	a.add("shop", "")
	operator.Await("Run succeeded")
	a.edit("again: true")
	owners := value.Repr(a.Get("Service/shop").Dig("metadata", "ownerReferences"))
	a.Delete("Service/shop")
	a.awaitReady("Updating", "False/ChildNotReady/Service shop does not exist")
	a.Create("{apiVersion: v1, kind: Service, metadata: {name: shop, ownerReferences: " + owners + "}, spec: {type: ExternalName, externalName: example.com}}")
	a.awaitReady("Ready", "True/Successful")
}

func TestChildFailsWhileTheRunWaitsForIt(t *testing.T) {
	a := newApp(t, "readyStatus: true", `
- k8s: {kind: Pod, name: shop, namespace: $NAMESPACE, definition: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
- playbook_operator.core.not_ready: {reason: Migrating, msg: soon}
`)
	a.run()
	a.add("shop", "")
	a.awaitReady("Updating", "False/Migrating/soon")
	a.PatchStatus("Pod/shop", "status: {phase: Failed}")
	a.awaitReady("Failed", "False/ChildFailed/Pod shop has failed")
}

func TestPodThatHasEnded(t *testing.T) {
	for phase, want := range map[string][2]string{"Succeeded": {"Ready", "True/"}, "Failed": {"Failed", "False/ChildFailed/Pod shop has failed"}} {
		t.Run(phase, func(t *testing.T) {
			a := newApp(t, "readyStatus: true", "- k8s: {kind: Pod, name: shop, namespace: $NAMESPACE, definition: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}")
			a.run()
			a.add("shop", "")
			a.awaitReady("Updating", "False/ChildNotReady/Pod shop is not ready")
			a.PatchStatus("Pod/shop", "status: {phase: "+phase+"}")
			a.awaitReady(want[0], want[1])
		})
	}
}

func TestLookingAtAResultsStatusFollowsIt(t *testing.T) {
	for name, expression := range map[string]string{
		"attribute": "kept.result.status.readyReplicas | default(0)",
		"query":     "kept | json_query('result.status.readyReplicas') or 0",
		"later":     "[kept] | map(attribute='result.status') | map(attribute='readyReplicas', default=0) | first",
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t, "readyStatus: true, watchReads: true", keepStatefulSet+`
- playbook_operator.core.not_ready: {reason: NoQuorum, msg: "{{ `+expression+` }} of 3 members are up"}
  when: (`+expression+`) < 2
`+keepChild)
			operator := a.run()
			a.add("shop", "")
			a.awaitReady("Updating", "False/NoQuorum/0 of 3 members are up")
			a.setReplicas(1)
			expectIn(t, "the conditions", conditions(a.awaitReady("Updating", "False/NoQuorum/1 of 3 members are up")), "Failure=False")
			expect(t, "the task after it ran", a.Get("ConfigMap/shop") != nil, false)
			a.setReplicas(2)
			a.awaitReady("Updating", "False/ChildNotReady/StatefulSet shop has 2/3 ready")
			operator.Await("Run succeeded", "cause", "read")
			expect(t, "failures", len(operator.Logged("Run failed")), 0)
		})
	}
}

func TestWaitingRunComesBackByItself(t *testing.T) {
	a := newApp(t, "", "- playbook_operator.core.not_ready: {reason: NoGate, msg: shut}\n  when: not query('k8s', kind='Secret', namespace='$NAMESPACE')")
	a.run()
	a.add("shop", "")
	a.awaitConditions("shop", "Failure=False// | Running=True/NoGate/shut")
	a.open("gate")
	a.awaitConditions("shop", afterSuccess)
}

func TestPlaybooksOwnReadyAndPhaseWin(t *testing.T) {
	a := newApp(t, "readyStatus: true", keepStatefulSet+`
- {k8s_status: {status: {phase: Migrating}}, when: own_phase}
- {k8s_status: {conditions: [{type: Ready, status: "True", reason: Serving, message: mine}]}, when: own_ready}
`)
	operator := a.run()
	a.add("shop", "ownPhase: true, ownReady: false")
	a.awaitReady("Migrating", "False/ChildNotReady")
	a.setReplicas(1)
	a.awaitReady("Migrating", "False/ChildNotReady/StatefulSet shop has 1/3")
	a.Patch("App/shop", "spec: {ownPhase: false, ownReady: true}")
	a.awaitReady("Ready", "True/Serving/mine")
	operator.Await("Run succeeded", "cause", "update")
	operator.Stop()
	a.expectQuietRestart("shop", "Run succeeded") // in which the task has nothing to write

	a.run()
	a.Patch("App/shop", "spec: {ownReady: false}")
	a.awaitReady("Updating", "False/ChildNotReady")
}

func TestSlowRunLeavesThePlaybooksPhase(t *testing.T) {
	a := newApp(t, "readyStatus: true", passGate+"- k8s_status: {status: {phase: Seeded}}\n")
	a.run()
	a.add("shop", "")
	a.awaitReady("Seeded", "True/")
	a.Patch("App/shop", "spec: {gate: never}")
	a.awaitReady("Seeded", "False/Running")
}
