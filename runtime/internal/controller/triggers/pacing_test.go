package triggers_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/triggers"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
)

func TestAChangeToAChildEchoesAndACreationDoesNot(t *testing.T) {
	withResource(t, func(r *resource) {
		r.Add(reconcile.Create)
		r.run(r.writes(kube.Created, "web"))
		r.expectAtRest()
		for _, write := range []func() reconcile.Result{r.updates("web", "data.a"), r.writes(kube.Deleted, "web")} {
			r.Edited()
			r.run(write)
			r.equal("the wait for the echo", r.run(succeeds), "0s")
			r.equal("its cause", r.event.Cause == reconcile.Echo, true)
			r.expectAtRest()
		}
		r.Edited()
		r.run(r.updates("web")) // its status
		r.expectAtRest()
	})
}

func TestRepairsAreNeverSlowed(t *testing.T) {
	for name, echoRuns := range map[string]bool{"each with its echo": true, "before the echo": false} {
		t.Run(name, func(t *testing.T) {
			withResource(t, func(r *resource) {
				for i := range 15 {
					r.edit("settings", "script", i, "data.a", "data.b")
					r.equal("the wait for a repair", r.run(r.updates("settings", "data.a", "data.b")), "0s")
					if echoRuns {
						r.run(succeeds)
					}
				}
				r.equal("loops", r.loops, "[]")
			})
		})
	}
}

func TestAnEchoThatRepairsAnEditBeforeItsNewsIsNoLoop(t *testing.T) {
	withResource(t, func(r *resource) {
		repair := r.updates("settings", "data.a")
		r.edit("settings", "script", 0, "data.a")
		for i := range 6 {
			r.run(repair)
			r.version++
			late := triggers.Change{Object: child("settings"), Drift: kube.Drift{Fields: []string{"data.a"}, Manager: "script", Values: uint64(i + 1), Version: r.version}}
			r.equal("the wait for the echo", r.run(repair), "0s")
			r.Changed(reconcile.Dependent, late)
		}
		r.equal("loops", r.loops, "[]")
	})
}

func TestRestlessChildSlowsOnlyItsOwnEcho(t *testing.T) {
	withResource(t, func(r *resource) {
		stamp := r.updates("stamped", "data.time")
		r.Edited()
		var waits []time.Duration
		for range 12 {
			waits = append(waits, r.run(stamp))
		}
		r.equal("waits", waits, "[0s 0s 0s 1s 2s 4s 8s 16s 32s 1m4s 2m0s 2m0s]")
		r.expectLoop("changes on every run", "stamped [data.time]")

		r.edit("stamped", "", 0)
		r.equal("the wait for a deleted child", r.run(r.writes(kube.Created, "stamped")), "0s")
		r.expectAtRest()
	})
}

func TestRestlessChildIsRepairedAtOnceAndStaysSlowed(t *testing.T) {
	withResource(t, func(r *resource) {
		stamp := r.updates("stamped", "data.time")
		r.Edited()
		for range 5 {
			r.run(stamp)
		}
		for i := range 10 {
			r.edit("stamped", "kubectl-edit", i, "data.message")
			r.equal("the wait for a repair", r.run(r.updates("stamped", "data.message", "data.time")), "0s")
		}
		r.equal("the wait for the echo", r.run(stamp), "4s")
		r.expectLoop("changes on every run", "stamped [data.time]")
		r.Edited()
		r.run(stamp)
		r.equal("the wait after an edit", r.run(stamp), "0s")
	})
}

func TestChangingAnotherChildEachRunIsSlowedFromTheTenth(t *testing.T) {
	withResource(t, func(r *resource) {
		r.Edited()
		var waits []time.Duration
		for i := range 13 {
			waits = append(waits, r.run(r.updates(fmt.Sprint("c", i), "data.a")))
		}
		r.equal("waits", waits, "[0s 0s 0s 0s 0s 0s 0s 0s 0s 0s 1s 2s 4s]")
		r.expectLoop("changes another child", "c9 [data.a]")
	})
}

// The Deployment controller answers each new Pod template with a new revision.
func TestLoopThroughAControllerThatOnlyReactsIsSlowed(t *testing.T) {
	withResource(t, func(r *resource) {
		r.Edited()
		start := time.Now()
		for i := range 20 {
			r.run(r.updates("web", "spec.template.time"))
			r.edit("web", "kube-controller-manager", i, "metadata.annotations.revision")
		}
		r.equal("20 runs took over ten minutes", time.Since(start) > 10*time.Minute, true)
		r.expectLoop("changes on every run", "web [spec.template.time]")
		r.edit("web", "kubectl-edit", 0, "spec.template.image")
		r.equal("the wait for a repair", r.run(succeeds), "0s")
	})
}

func TestAutoscalerIsNamedAndNotSlowed(t *testing.T) {
	withResource(t, func(r *resource) {
		for i := range 100 {
			time.Sleep(15 * time.Second)
			r.edit("web", "autoscaler", i, "spec.replicas")
			r.equal("the wait", r.run(r.updates("web", "spec.replicas")), "0s")
			r.run(succeeds)
			r.equal(fmt.Sprint("loops after round ", i+1), len(r.loops), min(1, (i+1)/4))
		}
		r.expectLoop("keeps undoing", "web [spec.replicas] autoscaler")
	})
}

func TestWhoInsistsOnAValueIsNamed(t *testing.T) {
	for manager, loops := range map[string]int{"injector": 1, "kubectl-patch": 0} {
		withResource(t, func(r *resource) {
			for range 10 {
				r.edit("web", manager, 7, "data.mode")
				r.equal("the wait", r.run(r.updates("web", "data.mode")), "0s")
			}
			r.equal("loops with "+manager, len(r.loops), loops)
		})
	}
}

func TestAnEditThatOvertakesARepairDoesNotInsistOnItself(t *testing.T) {
	withResource(t, func(r *resource) {
		repair := r.updates("web", "data.mode")
		for i := range 4 {
			r.edit("web", "script", 2*i, "data.mode")
			r.run(func() reconcile.Result {
				defer r.edit("web", "script", 2*i+1, "data.mode")
				return repair()
			})
			r.run(repair)
		}
		r.equal("loops", r.loops, "[]")
	})
}

func TestRoundsThatAreFarApartAreNoFight(t *testing.T) {
	withResource(t, func(r *resource) {
		for range 30 {
			time.Sleep(time.Hour)
			r.edit("web", "nightly", 7, "spec.replicas")
			r.run(r.updates("web", "spec.replicas"))
			r.run(succeeds)
		}
		r.equal("loops", r.loops, "[]")
	})
}

func TestHotFightWithAnyoneIsSlowedInTheEnd(t *testing.T) {
	withResource(t, func(r *resource) {
		var waits []time.Duration
		for range 23 {
			r.edit("web", "", 0)
			waits = append(waits, r.run(r.writes(kube.Created, "web")))
		}
		r.equal("the last waits", waits[19:], "[0s 1s 2s 4s]")
		r.expectLoop("keeps undoing", "web [] unknown")
		r.edit("other", "", 0)
		r.equal("the wait for another child", r.run(succeeds), "0s")
	})
}

func TestFightBetweenTwoResources(t *testing.T) {
	for name, midRun := range map[string]bool{"after the run": false, "before the run has ended": true} {
		t.Run(name, func(t *testing.T) {
			withResource(t, func(r *resource) {
				r.watch.WatchDependentResources = false
				strike := func() {
					r.version++
					r.Changed(reconcile.Read, triggers.Change{
						Object: child("shared"), Writer: ownership.ID{GroupKind: schema.GroupKind{Kind: "App"}, Namespace: "shop", Name: "blue"},
						Drift: kube.Drift{Fields: []string{"data.colour"}, Version: r.version},
					})
				}
				strike()
				var waits []time.Duration
				for range 7 {
					waits = append(waits, r.run(func() reconcile.Result {
						result := r.updates("shared", "data.colour")()
						if midRun {
							strike()
						}
						return result
					}))
					if !midRun {
						strike()
					}
				}
				r.equal("the last wait is over a second", waits[6] > time.Second && waits[2] == 0, true)
				r.expectLoop("back and forth", "shared [data.colour] App shop/blue")
			})
		})
	}
}

func TestResourceThatEditsItselfOnEveryRunIsSlowed(t *testing.T) {
	withResource(t, func(r *resource) {
		stamp := func() reconcile.Result {
			r.EditedItself()
			entry := kube.Entry{Ref: child("self"), Action: kube.Updated, Task: "Set it", Fields: []string{"spec.time"}, Self: true}
			return reconcile.Result{Outcome: reconcile.Succeeded, Record: &kube.Record{Entries: []kube.Entry{entry}}}
		}
		for range 20 {
			r.Edited()
			r.equal("the wait for someone else's edit", r.run(stamp), "0s")
		}
		r.equal("loops", r.loops, "[]")
		var waits []time.Duration
		for range 12 {
			waits = append(waits, r.run(stamp))
		}
		r.equal("waits", waits, "[0s 0s 0s 0s 0s 0s 0s 0s 0s 1s 2s 4s]")
		r.expectLoop("edits its own resource", "self [spec.time]")
		r.Edited()
		r.equal("the wait for the next edit", r.run(succeeds), "0s")
	})
}

func TestEditStartsWaitingAfresh(t *testing.T) {
	withResource(t, func(r *resource) {
		waits := ends(reconcile.Result{Outcome: reconcile.Waiting})
		r.Edited()
		for range 10 {
			r.run(waits)
		}
		r.Edited()
		r.run(waits)
		r.equal("it is tried again within a second", r.run(waits) <= time.Second, true)
	})
}
