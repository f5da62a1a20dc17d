package triggers_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/triggers"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

var configMaps = &plugin.Kind{Version: "v1", Kind: "ConfigMap", Namespaced: true}

// A resource is a schedule on a fake clock, and the versions of its cluster.
type resource struct {
	triggers.Schedule
	t       *testing.T
	watch   *watches.Watch
	version uint64
	loops   []triggers.Loop
	// event is that of the latest run.
	event reconcile.Event
}

func withResource(t *testing.T, test func(r *resource)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(&resource{t: t, watch: watches.Default(schema.GroupVersionKind{Version: "v1", Kind: "App"})})
	})
}

// run waits for the next run, ends it with what play returns, and returns the wait.
func (r *resource) run(play func() reconcile.Result) time.Duration {
	r.t.Helper()
	wait, cause := r.Next()
	if cause == 0 {
		r.t.Fatal("no run is scheduled")
	}
	if wait > 0 {
		time.Sleep(wait - 1)
		if _, due := r.Start(); due {
			r.t.Fatal("a run started before its time")
		}
		time.Sleep(time.Nanosecond)
	}
	var due bool
	if r.event, due = r.Start(); !due {
		r.t.Fatal("no run started at its time")
	}
	result := play()
	result.Cause = r.event.Cause
	r.loops = append(r.loops, r.Finish(&result, r.watch, true).Loops...)
	return wait
}

func ends(result reconcile.Result) func() reconcile.Result {
	return func() reconcile.Result { return result }
}

var (
	succeeds = ends(reconcile.Result{Outcome: reconcile.Succeeded, Record: &kube.Record{}})
	fails    = ends(reconcile.Result{Outcome: reconcile.Failed})
)

func (r *resource) writes(action kube.Action, name string, fields ...string) func() reconcile.Result {
	return func() reconcile.Result {
		r.version++
		entry := kube.Entry{Ref: child(name), Action: action, Task: "Set it", Version: r.version, Fields: fields, Child: true, Watched: true}
		return reconcile.Result{Outcome: reconcile.Succeeded, Record: &kube.Record{Entries: []kube.Entry{entry}}}
	}
}

func (r *resource) updates(name string, fields ...string) func() reconcile.Result {
	return r.writes(kube.Updated, name, fields...)
}

// edit is someone else's change to a child. Without fields, it is a deletion.
func (r *resource) edit(name, manager string, values int, fields ...string) {
	r.version++
	r.Changed(reconcile.Dependent, triggers.Change{Object: child(name), Drift: kube.Drift{Fields: fields, Manager: manager, Values: uint64(values), Version: r.version}})
}

func child(name string) plugin.Ref {
	return plugin.Ref{Kind: configMaps, Namespace: "shop", Name: name}
}

func (r *resource) equal(what string, got, want any) {
	r.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (r *resource) expectAtRest() {
	r.t.Helper()
	if wait, cause := r.Next(); cause != 0 {
		r.t.Errorf("a run is scheduled in %s, for %s", wait, cause)
	}
}

// expectLoop checks that just one loop has been proved, and what is said of it.
func (r *resource) expectLoop(words, details string) {
	r.t.Helper()
	if len(r.loops) != 1 || !strings.Contains(r.loops[0].Message, words) {
		r.t.Fatalf("got the loops %+v, want one with %q", r.loops, words)
	}
	loop := r.loops[0]
	r.equal("the loop", strings.TrimSpace(fmt.Sprint(loop.Ref.Name, " ", loop.Fields, " ", loop.OtherResource+loop.OtherManager)), details)
}

func TestRetriesStartNearASecondAndDouble(t *testing.T) {
	withResource(t, func(r *resource) {
		r.Add(reconcile.Create)
		r.run(fails)
		for _, seconds := range []time.Duration{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1000, 1000} {
			if wait := r.run(fails); wait > seconds*time.Second || wait < seconds*time.Second*8/10 || r.event.Cause != reconcile.Retry {
				t.Errorf("waited %s for a %s, want a little under %d s for a retry", wait, r.event.Cause, seconds)
			}
		}
		r.run(succeeds)
		r.expectAtRest()
		r.Edited()
		r.run(fails)
		r.equal("a success has reset the back-off", r.run(fails) <= time.Second, true)
	})
}

func TestResourcesThatFailTogetherRetryApart(t *testing.T) {
	var waits []time.Duration
	for range 10 {
		withResource(t, func(r *resource) {
			r.Add(reconcile.Create)
			r.run(fails)
			waits = append(waits, r.run(fails))
		})
	}
	if len(slices.Compact(waits)) == 1 {
		t.Errorf("all waited %s", waits[0])
	}
}

func TestOnlyAFailedRetryLengthensTheBackoff(t *testing.T) {
	withResource(t, func(r *resource) {
		for range 20 {
			r.Edited()
			r.equal("the wait for an edit", r.run(fails), "0s")
		}
		r.equal("the first retry is soon", r.run(fails) <= time.Second, true)
	})
}

func TestWhatFollowsEachResult(t *testing.T) {
	permanent := []*engine.Failure{{Permanent: true}}
	for name, c := range map[string]struct {
		result reconcile.Result
		want   string
	}{
		"success":             {reconcile.Result{Outcome: reconcile.Succeeded, After: time.Hour}, "periodic 1h0m0s"},
		"no period":           {reconcile.Result{Outcome: reconcile.Succeeded, After: -1}, ""},
		"requeue":             {reconcile.Result{Outcome: reconcile.Requeued, After: time.Minute}, "retry 1m0s"},
		"permanent failure":   {reconcile.Result{Outcome: reconcile.Failed, Failures: permanent}, ""},
		"status not written":  {reconcile.Result{Outcome: reconcile.Failed, Failures: permanent, Err: errors.New("down")}, "retry 1s"},
		"abandoned":           {reconcile.Result{Outcome: reconcile.Abandoned}, "update 0s"},
		"skipped keeps timer": {reconcile.Result{Outcome: reconcile.Skipped}, "periodic 5m0s"},
	} {
		withResource(t, func(r *resource) {
			r.Add(reconcile.Create)
			r.run(ends(reconcile.Result{Outcome: reconcile.Succeeded, After: 5 * time.Minute}))
			r.Edited()
			r.run(ends(c.result))
			got := ""
			if wait, cause := r.Next(); cause != 0 {
				got = fmt.Sprint(cause, " ", wait.Round(time.Second))
			}
			r.equal(name, got, c.want)
		})
	}
}

func TestCausesThatMeetMakeOneRun(t *testing.T) {
	withResource(t, func(r *resource) {
		r.edit("first", "kubectl", 1, "data.a")
		r.Changed(reconcile.Read, triggers.Change{Object: child("read")})
		r.run(func() reconcile.Result {
			r.equal("the cause", fmt.Sprint(r.event.Cause, " ", *r.event.Trigger), "dependent {ConfigMap shop/first [data.a] kubectl}")
			r.Edited()
			return succeeds()
		})
		r.run(succeeds)
		r.equal("what came during the run", r.event.Cause, "update")
		r.expectAtRest()
	})
}

func TestPriorities(t *testing.T) {
	order := []reconcile.Cause{reconcile.Resume, reconcile.Echo | reconcile.Periodic, reconcile.Dependent | reconcile.Resume, reconcile.Update}
	for i := 1; i < len(order); i++ {
		if triggers.Priority(order[i]) <= triggers.Priority(order[i-1]) {
			t.Errorf("%b does not go before %b", order[i], order[i-1])
		}
	}
}

func TestWhichChildrenAreWatched(t *testing.T) {
	roles := &plugin.Kind{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRole"}
	for name, c := range map[string]struct {
		watch            watches.Watch
		namespaced, want bool
		child            *plugin.Kind
	}{
		"by default":          {watches.Watch{WatchDependentResources: true}, true, true, configMaps},
		"turned off":          {watches.Watch{}, true, false, configMaps},
		"cluster-scoped":      {watches.Watch{WatchDependentResources: true}, true, false, roles},
		"those asked for":     {watches.Watch{WatchDependentResources: true, WatchClusterScopedResources: true}, true, true, roles},
		"of an owner like it": {watches.Watch{WatchDependentResources: true}, false, true, roles},
		"blacklisted":         {watches.Watch{WatchDependentResources: true, Blacklist: []schema.GroupVersionKind{{Version: "v1", Kind: "ConfigMap"}}}, true, false, configMaps},
	} {
		if got := c.watch.WatchesChild(c.namespaced, c.child); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestWaitingRunsComeBack(t *testing.T) {
	for watchReads, want := range map[bool]string{false: "[1 2 4 8]", true: "[64 128 256 300]"} {
		withResource(t, func(r *resource) {
			r.watch.WatchReads = watchReads
			waiting := ends(reconcile.Result{Outcome: reconcile.Waiting})
			r.Add(reconcile.Create)
			r.run(waiting)
			var bounds []int
			for range 4 {
				wait, bound := r.run(waiting), 1
				for time.Duration(bound)*time.Second < wait {
					bound = min(2*bound, 300)
				}
				bounds = append(bounds, bound)
			}
			r.equal("the waits, before jitter", bounds, want)
		})
	}
}
