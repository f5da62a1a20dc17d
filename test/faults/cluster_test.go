package faults_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// restartAPIServer returns once Shops are served again.
func (m *mall) restartAPIServer() {
	m.t.Helper()
	must(m.t, m.Plane.RestartAPIServer())
	m.AwaitServed("Shop")
}

func TestAPIServerRestarts(t *testing.T) {
	m := newLoneMall(t)
	m.bypassNetwork()
	operator := m.runWith("robbed")
	uid := m.stopHalfway(operator)
	password := passwordOf(m.Get("Secret/opening"))
	m.restartAPIServer()

	m.open("gate")
	m.add("new", "")
	m.Delete("ConfigMap/robbed")
	expect(t, "the password", m.awaitRight("opening"), password)
	m.awaitClosed("closing", uid)
	m.awaitRight("new")
	m.awaitRight("robbed")
	operator.Stop()
}

func TestDeletedBeforeItsFinalizerIsAdded(t *testing.T) {
	m := newMall(t)
	operator := m.run()
	arrived, replaced := make(chan struct{}), make(chan struct{})
	m.network.inject(when(isWrite, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		m.network.inject(nil)
		close(arrived)
		<-replaced
		forward.ServeHTTP(w, r)
	}))
	m.add("shop", "gate: never")
	<-arrived
	catchUp := m.network.lag("shops")
	m.Delete("Shop/shop")
	m.add("shop", "")
	close(replaced)
	operator.Await("Run abandoned", "name", "shop")
	expect(t, "a Secret was made for the first", m.Get("Secret/shop") != nil, false)
	catchUp()
	m.awaitRight("shop")
}

func TestRecreatedMidRunUnheard(t *testing.T) {
	m := newMall(t)
	operator := m.run()
	m.add("shop", "gate: gate")
	m.AwaitCondition("Shop/shop", "Running")
	operator.Await("Task is waiting")
	catchUp := m.network.lag("shops")
	m.Patch("Shop/shop", "metadata: {finalizers: null}")
	m.Delete("Shop/shop")
	m.add("shop", "")
	m.edit("shop", "second")
	m.open("gate")
	operator.Await("Run succeeded")
	expect(t, "the successor has the first's conditions", m.Get("Shop/shop").Map("status").Has("conditions"), false)

	catchUp()
	m.AwaitField("ConfigMap/shop", "data.message", "second")
	m.Delete("ConfigMap/shop") // as the garbage collector would, since it is the first's
	m.awaitRight("shop")
}

// addNamespace makes a namespace with a Shop named doomed, and returns the Shop's UID once it has a Secret.
func (m *mall) addNamespace(namespace, spec string) string {
	m.t.Helper()
	m.Create("{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + "}}")
	m.Create("{apiVersion: $GROUP/v1, kind: Shop, metadata: {name: doomed, namespace: " + namespace + "}, spec: {message: hello, " + spec + "}}")
	return ownerOf(m.AwaitField("Secret/"+namespace+"/doomed", "metadata.name", "doomed"))
}

func TestNamespaceTerminatesMidRun(t *testing.T) {
	m := newMall(t)
	m.StartControllers("namespace")
	operator := m.run()
	uid := m.addNamespace("$NAMESPACE-doomed", "gate: gate")
	m.Delete("Namespace/$NAMESPACE-doomed")
	m.AwaitField("Namespace/$NAMESPACE-doomed", "status.phase", "Terminating")
	m.open("gate")
	failure := operator.Await("Run failed", "name", "doomed").Text("error")
	expect(t, "the failure says why: "+failure, strings.Contains(failure, "being terminated"), true)
	m.add("bystander", "")
	m.awaitRight("bystander")
	m.AwaitGone("Namespace/$NAMESPACE-doomed")
	expect(t, "the finalizer ran", m.Get("ConfigMap/receipt-"+uid) != nil, true)
}

func (m *mall) awaitFailure(name, words string) {
	m.t.Helper()
	m.Await("Shop/"+name, func(shop *value.Map) bool {
		return strings.Contains(operatortest.Condition(shop, "Failure").String("message"), m.Expand(words))
	})
}

func TestChildsCRDIsRemovedAndPutBack(t *testing.T) {
	m := newMall(t)
	m.defineParts()
	m.run()
	m.add("shop", "part: true")
	password := m.awaitRight("shop")

	m.Delete(partDefinition)
	m.AwaitGone(partDefinition)
	m.awaitFailure("shop", "parts.$GROUP/v1")
	m.add("bystander", "")
	m.awaitRight("bystander")

	m.defineParts()
	expect(t, "the password", m.awaitRight("shop"), password)
	m.Delete(parts + "/shop")
	m.awaitRight("shop")
}

func TestRightsAreTakenAndGivenBack(t *testing.T) {
	m := newMall(t)
	operator := m.runWith("shop")
	uid := m.add("closed", "")
	password := m.awaitRight("shop")
	m.awaitRight("closed")

	m.allow("shops, shops/status")
	m.awaitForbidden()
	m.network.Disconnect() // a watch outlives the right to it
	m.edit("shop", "goodbye")
	m.Delete("Shop/closed")
	m.awaitFailure("shop", "grant that in a Role")
	m.awaitFailure("closed", "grant that in a Role")

	m.allow("events")
	operatortest.Eventually(t, "the operator says that it cannot watch", func() bool {
		m.network.Disconnect()
		// A connection that is cut early leads to a new list, which is refused first.
		return regexp.MustCompile(`cannot (list|watch) resource \\"shops\\"`).MatchString(operator.Output())
	})
	m.add("new", "")

	m.allow(everything)
	expect(t, "the password", m.awaitRight("shop"), password)
	m.awaitClosed("closed", uid)
	m.awaitRight("new")
	m.Delete("ConfigMap/shop")
	m.awaitRight("shop")
}

// awaitForbidden waits until the API server has learnt that operators may not read ConfigMaps.
func (m *mall) awaitForbidden() {
	m.t.Helper()
	operatortest.Eventually(m.t, "the rights are gone", func() bool {
		return !m.Create(`{apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview,
  spec: {user: "system:serviceaccount:$NAMESPACE:operator", resourceAttributes: {verb: get, resource: configmaps}}}`).Bool("status", "allowed")
	})
}
