package faults_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

// stopHalfway leaves "opening" in the middle of its first run, and "closing" in
// the middle of its finalizer, until the gate opens. It returns closing's UID.
func (m *mall) stopHalfway(operator *operatortest.Operator) string {
	m.t.Helper()
	uid := m.add("closing", "exitGate: gate")
	m.awaitRight("closing")
	m.Delete("Shop/closing")
	m.add("opening", "gate: gate")
	operator.AwaitMany(2, "Task is waiting")
	return uid
}

func TestKilledMidRunAndMidFinalizer(t *testing.T) {
	m := newMall(t)
	operator := m.run()
	uid := m.stopHalfway(operator)
	password := passwordOf(m.Get("Secret/opening"))
	operator.Kill()
	m.open("gate")
	expect(t, "the finalizers of the half-closed resource", len(m.Get("Shop/closing").List("metadata", "finalizers")), 1)

	m.run()
	expect(t, "the password", m.awaitRight("opening"), password)
	m.awaitClosed("closing", uid)
}

func TestSIGTERMFinishesAFinalizerAndStartsNoOtherRun(t *testing.T) {
	m := newMall(t)
	operator := m.run("--max-concurrent-reconciles=2", "--graceful-shutdown-timeout=2m")
	uid := m.stopHalfway(operator)
	m.add("queued", "")
	operator.Signal(syscall.SIGTERM)
	operator.Await("Shutdown signal received, waiting for all workers to finish")
	m.open("gate")
	expect(t, "the exit code", operator.Wait(), 0)
	m.awaitRight("opening")
	m.awaitClosed("closing", uid)
	expect(t, "runs of the queued resource", operator.Causes("queued"), "")
}

func TestSIGTERMWhileTheAPIServerIsDown(t *testing.T) {
	m := newMall(t)
	operator := m.run("--graceful-shutdown-timeout=1s")
	uid := m.stopHalfway(operator)
	m.network.Intercept(hangUp)
	m.network.Disconnect()
	operator.Stop()

	m.network = m.newNetwork()
	m.open("gate")
	m.run()
	m.awaitRight("opening")
	m.awaitClosed("closing", uid)
}

func (m *mall) electionFlags() []string {
	return []string{"--leader-elect", "--leader-election-id=lock", "--leader-election-namespace=" + m.Namespace,
		"--leader-elect-lease-duration=8s", "--leader-elect-renew-deadline=6s"}
}

func isLease(r *http.Request) bool { return strings.Contains(r.URL.Path, "/leases") }

func TestStandbyFinishesWhatAKilledLeaderBegan(t *testing.T) {
	m := newMall(t)
	leader := m.run(m.electionFlags()...)
	m.Start(m.electionFlags()...).Await("Starting the operator")
	uid := m.stopHalfway(leader)
	password := passwordOf(m.Get("Secret/opening"))
	leader.Kill()
	m.open("gate")
	expect(t, "the password", m.awaitRight("opening"), password)
	m.awaitClosed("closing", uid)
}

func TestLeaderThatCannotRenewStopsWriting(t *testing.T) {
	m := newMall(t)
	// It writes all the time, for as long as it is let.
	m.Write("roles/shop/tasks/main.yml", `- k8s_status: {status: {stamp: "{{ 999999999 | random }}"}}`)
	flags := append(m.electionFlags(), "--reconcile-period=100ms")
	leader, leaders := m.run(flags...), m.network
	m.network = m.newNetwork()
	standby := m.Start(flags...)
	m.add("shop", "")
	leader.AwaitMany(2, "Run succeeded")

	leaders.inject(when(isLease, refuse(http.StatusInternalServerError, "InternalError")))
	standby.Await("Starting workers")
	leaders.Take()
	standby.AwaitMany(3, "Run succeeded")
	expect(t, "the old leader's exit code", leader.Wait(), 1)
	writes := leaders.TakeWrites()
	expect(t, "the old leader's writes, other than to the Lease", len(writes)-countWrites(writes, "/leases/lock"), 0)
}
