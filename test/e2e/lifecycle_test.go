package e2e_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestCreateAndEdit(t *testing.T) {
	a := newApp(t, "", keepChild+failIfBroken)
	operator := a.run()
	a.add("shop", "message: hello")
	shop := a.awaitConditions("shop", afterSuccess)
	child := a.AwaitField("ConfigMap/shop", "data.message", "hello")
	expect(t, "the child's owners", value.Repr(child.Dig("metadata", "ownerReferences")),
		a.Expand("[{'apiVersion': '$GROUP/v1', 'kind': 'App', 'name': 'shop', 'uid': '"+shop.String("metadata", "uid")+"'}]"))
	result := value.Repr(operatortest.Condition(shop, "Running").Dig("ansibleResult"))
	if !regexp.MustCompile(`^\{'changed': 1, 'completion': '\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}\+00:00', 'failures': 0, 'ok': 1, 'skipped': 1}$`).MatchString(result) {
		t.Errorf("ansibleResult is %s", result)
	}
	operator.Await("Run succeeded", "kind", "App", "namespace", a.Namespace, "name", "shop", "cause", "create", "ok", "1", "changed", "1", "skipped", "1")

	a.Patch("App/shop", "spec: {message: goodbye}")
	a.AwaitField("ConfigMap/shop", "data.message", "goodbye")
	a.Patch("App/shop", "metadata: {labels: {a: b}, annotations: {c: d}}")
	a.PatchStatus("App/shop", "status: {note: elsewhere}")
	a.expectCauses(operator, "shop", "create update dependent")
}

func TestChildrenAreRestoredAndRepaired(t *testing.T) {
	a := newApp(t, "", keepChild)
	operator := a.run()
	a.add("shop", "message: hello")
	operator.Await("Run succeeded")

	a.Delete("ConfigMap/shop")
	a.AwaitField("ConfigMap/shop", "data.message", "hello")
	operator.Await("Run started", "cause", "dependent", "trigger", a.Expand("ConfigMap $NAMESPACE/shop"))
	a.Patch("ConfigMap/shop", "data: {message: tampered}")
	a.AwaitField("ConfigMap/shop", "data.message", "hello")
	operator.Stop()

	a.Start().Await("Run succeeded", "cause", "resume")
	a.Delete("ConfigMap/shop")
	a.AwaitField("ConfigMap/shop", "data.message", "hello")
}

func TestChildrenAreCollectedWithTheirOwner(t *testing.T) {
	a := newApp(t, "", keepChild)
	a.StartControllers("garbagecollector")
	a.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: older}}")
	a.run()
	for _, name := range []string{"older", "shop"} {
		a.add(name, "message: hello")
		a.AwaitCondition("App/"+name, "Successful")
		a.Delete("App/" + name)
	}
	a.AwaitGone("ConfigMap/shop")
	expect(t, "owners of the object that was there before", len(a.AwaitField("ConfigMap/older", "data.message", "hello").List("metadata", "ownerReferences")), 0)
}

func TestFailureAndRecovery(t *testing.T) {
	a := newApp(t, "", failIfBroken+keepChild)
	proxy := a.Proxy()
	operator := a.run()
	a.add("shop", "broken: out of order")
	shop := a.awaitConditions("shop", afterFailure("out of order"))
	expect(t, "failures", operatortest.Condition(shop, "Failure").Int("ansibleResult", "failures"), 1)
	operator.Await("Run failed", "cause", "create", "file", "roles/app/tasks/main.yml", "line", "1", "error", "out of order")
	expectIn(t, "the failed task", operator.Await("Run failed").Text("task"), "Check the spec")

	proxy.Take()
	operator.AwaitMany(len(operator.Logged("Run failed"))+1, "Run failed")
	operator.Await("Run failed", "cause", "retry")
	operator.Stop()
	expect(t, "writes by retries that fail alike", len(proxy.TakeWrites()), 0)
	a.expectQuietRestart("shop", "Run failed")

	operator = a.run()
	a.Patch("App/shop", "spec: {broken: null}")
	a.awaitConditions("shop", afterSuccess)
	operator.Await("Run succeeded")
	var events []string
	for _, event := range a.List("Event") {
		expect(t, "the Event's object", event.String("involvedObject", "uid"), shop.String("metadata", "uid"))
		events = append(events, event.String("type")+" "+event.String("reason")+": "+event.String("message"))
	}
	expect(t, "Events", len(events), 2)
	expectIn(t, "the Events", strings.Join(events, "\n"), "Warning Failed: out of order", "Normal Recovered")
}

func TestRestartWritesNothing(t *testing.T) {
	a := newApp(t, "readyStatus: true, trackChanges: true, finalizer: {name: $GROUP/cleanup, vars: {gone: true}}",
		keepChild+"- {debug: {msg: claims a change}, changed_when: true}\n")
	operator := a.run()
	a.add("shop", "message: hello")
	operator.Await("Run succeeded")
	operator.Stop()
	a.expectQuietRestart("shop", "Run succeeded")
}

func TestWebAppStaysWithinItsRequestBudget(t *testing.T) {
	t.Parallel()
	s := operatortest.NewSandbox(t)
	workload := filepath.Join(controlplane.Root(), "test", "workloads", "webapp")
	if err := s.Plane.Apply(t.Context(), filepath.Join(workload, "crd.yaml")); err != nil {
		t.Fatal(err)
	}
	sample, err := os.ReadFile(filepath.Join(workload, "cr.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	s.Dir = workload
	proxy := s.Proxy()
	operator := s.Start()
	create := func(name string) {
		s.Create(strings.NewReplacer("name: shop", "name: "+name, "namespace: default", "namespace: $NAMESPACE").Replace(string(sample)))
		operator.Await("Run succeeded", "name", name)
	}
	create("first") // which pays for discovery, and starts the watches

	// A run that lasts a second also says that it is running, so that write is left out.
	var requests atomic.Int32
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		body := peekBody(r)
		isProgress := bytes.Contains(body, []byte("Running reconciliation"))
		isCaches := r.URL.Query().Has("watch") || r.URL.Query().Has("limit")
		if !isProgress && !isCaches {
			requests.Add(1)
		}
		forward.ServeHTTP(w, r)
	})
	create("second")
	expect(t, "the requests for a new resource", requests.Load(), 8)
	s.AwaitField("WebApp/second", "status.url", "http://second.$NAMESPACE.svc:8080")
	expect(t, "the causes of runs", operator.Causes("second"), "create")
	operator.Stop()
	app{s, t}.expectQuietRestart("second", "Run succeeded")
}

func TestFinalizer(t *testing.T) {
	a := newApp(t, "finalizer: {name: $GROUP/cleanup, playbook: cleanup.yml, vars: {farewell: bye}}", keepChild)
	a.Write("cleanup.yml", `
- hosts: localhost
  tasks:
    - {fail: {msg: not yet}, when: hold | default(false)}
    - k8s:
        definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: shop, namespace: $NAMESPACE},
          data: {message: "{{ farewell }} on {{ ansible_operator_event.cause }}"}}
`)
	operator := a.run()
	a.addWith("name: shop, finalizers: [example.com/other]", "hold: true")
	a.AwaitField("App/shop", "metadata.finalizers", "['example.com/other', '$GROUP/cleanup']")
	operator.Await("Run succeeded")
	a.expectCauses(operator, "shop", "create")

	a.Delete("App/shop")
	expect(t, "finalizers after a failed clean-up", len(a.awaitConditions("shop", afterFailure("not yet")).List("metadata", "finalizers")), 2)
	operator.Kill()
	a.Patch("App/shop", "spec: {hold: false}")
	operator = a.run()
	a.AwaitField("App/shop", "metadata.finalizers", "['example.com/other']")
	a.AwaitField("ConfigMap/shop", "data.message", "bye on delete")
	a.awaitConditions("shop", afterSuccess)
	a.expectCauses(operator, "shop", "delete")
}

func TestDeletionMidRunStillRunsTheFinalizer(t *testing.T) {
	a := newApp(t, "finalizer: {name: $GROUP/cleanup, vars: {message: leaving}}", passGate+keepChild)
	operator := a.run("--inject-owner-ref=false")
	a.add("shop", "gate: gate")
	operator.Await("Task is waiting")
	a.Delete("App/shop")
	a.open("gate")
	a.AwaitGone("App/shop")
	expect(t, "owners without --inject-owner-ref", len(a.AwaitField("ConfigMap/shop", "data.message", "leaving").List("metadata", "ownerReferences")), 0)
	a.expectCauses(operator, "shop", "create delete")
}

func TestRecreationMidRun(t *testing.T) {
	a := newApp(t, "", passGate+keepChild)
	operator := a.run()
	a.add("shop", "gate: never, message: first")
	operator.Await("Task is waiting")
	a.Delete("App/shop")
	a.add("shop", "message: second")
	shop := a.awaitConditions("shop", afterSuccess)
	operator.Await("Run abandoned", "name", "shop")
	owner := a.AwaitField("ConfigMap/shop", "data.message", "second").List("metadata", "ownerReferences")[0].(*value.Map)
	expect(t, "the child's owner", owner.String("uid"), shop.String("metadata", "uid"))
	a.expectCauses(operator, "shop", "create create")
}

func TestEditMidRunRunsAgain(t *testing.T) {
	a := newApp(t, "", passGate+keepChild)
	operator := a.run()
	a.add("shop", "gate: gate, message: first")
	operator.Await("Task is waiting")
	a.Patch("App/shop", "spec: {message: second}")
	a.Patch("App/shop", "spec: {message: third}")
	a.settle(operator)
	a.open("gate")
	a.AwaitField("ConfigMap/shop", "data.message", "third")
	a.expectCauses(operator, "shop", "create update dependent")
}

func TestRunMayDeleteItsOwnResource(t *testing.T) {
	a := newApp(t, "", `
- k8s: {api_version: $GROUP/v1, kind: App, name: shop, namespace: $NAMESPACE, state: absent}
`+passGate+keepChild)
	operator := a.run("--inject-owner-ref=false")
	a.add("shop", "gate: gate, message: afterwards")
	a.AwaitGone("App/shop")
	a.settle(operator)
	a.open("gate")
	a.AwaitField("ConfigMap/shop", "data.message", "afterwards")
}
