package examples_test

import (
	"os/exec"
	"testing"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// awaitPod returns the one Pod, once the resource's status lists it alone.
func (c *cluster) awaitPod(resource string) *value.Map {
	c.t.Helper()
	c.awaitPhase(resource, "Ready")
	var pods []*value.Map
	c.Await(resource, func(object *value.Map) bool {
		pods = c.List("Pod")
		return len(pods) == 1 && at(object, "status.children") == "['"+at(pods[0], "metadata.uid")+"']"
	})
	return pods[0]
}

func TestKopfExample(t *testing.T) {
	c := newCluster(t)
	resource := c.add("KopfExample/kopf", "{}")
	pod := c.awaitPod(resource)
	owner := c.AwaitCondition(resource, "Ready")
	c.expect(owner, "status.message", "Hello, kopf!")
	c.expect(pod, "metadata.ownerReferences.0.uid", quote(at(owner, "metadata.uid")))
	c.expect(pod, "spec.containers.0.env", "[{name: FIELD, value: default-value}, {name: DURATION, value: 1m}]")
	c.expectQuietRestart(resource)

	c.Delete("Pod/kopf-busybox")
	if at(c.awaitPod(resource), "metadata.uid") == at(pod, "metadata.uid") {
		t.Error("the deleted Pod is still listed")
	}

	c.whileDown(func() { c.Patch(resource, "spec: {field: new, duration: 90}") })
	c.expect(c.awaitPod(resource), "spec.containers.0.env", "[{name: FIELD, value: new}, {name: DURATION, value: '90'}]")

	c.whileDown(func() { c.Patch(resource, "spec: {sleep: 2h}") })
	c.expect(c.awaitPod(resource), "spec.containers.0.env", "[{name: FIELD, value: new}, {name: DURATION, value: 2h}]")
}

// There is no kubelet, so the test runs the container's command itself.
func TestKopfExamplePrintsTheFieldWhole(t *testing.T) {
	c := newCluster(t)
	resource := c.add("KopfExample/printer", "{duration: 0}")
	for _, text := range awkward {
		c.Patch(resource, "spec: {field: "+quote(text)+"}")
		container := c.awaitPod(resource).List("spec", "containers")[0].(*value.Map)
		words := container.List("command")
		command := exec.Command(value.Str(words[0]), value.Str(words[1]), value.Str(words[2]))
		command.Env = command.Environ()
		for _, variable := range container.List("env") {
			command.Env = append(command.Env, at(variable.(*value.Map), "name")+"="+at(variable.(*value.Map), "value"))
		}
		if printed, err := command.CombinedOutput(); err != nil || string(printed) != text+"\n" {
			t.Errorf("the Pod prints %q (%v), want %q", printed, err, text)
		}
	}
}
