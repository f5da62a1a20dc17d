//go:build long

package faults_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Shelf keeps a ConfigMap for each of its names. With spec.fault, the run goes
// wrong halfway, in a way that leaves the later names untouched.
func newShelves(t *testing.T) *operatortest.Sandbox {
	s := operatortest.NewSandbox(t)
	s.Env = append(s.Env, "ANSIBLE_GATHERING=explicit")
	s.Define(operatortest.Definition{Kind: "Shelf"})
	s.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: Shelf, role: shelf, prune: true, readyStatus: true, interruptWaits: true}")
	s.Write("roles/shelf/defaults/main.yml", "{fault: none, names: \"{{ range(count | default(0)) | map('string') | list }}\"}")
	s.Write("roles/shelf/tasks/main.yml", `
- block:
    - {k8s: {kind: ConfigMap, name: "{{ item }}", namespace: $NAMESPACE}, loop: "{{ names[:1] }}"}
    - {fail: , when: "fault in ['fail', 'rescue']"}
    - {meta: end_play, when: fault == 'end'}
    - {pause: {minutes: 60}, when: fault == 'wait'}
    - {k8s: {kind: ConfigMap, name: "{{ item }}", namespace: $NAMESPACE}, loop: "{{ names[1:] }}"}
  rescue:
    - {fail: , when: fault != 'rescue'}
`)
	return s
}

func uids(s *operatortest.Sandbox) map[string]string {
	found := map[string]string{}
	for _, object := range s.List("ConfigMap") {
		found[object.String("metadata", "name")] = uidOf(object)
	}
	return found
}

func awaitHandled(s *operatortest.Sandbox, name string) {
	s.Await("Shelf/"+name, func(shelf *value.Map) bool {
		return shelf.String("status", "phase") == "Ready" && shelf.Int("status", "observedGeneration") == shelf.Int("metadata", "generation")
	})
}

// Each round starts at rest, and then edits, breaks and restarts at random. An
// object that every spec of the round wants, and each foreign one, must come
// through with its UID; and at the end nothing else may be left.
func TestPruneNeverDeletesAWantedOrForeignObject(t *testing.T) {
	s, random := newShelves(t), rand.New(rand.NewPCG(*chaosSeed, 1))
	foreign := []string{"foreign", "neighbours", "claimed"}
	pool := append([]string{"a", "b", "c", "d", "e", "f"}, foreign[:2]...)
	create := func(name, names string) string {
		return uidOf(s.Create("{apiVersion: $GROUP/v1, kind: Shelf, metadata: {name: " + name + "}, spec: {names: [" + names + "]}}"))
	}
	operator := s.Start()
	create("neighbour", "neighbours")
	s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: foreign}}")
	s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: claimed, ownerReferences: [{apiVersion: $GROUP/v1, kind: Shelf, name: shelf, uid: " + create("shelf", "") + "}]}}")
	awaitHandled(s, "neighbour")

	var names []string
	for round := range 10 + 10**chaosRounds {
		before, constant := uids(s), slices.Clone(names)
		for left := 1 + random.IntN(5); left > 0; left-- {
			names = slices.DeleteFunc(slices.Clone(pool), func(string) bool { return random.IntN(3) == 0 })
			random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
			constant = slices.DeleteFunc(constant, func(name string) bool { return !slices.Contains(names, name) })
			fault := "none"
			if left > 1 {
				fault = []string{"none", "fail", "rescue", "end", "wait"}[random.IntN(5)]
			}
			s.Patch("Shelf/shelf", fmt.Sprintf("spec: {names: [%s], fault: %s}", strings.Join(names, ", "), fault))
			time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond)
			if random.IntN(5) == 0 {
				operator.Kill()
				operator = s.Start()
				operator.Await("Starting workers")
			}
		}
		awaitHandled(s, "shelf")
		after := uids(s)
		for _, name := range append(constant, foreign...) {
			if after[name] != before[name] {
				t.Fatalf("round %d: %s was deleted", round, name)
			}
		}
		for name := range after {
			if !slices.Contains(names, name) && !slices.Contains(foreign, name) {
				t.Fatalf("round %d: %s is left, and %v are wanted", round, name, names)
			}
		}
	}
}

func TestPruneWithFiveThousandChildren(t *testing.T) {
	s := newShelves(t)
	operator := s.Start("--ansible-log-events=nothing")
	s.Create("{apiVersion: $GROUP/v1, kind: Shelf, metadata: {name: shelf}, spec: {count: 5000}}")
	for _, last := range []string{"1000", "2000", "3000", "4000", "4999"} { // each wait has its own patience
		s.AwaitField("ConfigMap/"+last, "metadata.name", last)
	}
	awaitHandled(s, "shelf")
	operator.Stop()
	expect(t, "the inventory is short", len(s.Get("Shelf/shelf").String("metadata", "annotations", "playbook-operator/inventory")) < 200, true)

	s.Patch("Shelf/shelf", "spec: {count: 2500}")
	s.Start("--ansible-log-events=nothing")
	s.AwaitGone("ConfigMap/3700")
	awaitHandled(s, "shelf")
	left := uids(s)
	expect(t, "the children that are left", fmt.Sprint(len(left), left["2499"] != "", left["2500"] != ""), "2500 true false")
}
