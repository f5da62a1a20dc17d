package examples_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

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
	namespace := c.Create("{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE-old}}")
	guest := c.add("Demo/guest", "{namespace: $NAMESPACE-old, name: web, image: first}")
	c.awaitPhase(guest, "Ready")

	rival := c.add("Demo/rival", "{namespace: $NAMESPACE-old, name: web, image: second}")
	failure := operatortest.Condition(c.awaitPhase(rival, "Failed"), "Failure")
	if message := failure.String("message"); !strings.Contains(message, "was not made by this Demo") {
		t.Errorf("the failure is %q", message)
	}
	c.Delete(rival)
	c.AwaitGone(rival)
	c.expect(c.Get(deployment), "spec.template.spec.containers.0.image", "first")

	c.whileDown(func() { c.Delete(guest) })
	c.AwaitGone(guest)
	if c.Get(deployment) != nil {
		t.Error("the Deployment is still there")
	}
	c.expect(c.Get("Namespace/$NAMESPACE-old"), "metadata.resourceVersion", quote(at(namespace, "metadata.resourceVersion")))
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
