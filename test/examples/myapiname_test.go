package examples_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestMyapiname(t *testing.T) {
	c := newCluster(t)
	resource := c.add("Myapiname/java", "{repository_url: 'https://example.com/a.git', admin_user_id: admin, password: first}")
	owner := c.AwaitCondition(resource, "Successful")
	pod := c.Get("Pod/java-ibmjava")
	c.expect(pod, "metadata.labels", "{app: ibmjava}")
	c.expect(pod, "metadata.ownerReferences.0.uid", quote(at(owner, "metadata.uid")))
	c.expect(pod, "spec.containers.0.args", "['https://example.com/a.git', admin, first]")
	c.expect(owner, "status.phase", "Updating")
	c.awaitPhase(resource, "Ready")
	c.expectQuietRestart(resource)

	c.Patch(resource, "spec: {password: second}")
	c.awaitPhase(resource, "Ready")
	c.expect(c.Get("Pod/java-ibmjava"), "spec.containers.0.args", "['https://example.com/a.git', admin, second]")
	if log := c.operator.Output(); strings.Contains(log, "Run failed") {
		t.Errorf("a run failed on the way:\n%s", log)
	}

	c.Delete("Pod/java-ibmjava")
	c.Await("Pod/java-ibmjava", func(*value.Map) bool { return true })
}

func TestMyapinameKeepsEachValueWhole(t *testing.T) {
	c := newCluster(t)
	for i, text := range awkward {
		spec := fmt.Sprintf("{repository_url: %[1]s, admin_user_id: %[1]s, password: %[1]s}", quote(text))
		c.AwaitCondition(c.add(fmt.Sprint("Myapiname/", i), spec), "Successful")
		c.expect(c.Get(fmt.Sprintf("Pod/%d-ibmjava", i)), "spec.containers.0.args", fmt.Sprintf("[%[1]s, %[1]s, %[1]s]", quote(text)))
	}
	c.expectQuietRestart("Myapiname/9") // no value looks like an edit
}
