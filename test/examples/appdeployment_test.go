package examples_test

import (
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func TestAppDeploymentFollowsEdits(t *testing.T) {
	c := newCluster(t)
	const deployment, service = "apps/v1 Deployment/no", "Service/no" // a name that YAML reads as false
	resource := c.add("AppDeployment/no", "{replica: 2, image: 'nginx:1', svcPort: 80}")
	owner := c.awaitPhase(resource, "Ready")
	c.expect(owner, "status.deploymentName", "'no'")
	c.expect(owner, "status.serviceName", "'no'")
	c.expect(c.Get(deployment), "spec.replicas", "2")
	c.expect(c.Get(service), "spec.selector", at(c.Get(deployment), "spec.template.metadata.labels"))
	for _, child := range []string{deployment, service} {
		c.expect(c.Get(child), "metadata.ownerReferences.0.uid", quote(at(owner, "metadata.uid")))
	}

	c.whileDown(func() { c.Patch(resource, "spec: {replica: 3, svcPort: 8080}") })
	c.awaitPhase(resource, "Ready")
	c.expect(c.Get(deployment), "spec.replicas", "3")
	c.expect(c.Get(deployment), "spec.template.spec.containers.0.ports", "[{containerPort: 8080, protocol: TCP}]")
	c.expect(c.Get(service), "spec.ports", "[{port: 8080, targetPort: 8080, protocol: TCP}]")

	ports := at(c.Get(service), "spec.ports")
	c.Patch(service, "spec: {ports: [{port: 1}]}")
	c.AwaitField(service, "spec.ports", ports)

	for _, text := range awkward {
		c.Patch(resource, "spec: {image: "+quote(text)+"}")
		c.awaitPhase(resource, "Ready")
		c.expect(c.Get(deployment), "spec.template.spec.containers.0.image", quote(text))
	}
	c.expectQuietRestart(resource)

	for _, short := range []string{"ads", "ad"} {
		table, err := c.Plane.Kubectl(t.Context(), "get", short, "--namespace", c.Namespace)
		if header, _, _ := strings.Cut(table, "\n"); err != nil || strings.Join(strings.Fields(header), " ") != "NAME REPLICAS IMAGE PORT PHASE AGE" {
			t.Errorf("kubectl get %s: %v\n%s", short, err, table)
		}
	}
}

func TestAppDeploymentMirrorsLabels(t *testing.T) {
	c := newCluster(t)
	const deployment = "apps/v1 Deployment/mirror"
	resource := c.add("AppDeployment/mirror", "{replica: 1, image: nginx, svcPort: 80}")
	c.awaitPhase(resource, "Ready")
	c.Patch(resource, "metadata: {labels: {example.com/partOf: '007', empty: '', tier: web}}")
	c.AwaitField(deployment, "metadata.labels", "{'empty': '', 'example.com/partOf': '007', 'tier': 'web'}")

	c.Delete(deployment)
	c.AwaitField(deployment, "metadata.labels", "{'empty': '', 'example.com/partOf': '007', 'tier': 'web'}")
	c.expectQuietRestart(resource)

	c.Patch(deployment, "metadata: {labels: {foreign: kept}}")
	c.Patch(resource, "metadata: {labels: {empty: null, tier: 'True'}}")
	c.AwaitField(deployment, "metadata.labels", "{'example.com/partOf': '007', 'foreign': 'kept', 'tier': 'True'}")

	c.whileDown(func() { c.Patch(resource, "metadata: {labels: null}") })
	c.AwaitField(deployment, "metadata.labels", "{'foreign': 'kept'}")
}

func TestAppDeploymentFailsPermanently(t *testing.T) {
	c := newCluster(t)
	tests := map[string]struct{ spec, field string }{
		"no-spec":      {"null", "replica"},
		"no-replica":   {"{image: nginx, svcPort: 80}", "replica"},
		"zero-replica": {"{replica: 0, image: nginx, svcPort: 80}", "replica"},
		"no-image":     {"{replica: 1, svcPort: 80}", "image"},
		"empty-image":  {"{replica: 1, image: '', svcPort: 80}", "image"},
		"no-port":      {"{replica: 1, image: nginx}", "svcPort"},
		"zero-port":    {"{replica: 1, image: nginx, svcPort: 0}", "svcPort"},
	}
	for name, test := range tests {
		failure := operatortest.Condition(c.awaitPhase(c.add("AppDeployment/"+name, test.spec), "Failed"), "Failure")
		if message := failure.String("message"); !strings.Contains(message, "spec."+test.field+" must be set") {
			t.Errorf("%s: the failure is %q", name, message)
		}
	}
	if made := len(c.List("apps/v1 Deployment")) + len(c.List("Service")); made > 0 {
		t.Errorf("%d objects were made", made)
	}

	c.Patch("AppDeployment/zero-port", "spec: {svcPort: 80}")
	c.awaitPhase("AppDeployment/zero-port", "Ready")
	delete(tests, "zero-port")
	for name := range tests {
		if causes := c.operator.Causes(name); causes != "create" {
			t.Errorf("%s ran for: %s", name, causes)
		}
	}
}
