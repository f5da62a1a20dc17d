package admission_test

import (
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// At v1beta1 a Demo has a count, and at v1 replicas.
const conversion = `
- {when: own_kind is defined, k8s_info: {api_version: $GROUP/v1, kind: Demo}}
- {when: broken is defined, fail: {msg: "{{ password }} has no place in {{ ansible_operator_request.desiredAPIVersion }}"}}
- when: ansible_operator_request.desiredAPIVersion == '$GROUP/v1'
  playbook_operator.core.amend:
    merge: "{{ {'spec': {'replicas': count, 'count': none}} }}"
- when: ansible_operator_request.object.apiVersion == '$GROUP/v1'
  playbook_operator.core.amend:
    merge: "{{ {'spec': {'count': replicas, 'replicas': none}} }}"`

// twoVersions is the CRD of a Demo that is stored at v1beta1.
func twoVersions(conversion string) string {
	const version = ", served: true, subresources: {status: {}}, schema: {openAPIV3Schema: " + demoSchema + "}}"
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: demos.$GROUP},
  spec: {group: $GROUP, scope: Namespaced, names: {kind: Demo, plural: demos}, conversion: ` + conversion + `,
    versions: [{name: v1beta1, storage: true` + version + `, {name: v1, storage: false` + version + `]}}`
}

func beta(name, spec string) string { return strings.Replace(demo(name, spec), "/v1,", "/v1beta1,", 1) }

func TestConversion(t *testing.T) {
	s := operatortest.NewSandbox(t)
	webhooks := s.NewWebhooks()
	s.Create(twoVersions(webhooks.Conversion()))
	s.AwaitServed("$GROUP/v1beta1 Demo")
	project(s, "", map[string]string{
		"convert":  conversion,
		"main":     `- k8s: {definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ meta.name }}-{{ replicas }}", namespace: $NAMESPACE}}}`,
		"validate": "- assert: {that: \"replicas > query('k8s', api_version='$GROUP/v1', kind='Demo') | length\", msg: too few}",
	})
	// The operator cannot list these without itself.
	s.Create(beta("a", "{count: 1}"))
	s.Create(beta("b", "{count: 2}"))
	must(t, s.TryCreate(beta("deep", "{count: 3, "+tooDeep[1:])))
	webhooks.Start()
	s.AwaitCondition("$GROUP/v1 Demo/a", "Successful")
	s.Await("ConfigMap/b-2", func(*value.Map) bool { return true })
	wantJSON(t, s.Get("$GROUP/v1 Demo/b").Dig("spec"), `{"replicas": 2}`)
	if out, err := s.Plane.Kubectl(t.Context(), "get", "-n", s.Namespace, "demos.v1."+s.Group, "deep", "-o=jsonpath={.spec}"); strings.Count(out, "[") != 300 {
		t.Errorf("the deep object was converted to %.300s, %v", out, err)
	}

	webhooks.Validate("$GROUP/v1", "Demo", "demos")
	wantRefusal(t, s.TryCreate(beta("c", "{count: 3}")), "too few")
	s.Create(demo("c", "{replicas: 4}"))
	wantJSON(t, s.Get("$GROUP/v1beta1 Demo/c").Dig("spec"), `{"count": 4}`)
	wantRefusal(t, s.TryCreate(demo("d", "{replicas: 9, broken: true, password: hunter-two}")), s.Expand("Demo $NAMESPACE/d"), s.Expand("******** has no place in $GROUP/v1beta1"))
	wantRefusal(t, s.TryCreate(demo("d", "{replicas: 9, ownKind: true}")), "convert cannot read its own kind")
}
