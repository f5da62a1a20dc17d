// Package examples_test runs the five shipped operators against a real API
// server, with only the rights that both config/rbac and `playbook-operator rbac` give them.
package examples_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

// awkward is text that YAML, Jinja, Ansible or a shell would read as something else.
var awkward = []string{
	"a: b\nc: 'd' \"e\" \\n # f", "[1, 2]", `{"a": 1}`, "007", "1e3", "True", "no", "null", "{{ 7 * 7 }}", "é 😀; `id`",
}

// A cluster has the examples installed, and their operator running in every
// namespace. So tests take turns.
type cluster struct {
	*operatortest.Sandbox
	t        *testing.T
	operator *operatortest.Operator
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{Sandbox: operatortest.NewSandbox(t), t: t}
	c.Dir, c.Env = controlplane.Root(), nil
	if err := c.Plane.Apply(t.Context(), filepath.Join(c.Dir, "config/default")); err != nil {
		t.Fatal(err)
	}
	c.RestrictTo(c.commonRole())
	c.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}")
	c.start()
	return c
}

func (c *cluster) start() {
	c.t.Helper()
	c.operator = c.Start()
	operatortest.Eventually(c.t, "the operator is up", func() bool { return c.operator.Output() != "" })
}

// add creates a resource, given as "Kind/name", and returns that.
func (c *cluster) add(resource, spec string) string {
	c.t.Helper()
	kind, name, _ := strings.Cut(resource, "/")
	c.Create("{apiVersion: sample.example.com/v1, kind: " + kind + ", metadata: {name: " + quote(name) + "}, spec: " + spec + "}")
	return resource
}

// awaitPhase waits until a resource's present spec has led to phase. For Ready,
// it plays the kubelet meanwhile.
func (c *cluster) awaitPhase(resource, phase string) *value.Map {
	c.t.Helper()
	return c.Await(resource, func(object *value.Map) bool {
		if phase == "Ready" {
			c.ReportReady()
		}
		return at(object, "status.phase") == phase && at(object, "status.observedGeneration") == at(object, "metadata.generation")
	})
}

// expectFailure waits until a resource's present spec has failed, and checks the message.
func (c *cluster) expectFailure(resource, want string) {
	c.t.Helper()
	if message := operatortest.Condition(c.awaitPhase(resource, "Failed"), "Failure").String("message"); !strings.Contains(message, want) {
		c.t.Errorf("the failure of %s is %q, want %q in it", resource, message, want)
	}
}

// expectUnchanged checks that nothing has written to an object since it was as before.
func (c *cluster) expectUnchanged(name string, before *value.Map) {
	c.t.Helper()
	c.expect(c.Get(name), "metadata.resourceVersion", quote(at(before, "metadata.resourceVersion")))
}

// whileDown stops the operator, calls change and starts another.
func (c *cluster) whileDown(change func()) {
	c.t.Helper()
	c.operator.Stop()
	change()
	c.start()
}

// expectQuietRestart checks that a new operator runs a resource and writes
// nothing in the sandbox's namespaces, nor to a resource named after them.
func (c *cluster) expectQuietRestart(resource string) {
	c.t.Helper()
	var proxy *operatortest.Proxy
	c.whileDown(func() { proxy = c.Proxy() })
	_, name, _ := strings.Cut(c.Expand(resource), "/")
	c.operator.Await("Run succeeded", "name", name)
	for _, write := range proxy.TakeWrites() {
		if strings.Contains(write.Path, c.Namespace) {
			c.t.Errorf("a restart sent %s %s", write.Method, write.Path)
		}
	}
}

// expect checks a field of object. want is YAML.
func (c *cluster) expect(object *value.Map, path, want string) {
	c.t.Helper()
	parsed, err := codec.ParseYAML(c.Expand(want))
	if err != nil {
		c.t.Fatal(err)
	}
	if got := dig(object, path); !value.Equal(got, parsed) {
		c.t.Errorf("%s of %s is %s, want %s", path, at(object, "metadata.name"), value.Repr(got), value.Repr(parsed))
	}
}

// dig follows a dotted path, in which 0 is a list's first item.
func dig(object *value.Map, path string) value.Value {
	head, rest, nested := strings.Cut(path, ".0.")
	if !nested {
		return object.Dig(strings.Split(path, ".")...)
	}
	for _, item := range object.List(strings.Split(head, ".")...) {
		first, _ := item.(*value.Map)
		return dig(first, rest)
	}
	return nil
}

func at(object *value.Map, path string) string { return value.Str(dig(object, path)) }

func quote(text string) string {
	quoted, _ := json.Marshal(text) // text always can be
	return string(quoted)
}

func TestATakenNameIsLeftAlone(t *testing.T) {
	c := newCluster(t)
	const pod = "spec: {containers: [{name: busybox, image: theirs}, {name: ibmjava, image: theirs}]}"
	const app = "{replica: 1, image: nginx, svcPort: 80}"
	for _, test := range []struct{ resource, spec, child, manifest string }{
		{"AppDeployment/db", app, "Service/db", "{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {ports: [{port: 5432}]}}"},
		{"AppDeployment/api", app, "apps/v1 Deployment/api", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: api},
			spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, ` + pod + "}}}"},
		{"KopfExample/job", "{}", "Pod/job-busybox", "{apiVersion: v1, kind: Pod, metadata: {name: job-busybox}, " + pod + "}"},
		{"Myapiname/job", "{repository_url: a, admin_user_id: b, password: c0ffee}", "Pod/job-ibmjava", "{apiVersion: v1, kind: Pod, metadata: {name: job-ibmjava}, " + pod + "}"},
	} {
		theirs := c.Create(test.manifest)
		c.expectFailure(c.add(test.resource, test.spec), "was not made by this")
		c.expectUnchanged(test.child, theirs)
		c.Delete(test.resource)
	}
	if c.Get("apps/v1 Deployment/db") != nil {
		t.Error("half of a refused AppDeployment was made")
	}
}
