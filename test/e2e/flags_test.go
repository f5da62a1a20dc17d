package e2e_test

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

// fetch waits for a listener to answer, and returns the answer's protocol, status and body.
func fetch(t *testing.T, url, token string) (answer string) {
	t.Helper()
	// The operator has just made its own certificate.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true}
	defer transport.CloseIdleConnections()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	operatortest.Eventually(t, url+" answers", func() bool {
		response, err := transport.RoundTrip(request)
		if err != nil {
			return false
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		answer = response.Proto + " " + response.Status + "\n" + string(body)
		return err == nil
	})
	return answer
}

func TestMetricsProbesAndProfiles(t *testing.T) {
	a := newApp(t, "", keepChild+failIfBroken+"- osdk_metric: {name: shops_total, description: Shops, counter: {increment: true}}\n")
	metrics, probes, profiles := operatortest.FreeAddress(t), operatortest.FreeAddress(t), operatortest.FreeAddress(t)
	operator := a.run("--metrics-addr="+metrics, "--health-probe-bind-address="+probes, "--pprof-bind-address="+profiles, "--proxy-port=8888")
	a.add("shop", "")
	a.add("broken", "broken: out of order")
	operator.Await("Run succeeded")
	operator.Await("Run failed")
	for _, url := range []string{probes + "/healthz", probes + "/readyz", profiles + "/debug/pprof/"} {
		expectIn(t, url, fetch(t, "http://"+url, ""), "200 OK")
	}
	kind := `GVK="` + a.Group + `/v1, Kind=App"`
	expectIn(t, "the metrics", fetch(t, "http://"+metrics+"/metrics", ""),
		"ansible_operator_build_info{commit=",
		"ansible_operator_reconcile_result{"+kind+`,result="succeeded"} 1`,
		"ansible_operator_reconcile_result{"+kind+`,result="failed"}`,
		"ansible_operator_reconciles_bucket{"+kind,
		`controller_runtime_reconcile_total{controller="app-v1-controller",result="error"}`,
		`workqueue_adds_total{controller="app-v1-controller"`,
		"playbook_operator_task_duration_seconds_sum{"+kind+`,action="k8s",task="roles/app/tasks/main.yml:1"}`,
		"shops_total 1")
}

func TestSecureMetrics(t *testing.T) {
	a := newApp(t, "", doNothing)
	address := operatortest.FreeAddress(t)
	url := "https://" + address + "/metrics"
	operator := a.run("--metrics-bind-address="+address, "--metrics-secure", "--enable-http2")
	expectIn(t, "the answer", fetch(t, url, ""), "HTTP/2.0 200 OK")
	operator.Stop()

	a.run("--metrics-bind-address="+address, "--metrics-secure", "--metrics-require-rbac")
	expectIn(t, "the answer to a stranger", fetch(t, url, ""), "HTTP/1.1 401")
	expectIn(t, "the answer to a false token", fetch(t, url, "made-up"), "HTTP/1.1 401")
	a.Restrict("[]")
	scraper, err := clientcmd.BuildConfigFromFlags("", a.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	expectIn(t, "the answer to a client without the right", fetch(t, url, scraper.BearerToken), "HTTP/1.1 403")
	a.Create("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NAMESPACE}, rules: [{nonResourceURLs: [/metrics], verbs: [get]}]}")
	a.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NAMESPACE},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NAMESPACE},
		subjects: [{kind: ServiceAccount, name: operator, namespace: $NAMESPACE}]}`)
	operatortest.Eventually(t, "the scraper is let in", func() bool { return strings.Contains(fetch(t, url, scraper.BearerToken), "200 OK") })
}

func TestAnsibleArgsAndPaths(t *testing.T) {
	a := newApp(t, "", doNothing)
	a.Write("elsewhere/watches.yaml", "- {group: $GROUP, version: v1, kind: App, role: acme.tools.main}")
	a.Write("collections/ansible_collections/acme/tools/roles/main/tasks/main.yml", "- import_role: {name: shared}\n")
	a.Write("library-of-roles/shared/tasks/main.yml", `
- {debug: {msg: "{{ greeting }} {{ size }} {{ place }} {{ ansible_verbosity }}"}, tags: wanted}
- {fail: {}, tags: [wanted, unwanted]}
- fail: {}
`)
	a.Write("hosts", "localhost ansible_connection=local place=inventory\n")
	operator := a.run("--watches-file=elsewhere/watches.yaml", "--ansible-roles-path=library-of-roles", "--ansible-collections-path=collections",
		"--ansible-verbosity=1", `--ansible-args='-e "greeting=hello size=1" --tags wanted --skip-tags=unwanted -i hosts --forks 5 --made-up'`)
	a.add("shop", "size: 2")
	operator.Await("Task ended", "message", "hello 2 inventory 1")
	a.awaitConditions("shop", afterSuccess)
	expectIn(t, "the warning", operator.Await("Start-up warning").Text("problem"), "--made-up")
}

func TestLogEvents(t *testing.T) {
	a := newApp(t, "", keepChild+failIfBroken)
	a.add("shop", "")
	a.addWith("name: loud, annotations: {ansible.sdk.operatorframework.io/verbosity: '3'}", "")
	env := a.Env
	for _, test := range []struct {
		flag, variable, resource string
		tasks                    int
		results                  bool
	}{
		{flag: "Nothing", resource: "shop"},
		{flag: "tasks", resource: "shop", tasks: 1},
		{flag: "tasks", resource: "loud", tasks: 1, results: true},
		{flag: "tasks", variable: "ANSIBLE_VERBOSITY_APP_" + strings.ToUpper(a.Namespace) + "_EXAMPLE_COM=4", resource: "shop", tasks: 1, results: true},
		{flag: "nothing", variable: "ANSIBLE_DEBUG_LOGS=true", resource: "shop", tasks: 1, results: true},
		{flag: "everything", resource: "shop", tasks: 2, results: true},
	} {
		a.Env = append(strings.Fields(test.variable), env...)
		operator := a.Start("--ansible-log-events=" + test.flag)
		operator.Await("Run succeeded", "name", test.resource)
		operator.Stop()
		tasks := operator.Logged("Task ended", "name", test.resource)
		if len(tasks) != test.tasks || len(tasks) > 0 && strings.Contains(tasks[0].Text("result"), "ConfigMap") != test.results {
			t.Errorf("with %+v, the log has %v", test, tasks)
		}
	}
}

func TestUnsupportedTasksWarnAtStartUp(t *testing.T) {
	a := newApp(t, "reconcilPeriod: 1m", "- {no_such_module: {}, when: never is defined}\n")
	operator := a.run()
	warnings := operator.AwaitMany(2, "Start-up warning")
	expectIn(t, "the first warning", warnings[0].Text("problem"), "watches.yaml:1", "did you mean 'reconcilePeriod'")
	expectIn(t, "the second warning", warnings[1].Text("problem"), "main.yml:1", "no_such_module")
	a.settle(operator)
}

func TestMistakesGiveOneMessage(t *testing.T) {
	define := func(a app) { a.Define(operatortest.Definition{Kind: "App"}) }
	for name, test := range map[string]struct {
		arrange func(a app) (flags []string)
		want    []string
	}{
		"bad YAML": {func(a app) []string {
			a.Write("roles/app/tasks/main.yml", "- debug:\n    msg: a\n   when: b\n")
			return nil
		}, []string{"roles/app/tasks/main.yml:3", "invalid YAML"}},
		"bad watches.yaml": {func(a app) []string {
			a.Write("watches.yaml", "- version: v1\n  kind: App\n  role: apps\n")
			return nil
		}, []string{"watches.yaml:3", `no role "apps"`, "did you mean 'app'"}},
		"missing CRD": {func(a app) []string {
			a.Define(operatortest.Definition{Kind: "Apps"})
			return nil
		}, []string{"watches.yaml:1", "does not serve App (", "install its CRD", "did you mean 'Apps ("}},
		"unreachable cluster": {func(a app) []string {
			a.Kubeconfig = operatortest.Kubeconfig(a.t, "https://"+operatortest.FreeAddress(a.t))
			return nil
		}, []string{"cannot reach the cluster at https://127.0.0.1:", "connection refused", "KUBECONFIG"}},
		"no right to list": {func(a app) []string {
			define(a)
			a.Restrict("[]")
			return nil
		}, []string{"cannot list resource \"apps\"", "grant get, list and watch"}},
		"busy port": {func(a app) []string {
			define(a)
			busy, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				a.t.Fatal(err)
			}
			a.t.Cleanup(func() { _ = busy.Close() })
			return []string{"--health-probe-bind-address=" + busy.Addr().String()}
		}, []string{"address already in use", "choose another"}},
		"election without a name": {func(app) []string { return []string{"--leader-elect"} }, []string{"add --leader-election-id"}},
		"RBAC without TLS":        {func(app) []string { return []string{"--metrics-require-rbac"} }, []string{"add --metrics-secure"}},
		"open quote":              {func(app) []string { return []string{`--ansible-args=-e "a`} }, []string{"--ansible-args", "quote"}},
	} {
		t.Run(name, func(t *testing.T) {
			a := newProject(t, "", doNothing)
			operator := a.Start(test.arrange(a)...)
			expect(t, "the exit code", operator.Wait(), 1)
			expect(t, "lines of output", strings.Count(operator.Output(), "\n"), 1)
			expectIn(t, "the message", operator.Output(), test.want...)
		})
	}
}

func TestAnOperatorReadsNoConfigFromItsWorkingDirectory(t *testing.T) {
	a := newApp(t, "", "- assert: {that: \"lookup('config', 'DEFAULT_HASH_BEHAVIOUR') == 'replace'\"}")
	a.Write("ansible.cfg", "[defaults]\nhash_behaviour = merge")
	operator := a.run()
	a.add("shop", "")
	a.awaitConditions("shop", afterSuccess)
	expect(t, "the log names the file", strings.Contains(operator.Output(), "ansible.cfg:1:1: an operator does not read"), true)
}

func TestStartOutlastsARefusedConnection(t *testing.T) {
	a := newApp(t, "", doNothing)
	proxy, address := a.Proxy(), operatortest.FreeAddress(t)
	a.Kubeconfig = operatortest.Kubeconfig(t, "http://"+address)
	operator := a.Start("--zap-log-level=4")
	operator.AwaitMany(2, "Connecting to the API server")
	proxy.AlsoServe(t, address)
	a.settle(operator)
}
