package e2e_test

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestLongRunSaysThatItIsRunning(t *testing.T) {
	a := newApp(t, "", passGate)
	a.run()
	a.add("shop", "gate: first")
	a.awaitConditions("shop", whileRunning)
	a.open("first")
	a.awaitConditions("shop", afterSuccess)
	a.Patch("App/shop", "spec: {gate: second}")
	a.awaitConditions("shop", "Failure=False// | Successful=False/Running/Running reconciliation | "+whileRunning)
}

// Under ansible-operator, the status says "while running" before the first task.
func TestPlaybookFindsAStatusOnItsFirstRun(t *testing.T) {
	for name, resource := range map[string]string{
		"variable": "lookup('vars', ('_' ~ '$GROUP' ~ '_app') | regex_replace('[.-]', '_'))",
		"by name":  "lookup('k8s', api_version='$GROUP/v1', kind='App', namespace='$NAMESPACE', resource_name='shop')",
		"listed":   "query('k8s', api_version='$GROUP/v1', kind='App') | first",
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t, "", `- debug: {msg: "{{ (`+resource+`).status.conditions | map(attribute='message') | join }}"}`)
			operator := a.run()
			a.add("shop", "")
			a.awaitConditions("shop", afterSuccess)
			operator.Await("Task ended", "message", "Running reconciliation")
			a.expectCauses(operator, "shop", "create")
		})
	}
}

func TestSlowRunAfterRestartWritesNothing(t *testing.T) {
	a := newApp(t, "", "- pause: {seconds: 2}\n")
	operator := a.run()
	a.add("shop", "")
	operator.Await("Run succeeded")
	operator.Stop()
	a.expectQuietRestart("shop", "Run succeeded")
}

func TestConflictIsRetriedAndOthersAreKept(t *testing.T) {
	a := newApp(t, "", "- k8s_status: {status: {url: here}}\n")
	proxy := a.Proxy()
	operator := a.run()
	var arrived atomic.Bool
	proceed := make(chan struct{})
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if bytes.Contains(peekBody(r), []byte(successMessage)) && !arrived.Swap(true) {
			<-proceed
		}
		forward.ServeHTTP(w, r)
	})
	a.add("shop", "")
	operatortest.Eventually(t, "the report of success", arrived.Load)
	a.PatchStatus("App/shop", `status: {note: theirs, conditions: [{type: Theirs, status: "True", extra: 1}]}`)
	close(proceed)
	shop := a.awaitConditions("shop", "Theirs=True// | "+afterSuccess)
	expect(t, "other fields", shop.String("status", "note")+" "+shop.String("status", "url"), "theirs here")
	expect(t, "their condition", operatortest.Condition(shop, "Theirs").Int("extra"), 1)
	a.expectCauses(operator, "shop", "create")
}

const successMessage = "Last reconciliation succeeded"

// peekBody returns a request's body, and leaves it to be read again.
func peekBody(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

func TestRescuedFailureIsSuccess(t *testing.T) {
	a := newApp(t, "", "- block: [{fail: {}}]\n  rescue: [{debug: {msg: rescued}}]\n- {fail: {}, ignore_errors: true}\n")
	a.run()
	a.add("shop", "")
	a.awaitConditions("shop", afterSuccess)
}

func TestRequeueAfter(t *testing.T) {
	a := newApp(t, "", `
- {requeue_after: {time: 50ms}, when: again | default(false)}
`+keepChild)
	operator := a.run()
	a.add("shop", "again: true")
	operator.AwaitMany(2, "Run requeued", "cause", "retry")
	a.awaitConditions("shop", whileRunning)
	expect(t, "the next task ran", a.Get("ConfigMap/shop") != nil, false)
	a.Patch("App/shop", "spec: {again: false}")
	a.awaitConditions("shop", afterSuccess)
}

func TestReadyStatus(t *testing.T) {
	a := newApp(t, "readyStatus: true", passGate+failIfBroken)
	a.run()
	expectReady := func(phase, condition string, generation int) {
		t.Helper()
		shop := a.Await("App/shop", func(shop *value.Map) bool {
			return shop.String("status", "phase") == phase && shop.Int("status", "observedGeneration") == generation
		})
		expectIn(t, "the conditions", conditions(shop), condition)
		expect(t, "the condition's generation", operatortest.Condition(shop, "Ready").Int("observedGeneration"), generation)
	}
	a.add("shop", "gate: gate")
	expectReady("Updating", "Ready=False/Running", 1)
	a.open("gate")
	expectReady("Ready", "Ready=True/Successful", 1)
	a.Patch("App/shop", "spec: {unused: 1}")
	expectReady("Ready", afterSuccess, 2)
	if _, err := a.Plane.Kubectl(t.Context(), "wait", "--for=condition=Ready", "--namespace="+a.Namespace, "apps."+a.Group+"/shop"); err != nil {
		t.Error(err)
	}
	a.Patch("App/shop", "spec: {broken: out of order}")
	expectReady("Failed", "Ready=False/Failed/out of order", 3)
}

func TestPrunedStatusIsNotWrittenInALoop(t *testing.T) {
	const text = "{type: string}"
	a := newAppOf(t, operatortest.Definition{Schema: `{type: object, properties: {spec: {type: object}, status: {type: object, properties: {
		conditions: {type: array, items: {type: object, properties: {type: ` + text + `, status: ` + text + `}}}}}}}`}, "readyStatus: true", doNothing)
	operator := a.run()
	a.add("shop", "")
	a.awaitConditions("shop", "Ready=True// | Running=True// | Successful=True// | Failure=False//")
	a.expectCauses(operator, "shop", "create")
	expect(t, "warnings", strings.Count(operator.Output(), "status.observedGeneration, status.phase"), 1)
	operator.Stop()
	a.expectQuietRestart("shop", "Run succeeded")
}

func TestKindWithoutStatusSubresource(t *testing.T) {
	a := newAppOf(t, operatortest.Definition{NoStatusSubresource: true}, "readyStatus: true", keepChild)
	operator := a.run()
	a.add("shop", "message: first")
	a.AwaitCondition("App/shop", "Ready")
	a.expectCauses(operator, "shop", "create")
	a.Patch("App/shop", "spec: {message: second}")
	operator.Await("Run succeeded", "name", "shop", "cause", "update")
	shop := a.AwaitCondition("App/shop", "Ready")
	expect(t, "observedGeneration", shop.Int("status", "observedGeneration"), shop.Int("metadata", "generation"))
	a.expectCauses(operator, "shop", "create update dependent")
	operator.Stop()
	a.expectQuietRestart("shop", "Run succeeded")
}

func TestKindWithoutStatusOrGeneration(t *testing.T) {
	a := newProject(t, "", `- debug: {msg: "{{ __configmap.data.word }} {{ __configmap_spec }}"}`)
	a.Write("watches.yaml", "- {version: v1, kind: ConfigMap, role: app, trackChanges: true, finalizer: {name: $GROUP/cleanup, role: app}}")
	operator := a.run()
	a.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: words}, data: {word: first}}")
	operator.Await("Task ended", "message", "first {}")
	operator.Await("Run succeeded")
	a.Patch("ConfigMap/words", "data: {word: second}")
	operator.Await("Task ended", "message", "second {}")
	a.Delete("ConfigMap/words")
	a.AwaitGone("ConfigMap/words")
	expect(t, "causes", operator.Causes("words"), "create update delete")
	expect(t, "failed runs", len(operator.Logged("Run failed"))+len(operator.Logged("Run not completed")), 0)
}

func TestKindWithoutConditions(t *testing.T) {
	a := newProject(t, "", doNothing)
	a.Write("watches.yaml", "- {group: networking.k8s.io, version: v1, kind: Ingress, role: app, reconcilePeriod: 20ms}")
	proxy := a.Proxy()
	operator := a.run()
	a.Create("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: shop}, spec: {rules: [{host: shop.example.com}]}}")
	operator.AwaitMany(4, "Run succeeded")
	expect(t, "writes", len(proxy.TakeWrites()), 1)
	expect(t, "warnings", strings.Count(operator.Output(), "has no conditions"), 1)
}

func TestStatusOutlastsPassingErrors(t *testing.T) {
	a := newApp(t, "", doNothing)
	proxy := a.Proxy()
	operator := a.run()
	var writes atomic.Int32
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		switch {
		case r.Method != http.MethodPatch:
			forward.ServeHTTP(w, r)
		case writes.Add(1) == 1:
			http.Error(w, "overloaded", http.StatusInternalServerError)
		default:
			forward.ServeHTTP(httptest.NewRecorder(), r)
			proxy.Intercept(nil)
			panic(http.ErrAbortHandler) // the answer is lost
		}
	})
	a.add("shop", "")
	a.awaitConditions("shop", afterSuccess)
	operator.Await("Run succeeded")
	a.expectCauses(operator, "shop", "create")
}

func TestLongMessageIsCut(t *testing.T) {
	a := newApp(t, "", `- fail: {msg: "{{ 'é' * 100000 }}"}`)
	a.Env = append(a.Env, "PLAYBOOK_OPERATOR_MAX_CONDITION_MESSAGE=20")
	a.run()
	a.add("shop", "")
	a.awaitConditions("shop", afterFailure("ééééé... (cut)"))
}

// The operator may read neither the CRD nor more than one Secret, and may update
// its resources but not patch them.
func TestSecretsAreMaskedWithFewRights(t *testing.T) {
	a := newAppOf(t, operatortest.Definition{Schema: `{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {spec: {type: object, properties: {
		users: {type: array, items: {type: object, properties: {name: {type: string}, key: {type: string, format: password}}}}}}}}`},
		"finalizer: {name: $GROUP/cleanup, role: app}", `
- {k8s_info: {kind: Secret, name: token, namespace: $NAMESPACE}, register: found}
- name: Show {{ users[0].key }}
  debug: {msg: "{{ found }} {{ users }}"}
- fail: {msg: "{{ users[0].name }} {{ users[0].key }} {{ users[0].key | b64encode }} {{ found.resources[0].data.token | b64decode }}"}
`)
	a.Create("{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: from-the-secret}}")
	a.Restrict(`[{apiGroups: [$GROUP], resources: [apps, apps/status], verbs: [get, list, watch, update]},
		{apiGroups: [""], resources: [secrets], verbs: [get]}]`)
	operator := a.run("--ansible-log-events=everything", "--ansible-verbosity=7", "--zap-log-level=debug")
	a.add("shop", "users: [{name: alice, key: from-the-spec}]")
	a.awaitConditions("shop", afterFailure("alice ******** ******** ********"))
	operator.Await("Run failed")
	expectIn(t, "the log", operator.Output(), "alice", "grant create on events")
	for _, secret := range []string{"from-the-secret", "from-the-spec"} {
		if log := operator.Output(); strings.Contains(log, secret) || strings.Contains(log, base64.StdEncoding.EncodeToString([]byte(secret))) {
			t.Errorf("the log shows %q", secret)
		}
	}
}
