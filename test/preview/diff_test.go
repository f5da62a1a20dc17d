package preview_test

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// takeBody reads a request's body, and leaves it to be read again.
func takeBody(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body) // what is missing fails the request
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

// diff runs the command, and fails if it changes anything or even tries to.
func diff(t *testing.T, s *operatortest.Sandbox, input string, flags ...string) outcome {
	t.Helper()
	state := func() string {
		text, err := s.Plane.Kubectl(t.Context(), "get", "--all-namespaces", "--output=custom-columns=:kind,:metadata.name,:metadata.resourceVersion",
			"namespaces,configmaps,secrets,services,serviceaccounts,pods,deployments,roles,rolebindings,crds,apps."+s.Group)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	before, watched := state(), *s
	watched.Proxy().Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		body := takeBody(r)
		if r.Method != http.MethodGet && r.URL.Query().Get("dryRun") != "All" ||
			r.Method == http.MethodDelete && len(body) > 0 && !bytes.Contains(body, []byte(`"dryRun":["All"]`)) {
			t.Errorf("diff sent %s %s", r.Method, r.URL)
		}
		forward.ServeHTTP(w, r)
	})
	result := command(t, &watched, input, append([]string{"diff", "-"}, flags...)...)
	if after := state(); after != before {
		t.Errorf("diff changed the cluster from\n%s\nto\n%s", before, after)
	}
	return result
}

const shopTasks = `
- k8s:
    state: "{{ state | default('present') }}"
    namespace: $NAMESPACE
    delete_options: {propagationPolicy: Background}
    definition:
      - {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: administrator, password: "{{ password }}"}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: "{{ mode }}", url: "db://{{ password }}@db"}}
      - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
- k8s:
    state: "{{ state | default('present') }}"
    apply: true
    server_side_apply: {field_manager: shop}
    definition:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: $NAMESPACE}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:{{ mode }}"}]}}
- command: touch touched
  when: touch is defined
`

func TestDiffFollowsAResourceThroughItsLife(t *testing.T) {
	s := operatortest.NewSandbox(t)
	appProject(s, "finalizer: {name: $GROUP/cleanup, vars: {state: absent}}", shopTasks)
	const first, second = "first-secret", "second-secret"
	hidden := []string{"!" + first, "!" + second, "!administrator", "!\x1b"}
	for _, secret := range []string{first, second, "administrator"} {
		hidden = append(hidden, "!"+base64.StdEncoding.EncodeToString([]byte(secret)))
	}
	resource := app("{mode: slow, password: " + first + "}")

	fresh := diff(t, s, resource)
	fresh.expect(t, 1, hidden...)
	fresh.expect(t, 1, s.Expand("+++ merged/apps.v1.Deployment.$NAMESPACE.web\n@@ -0,0"), "+  password: '***'", "+  mode: slow", "+kind: App",
		"+  progressDeadlineSeconds: 600", "+    kind: App")
	diff(t, s, resource, "-e", "touch=yes").expect(t, 3, "+kind: App", "main.yml:21:3: passed over 'command': did not start a program (touch touched)")
	diff(t, s, resource, "--delete").expect(t, 2, `"shop" not found`)

	s.Create(resource)
	operator := s.Start()
	s.AwaitCondition("App/shop", "Successful")
	operator.Stop()
	if same := diff(t, s, resource); same.code != 0 || same.stdout != "" {
		t.Errorf("a settled resource gives exit code %d and:\n%s%s", same.code, same.stdout, same.stderr)
	}

	edited := diff(t, s, app("{mode: fast, password: "+second+"}"))
	edited.expect(t, 1, hidden...)
	edited.expect(t, 1, "-  mode: slow\n", "+  mode: fast\n", "-  password: '*** (before)'\n+  password: '*** (after)'\n   user: '***'",
		"+  url: db://********@db (after)", "-      - image: web:slow\n+      - image: web:fast", "!Service", "!resourceVersion", "!managedFields")

	s.Delete("Service/web")
	diff(t, s, resource).expect(t, 1, "+kind: Service", "!ConfigMap", "!kind: Secret")

	deleted := diff(t, s, resource, "--delete")
	deleted.expect(t, 1, hidden...)
	deleted.expect(t, 1, "-kind: App", "-kind: Secret", "-kind: Deployment", "!\n+ ")
}

func TestADryRunSeesItsOwnWrites(t *testing.T) {
	s := operatortest.NewSandbox(t)
	appProject(s, "", `
- k8s:
    definition:
      - {apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE-new}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: inner, namespace: $NAMESPACE-new}, data: {a: one}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: inner, namespace: $NAMESPACE-new}, data: {b: two}}
      - {apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, namespace: $NAMESPACE}}
      - {apiVersion: v1, kind: Pod, metadata: {name: job, namespace: $NAMESPACE}, spec: {serviceAccountName: runner, containers: [{name: a, image: a}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: twice, namespace: $NAMESPACE}, spec: {ports: [{port: 80}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: twice, namespace: $NAMESPACE, labels: {again: "yes"}}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: edited, namespace: $NAMESPACE}, data: {c: three}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: edited, namespace: $NAMESPACE, labels: {listed: "yes"}}, data: {d: four}}
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: parts.$GROUP}
        spec:
          group: $GROUP
          scope: Namespaced
          names: {kind: Part, plural: parts}
          versions:
            - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, default: 7}}}}}
      - {apiVersion: $GROUP/v1, kind: Part, metadata: {name: wheel, namespace: $NAMESPACE}}
- k8s: {state: absent, kind: ConfigMap, name: "{{ item }}", namespace: $NAMESPACE, wait: true}
  loop: [doomed, reborn]
- k8s: {definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: reborn, namespace: $NAMESPACE}, data: {life: second}}}
- k8s_scale: {api_version: apps/v1, kind: Deployment, name: web, namespace: $NAMESPACE, replicas: 3}
- operator_sdk.util.k8s_status:
    status:
      listed: "{{ query('k8s', kind='ConfigMap', namespace='$NAMESPACE', label_selector='listed') | map(attribute='metadata.name') | join('+') }}"
      inner: "{{ query('k8s', kind='ConfigMap', namespace='$NAMESPACE-new', resource_name='inner')[0].data.values() | join('+') }}"
`)
	for _, name := range []string{"doomed", "kept"} {
		s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", labels: {listed: 'yes'}}}")
	}
	s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: edited}, data: {b: old}}")
	s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: reborn}, data: {life: first}}")
	s.Create(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
		spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`)
	for range 2 { // for a new resource, and for one that exists
		diff(t, s, app("{}")).expect(t, 3, "+  listed: edited+kept", "+  inner: one+two", "+size: 7", "+  serviceAccountName: runner", `+    again: "yes"`,
			"   b: old\n+  c: three\n+  d: four", "-  name: doomed", "-  life: first\n+  life: second", "-  replicas: 1\n+  replicas: 3",
			s.Expand("could not ask the API server about ConfigMap $NAMESPACE-new/inner"), "!about Service", "did not wait for Deployment", "does not come to rest")
		if s.Get("App/shop") == nil {
			s.Create(app("{}"))
		}
	}
	if resource := s.Get("App/shop"); resource.Has("status") {
		t.Errorf("the resource has a status: %s", value.Repr(resource.Dig("status")))
	}
}

func TestDiffMasksAResourcesPasswords(t *testing.T) {
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "App", Schema: "{type: object, properties: {spec: {type: object, properties: {token: {type: string, format: password}}}}}"})
	s.Write("watches.yaml", "[{group: $GROUP, version: v1, kind: App, role: app}]")
	s.Write("roles/app/tasks/main.yml", "[]")
	s.Create(app("{token: old-token}"))
	diff(t, s, app("{token: new-token}")).expect(t, 1, "!old-token", "!new-token", "+  token: '******** (after)'")
}

func TestDiffFailsAboveOne(t *testing.T) {
	s := operatortest.NewSandbox(t)
	appProject(s, "", "- k8s: {definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: $NAMESPACE-missing}}}")
	diff(t, s, app("{}")).expect(t, 2, "Error: roles/app/tasks/main.yml:1:3: task 'k8s'", `-missing" not found`)
	s.Kubeconfig = operatortest.Kubeconfig(t, "http://"+operatortest.FreeAddress(t))
	command(t, s, app("{}"), "diff", "-").expect(t, 2, "cannot reach the Kubernetes API server")
}

func TestDiffMasksByOrigin(t *testing.T) {
	s := operatortest.NewSandbox(t)
	appProject(s, "", `
- {k8s_info: {kind: Secret, name: login, namespace: $NAMESPACE}, register: found}
- k8s:
    definition: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings, namespace: $NAMESPACE}
      data:
        app: {{ ansible_operator_meta.name }}
        type: managed
        hint: {{ (found.resources[0].data.password | b64decode)[:6] }}
`)
	s.Create("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {database: shop, type: managed, password: opensesame}}")
	diff(t, s, app("{}")).expect(t, 1, "+  app: shop", "+  type: managed", "+  hint: '********'", "!opense")
}
