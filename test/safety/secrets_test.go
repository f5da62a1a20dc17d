package safety_test

import (
	"encoding/base64"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Each secret has this word in it, which no quoting changes.
const telltale = "opensesame"

// expectHidden looks for the telltale raw, and in base64 at each alignment.
func expectHidden(t *testing.T, where, text string) {
	t.Helper()
	forms := []string{telltale}
	for skipped := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(telltale[skipped:][:6])))
	}
	for line := range strings.Lines(text) {
		for _, form := range forms {
			if i := strings.Index(line, form); i >= 0 {
				t.Errorf("%s shows a secret: %s", where, line[max(0, i-150):min(len(line), i+50)])
				break
			}
		}
	}
}

// spellings are what playbooks make of the variable s.
var spellings = []string{
	"s", "[s]", "s | b64encode", "('a:' ~ s) | b64encode", "('ab:' ~ s ~ '!') | b64encode", "('abc:' ~ s) | b64encode",
	"s | to_json", "[s | to_json]", "s | to_json | to_json", "s | to_json(ensure_ascii=false)", "s | tojson", "{'k': s} | to_nice_yaml", "[s] | to_yaml",
	"s | urlencode", "{'k': s} | urlencode", "s | urlencode | urlencode", "s | quote", "s | escape", "[s.encode()]", "s.splitlines()", "s | indent",
}

func TestEverySpellingOfASecretIsMasked(t *testing.T) {
	tasks := `
- {uri: {url: "file:", url_password: "{{ s }}"}, ignore_errors: true, no_log: true}
- {command: {argv: [printf, "%s", "{{ s }}"]}}
- {debug: {msg: "{{ {}[s] }}"}, ignore_errors: true}
- {copy: {content: "{{ s }}", dest: out}, diff: true}
- {debug: {msg: x}, loop: ["{{ s }}"], name: "{{ s }}"}
`
	for _, spelling := range spellings {
		tasks += "- debug: {msg: " + strconv.Quote("shown {{ "+spelling+" }}") + "}\n"
	}
	for _, secret := range []string{
		telltale, telltale + ` p@ss/w+rd%41&<>`, `it's "` + telltale + `" \n`, "é😀" + telltale + "\t!", "-----BEGIN KEY-----\n" + telltale + "\n-----END KEY-----\n",
	} {
		for _, verbosity := range []int{0, 4} {
			var output strings.Builder
			_, err := load(t, files{}.write(t, tasks), modules.Registry()).Play(t.Context(), "play.yml", project.PlayOptions{
				ExtraVars: []string{"{s: " + strconv.Quote(secret) + "}"}, Output: &output, Verbosity: verbosity,
			})
			must(t, err)
			if got := strings.Count(output.String(), "shown"); got != len(spellings) {
				t.Errorf("%d messages were shown, want %d", got, len(spellings))
			}
			expectHidden(t, "play's output", output.String())
		}
	}
}

func TestGeneratedPasswordsAreMasked(t *testing.T) {
	dir := files{"t.j2": "{{ lookup('password', '/dev/null') }}"}.write(t, `
- {shell: "printf %s {{ lookup('template', 't.j2') | quote }} > background", async: 100, poll: 1}
- copy: {dest: password, content: "{{ lookup('password', '/dev/null') }}"}
- copy: {dest: random, content: "{{ lookup('community.general.random_string', length=20, special=false) }}"}
- command: cat background password random
  register: shown
- fail: {msg: "made {{ shown.stdout }}"}`)
	var output strings.Builder
	_, err := load(t, dir, modules.Registry()).Play(t.Context(), "play.yml", project.PlayOptions{Output: &output, Verbosity: 4})
	if err == nil || !strings.HasSuffix(err.Error(), "made ********") {
		t.Fatalf("got %v, want the passwords masked", err)
	}
	for _, name := range []string{"background", "password", "random"} {
		password, err := os.ReadFile(filepath.Join(dir, name))
		if must(t, err); strings.Contains(output.String(), string(password)) {
			t.Errorf("the output shows the %s one", name)
		}
	}
}

func TestSecretsReachNothingThatAnOperatorPublishes(t *testing.T) {
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "App", Schema: `{type: object, x-kubernetes-preserve-unknown-fields: true,
		properties: {spec: {type: object, properties: {broken: {type: boolean}, key: {type: string, format: password}}}}}`})
	s.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: App, role: app, trackChanges: true}\n- {version: v1, kind: Secret, role: secret}")
	s.Write("roles/secret/tasks/main.yml", "- fail: {msg: '{{ __secret }}'}\n  when: ansible_operator_meta.name == 'watched'")
	s.Write("roles/app/tasks/main.yml", `
- debug: {var: ansible_operator_event}
- {k8s_info: {kind: Secret, namespace: $NAMESPACE, label_selectors: [listed]}, register: listed}
- {command: kubectl get secret fetched --namespace $NAMESPACE -o yaml, register: fetched, environment: {PATH: "`+os.Getenv("KUBEBUILDER_ASSETS")+`"}}
- k8s: {definition: {apiVersion: v1, kind: Secret, metadata: {name: written, namespace: $NAMESPACE}, stringData: {k: "written {{ word }}"}}}
  vars: {word: `+telltale+`}
- k8s: {definition: {apiVersion: v1, kind: Secret, metadata: {name: refused, namespace: $NAMESPACE}, data: {k: "not base64 `+telltale+`"}}}
  ignore_errors: true
- set_fact:
    all: "{{ key }} {{ listed }} {{ fetched.stdout }} {{ lookup('k8s', kind='Secret', namespace='$NAMESPACE', resource_name='found').data.k | b64decode }}"
- k8s_event: {name: told, namespace: $NAMESPACE, reason: Told, message: "{{ key }}", type: Normal}
- k8s_status: {status: {message: "{{ key }}"}, conditions: [{type: Told, status: "True", reason: Told, message: "{{ key }}"}]}
- osdk_metric: {name: told, description: "{{ key }}", counter: {increment: true}}
- {fail: {msg: "{{ all }}"}, when: broken}
`)
	for _, name := range []string{"listed", "fetched", "found", "watched"} {
		s.Create("{apiVersion: v1, kind: Secret, metadata: {name: " + name + ", labels: {" + name + ": x}}, stringData: {k: " + name + "-" + telltale + "}}")
	}
	s.Env = append(s.Env, "ANSIBLE_GATHERING=explicit")
	address := operatortest.FreeAddress(t)
	operator := s.Start("--ansible-log-events=everything", "--ansible-verbosity=7", "--zap-log-level=debug", "--metrics-bind-address="+address)
	s.Create("{apiVersion: $GROUP/v1, kind: App, metadata: {name: shop}, spec: {broken: false, key: first-" + telltale + "}}")
	operator.Await("Run succeeded", "name", "shop")
	s.Patch("App/shop", "{spec: {broken: true, key: second-"+telltale+"}}")
	operator.Await("Run failed", "name", "shop")
	operator.Await("Run failed", "name", "watched")

	app := s.AwaitCondition("App/shop", "Failure")
	if operatortest.Condition(app, "Told").String("message") != "********" || len(s.List("Event")) < 2 {
		t.Errorf("the run did not get far enough: %s", value.Repr(app))
	}
	expectHidden(t, "the resource", value.Repr(app.Without("spec")))
	for _, event := range s.List("Event") {
		expectHidden(t, "an Event", value.Repr(event))
	}
	expectHidden(t, "the log", operator.Output())
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/metrics", http.NoBody)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	metrics, err := io.ReadAll(response.Body)
	if must(t, err); !strings.Contains(string(metrics), "HELP told ********") {
		t.Error("the playbook's metric is missing")
	}
	expectHidden(t, "the metrics", string(metrics))
}

func TestASecretsOrdinaryWordsStayInMessages(t *testing.T) {
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "App"})
	s.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: App, role: app}")
	s.Write("roles/app/tasks/main.yml", `
- {k8s_info: {kind: Secret, name: shop, namespace: $NAMESPACE}, register: found}
- set_fact: {password: "{{ found.resources[0].data.password | b64decode }}", database: "{{ found.resources[0].data.database | b64decode }}"}
- k8s_status: {status: {database: "{{ database }}", note: "shop has {{ password[:10] }}", last: {error: "{{ password }}"}}}
- k8s: {definition: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop, namespace: $NAMESPACE}", wait: true, wait_timeout: 1, wait_condition: {type: Never}}
  ignore_errors: true
- name: Check that {{ ansible_operator_meta.name }} is managed
  fail: {msg: "{{ ansible_operator_meta.name }} is not managed by {{ found.resources[0].metadata.name }}: {{ password[:10] }}"}
`)
	s.Create("{apiVersion: v1, kind: Secret, metadata: {name: shop}, stringData: {database: shop, type: managed, password: " + telltale + "-and-more}}")
	operator := s.Start()
	s.Create("{apiVersion: $GROUP/v1, kind: App, metadata: {name: my-shop}}")

	const want = "my-shop is not managed by shop: ********"
	app := s.AwaitCondition("App/my-shop", "Failure")
	if got := operatortest.Condition(app, "Failure").String("message"); got != want {
		t.Errorf("the condition says %q, want %q", got, want)
	}
	if status := app.Map("status"); status.String("database") != "shop" || status.String("note") != "shop has ********" {
		t.Errorf("the status is %s", value.Repr(status))
	}
	if !strings.Contains(operator.Output(), `\"ConfigMap\" \"shop\": Timed out`) {
		t.Error("the log does not name the object that was waited for")
	}
	operator.Await("Run failed", "error", want, "task", "Check that my-shop is managed")
	expectHidden(t, "the resource", value.Repr(app))
	expectHidden(t, "the log", operator.Output())
}

// The server's refusal quotes the live Pod, whose password the run has never seen.
func TestARefusalQuotesNoEarlierValue(t *testing.T) {
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "App"})
	s.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: App, role: app}")
	s.Write("roles/app/tasks/main.yml", `
- command: kubectl -n $NAMESPACE patch pod web -p '{"spec":{"containers":[{"name":"web","args":["other"]}]}}'
  environment: {PATH: "`+os.Getenv("KUBEBUILDER_ASSETS")+`"}
  ignore_errors: true
- k8s:
    definition:
      {apiVersion: v1, kind: Pod, metadata: {name: web, namespace: $NAMESPACE}, spec: {containers: [{name: web, image: web, args: [-p, "{{ password }}"]}]}}
`)
	s.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}")
	s.Create("{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: web, args: [-p, " + telltale + "]}]}}")
	operator := s.Start("--ansible-log-events=everything", "--ansible-verbosity=7")
	s.Create("{apiVersion: $GROUP/v1, kind: App, metadata: {name: shop}, spec: {password: rotated}}")

	app := s.AwaitCondition("App/shop", "Failure")
	message := operatortest.Condition(app, "Failure").String("message")
	for _, want := range []string{"Failed to patch object", "pod updates may not change fields", "this write changes spec.containers[0].args[1]"} {
		if !strings.Contains(message, want) {
			t.Errorf("the condition lacks %q: %s", want, message)
		}
	}
	operator.Await("Run failed")
	if !strings.Contains(operator.Output(), `The Pod \"web\" is invalid`) {
		t.Error("kubectl was not refused")
	}
	expectHidden(t, "the resource", value.Repr(app))
	expectHidden(t, "the log", operator.Output())
	for _, event := range s.List("Event") {
		expectHidden(t, "an Event", value.Repr(event))
	}
}
