package preview_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestTheExamplesTestsPassBothWays(t *testing.T) {
	for _, dir := range []string{".", "examples/database", "examples/chart"} {
		t.Run(dir, func(t *testing.T) {
			s := operatortest.NewSandbox(t)
			s.Dir = filepath.Join(controlplane.Root(), dir)
			command(t, s, "", "test").expect(t, 0, " passed, 0 failed")
			command(t, s, "", "test", "--cluster").expect(t, 0, " passed, 0 failed")
		})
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
