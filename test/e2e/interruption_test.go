package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

const withFinalizer = "finalizer: {name: $GROUP/cleanup, role: cleanup}"

// inMaintenance puts tasks, in flow style, between entering and leaving a mode that a ConfigMap shows.
func inMaintenance(tasks string) string {
	return `
- block:
    - k8s: {kind: ConfigMap, name: mode, namespace: $NAMESPACE, definition: {data: {mode: maintenance}}}
    - ` + tasks + `
  always:
    - k8s: {kind: ConfigMap, name: mode, namespace: $NAMESPACE, definition: {data: {mode: open}}}
`
}

func TestDeletionEndsAWaitAndRunsAlways(t *testing.T) {
	for name, c := range map[string]struct{ task, grace string }{
		"k8s wait":    {"k8s_info: {kind: Secret, name: never, namespace: $NAMESPACE, wait: true, wait_timeout: 3600}", "1h"},
		"pause":       {"{pause: {minutes: 60}, ignore_errors: true}", "1h"},
		"wait_for":    {"wait_for: {path: never, timeout: 3600}", "1h"},
		"retry":       {"{fail: , until: false, retries: 2, delay: 3600}", "1h"},
		"quick retry": {"{command: sleep 0.1, until: false, retries: 100000, delay: 0}", "1h"},
		"program":     {"command: sleep 3600", "200ms"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t, withFinalizer, inMaintenance(c.task))
			a.Write("roles/cleanup/tasks/main.yml", "- debug: {msg: \"found {{ lookup('k8s', kind='ConfigMap', namespace='$NAMESPACE', resource_name='mode').data.mode }}\"}")
			operator := a.run("--graceful-shutdown-timeout=" + c.grace)
			a.add("shop", "")
			operator.Await("Task is waiting")
			a.Delete("App/shop")
			a.AwaitGone("App/shop")
			operator.Await("Run abandoned", "reason", "the resource is being deleted")
			operator.Await("Task ended", "message", "found open")
			expect(t, "causes", operator.Causes("shop"), "create delete")
		})
	}
}

func TestDeletionLetsAProgramFinish(t *testing.T) {
	a := newApp(t, withFinalizer, "- shell: until [ -e {{ folder }}/go ]; do sleep 0.05; done\n"+keepChild)
	a.Write("roles/cleanup/tasks/main.yml", doNothing)
	operator := a.run("--graceful-shutdown-timeout=1h")
	a.add("shop", "message: finished, folder: "+a.Dir)
	operator.Await("Task is waiting")
	a.Delete("App/shop")
	a.add("other", "folder: "+a.Dir)
	operator.Await("Run started", "name", "other") // so the deletion has been heard of
	a.Write("go", "")
	a.AwaitGone("App/shop")
	a.AwaitField("ConfigMap/shop", "data.message", "finished")
	operator.Await("Run succeeded", "name", "other") // so that its program does not outlive the test
}

func TestAlwaysRunsWhenARunIsStopped(t *testing.T) {
	for name, c := range map[string]struct {
		keys string
		stop func(app, *operatortest.Operator)
	}{
		"timeout":          {"timeout: 2s", func(app, *operatortest.Operator) {}},
		"resource is gone": {"", func(a app, _ *operatortest.Operator) { a.Delete("App/shop") }},
		"shutdown":         {"", func(_ app, operator *operatortest.Operator) { operator.Stop() }},
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t, c.keys, inMaintenance("pause: {minutes: 60}"))
			operator := a.run("--graceful-shutdown-timeout=100ms", "--inject-owner-ref=false",
				"--leader-elect", "--leader-election-id=lock", "--leader-election-namespace="+a.Namespace)
			a.add("shop", "")
			operator.Await("Task is waiting")
			c.stop(a, operator)
			a.AwaitField("ConfigMap/mode", "data.mode", "open")
		})
	}
}

func TestJobOutlivesItsRunWithItsAccess(t *testing.T) {
	const resources = 16
	a := newApp(t, "", `
- shell: >-
    until [ -e {{ folder }}/go ]; do sleep 0.1; done;
    {{ kubectl }} --kubeconfig="$KUBECONFIG" create configmap {{ ansible_operator_meta.name }} --namespace=$NAMESPACE;
    echo "$KUBECONFIG" > {{ folder }}/{{ ansible_operator_meta.name }}
  async: 600
  poll: 0
`)
	operator := a.run()
	for i := range resources {
		a.add(fmt.Sprint("job-", i), "folder: "+a.Dir+", kubectl: "+filepath.Join(a.Plane.Assets, "kubectl"))
	}
	operator.AwaitMany(resources, "Run succeeded")
	a.Write("go", "")
	for i := range resources {
		name := fmt.Sprint("job-", i)
		expect(t, "owners of what the job made", len(a.AwaitField("ConfigMap/"+name, "metadata.name", name).List("metadata", "ownerReferences")), 1)
		operatortest.Eventually(t, "the access ends with the job", func() bool {
			kubeconfig, _ := os.ReadFile(filepath.Join(a.Dir, name))
			_, err := os.Stat(strings.TrimSpace(string(kubeconfig)))
			return len(kubeconfig) > 0 && os.IsNotExist(err)
		})
	}
}
