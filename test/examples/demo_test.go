package examples_test

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const optIn = "{sample.example.com/allow-demos: 'true'}"

// isGoing reports whether an object has been deleted. With no namespace
// controller, a Namespace lingers.
func (c *cluster) isGoing(name string) bool {
	object := c.Get(name)
	return object == nil || dig(object, "metadata.deletionTimestamp") != nil
}

func TestDemoRemovesWhatItMade(t *testing.T) {
	c := newCluster(t)
	const first, second = "apps/v1 Deployment/$NAMESPACE-a/web", "apps/v1 Deployment/$NAMESPACE-b/api"
	resource := c.add("Demo/maker", "{namespace: $NAMESPACE-a, name: web, image: 'nginx:1', size: 2}")
	c.awaitPhase(resource, "Ready")
	c.expect(c.Get(first), "spec.replicas", "2")
	c.expectQuietRestart(resource)

	c.Patch(first, "spec: {replicas: 9}")
	c.AwaitField(first, "spec.replicas", "2")
	c.Delete(first)
	c.AwaitField(first, "spec.replicas", "2")
	for _, text := range awkward {
		c.Patch(resource, "spec: {size: 0, image: "+quote(text)+"}")
		c.awaitPhase(resource, "Ready")
		c.expect(c.Get(first), "spec.template.spec.containers.0.image", quote(text))
	}
	c.expect(c.Get(first), "spec.replicas", "0")

	// What Kubernetes' controllers would have added.
	c.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: $NAMESPACE-a}}")
	c.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt, namespace: $NAMESPACE-a}}")
	c.Create("{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: $NAMESPACE-a, labels: " +
		at(c.Get(first), "spec.template.metadata.labels") + "}, spec: {containers: [{name: app, image: nginx}]}}")
	c.Patch(resource, "spec: {namespace: $NAMESPACE-b, name: api}")
	c.awaitPhase(resource, "Ready")
	if c.Get(first) != nil || !c.isGoing("Namespace/$NAMESPACE-a") || c.Get(second) == nil {
		t.Error("the Demo did not move")
	}

	c.whileDown(func() { c.Delete(resource) })
	c.AwaitGone(resource)
	if c.Get(second) != nil || !c.isGoing("Namespace/$NAMESPACE-b") {
		t.Error("the Demo left something behind")
	}
}

func TestDemoLeavesWhatWasThere(t *testing.T) {
	c := newCluster(t)
	const deployment = "apps/v1 Deployment/$NAMESPACE-old/web"
	namespace := c.Create("{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE-old, labels: " + optIn + "}}")
	guest := c.add("Demo/guest", "{namespace: $NAMESPACE-old, name: web, image: first}")
	c.awaitPhase(guest, "Ready")

	rival := c.add("Demo/rival", "{namespace: $NAMESPACE-old, name: web, image: second}")
	c.expectFailure(rival, "was not made by this Demo")
	c.Delete(rival)
	c.AwaitGone(rival)
	c.expect(c.Get(deployment), "spec.template.spec.containers.0.image", "first")

	c.whileDown(func() { c.Delete(guest) })
	c.AwaitGone(guest)
	if c.Get(deployment) != nil {
		t.Error("the Deployment is still there")
	}
	c.expectUnchanged("Namespace/$NAMESPACE-old", namespace)
}

func TestDemoBringsBackItsNamespace(t *testing.T) {
	c := newCluster(t)
	const name = "Namespace/$NAMESPACE-lost"
	resource := c.add("Demo/keeper", "{namespace: $NAMESPACE-lost, name: web, image: nginx}")
	c.awaitPhase(resource, "Ready")
	c.expectQuietRestart(resource)
	lost := c.Get(name)
	c.Delete(name)
	// What the namespace controller does last.
	finalized := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: at(lost, "metadata.name")}}
	if err := c.Client.SubResource("finalize").Update(t.Context(), finalized); err != nil {
		t.Fatal(err)
	}
	c.Await(name, func(namespace *value.Map) bool { return at(namespace, "metadata.uid") != at(lost, "metadata.uid") })
}

func TestDemoRunsOnlyWhereItMay(t *testing.T) {
	c := newCluster(t)
	const home, guest = "apps/v1 Deployment/web", "apps/v1 Deployment/$NAMESPACE-theirs/web"
	c.addNamespace("theirs")
	resource := c.add("Demo/roamer", "{namespace: $NAMESPACE, name: web, image: first}")
	c.awaitPhase(resource, "Ready")
	for _, namespace := range []string{"kube-system", "kube-$NAMESPACE", "$NAMESPACE-theirs"} {
		c.Patch(resource, "spec: {namespace: "+namespace+"}")
		c.expectFailure(resource, "is not open to this Demo")
		if c.Get("apps/v1 Deployment/"+namespace+"/web") != nil || c.Get(home) == nil {
			t.Errorf("the Demo moved to %s", namespace)
		}
	}
	c.Patch("Namespace/$NAMESPACE-theirs", "metadata: {labels: "+optIn+"}")
	c.awaitPhase(resource, "Ready")

	// This is also how a Demo from before there was a label finds itself.
	c.Patch("Namespace/$NAMESPACE-theirs", "metadata: {labels: {sample.example.com/allow-demos: null}}")
	c.expectQuietRestart(resource)
	running := c.Get(guest)
	for _, edit := range []string{"{image: second}", "{image: first, size: 5}", "{size: 1, name: other}"} {
		c.Patch(resource, "spec: "+edit)
		c.expectFailure(resource, "is not open to this Demo")
		c.expectUnchanged(guest, running)
	}
	c.Delete(resource)
	c.AwaitGone(resource)
	if c.Get(guest) != nil || c.isGoing("Namespace/$NAMESPACE-theirs") {
		t.Error("the Demo did not remove its Deployment, and that alone")
	}
}

func TestDemoKeepsANamespaceThatOthersUse(t *testing.T) {
	c := newCluster(t)
	c.Define(operatortest.Definition{Kind: "Ledger"})
	defer c.Delete("CustomResourceDefinition/ledgers.$GROUP") // the Demos of other tests may not list it
	c.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $GROUP},
		rules: [{apiGroups: [$GROUP], resources: [ledgers], verbs: [list]}]}`)
	c.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $GROUP},
		roleRef: {kind: ClusterRole, name: $GROUP}, subjects: [{kind: ServiceAccount, name: least, namespace: $NAMESPACE}]}`)
	c.whileDown(func() {
		c.Proxy().Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			if strings.HasSuffix(r.URL.Path, "-unlisted/persistentvolumeclaims") {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			forward.ServeHTTP(w, r)
		})
	})
	resource := c.add("Demo/host", "{namespace: $NAMESPACE-secret, name: web, image: nginx}")
	c.awaitPhase(resource, "Ready")
	c.Create("{apiVersion: v1, kind: Secret, metadata: {name: default, namespace: $NAMESPACE-secret}}")
	for _, next := range []string{"unlisted", "empty", "custom"} {
		c.Patch(resource, "spec: {namespace: $NAMESPACE-"+next+"}")
		c.awaitPhase(resource, "Ready")
	}
	c.Create("{apiVersion: $GROUP/v1, kind: Ledger, metadata: {name: books, namespace: $NAMESPACE-custom}}")
	c.Delete(resource)
	c.AwaitGone(resource)
	if !c.isGoing("Namespace/$NAMESPACE-empty") {
		t.Error("the Namespace that nobody used is still there")
	}
	for _, suffix := range []string{"secret", "unlisted", "custom"} {
		if c.isGoing("Namespace/$NAMESPACE-"+suffix) || c.Get("apps/v1 Deployment/$NAMESPACE-"+suffix+"/web") != nil {
			t.Errorf("%s: the Demo did not remove its Deployment, and that alone", suffix)
		}
	}
}
