package examples_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const (
	copyrator = "Copyrator/$NAMESPACE"
	// The key would not survive a conversion to snake_case.
	shared = "{example.com/copyMe: 'true'}"
)

func (c *cluster) addNamespace(suffix string) {
	c.t.Helper()
	c.Create("{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE-" + suffix + "}}")
}

func (c *cluster) addCopyrator(ruleType string) {
	c.t.Helper()
	c.add(copyrator, "{ruleType: "+ruleType+", sourceNamespace: $NAMESPACE, selector: "+shared+"}")
}

// expectNoCopies checks the whole cluster.
func (c *cluster) expectNoCopies() {
	c.t.Helper()
	left, err := c.Plane.Kubectl(c.t.Context(), "get", "configmaps,secrets", "--all-namespaces", "--output=name", "--selector=sample.example.com/copyrator")
	if err != nil || left != "" {
		c.t.Errorf("copies are left: %v\n%s", err, left)
	}
}

func TestCopyratorFollowsConfigMaps(t *testing.T) {
	c := newCluster(t)
	var data []string
	for i, text := range awkward {
		data = append(data, fmt.Sprintf("camelKey%d: %s", i, quote(text)))
	}
	whole := "{" + strings.Join(data, ", ") + "}"
	c.addNamespace("a")
	c.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: one, labels: " + shared + "}, binaryData: {bytes: /wA=}, data: " + whole + "}")
	c.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: private}}")
	c.addCopyrator("configmap")
	c.awaitPhase(copyrator, "Ready")
	for _, namespace := range []string{"default", "$NAMESPACE-a"} {
		c.expect(c.Get("ConfigMap/"+namespace+"/one"), "data", whole)
		c.expect(c.Get("ConfigMap/"+namespace+"/one"), "binaryData", "{bytes: /wA=}")
		if c.Get("ConfigMap/"+namespace+"/private") != nil {
			t.Error("an object that does not match was copied")
		}
	}
	c.expectQuietRestart(copyrator)

	c.addNamespace("b")
	const copied = "ConfigMap/$NAMESPACE-b/one"
	c.AwaitField(copied, "binaryData.bytes", "/wA=")
	c.Patch("ConfigMap/one", "{data: null, binaryData: {bytes: AA==}}")
	c.expect(c.AwaitField(copied, "binaryData.bytes", "AA=="), "data", "null")
	c.Patch(copied, "data: {stray: key}")
	c.AwaitField(copied, "data", "None")
	c.Delete(copied)
	c.AwaitField(copied, "binaryData.bytes", "AA==")

	c.Patch("ConfigMap/private", "metadata: {labels: "+shared+"}")
	c.AwaitField("ConfigMap/$NAMESPACE-b/private", "metadata.name", "private")
	c.Patch("ConfigMap/private", "metadata: {labels: null}")
	c.AwaitGone("ConfigMap/$NAMESPACE-b/private")

	c.whileDown(func() {
		c.addNamespace("c")
		c.Delete("ConfigMap/one")
		c.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: two, labels: " + shared + "}}")
	})
	c.AwaitField("ConfigMap/$NAMESPACE-c/two", "metadata.name", "two")
	c.AwaitGone(copied)

	c.whileDown(func() { c.Delete(copyrator) })
	c.AwaitGone(copyrator)
	c.expectNoCopies()
	if c.Get("ConfigMap/two") == nil {
		t.Error("the original was purged")
	}
}

func TestCopyratorFollowsSecrets(t *testing.T) {
	c := newCluster(t)
	const copied = "Secret/default/token"
	c.Create("{apiVersion: v1, kind: Secret, metadata: {name: token, labels: " + shared + "}, stringData: {key: first-secret}}")
	c.addCopyrator("secret")
	c.AwaitField(copied, "data.key", "Zmlyc3Qtc2VjcmV0")
	c.Patch("Secret/token", "stringData: {key: next}")
	c.AwaitField(copied, "data.key", "bmV4dA==")
	if log := c.operator.Output(); strings.Contains(log, "Zmlyc3Qtc2VjcmV0") || strings.Contains(log, "first-secret") {
		t.Error("the log shows the Secret")
	}

	// A Secret's type cannot be edited, so the copies must be made again.
	c.whileDown(func() {
		c.Delete("Secret/token")
		c.Create("{apiVersion: v1, kind: Secret, metadata: {name: token, labels: " + shared + "}, type: example.com/other}")
	})
	c.AwaitField(copied, "type", "example.com/other")

	c.Patch(copyrator, "spec: {ruleType: configmap}")
	c.expect(c.awaitPhase(copyrator, "Ready"), "status.copies", "0")
	c.expectNoCopies()
	c.Delete(copyrator)
	c.AwaitGone(copyrator)
}

func TestCopyratorLeavesOtherObjects(t *testing.T) {
	c := newCluster(t)
	for _, suffix := range []string{"early", "racing", "yielding"} {
		c.addNamespace(suffix)
	}
	c.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: taken, labels: " + shared + "}, data: {by: copyrator}}")
	c.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: taken, namespace: $NAMESPACE-early, labels: " + shared + "}, data: {by: user}}")
	c.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: taken, namespace: $NAMESPACE-yielding}}")

	// Someone takes the name after the playbook has found it free.
	c.whileDown(func() {
		race := sync.OnceFunc(func() {
			rival := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "taken", Namespace: c.Namespace + "-racing"}, Data: map[string]string{"by": "user"}}
			if err := c.Client.Create(t.Context(), rival); err != nil {
				t.Error(err)
			}
		})
		c.Proxy().Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "-racing/configmaps") {
				race()
			}
			forward.ServeHTTP(w, r)
		})
	})
	c.addCopyrator("configmap")
	c.Await(copyrator, func(object *value.Map) bool {
		return at(object, "status.phase") == "Ready" && at(object, "status.conflicts") == "3"
	})

	c.Delete("ConfigMap/$NAMESPACE-yielding/taken")
	c.AwaitField("ConfigMap/$NAMESPACE-yielding/taken", "data.by", "copyrator")

	c.Delete(copyrator)
	c.AwaitGone(copyrator)
	c.expectNoCopies()
	c.expect(c.Get("ConfigMap/$NAMESPACE-early/taken"), "data", "{by: user}")
	c.expect(c.Get("ConfigMap/$NAMESPACE-racing/taken"), "data", "{by: user}")
}

func TestCopyratorTakesOnlyLabelsAsASelector(t *testing.T) {
	c := newCluster(t)
	for _, selector := range []string{`{}`, `{"a": "b,c=d"}`, `{"a,b": "c"}`, `{"a": "b\nc"}`} {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON([]byte(`{"apiVersion": "sample.example.com/v1", "kind": "Copyrator", "metadata": {"name": "refused"},
			"spec": {"ruleType": "secret", "sourceNamespace": "default", "selector": ` + selector + `}}`)); err != nil {
			t.Fatal(err)
		}
		if err := c.Client.Create(t.Context(), object); !apierrors.IsInvalid(err) {
			t.Errorf("selector %s: got %v, want it refused", selector, err)
		}
	}
}

func TestCopyratorGoesOnPastOneBadCopy(t *testing.T) {
	c := newCluster(t)
	const frozen = "ConfigMap/$NAMESPACE-frozen/motd"
	for _, suffix := range []string{"barred", "frozen", "later"} {
		c.addNamespace(suffix)
	}
	// With no controller to count what is used, this quota refuses every ConfigMap.
	c.Create("{apiVersion: v1, kind: ResourceQuota, metadata: {name: none, namespace: $NAMESPACE-barred}, spec: {hard: {configmaps: '0'}}}")
	c.PatchStatus("ResourceQuota/$NAMESPACE-barred/none", "status: {hard: {configmaps: '0'}, used: {configmaps: '0'}}")
	defer c.Delete("ResourceQuota/$NAMESPACE-barred/none")
	c.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: motd, labels: " + shared + "}, data: {text: first}}")
	c.addCopyrator("configmap")
	ready := c.awaitPhase(copyrator, "Ready")
	c.expect(ready, "status.refusals", "1")
	c.expect(ready, "status.message", "The API server refused $NAMESPACE-barred/motd")

	c.whileDown(func() {
		c.Patch(frozen, "immutable: true")
		c.Patch("ConfigMap/motd", "data: {text: second}")
	})
	c.operator.Await("Run succeeded", "name", c.Namespace)
	for _, copied := range []string{frozen, "ConfigMap/$NAMESPACE-later/motd"} {
		c.expect(c.Get(copied), "data.text", "second")
	}
	c.Delete(copyrator)
	c.AwaitGone(copyrator)
	c.expectNoCopies()
}

// This comes last, because its namespaces would slow the others.
func TestCopyratorCopiesALargeObjectWidely(t *testing.T) {
	c := newCluster(t)
	for i := range 100 {
		c.addNamespace(fmt.Sprint(i))
	}
	c.whileDown(func() { c.Env = []string{"GOMEMLIMIT=204MiB"} }) // as in the shipped Pod
	large := strings.Repeat("x", 480_000)
	c.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: large, labels: " + shared + "}, data: {text: " + large + "}}")
	c.addCopyrator("configmap")
	c.awaitPhase(copyrator, "Ready")
	c.expectQuietRestart(copyrator)
	if at(c.Get("ConfigMap/$NAMESPACE-99/large"), "data.text") != large {
		t.Error("the last copy is not whole")
	}
	c.Delete(copyrator)
	c.AwaitGone(copyrator)
	c.expectNoCopies()
}
