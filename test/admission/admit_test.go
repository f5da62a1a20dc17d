package admission_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func TestValidateSeesTheRequest(t *testing.T) {
	s, operator := serve(t, map[string]string{"validate": `
- fail:
    msg: >-
      {{ webhook }} {{ r.operation }} {{ ansible_operator_meta.name }} size={{ disk_size }} dry={{ r.dryRun }}
      old={{ 'none' if r.oldObject is none else r.oldObject.spec.diskSize }} new={{ 'none' if r.object is none else r.object.spec.diskSize }}
      admin={{ 'system:masters' in r.userInfo.groups }} {{ vars.ansible_operator_request.operation }}
      {{ hostvars.localhost.ansible_operator_request.operation }}
  vars: {r: "{{ ansible_operator_request }}"}
  when: disk_size != 5 or ansible_operator_request.operation == 'DELETE'`}, "CREATE", "UPDATE", "DELETE")

	wantRefusal(t, s.TryCreate(demo("a", "{diskSize: 1}"), client.DryRunAll),
		"denied the request: validate CREATE a size=1 dry=True old=none new=1 admin=True CREATE CREATE")
	wantRefusal(t, s.TryCreate(demo("a", `{diskSize: "{{ 6 * 7 }}", ansibleOperatorRequest: {operation: FORGED}}`)),
		"CREATE a size={{ 6 * 7 }} dry=False old=none new={{ 6 * 7 }}")
	s.Create(demo("a", "{diskSize: 5}"))
	wantRefusal(t, s.TryPatch("Demo/a", "{spec: {diskSize: 4}}"), "UPDATE a size=4 dry=False old=5 new=4")
	wantRefusal(t, s.TryDelete("Demo/a"), "DELETE a size=5 dry=False old=5 new=none")
	operator.Await("Request denied", "name", "a", "operation", "DELETE", "file", "roles/validate/tasks/main.yml", "line", "2")
}

func TestARoleHasAFolderForEachRequest(t *testing.T) {
	s, operator := serve(t, map[string]string{"validate": `
- copy: {dest: mark, content: "{{ size }}", force: false}
- debug: {msg: "{{ playbook_dir }}"}
- fail: {msg: "mark={{ lookup('file', 'mark') }}"}`})
	wantRefusal(t, s.TryCreate(demo("a", "{size: one}")), "mark=one")
	wantRefusal(t, s.TryCreate(demo("a", "{size: two}")), "mark=two")
	folder := operator.Await("Task ended", "action", "debug").Text("message")
	operatortest.Eventually(t, "the folder goes with the request", func() bool {
		_, err := os.Stat(folder)
		return os.IsNotExist(err)
	})
}

func TestMutateAmendsAndWarns(t *testing.T) {
	s, _ := serve(t, map[string]string{"mutate": `
- playbook_operator.core.amend: {merge: {spec: {tier: small, legacy: null, deep: {b: 2, gone: null}, list: [3], flag: true}, extra: null}}
- playbook_operator.core.amend: {merge: {metadata: {labels: {example.com/tier: "{{ ansible_operator_request.object.spec.tier }}"}}}}
- playbook_operator.core.amend: {merge: {spec: {copy: "{{ ansible_operator_request.object.spec.text }}"}}}
- playbook_operator.core.warn: {msg: "legacy is\ngoing away"}
- playbook_operator.core.amend: {merge: {kind: Other}}
  when: rename is defined`, "validate": `
- assert: {that: tier == 'small'}
- playbook_operator.core.amend: {merge: {spec: {late: true}}}
  when: late is defined
- playbook_operator.core.not_ready: {msg: come back later}
  when: waiting is defined`})
	var warnings bytes.Buffer
	config := rest.CopyConfig(s.Plane.Config)
	config.WarningHandler = rest.NewWarningWriter(&warnings, rest.WarningWriterOptions{})
	var err error
	if s.Client, err = client.New(config, client.Options{}); err != nil {
		t.Fatal(err)
	}

	made := s.Create(demo("a", `{legacy: 1, deep: {a: 1}, list: [1, 2], flag: 1, big: 9007199254740993, text: "{{ 6 * 7 }}"}`))
	wantJSON(t, made.Dig("spec"),
		`{"big": 9007199254740993, "copy": "{{ 6 * 7 }}", "deep": {"a": 1, "b": 2}, "flag": true, "list": [3], "text": "{{ 6 * 7 }}", "tier": "small"}`)
	wantJSON(t, made.Dig("metadata", "labels"), `{"example.com/tier": "small"}`)
	if got := warnings.String(); got != "Warning: legacy is going away\n" {
		t.Errorf("the warnings are %q", got)
	}
	wantRefusal(t, s.TryCreate(demo("b", "{text: x, rename: true}")), "amend cannot change kind")
	wantRefusal(t, s.TryCreate(demo("b", "{text: x, late: true}")), "validate cannot change the object")
	wantRefusal(t, s.TryCreate(demo("b", "{text: x, waiting: true}")), "denied the request: come back later")
}

func TestSecretsAreMasked(t *testing.T) {
	s, operator := serve(t, map[string]string{"validate": `
- set_fact:
    told: >-
      {{ password }} {{ ansible_operator_request.object.spec.password | b64encode }} {{ ansible_operator_request.oldObject.spec.password }}
      {{ lookup('kubernetes.core.k8s', kind='Secret', namespace='$NAMESPACE', resource_name='key').data.key | b64decode }}
  when: ansible_operator_request.oldObject
- debug: {msg: "told {{ told | default('') }}"}
- fail: {msg: "told {{ told }}"}
  when: told is defined`})
	s.Create("{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: hunter-three}}")
	s.Create(demo("a", "{password: hunter-one}"))
	const masked = "told ******** ******** ******** ********"
	wantRefusal(t, s.TryPatch("Demo/a", "{spec: {password: hunter-two}}"), masked)
	operator.Await("Task ended", "message", masked)
	operator.Await("Request denied", "error", masked)
	if strings.Contains(operator.Output(), "hunter") {
		t.Error("the log shows a password")
	}
}

func TestTheClusterIsReadOnly(t *testing.T) {
	const child = "{apiVersion: v1, kind: ConfigMap, metadata: {name: child, namespace: $NAMESPACE}}"
	s, _ := serve(t, map[string]string{"validate": `
- {when: route == 'module', k8s: {definition: ` + child + `}}
- {when: route == 'impersonation', k8s: {definition: ` + child + `, impersonate_user: someone, impersonate_groups: ["system:masters"]}}
- {when: route == 'connection', k8s: {definition: ` + child + `, kubeconfig: "{{ lookup('file', kubeconfig) | from_yaml }}"}}
- {when: route == 'deletion', k8s: {state: absent, kind: ConfigMap, name: kept, namespace: $NAMESPACE}}
- {when: route == 'exec', k8s_exec: {namespace: $NAMESPACE, pod: web, container: web, command: date}}
- {when: route == 'pod', command: date, delegate_to: web, connection: kubectl, vars: {ansible_kubectl_namespace: $NAMESPACE}}
- when: route == 'program'
  block:
    - {command: "{{ kubectl }} -n $NAMESPACE create configmap child", register: made, failed_when: false}
    - {fail: {msg: "{{ made.stderr }}"}, when: made.rc != 0}
- when: route == 'reads'
  block:
    - {command: "{{ kubectl }} -n $NAMESPACE get configmap kept -o name", register: got}
    - {command: "{{ kubectl }} auth can-i get pods", register: may}
    - fail: {msg: "{{ got.stdout }} {{ may.stdout }} {{ query('k8s', api_version='$GROUP/v1', kind='Demo') | length }}"}`})
	s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}")
	s.Create(demo("first", "{route: none}"))
	try := func(route string) error {
		return s.TryCreate(demo("a", "{route: "+route+", kubeconfig: "+s.Plane.Kubeconfig+", kubectl: "+s.Plane.Assets+"/kubectl}"))
	}
	for _, route := range []string{"module", "impersonation", "connection", "deletion", "exec", "pod", "program"} {
		wantRefusal(t, try(route), "the cluster is read-only")
	}
	wantRefusal(t, try("reads"), "configmap/kept yes 1")
	if s.Get("ConfigMap/child") != nil || s.Get("ConfigMap/kept") == nil {
		t.Error("a webhook has changed the cluster")
	}
}

func TestTheDeadlineIsInsideTheServers(t *testing.T) {
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "Demo"})
	project(s, "", map[string]string{"validate": "- {name: Dawdle, pause: {seconds: 600}, ignore_errors: true}"})
	webhooks := s.NewWebhooks()
	webhooks.TimeoutSeconds = 5
	webhooks.Start()
	webhooks.Validate("$GROUP/v1", "Demo", "demos")
	wantRefusal(t, s.TryCreate(demo("a", "{}")), "denied the request: validate ran out of time in task 'Dawdle'", "waits only 5s")
}

var tooDeep = "{deep: " + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}"

func TestWhatIsStoredIsNeverStuck(t *testing.T) {
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "Demo", NoStatusSubresource: true})
	project(s, ", trackChanges: true, finalizer: {name: example.com/ours, role: main}", map[string]string{
		"mutate":   "- playbook_operator.core.amend: {merge: {spec: {defaulted: true}}}",
		"validate": "- fail: {msg: nothing is valid}",
	})
	s.Create(demo("old", "{size: 1}"))
	must(t, s.TryCreate(demo("deep", tooDeep)))
	webhooks := s.NewWebhooks()
	webhooks.Mutate("$GROUP/v1", "Demo", "demos")
	webhooks.Validate("$GROUP/v1", "Demo", "demos")
	webhooks.Start()

	old := s.AwaitCondition("Demo/old", "Successful")
	wantJSON(t, old.Dig("spec"), `{"size": 1}`)
	wantJSON(t, old.Dig("metadata", "finalizers"), `["example.com/ours"]`)
	if !old.Map("metadata", "annotations").Has("playbook-operator/last-handled") {
		t.Error("the operator could not write its annotation")
	}
	wantRefusal(t, s.TryPatch("Demo/old", "{metadata: {labels: {a: b}}}"), "nothing is valid")
	wantRefusal(t, s.TryPatch("Demo/old", "{metadata: {annotations: {a: b}}}"), "nothing is valid")
	wantRefusal(t, s.TryPatch("Demo/old", "{metadata: {finalizers: null}, spec: {size: 2}}"), "nothing is valid")
	s.Patch("Demo/old", "{metadata: {labels: {playbook-operator/made-by: another}}}")
	s.Delete("Demo/old")
	s.AwaitGone("Demo/old")

	wantRefusal(t, s.TryCreate(demo("deeper", tooDeep)), "denied the request", "its data is nested 302 deep", "data-depth")
	wantRefusal(t, s.TryPatch("Demo/deep", "{spec: {deep: null}}"), "nothing is valid")
	s.Patch("Demo/deep", "{metadata: {finalizers: [example.com/theirs]}}")
	s.Delete("Demo/deep")
	wantRefusal(t, s.TryPatch("Demo/deep", "{spec: {deep: 1}}"), "nothing is valid")
	s.Patch("Demo/deep", "{metadata: {finalizers: null}, spec: {size: 2}}")
	if err := s.TryDelete("Demo/deep"); !apierrors.IsNotFound(err) {
		t.Errorf("the deep object is not gone: %v", err)
	}
}
