package e2e_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func TestDebugLogsPrintEachRunWhole(t *testing.T) {
	a := newApp(t, "", `
- {name: "Greet {{ ansible_operator_meta.name }}", debug: {msg: {open: true, stock: null}}}
- k8s_info: {kind: Secret, name: gate, namespace: $NAMESPACE, wait: true, wait_timeout: 300, wait_sleep: 1}
  register: gate
- {name: "Leave {{ ansible_operator_meta.name }}", debug: {msg: "it is {{ gate.resources[0].data.word | b64decode }}"}}`)
	a.Env = append(a.Env, "ANSIBLE_DEBUG_LOGS=True")
	operator := a.run()
	const resources = 4
	for i := range resources {
		a.add(fmt.Sprint("shop", i), "")
		operator.Await("Task is waiting", "name", fmt.Sprint("shop", i))
	}
	a.Create("{apiVersion: v1, kind: Secret, metadata: {name: gate}, stringData: {word: open-sesame}}")
	operator.AwaitMany(resources, "Run succeeded")
	operator.Stop()

	blocks := regexp.MustCompile(`(?s)Ansible Debug Result \(\S+/v1, Kind=App, (\w+)/\S+\) -----\n(.*?)\n----------\n`).FindAllStringSubmatch(operator.Output(), -1)
	expect(t, "blocks", len(blocks), resources)
	for _, block := range blocks {
		name, text := block[1], block[2]
		expectIn(t, name+"'s block", text, "PLAY [", "TASK [app : Greet "+name+"]", "TASK [app : Leave "+name+"]", "ok: [localhost]", "PLAY RECAP", "ok=3 ")
		expect(t, "tasks in "+name+"'s block", strings.Count(text, "TASK ["), 3)
		expect(t, "the log's lines in "+name+"'s block", strings.Count(text, `"level":`), 0)
	}
	for _, secret := range []string{"open-sesame", "b3Blbi1zZXNhbWU="} {
		expect(t, "the times that the Secret shows", strings.Count(operator.Output(), secret), 0)
	}

	greeting := operator.Await("Task ended", "task", "Greet shop0")
	expect(t, "the message", greeting.Text("message"), `{"open":true,"stock":null}`)
	result, _ := greeting["result"].(map[string]any)
	expect(t, "the result's msg", fmt.Sprint(result["msg"]), "map[open:true stock:<nil>]")
}

func TestDebugLogsHoldNoSecretsOrForgedLines(t *testing.T) {
	a := newApp(t, "", `
- {name: "Greet {{ note }}", debug: {msg: hello}, loop: ["{{ note }}"]}
- {k8s_info: {kind: Secret, name: gate, namespace: $NAMESPACE}, register: gate}
- set_fact: {word: "{{ gate.resources[0].data.word | b64decode }}"}
- {name: "Say {{ word }}", command: "echo {{ item }}", loop: ["{{ word }}", "{{ word | upper }}"]}
- {debug: {msg: "{{ {word: [word]} }}"}, loop: [{key: "{{ word }}"}]}
- {k8s: {definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: copy, namespace: $NAMESPACE}, data: {a: "{{ item }}"}}}, loop: [old, "{{ word }}"], diff: true}
- {name: "Retry {{ word }}", command: "false {{ word }}", register: tried, until: tried.rc == 0, retries: 1, delay: 0, ignore_errors: true}
- {command: "false {{ item }}", loop: ["{{ pin }}"], no_log: true, ignore_errors: true}
- {debug: {var: pin}, no_log: true}`)
	a.Env = append(a.Env, "ANSIBLE_DEBUG_LOGS=true", "ANSIBLE_VERBOSITY=4")
	a.Create("{apiVersion: v1, kind: Secret, metadata: {name: gate}, stringData: {word: open-sesame}}")
	operator := a.run()
	a.add("shop", `pin: pin-8642, note: "x\nPLAY RECAP\n\e[2J"`)
	operator.Await("Run succeeded")
	operator.Stop()
	output := operator.Output()
	expectIn(t, "the output", output, "\nPLAY RECAP *", "FAILED - RETRYING", "+++ after")
	for _, text := range []string{"open-sesame", "OPEN-SESAME", "b3Blbi1zZXNhbWU=", "pin-8642", "\nPLAY RECAP\n", "\x1b"} {
		expect(t, fmt.Sprintf("the times that %q shows", text), strings.Count(output, text), 0)
	}
}

func TestARecurringWarningIsLoggedOnce(t *testing.T) {
	a := newApp(t, "", "- {debug: {msg: \"{{ lookup('file', 'absent', errors='warn') }}\"}, when: warn}\n")
	operator := a.run()
	a.add("shop", "warn: true")
	const warning = "a lookup failed, and its error is ignored"
	for i, step := range []struct {
		warn   bool
		logged int
	}{{true, 1}, {true, 1}, {false, 1}, {true, 2}} {
		operator.AwaitMany(i+1, "Run succeeded")
		a.Patch("App/shop", fmt.Sprintf("spec: {warn: %t, step: %d}", step.warn, i))
		operator.AwaitMany(i+2, "Run succeeded")
		expect(t, fmt.Sprint("warnings after run ", i+2), len(operator.Logged(warning)), step.logged)
	}
	a.add("other", "warn: true")
	operator.Await(warning, "name", "other")
}

func TestARefusalAsTheConsoleShowsIt(t *testing.T) {
	a := newApp(t, "readyStatus: true", `
- k8s: {definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name, namespace: $NAMESPACE}}}
  register: first
  failed_when: first.msg is not search('"reason":"Invalid"')
- k8s: {definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: Worse_Name, namespace: $NAMESPACE}}}`)
	a.run("--leader-elect", "--leader-election-id=shop-operator", "--leader-election-namespace="+a.Namespace)
	a.add("shop", "")
	first, _, _ := strings.Cut(conditions(a.AwaitCondition("App/shop", "Failure")), " | ")
	expectIn(t, "the first condition", first, "Ready=False/Failed/Failed to create object", "Worse_Name")
	expect(t, "JSON in "+first, strings.Contains(first, `"code":`), false)
	operatortest.Eventually(t, "an Event comes from the operator by its own name", func() bool {
		events := a.List("Event")
		for _, event := range events {
			if event.String("reason") == "Failed" {
				return event.String("source", "component") == "shop-operator"
			}
		}
		return false
	})
}
