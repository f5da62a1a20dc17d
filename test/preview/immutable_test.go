package preview_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

// TestFixedFieldsAreRefusedAsOnARealServer makes each edit both ways. One without a refusal must be accepted.
func TestFixedFieldsAreRefusedAsOnARealServer(t *testing.T) {
	t.Parallel()
	const (
		pods                     = `selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: a, image: a}]}}`
		claim                    = `accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}`
		job                      = `template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}`
		statefulSet              = `spec: {serviceName: a, volumeClaimTemplates: [{metadata: {name: a}, spec: {` + claim + `}}], ` + pods + `}`
		fixed, sealed, forbidden = "field is immutable", "field is immutable when", "and 'minReadySeconds' are forbidden"
	)
	selector := map[string]string{`spec: {selector: {matchLabels: {c: d}}}`: fixed, `spec: {selector: {matchExpressions: []}, minReadySeconds: 1}`: ""}
	claims := func(spec string) string {
		return `spec: {volumeClaimTemplates: [{metadata: {name: a}, spec: {` + spec + `}}]}`
	}
	size := func(amount string) string { return `spec: {resources: {requests: {storage: ` + amount + `}}}` }
	steps := "steps:\n"
	for i, c := range []struct {
		apiVersion, kind, content string
		edits                     map[string]string
	}{
		{"apps/v1", "Deployment", "spec: {" + pods + "}", selector},
		{"apps/v1", "DaemonSet", "spec: {" + pods + "}", selector},
		{"apps/v1", "ReplicaSet", "spec: {" + pods + "}", selector},
		{"apps/v1", "StatefulSet", statefulSet, map[string]string{
			`spec: {serviceName: b}`: forbidden, `spec: {podManagementPolicy: Parallel}`: forbidden, `spec: {volumeClaimTemplates: null}`: forbidden,
			claims(`accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}`): forbidden, claims(claim + `, storageClassName: fast`): forbidden,
			claims(`accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}`): "", claims(claim + `, volumeMode: Filesystem`): "",
			`spec: {podManagementPolicy: OrderedReady, replicas: 3}`: "", claims(`accessModes: [ReadWriteOnce], resources: {requests: {storage: 1073741824}}`): "",
			`spec: {volumeClaimTemplates: [{kind: claim, metadata: {name: a}, spec: {` + claim + `}, status: {phase: Pending}}]}`: "",
		}},
		{"apps/v1", "StatefulSet", strings.Replace(statefulSet, claim, claim+", storageClassName: slow", 1), map[string]string{claims(claim): forbidden}},
		{"batch/v1", "Job", "spec: {" + job + "}", map[string]string{
			`spec: {template: {spec: {containers: [{name: a, image: b}]}}}`: fixed, `spec: {template: {metadata: {annotations: {a: b}}}}`: fixed,
			`spec: {parallelism: 2, ` + job + `}`: "", `spec: {template: {spec: {dnsPolicy: ClusterFirst, volumes: [], hostNetwork: false}}}`: "",
			`spec: {completions: 1}`: "", `spec: {completions: 2}`: fixed, `spec: {template: {spec: {serviceAccountName: a}}}`: fixed,
			`spec: {template: {spec: {containers: [{name: a, image: a, imagePullPolicy: ""}]}}}`: "",
		}},
		{"batch/v1", "Job", "spec: {" + strings.Replace(job, "Never", "Never, serviceAccount: a", 1) + "}", map[string]string{
			`spec: {template: {spec: {serviceAccountName: a}}}`: "", `spec: {template: {metadata: {labels: {job-name: NAME}}}}`: "",
		}},
		{"batch/v1", "Job", "spec: {completionMode: Indexed, completions: 2, parallelism: 2, " + job + "}", map[string]string{`spec: {completions: 3, parallelism: 3}`: ""}},
		{"batch/v1", "Job", "spec: {suspend: true, " + job + "}", map[string]string{`spec: {template: {spec: {nodeSelector: {a: b}}}}`: ""}},
		{"rbac.authorization.k8s.io/v1", "RoleBinding", `roleRef: {kind: Role, name: a}`, map[string]string{
			`roleRef: {name: b}`: "cannot change roleRef", `roleRef: {apiGroup: rbac.authorization.k8s.io}`: "",
		}},
		{"v1", "ConfigMap", `immutable: true, data: {a: b, c: d}`, map[string]string{
			`data: {a: c}`: sealed, `data: {a: null}`: sealed, `data: {a: ""}`: sealed, `immutable: false`: sealed, `metadata: {labels: {a: b}}`: "",
		}},
		{"v1", "Secret", `stringData: {a: b}`, map[string]string{`type: example.com/other`: fixed, `type: Opaque, stringData: {a: c}`: ""}},
		{"v1", "Secret", `immutable: true, stringData: {a: b}`, map[string]string{`stringData: {a: c}`: sealed, `stringData: {a: b}`: "", `data: {a: "Yg==\n"}`: ""}},
		{"v1", "Service", `spec: {clusterIP: None, selector: {a: b}, ports: [{port: 80}]}`, map[string]string{`spec: {clusterIP: ""}`: "", `spec: {clusterIP: None}`: ""}},
		{"v1", "Service", `spec: {ports: [{port: 80}]}`, map[string]string{`spec: {clusterIP: None}`: "may not change once set", `spec: {clusterIP: "", type: NodePort}`: ""}},
		{"v1", "PersistentVolumeClaim", "spec: {" + claim + "}", map[string]string{`spec: {storageClassName: fast}`: "", `spec: {accessModes: [ReadWriteMany]}`: "spec is immutable"}},
		{"v1", "PersistentVolumeClaim", "spec: {storageClassName: slow, " + claim + "}", map[string]string{
			`spec: {storageClassName: fast}`: "spec is immutable", size("1G"): "spec is immutable", size("1024Mi"): "",
		}},
		{"v1", "PersistentVolumeClaim", "spec: {" + claim + "}, status: {phase: Bound, capacity: {storage: 500Mi}}", map[string]string{
			size("400Mi"): "less than status.capacity", size("500Mi"): "less than status.capacity", size("600Mi"): "",
		}},
		{"v1", "Pod", `spec: {hostNetwork: true, containers: [{name: a, image: a, ports: [{containerPort: 80}]}]}`, map[string]string{
			`spec: {containers: [{name: a, image: a, ports: [{containerPort: 80, hostPort: 80}]}]}`: "",
		}},
		{"v1", "Pod", `spec: {automountServiceAccountToken: false, containers: [{name: a, image: "a:1"}]}`, map[string]string{
			`spec: {containers: [{name: a, image: "a:1", args: [b]}]}`: "pod updates may not change fields", `spec: {containers: [{name: a, image: "a:2"}]}`: "",
		}},
	} {
		steps += fmt.Sprintf("  - given: {apiVersion: %s, kind: %s, metadata: {name: it-%d}, %s}\n", c.apiVersion, c.kind, i, c.content)
		for _, edit := range slices.Sorted(maps.Keys(c.edits)) {
			steps += fmt.Sprintf("  - name: %q\n    edit: {%s/it-%d: {%s}}\n", c.kind+" "+edit, c.kind, i, strings.ReplaceAll(edit, "NAME", fmt.Sprint("it-", i)))
			if refusal := c.edits[edit]; refusal != "" {
				steps += fmt.Sprintf("    denied: %q\n", refusal)
			}
		}
	}
	s := operatortest.NewSandbox(t)
	appProject(s, "", "[]")
	s.Write("tests/fixed.yaml", steps)
	command(t, s, "", "test", "--cluster").expect(t, 0, "1 passed")
	command(t, s, "", "test").expect(t, 0, "1 passed")
}

// TestSketchesFixNoField gives objects that no server would hold, which the playbook then fills in.
func TestSketchesFixNoField(t *testing.T) {
	t.Parallel()
	const pods = `selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}`
	steps := "steps:\n"
	for kind, spec := range map[string]string{
		"apps/v1 Deployment":       pods,
		"apps/v1 StatefulSet":      "serviceName: a, " + pods,
		"batch/v1 Job":             "template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}",
		"v1 Service":               "clusterIP: None, ports: [{port: 80}]",
		"v1 PersistentVolumeClaim": "accessModes: [ReadWriteOnce]",
	} {
		apiVersion, kind, _ := strings.Cut(kind, " ")
		steps += fmt.Sprintf("  - given: {apiVersion: %s, kind: %s, metadata: {name: a}}\n    edit: {%[2]s/a: {spec: {%s}}}\n", apiVersion, kind, spec)
	}
	s := operatortest.NewSandbox(t)
	appProject(s, "", "[]")
	s.Write("tests/sketches.yaml", steps+"  - edit: {Service/a: {spec: {clusterIP: 10.0.0.9}}}\n    denied: may not change once set\n")
	command(t, s, "", "test").expect(t, 0, "1 passed")
}

// TestAJobIsReplacedOnlyByWhatWasRead forces a Job, which loses the labels that the server gave it unless they are sent back.
func TestAJobIsReplacedOnlyByWhatWasRead(t *testing.T) {
	t.Parallel()
	s := operatortest.NewSandbox(t)
	appProject(s, "", `
- {k8s: {definition: "{{ job }}"}, register: made, vars: &vars {job: {apiVersion: batch/v1, kind: Job,
    metadata: {name: a, namespace: "{{ ansible_operator_meta.namespace }}"},
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}}
- k8s: {force: true, definition: "{{ (made.result if reads else job) | combine({'spec': {'parallelism': 2 if reads else 3}}, recursive=true) }}"}
  vars: *vars
`)
	s.Write("tests/force.yaml", `
steps:
  - apply: {apiVersion: $GROUP/v1, kind: App, metadata: {name: shop}, spec: {reads: true}}
    expect: {Job/a: {spec: {parallelism: 2}}}
  - edit: {App/shop: {spec: {reads: false}}}
    failed: "spec.template: Invalid value: field is immutable"
`)
	command(t, s, "", "test", "--cluster").expect(t, 0, "1 passed")
	command(t, s, "", "test").expect(t, 0, "1 passed")
}
