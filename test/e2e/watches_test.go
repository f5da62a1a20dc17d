package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func say(template string) string {
	return "- debug:\n    msg: >-\n      " + template + "\n"
}

func TestVariables(t *testing.T) {
	a := newApp(t, `vars: {region: "${REGION}", size: "{{ replica_count + 1 }}"}`,
		"- set_fact: {replica_count: 9, joined: \"{{ word ~ '-{{ 1 + 1 }}' }}\"}\n"+
			say("{{ replica_count }} {{ size }} {{ region }} {{ meta.name }} {{ extra_env[0].value_from }} {{ joined }} {{ code }} {{ ansible_verbosity }}"))
	a.Env = append(a.Env, "REGION=north")
	operator := a.run()
	a.add("shop", `replicaCount: 2, region: south, extraEnv: [{valueFrom: here}], word: "n", code: "{{ 6 * 7 }}",
		ansibleOperatorMeta: {name: other}, ansible_connection: ssh`)
	expect(t, "the message", operator.Await("Task ended", "action", "debug").Text("message"), "2 3 north shop here n-2 {{ 6 * 7 }} 2")
	expectIn(t, "the log", operator.Output(), "ansible_connection, ansible_operator_meta")
}

func TestMarkUnsafeFalseAndVerbatimKeys(t *testing.T) {
	a := newApp(t, "markUnsafe: false, snakeCaseParameters: false, manageStatus: false, maxRunnerArtifacts: 1", say("is {{ someCode }}"))
	operator := a.run()
	a.add("shop", `someCode: "{{ 6 * 7 }}"`)
	operator.Await("Task ended", "message", "is 42")
	operator.Await("Run succeeded")
	expect(t, "it has a status", a.Get("App/shop").Has("status"), false)
}

func TestEvalSeesTheSameVariables(t *testing.T) {
	a := newProject(t, "vars: {region: north}", doNothing)
	a.Write("shop.yaml", "{apiVersion: $GROUP/v1, kind: App, metadata: {name: shop}, spec: {replicaCount: 2, code: '{{ 1 }}'}}")
	eval := exec.Command(operatortest.Binary(t), "eval", "--cr", "shop.yaml", "{{ meta.namespace }}/{{ meta.name }} {{ replica_count }} {{ region }} {{ code }}")
	eval.Dir = a.Dir
	output, _ := eval.CombinedOutput() // the output shows any error
	expect(t, "the output", strings.TrimSpace(string(output)), `"default/shop 2 north {{ 1 }}"`)
}

func TestReconcilePeriod(t *testing.T) {
	for name, given := range map[string]struct{ flag, key, annotation string }{
		"flag":       {flag: "50ms", key: "0s"},
		"watch":      {flag: "1h", key: "50ms"},
		"annotation": {flag: "1h", key: "1h", annotation: "ansible.sdk.operatorframework.io/reconcile-period: 50ms"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t, "reconcilePeriod: "+given.key, keepChild)
			proxy := a.Proxy()
			operator := a.run("--reconcile-period=" + given.flag)
			a.addWith("name: shop, annotations: {"+given.annotation+"}", "")
			operatortest.Eventually(t, "three runs in a row make no request", func() bool {
				runs := len(operator.AwaitMany(1, "Run succeeded", "cause", "periodic"))
				proxy.Take()
				operator.AwaitMany(runs+3, "Run succeeded", "cause", "periodic")
				return len(proxy.Take()) == 0
			})
		})
	}
}

func TestInvalidPeriodAnnotationIsAFailure(t *testing.T) {
	const annotation = "ansible.sdk.operatorframework.io/reconcile-period"
	a := newApp(t, "", keepChild)
	a.run()
	a.addWith("name: shop, annotations: {"+annotation+": soon}", "")
	expectIn(t, "the conditions", conditions(a.AwaitCondition("App/shop", "Failure")), "Unable to parse reconcile period annotation", `"soon"`, "such as 30s")
	expect(t, "the playbook ran", a.Get("ConfigMap/shop") != nil, false)
	a.Patch("App/shop", "metadata: {annotations: {"+annotation+": 1h}}")
	a.awaitConditions("shop", afterSuccess)
}

func TestWatchAnnotationsChanges(t *testing.T) {
	a := newApp(t, "watchAnnotationsChanges: true, trackChanges: true", doNothing)
	operator := a.run()
	a.add("shop", "")
	operator.Await("Run succeeded")
	a.expectCauses(operator, "shop", "create")
	a.Patch("App/shop", "metadata: {annotations: {restart: now}}")
	a.expectCauses(operator, "shop", "create update")
}

func TestSelector(t *testing.T) {
	a := newApp(t, "selector: {matchLabels: {shard: blue}}", keepChild)
	operator := a.run()
	a.addWith("name: shop, labels: {shard: green}", "")
	a.expectCauses(operator, "shop", "")
	a.Patch("App/shop", "metadata: {labels: {shard: blue}}")
	a.AwaitCondition("App/shop", "Successful")
	a.Patch("App/shop", "metadata: {labels: {shard: green}}")
	a.settle(operator)
	a.Delete("ConfigMap/shop")
	a.expectCauses(operator, "shop", "create")
}

func TestShardsListAndRunOnlyTheirOwnResources(t *testing.T) {
	a := newApp(t, "selector: {matchLabels: {shard: '${SHARD}'}}", keepChild)
	direct, shards := a.Kubeconfig, map[string]*operatortest.Operator{}
	for _, shard := range []string{"blue", "green"} {
		a.Kubeconfig, a.Env = direct, append(a.Env, "SHARD="+shard)
		a.Proxy().Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/apps") && r.URL.Query().Get("limit") != "1" { // which is the check of RBAC at start-up
				expect(t, "the selector of a list or watch", r.URL.Query().Get("labelSelector"), "shard="+shard)
			}
			forward.ServeHTTP(w, r)
		})
		shards[shard] = a.run("--leader-elect", "--leader-election-id="+shard, "--leader-election-namespace="+a.Namespace)
		a.addWith("name: "+shard+", labels: {shard: "+shard+"}", "")
		a.AwaitCondition("App/"+shard, "Successful")
	}
	for shard, operator := range shards {
		a.Delete("ConfigMap/" + shard)
		operator.Await("Run succeeded", "name", shard, "cause", "dependent")
	}
	expect(t, "blue's runs of green", shards["blue"].Causes("green"), "")
	expect(t, "green's runs of blue", shards["green"].Causes("blue"), "")

	a.Patch("App/blue", "metadata: {labels: {shard: green}}")
	shards["green"].Await("Run succeeded", "name", "blue")
}

func TestChildrenThatAreNotWatched(t *testing.T) {
	for name, keys := range map[string]string{
		"watchDependentResources": "watchDependentResources: false",
		"blacklist":               "blacklist: [{version: v1, kind: ConfigMap}]",
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t, keys, keepChild)
			operator := a.run()
			a.add("shop", "")
			operator.Await("Run succeeded")
			a.Delete("ConfigMap/shop")
			a.expectCauses(operator, "shop", "create")
		})
	}
}

func TestWatchClusterScopedResources(t *testing.T) {
	const role = "rbac.authorization.k8s.io/v1 ClusterRole/$NAMESPACE"
	a := newApp(t, "watchClusterScopedResources: true", "- k8s: {api_version: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: $NAMESPACE}\n")
	operator := a.run()
	a.add("shop", "")
	operator.Await("Run succeeded")
	a.Delete(role)
	a.AwaitField(role, "metadata.annotations", "{'operator-sdk/primary-resource': '$NAMESPACE/shop', 'operator-sdk/primary-resource-type': 'App.$GROUP'}")
}

func TestClusterScopedKind(t *testing.T) {
	a := newAppOf(t, operatortest.Definition{ClusterScoped: true}, "", strings.Replace(keepChild, "{{ ansible_operator_meta.namespace }}", "$NAMESPACE", 1))
	operator := a.run()
	a.add("shop", "message: hello")
	operator.Await("Run succeeded", "namespace", "")
	a.awaitConditions("shop", afterSuccess)
	a.Delete("ConfigMap/shop")
	a.AwaitField("ConfigMap/shop", "data.message", "hello")
}

func TestResourceThatOwnsAnotherWatchedKind(t *testing.T) {
	a := newApp(t, "", keepChild)
	a.Define(operatortest.Definition{Kind: "Suite"})
	a.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: App, role: app}\n- {group: $GROUP, version: v1, kind: Suite, role: suite}")
	a.Write("roles/suite/tasks/main.yml", `
- k8s:
    definition: {apiVersion: $GROUP/v1, kind: App, metadata: {name: part, namespace: $NAMESPACE}, spec: {message: "{{ message }}"}}
`)
	operator := a.run()
	a.Create("{apiVersion: $GROUP/v1, kind: Suite, metadata: {name: whole}, spec: {message: first}}")
	a.AwaitField("ConfigMap/part", "data.message", "first")
	a.Patch("Suite/whole", "spec: {message: second}")
	a.AwaitField("ConfigMap/part", "data.message", "second")
	operator.Await("Run succeeded", "name", "whole", "cause", "dependent")
	a.Delete("App/part")
	a.awaitConditions("part", afterSuccess)
	a.expectCauses(operator, "whole", "create update dependent dependent")
}

func TestWatchNamespace(t *testing.T) {
	a := newApp(t, "", doNothing)
	a.Env = append(a.Env, a.Expand("WATCH_NAMESPACE=$NAMESPACE, $NAMESPACE-second"))
	for _, name := range []string{"second", "third"} {
		a.Create("{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE-" + name + "}}")
		a.addWith("name: "+name+", namespace: $NAMESPACE-"+name, "")
	}
	operator := a.run()
	a.expectCauses(operator, "second", "create")
	a.expectCauses(operator, "third", "")
	operator.Stop()

	a.Env = append(a.Env, "WATCH_NAMESPACE=")
	a.Start().Await("Run succeeded", "name", "third")
}

// Roles hand these variables to programs and to modules, and in a Pod the process has neither.
func TestPlaybooksSeeTheKubeconfigOfTheRun(t *testing.T) {
	a := newApp(t, "", `
- setup:
- {shell: 'echo "$KUBECONFIG $K8S_AUTH_KUBECONFIG"', register: program}
- {shell: 'echo "$KUBECONFIG $K8S_AUTH_KUBECONFIG"', register: handed, environment: "{{ ansible_env }}"}
- set_fact: {path: "{{ program.stdout.split()[0] }}", copied: "{{ ansible_env }}", facts: "{{ ansible_facts }}"}
- assert:
    that:
      - program.stdout.split() == query('env', 'KUBECONFIG', 'K8S_AUTH_KUBECONFIG')
      - program.stdout.split() == [ansible_env.KUBECONFIG, ansible_facts.env['K8S_AUTH_KUBECONFIG']]
      - program.stdout == handed.stdout == ('$KUBECONFIG $K8S_AUTH_KUBECONFIG' | expandvars)
      - ansible_env is mapping and 'KUBECONFIG' in ansible_env and 'ABSENT' not in ansible_env and ansible_env.ABSENT is undefined
      - copied.KUBECONFIG == facts.env.KUBECONFIG == path and copied | length == ansible_env | length
      - ansible_env == ({} | combine(ansible_env)) == ansible_facts.env != {} != ansible_env
      - ({} | combine(ansible_env)).KUBECONFIG == (ansible_env | dict2items | items2dict).KUBECONFIG == path
      - (ansible_facts | to_json | from_json).env.KUBECONFIG == (ansible_facts | to_yaml | from_yaml).env.KUBECONFIG == path
- k8s: {kind: ConfigMap, name: child, namespace: $NAMESPACE, kubeconfig: "{{ ansible_env.KUBECONFIG }}"}
`)
	a.run()
	a.add("shop", "")
	a.awaitConditions("shop", afterSuccess)
	expect(t, "the child's owners", len(a.Get("ConfigMap/child").List("metadata", "ownerReferences")), 1)
}

func TestOtherFactsLeaveTheProxyClosed(t *testing.T) {
	a := newApp(t, "", `
- setup:
- debug: {msg: "{{ [ansible_env.HOME, ansible_env.get('PATH'), ansible_facts.env.HOME, ansible_date_time.date, lookup('env', 'HOME')] }}"}
`)
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = busy.Close() }()
	a.run(fmt.Sprintf("--proxy-port=%d", busy.Addr().(*net.TCPAddr).Port)) // so opening it would fail the run
	a.add("shop", "")
	a.awaitConditions("shop", afterSuccess)
}

// Under ansible-operator, these arguments still lead to its proxy.
func TestImpersonationKeepsOwnership(t *testing.T) {
	a := newApp(t, "", `
- {k8s: {kind: ConfigMap, name: refused, namespace: $NAMESPACE, impersonate_user: jo}, register: refused, failed_when: refused.reason != 'Forbidden'}
- k8s: {kind: ConfigMap, name: child, namespace: $NAMESPACE, impersonate_user: jo, impersonate_groups: ["system:masters"], ca_cert: /absent}
`)
	operator := a.run()
	a.add("shop", "")
	a.awaitConditions("shop", afterSuccess)
	expect(t, "the child's owners", len(a.Get("ConfigMap/child").List("metadata", "ownerReferences")), 1)
	a.Delete("ConfigMap/child")
	operator.Await("Run succeeded", "cause", "dependent")
}

func TestWatchOfAKindThatAnotherWatchInstalls(t *testing.T) {
	a := newApp(t, "", `
- k8s:
    definition:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: parts.$GROUP}
      spec:
        group: $GROUP
        scope: Namespaced
        names: {kind: Part, plural: parts}
        versions:
          - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
- k8s: {api_version: $GROUP/v1, kind: Part, name: wheel, namespace: $NAMESPACE, definition: {spec: {message: "{{ message }}"}}}
`)
	a.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: Part, role: part}\n- {group: $GROUP, version: v1, kind: App, role: app}")
	a.Write("roles/part/tasks/main.yml", keepChild)
	operator := a.run()
	expectIn(t, "the warning", operator.Await("A watch cannot start yet").Text("problem"), "watches.yaml:1", "does not serve Part (")
	a.add("shop", "message: first")
	a.AwaitField("ConfigMap/wheel", "data.message", "first")
	a.Patch("App/shop", "spec: {message: second}")
	a.AwaitField("ConfigMap/wheel", "data.message", "second")
}

// ansible-operator starts with such a watch, and fails only when the finalizer runs.
func TestFinalizerWithVarsAndAMissingRole(t *testing.T) {
	a := newApp(t, "reconcilePeriod: -1s, finalizer: {name: example.com/f, role: cleanup, vars: {state: absent}}", doNothing)
	operator := a.run()
	expectIn(t, "the warning", operator.Await("Start-up warning").Text("problem"), "watches.yaml:1", `no role "cleanup"`)
	a.add("shop", "")
	a.awaitConditions("shop", afterSuccess)
	a.expectCauses(operator, "shop", "create")
	a.Delete("App/shop")
	expectIn(t, "the failure", operator.Await("Run failed", "cause", "delete").Text("error"), `no role "cleanup"`)
}
