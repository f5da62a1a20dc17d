//go:build long

package faults_test

import (
	"flag"
	"regexp"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

var (
	soakRounds    = flag.Int("soak.rounds", 20, "how many times the soak creates, edits and deletes its resources")
	soakResources = flag.Int("soak.resources", 200, "how many resources each round of the soak has")
)

// mostBytesKept is less than it takes to remember a resource's name.
const mostBytesKept = 48

func TestSoak(t *testing.T) {
	if *soakRounds < 8 {
		t.Fatal("a trend needs at least 8 rounds")
	}
	m, profiles := newLoneMall(t), newProfiles(t)
	m.bypassNetwork()
	operator := m.run("--ansible-log-events=nothing", profiles.flag())
	var heaps []int
	var atRest census
	for round := range *soakRounds {
		m.liveAndDie(operator, round)
		heaps = append(heaps, profiles.liveHeap())
		t.Logf("round %2d: %5d KiB", round+1, heaps[round]>>10)
		if round == 0 {
			atRest = profiles.goroutines()
		}
	}
	profiles.expectNoMoreGoroutines(atRest)

	// The first quarter is for tables and buffers to reach their size.
	quarter := len(heaps) / 4
	early, late := slices.Min(heaps[quarter:2*quarter]), slices.Min(heaps[len(heaps)-quarter:])
	kept := (late - early) / ((len(heaps) - 2*quarter) * *soakResources)
	t.Logf("live heap: %d KiB in the second quarter, %d KiB in the last: %d bytes for each resource between them", early>>10, late>>10, kept)
	if kept > mostBytesKept {
		t.Errorf("the heap grows by over %d bytes for each resource that has gone", mostBytesKept)
	}
}

// liveAndDie takes resources with new names through their lives, and leaves nothing of them.
func (m *mall) liveAndDie(operator *operatortest.Operator, round int) {
	forEach := func(cause string, do func(name string)) {
		for i := range *soakResources {
			do(shopName(round**soakResources + i))
		}
		operator.AwaitMany((round+1)**soakResources, "Run succeeded", "cause", cause)
	}
	forEach("create", func(name string) { m.add(name, "") })
	forEach("update", func(name string) { m.edit(name, "goodbye") })
	forEach("delete", func(name string) { m.Delete("Shop/" + name) })
	expect(m.t, "receipts", len(m.List("ConfigMap")), *soakResources)
	must(m.t, m.Client.DeleteAllOf(m.t.Context(), &corev1.ConfigMap{}, client.InNamespace(m.Namespace)))
}

var heapInUse = regexp.MustCompile(`# HeapAlloc = (\d+)`)

// liveHeap returns the bytes that outlast two collections, which is what it takes to empty a sync.Pool.
func (p profiles) liveHeap() int {
	p.read("heap?gc=1")
	size, err := strconv.Atoi(heapInUse.FindStringSubmatch(p.read("heap?gc=1&debug=1"))[1])
	must(p.t, err)
	return size
}
