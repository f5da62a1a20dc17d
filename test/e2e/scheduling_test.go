package e2e_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

func TestWaitingRunsDoNotStarveOthers(t *testing.T) {
	const waiting = 60 // more than there are workers
	a := newApp(t, "", passGate+failIfBroken)
	operator := a.run()
	for i := range waiting - 1 {
		a.add(fmt.Sprint("waiting-", i), "gate: gate")
	}
	operator.AwaitMany(waiting-1, "Task is waiting")
	a.add("failing", "gate: gate, broken: late")
	a.add("edited", "gate: gate")
	operator.AwaitMany(waiting+1, "Task is waiting")
	a.Patch("App/edited", "spec: {unused: 1}")
	a.settle(operator)

	a.open("gate")
	operator.AwaitMany(waiting+1, "Run succeeded", "cause", "create")
	operator.Await("Run failed", "name", "failing", "cause", "retry")
	a.expectCauses(operator, "edited", "create update")
}

func TestAThousandRunsWaitForAPod(t *testing.T) {
	const waiting = 1000
	a := newApp(t, "manageStatus: false", `
- k8s_info: {kind: Pod, name: "{{ pod }}", namespace: $NAMESPACE, wait: true, wait_timeout: 600}
  when: pod is defined
`)
	a.Create("{apiVersion: v1, kind: Pod, metadata: {name: database}, spec: {containers: [{name: main, image: database}]}}")
	operator := a.run()
	for i := range waiting {
		a.add(fmt.Sprint("waiting-", i), "pod: database")
	}
	operator.AwaitMany(waiting, "Task is waiting")
	a.settle(operator)
	expect(t, "runs that have ended", len(operator.Logged("Run succeeded")), 1)

	a.PatchStatus("Pod/database", "status: {phase: Running, containerStatuses: [{name: main, ready: true}]}")
	operator.AwaitMany(waiting+1, "Run succeeded")
}

func TestExplicitBoundIsStrict(t *testing.T) {
	for name, variable := range map[string]string{"flag": "", "variable": "MAX_CONCURRENT_RECONCILES", "old variable": "WORKER"} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t, "", passGate)
			flag := "--max-concurrent-reconciles=1"
			if variable != "" {
				flag = "--max-concurrent-reconciles=5"
				a.Env = append(a.Env, variable+"_APP_"+strings.ToUpper(a.Namespace)+"_EXAMPLE_COM=1")
			}
			operator := a.run(flag)
			a.add("first", "gate: gate")
			a.add("second", "")
			a.awaitConditions("first", whileRunning)
			expect(t, "runs of the second", operator.Causes("second"), "")
			a.open("gate")
			operator.Await("Run succeeded", "name", "second")
		})
	}
}

func TestEditsGoBeforeTheRestartPass(t *testing.T) {
	a := newApp(t, "", passGate)
	operator := a.run()
	for i := range 5 {
		a.add(fmt.Sprint("old-", i), "")
	}
	operator.AwaitMany(5, "Run succeeded")
	operator.Stop()

	a.add("while-down", "gate: gate")
	operator = a.run("--max-concurrent-reconciles=1")
	a.Patch("App/old-3", "spec: {unused: 1}")
	a.add("while-up", "")
	a.awaitConditions("while-down", whileRunning)
	a.open("gate")
	var order []string
	for _, entry := range operator.AwaitMany(7, "Run started")[:4] {
		order = append(order, entry.Text("cause"))
	}
	expect(t, "the first causes", strings.Join(order, " "), "create update create resume")
}

func TestShutdownLetsRunsFinish(t *testing.T) {
	a := newApp(t, "", passGate)
	operator := a.run()
	a.add("shop", "gate: gate")
	operator.Await("Task is waiting")
	operator.Signal(syscall.SIGTERM)
	operator.Await("Shutdown signal received, waiting for all workers to finish")
	a.open("gate")
	expect(t, "the exit code", operator.Wait(), 0)
	expect(t, "the conditions", conditions(a.Get("App/shop")), afterSuccess)
}

func TestShutdownGivesUpOnRunsThatGoOn(t *testing.T) {
	a := newApp(t, "", passGate)
	operator := a.run("--graceful-shutdown-timeout=100ms")
	a.add("shop", "gate: never")
	a.awaitConditions("shop", whileRunning)
	operator.Stop()
	expect(t, "the conditions", conditions(a.Get("App/shop")), whileRunning)
}

func TestStandbyTakesOverAndTheOldLeaderStopsWriting(t *testing.T) {
	a := newApp(t, "", passGate+`- k8s_status: {status: {by: "{{ lookup('env', 'OPERATOR_NAME') }}"}}`)
	flags := []string{"--leader-election-namespace=" + a.Namespace, "--leader-elect-lease-duration=6s", "--leader-elect-renew-deadline=5s"}
	direct := a.Kubeconfig
	proxy := a.Proxy()
	leader := a.run(append(flags, "--leader-elect", "--leader-election-id=lock")...)
	a.Kubeconfig, a.Env = direct, append(a.Env, "OPERATOR_NAME=lock")
	standby := a.Start(append(flags, "--enable-leader-election", "--leader-elect-resource-lock=leases")...)
	a.add("shop", "gate: gate")
	a.awaitConditions("shop", whileRunning)
	standby.Await("Starting the operator")
	expect(t, "runs by the standby", standby.Causes("shop"), "")

	// A leader that was suspended wakes up believing that it still leads.
	leader.Signal(syscall.SIGSTOP)
	standby.Await("Task is waiting", "name", "shop")
	a.open("gate")
	a.awaitConditions("shop", afterSuccess)
	proxy.Take()
	leader.Signal(syscall.SIGCONT)
	expect(t, "the old leader's exit code", leader.Wait(), 1)
	expectIn(t, "the old leader's log", leader.Output(), "could not renew its lease")
	for _, write := range proxy.TakeWrites() {
		expectIn(t, "the old leader's write", write.Path, "/leases/")
	}

	standby.Stop()
	expect(t, "errors in the log of a clean stop", strings.Count(standby.Output(), `"level":"error"`), 0)
	expect(t, "the Lease's holder after a graceful stop", a.Get("coordination.k8s.io/v1 Lease/lock").String("spec", "holderIdentity"), "")
}
