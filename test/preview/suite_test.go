package preview_test

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/kubelet"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestTheExamplesTestsPassBothWays(t *testing.T) {
	examples, err := fs.Glob(os.DirFS(controlplane.Root()), "examples/*/tests")
	if len(examples) == 0 {
		t.Fatal("no example has tests", err)
	}
	for _, tests := range append(examples, "tests") {
		dir := filepath.Dir(tests)
		t.Run(dir, func(t *testing.T) {
			s := operatortest.NewSandbox(t)
			s.Dir = filepath.Join(controlplane.Root(), dir)
			command(t, s, "", "test").expect(t, 0, " passed, 0 failed\n")
			command(t, s, "", "test", "--cluster").expect(t, 0, " passed, 0 failed\n")
		})
	}
}

func TestAnEditCannotRename(t *testing.T) {
	t.Parallel()
	s := operatortest.NewSandbox(t)
	appProject(s, "", "[]")
	s.Create(app("{}")) // so that the CRD is served
	s.Write("tests/rename.yaml", `steps: [{apply: {apiVersion: $GROUP/v1, kind: App, metadata: {name: old}}},
  {edit: {App/old: {metadata: {name: new}}}, denied: the name of the object (new) does not match the name on the URL (old)}]`)
	command(t, s, "", "test").expect(t, 0, "1 passed")
	command(t, s, "", "test", "--cluster").expect(t, 0, "1 passed")
}

// addNode makes the cluster look like one that runs Pods. A test that calls it is not parallel, as that would change how the others run.
func addNode(t *testing.T, s *operatortest.Sandbox) {
	t.Helper()
	s.Create("{apiVersion: v1, kind: Node, metadata: {name: $NAMESPACE}}")
	t.Cleanup(func() {
		if _, err := s.Plane.Kubectl(context.WithoutCancel(t.Context()), "delete", "node", s.Namespace); err != nil {
			t.Error(err)
		}
	})
}

func reportHeartbeat(s *operatortest.Sandbox) {
	s.PatchStatus("Node/$NAMESPACE", `status: {conditions: [{type: Ready, status: "True", lastHeartbeatTime: "`+time.Now().UTC().Format(time.RFC3339)+`"}]}`)
}

// The role makes a Job in its first run, and in its second removes it and leaves a mark.
const passingJob = `
- k8s_info: {api_version: batch/v1, kind: Job, name: once, namespace: "{{ ansible_operator_meta.namespace }}"}
  register: job
- when: job.resources | length > 0
  block:
    - k8s: {kind: ConfigMap, name: done, namespace: "{{ ansible_operator_meta.namespace }}"}
    - k8s: {api_version: batch/v1, kind: Job, name: once, namespace: "{{ ansible_operator_meta.namespace }}", state: absent, delete_options: {propagationPolicy: Background}}
- when: not query('k8s', kind='ConfigMap', resource_name='done', namespace=ansible_operator_meta.namespace)
  k8s:
    definition:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: once, namespace: "{{ ansible_operator_meta.namespace }}"}
      spec: {template: {spec: {restartPolicy: Never, containers: [{name: once, image: once}]}}}
- when: restless | default(false)
  k8s:
    definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: dice, namespace: "{{ ansible_operator_meta.namespace }}"}, data: {roll: "r{{ 999999999 | random }}"}}
`

func TestTestsWhereWorkloadsMoveOnByThemselves(t *testing.T) {
	s := operatortest.NewSandbox(t)
	appProject(s, "watchDependentResources: false", passingJob)
	s.Create(app("{}")) // so that the CRD is served
	const apply = "apply: {apiVersion: $GROUP/v1, kind: App, metadata: {name: mine}, spec: "
	s.Write("ended.yaml", "steps: [{"+apply+"{}}}, {ready: Job/once, expect: {ConfigMap/done: {}}}]")
	s.Write("misspelt.yaml", "steps: [{"+apply+"{}}}, {ready: Job/onec, expect: {ConfigMap/done: {}}}]")
	s.Write("restless.yaml", "steps: [{"+apply+"{restless: true}}, expect: {ConfigMap/dice: {}}}]")
	command(t, s, "", "test", "ended.yaml").expect(t, 1, "one more run should change nothing")
	addNode(t, s)
	reportHeartbeat(s)
	command(t, s, "", "test", "--cluster", "ended.yaml", "misspelt.yaml", "restless.yaml").expect(t, 1,
		"ok    ended.yaml", "there is no Job/onec", "it changes ConfigMap", "1 passed, 2 failed")

	var kubelets sync.WaitGroup
	defer kubelets.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	kubelets.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			_ = kubelet.ReportReady(ctx, s.Client) // what stays unready fails the test
		}
	})
	report := filepath.Join(t.TempDir(), "report.xml")
	s.Dir = filepath.Join(controlplane.Root(), "examples/database")
	command(t, s, "", "test", "--cluster", "--junit", report).expect(t, 0, "ok    tests/backup.yaml: a Database is backed up",
		"skip  tests/database.yaml: a Database from its creation to its deletion (workloads on this cluster really run)", "3 passed, 0 failed, 3 skipped")
	if xml, err := os.ReadFile(report); strings.Count(string(xml), "<skipped ") != 3 || !strings.Contains(string(xml), `skipped="3"`) {
		t.Errorf("the report should have three skipped tests: %v\n%s", err, xml)
	}
}

const waitingTasks = `
- k8s:
    wait: true
    definition:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db, namespace: "{{ ansible_operator_meta.namespace }}"}
      spec:
        selector: {matchLabels: {app: db}}
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db, volumeMounts: [{name: data, mountPath: /data}]}]}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
- k8s_info: {kind: Pod, namespace: "{{ ansible_operator_meta.namespace }}", label_selectors: [app=db], field_selectors: [status.phase=Running]}
  register: pods
- k8s_exec: {namespace: "{{ ansible_operator_meta.namespace }}", pod: "{{ pods.resources[0].metadata.name }}", command: cat /version}
  register: version
- k8s:
    definition: {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: "{{ ansible_operator_meta.namespace }}"}, stringData: {version: "{{ version.stdout }}"}}
- k8s: {api_version: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: $NAMESPACE}
`

func TestATestOnAClusterLeavesItAsItWas(t *testing.T) {
	t.Parallel()
	s := operatortest.NewSandbox(t)
	appProject(s, "finalizer: {name: example.com/never, role: never}", waitingTasks)
	s.Write("roles/never/tasks/main.yml", "[fail: {msg: never}]")
	s.Create(app("{}"))
	s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}")
	const first = `
steps:
  - answers: [{exec: cat /version, stdout: sixteen-and-a-half}]
    apply: {apiVersion: $GROUP/v1, kind: App, metadata: {name: mine}}
    expect: {ClusterRole/$NAMESPACE: {}, PersistentVolumeClaim/data-db-0: {status: {phase: Bound}}}
`
	s.Write("tests/a.yaml", first+"  - expect: {Secret/db: {stringData: {version: seventeen}}}")
	s.Write("tests/b.yaml", first+"  - delete: ConfigMap/$NAMESPACE/theirs")
	command(t, s, "", "test", "tests/a.yaml").expect(t, 1, "a.yaml:6: step 2 fails", "+  version: sixteen-and-a-half")
	command(t, s, "", "test", "--cluster").expect(t, 1, "a.yaml:6: step 2 fails", "version: '*** (after)'", "!sixteen-and-a-half",
		s.Expand("ConfigMap $NAMESPACE/theirs was in the cluster before the test"), "0 passed, 2 failed")

	left, err := s.Plane.Kubectl(t.Context(), "get", "apps."+s.Group, "--all-namespaces", "--output=name")
	if err != nil || strings.Count(left, "/") != 1 || s.Get("App/shop").Has("status") {
		t.Errorf("only the resource that was there should be left, and not have been run: %s %v", left, err)
	}
	if s.Get("ConfigMap/theirs") == nil || s.Get("rbac.authorization.k8s.io/v1 ClusterRole/$NAMESPACE") != nil {
		t.Error("the cluster is not as it was")
	}
}

func TestATestWaitsOnlyWhereANodeRunsPods(t *testing.T) {
	s := operatortest.NewSandbox(t)
	appProject(s, "", `
- k8s:
    definition:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data, namespace: "{{ ansible_operator_meta.namespace }}", labels: {test: $NAMESPACE}}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  register: claim
- {fail: {msg: not bound}, when: claim.result.status.phase != 'Bound'}
- k8s: {kind: ConfigMap, name: done, namespace: "{{ ansible_operator_meta.namespace }}"}
`)
	s.Create(app("{}")) // so that the CRD is served
	const apply = "apply: {apiVersion: $GROUP/v1, kind: App, metadata: {name: mine}}"
	s.Write("bare.yaml", "steps: [{"+apply+", failed: not bound}, {ready: PersistentVolumeClaim/data, advance: 1m, expect: {ConfigMap/done: {}}}]")
	s.Write("real.yaml", "steps: [{"+apply+", expect: {ConfigMap/done: {}}}]")
	kubectl := func(arguments ...string) string {
		output, err := s.Plane.Kubectl(context.WithoutCancel(t.Context()), arguments...)
		if err != nil {
			t.Error(err)
		}
		return output
	}
	addNode(t, s)
	command(t, s, "", "test", "--cluster", "bare.yaml").expect(t, 0, "1 passed")

	reportHeartbeat(s)
	var binder sync.WaitGroup
	defer binder.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	binder.Go(func() {
		for ctx.Err() == nil {
			time.Sleep(time.Second)
			found := kubectl("get", "pvc", "--all-namespaces", "--selector=test="+s.Namespace, `--output=jsonpath={.items[?(@.status.phase=="Pending")].metadata.namespace}`)
			if found != "" {
				kubectl("patch", "pvc", "data", "--namespace="+found, "--subresource=status", "--patch", `{"status": {"phase": "Bound"}}`)
				return
			}
		}
	})
	command(t, s, "", "test", "--cluster", "real.yaml").expect(t, 0, "1 passed")
}

func TestRunWatchRunsAgainAfterASave(t *testing.T) {
	t.Parallel()
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "App"})
	s.Define(operatortest.Definition{Kind: "Other"})
	s.Write("watches.yaml", "[{group: $GROUP, version: v1, kind: App, playbook: app.yml}, {group: $GROUP, version: v1, kind: Other, role: other}]")
	s.Write("roles/other/tasks/main.yml", "[{name: Other, k8s: {template: other.j2}}]")
	save := func(text string) {
		s.Write("roles/other/templates/other.j2", "{apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: $NAMESPACE}, data: {text: "+text+"}}")
	}
	play := func(task string) { s.Write("app.yml", "[{hosts: localhost, gather_facts: false, tasks: ["+task+"]}]") }
	save("first")
	play("{name: Give up, playbook_operator.core.fail_permanently: {msg: broken}}")
	operator := s.Start("--watch", "--zap-encoder=json")
	s.Create(app("{}"))
	s.Create("{apiVersion: $GROUP/v1, kind: Other, metadata: {name: other}}")
	operator.Await("Run failed")
	operator.Await("Run succeeded")

	play("{name: [unclosed}")
	operator.AwaitMany(2, "Run failed")
	play("{name: Mended, k8s: {kind: ConfigMap, name: mended, namespace: $NAMESPACE}}")
	s.Await("ConfigMap/mended", func(*value.Map) bool { return true })
	operator.AwaitMany(2, "Run succeeded")
	if runs := operator.Logged("Run started", "kind", "Other"); len(runs) != 1 {
		t.Errorf("a resource that does not use the playbook has run %d times", len(runs))
	}
	save("second")
	s.Await("ConfigMap/other", func(other *value.Map) bool { return other.String("data", "text") == "second" })
	s.Write("filter_plugins/own.py", "")
	operator.Await("A file that is read at start-up has changed; start the operator again for that to count")
	outcome{stdout: operator.Output()}.expect(t, 0, s.Expand("==> App $NAMESPACE/shop <=="), "TASK [Mended] ***", "changed: [localhost]", "invalid YAML")
}

// BenchmarkTenStepsOfTheDatabase measures the whole process, from its start to its exit.
func BenchmarkTenStepsOfTheDatabase(b *testing.B) {
	binary, cpu := operatortest.Binary(b), time.Duration(0)
	for b.Loop() {
		program := exec.CommandContext(b.Context(), binary, "test", "tests/database.yaml")
		program.Dir = filepath.Join(controlplane.Root(), "examples/database")
		if output, err := program.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		cpu += program.ProcessState.UserTime() + program.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
}
