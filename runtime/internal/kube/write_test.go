package kube_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {}, creationTimestamp: null}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: false
      nodeSelector: {}
      tolerations: []
      containers:
        - name: web
          image: example.invalid/web:1
          args: []
          ports: [{containerPort: 80}]
          env:
            - {name: EMPTY, value: ""}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          resources: {requests: {cpu: 0.5, memory: 1024Mi}, limits: {cpu: 1}}
          readinessProbe: {httpGet: {port: 80}, initialDelaySeconds: 0}
          volumeMounts: [{name: config, mountPath: /etc/app, readOnly: false}]
      volumes: [{name: config, configMap: {name: web}}, {name: scratch, emptyDir: {}}]
`

// typical has objects as roles write them, none spelled as the server stores it.
var typical = []string{
	deployment,
	`{apiVersion: v1, kind: Secret, metadata: {name: web, labels: {}}, stringData: {password: opensesame}}`,
	`{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {a: b}, binaryData: {}}`,
	`{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, imagePullSecrets: []}`,
	`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {clusterIP: None, selector: {app: web}, ports: [{name: http, port: 80}]}}`,
	`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: web},
	  roleRef: {kind: Role, name: web}, subjects: [{kind: User, name: jo}, {kind: ServiceAccount, name: web, apiGroup: ""}]}`,
	`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}}`,
	`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
	  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: example.invalid/db}]}},
	  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]}}`,
	`{apiVersion: test.example.com/v1, kind: Widget, metadata: {name: part, labels: {}}, spec: {list: [1, {a: b}]}, status: {ignored: true}}`,
}

func TestSteadyObjectsCostNoRequest(t *testing.T) {
	for _, how := range []plugin.PatchType{plugin.StrategicMergePatch, plugin.MergePatch, plugin.ApplyPatch} {
		t.Run(string(how), func(t *testing.T) {
			w := newWorld(t)
			converge := func(s *kube.Session) {
				for _, text := range typical {
					object := w.yaml(text)
					ref, options := w.refOf(object), plugin.WriteOptions{FieldManager: "role"}
					if s.ProbablyAbsent(t.Context(), ref) {
						if how == plugin.ApplyPatch {
							w.must(s.Patch(t.Context(), ref, how, object, options))
						} else {
							w.must(s.Create(t.Context(), ref, object, options))
						}
						continue
					}
					before := w.get(s, ref)
					after, err := s.Patch(t.Context(), ref, how, object, options)
					if plugin.StatusCode(err) == http.StatusUnsupportedMediaType {
						after, err = s.Patch(t.Context(), ref, plugin.MergePatch, object, options)
					}
					w.equal(ref.String()+" is returned as it was read", w.must(after, err) == before, true)
				}
			}
			start := func() *operator {
				o := w.startOperator()
				for _, text := range typical {
					absent := w.refOf(w.yaml(text))
					absent.Name = "absent"
					w.eventually("the watch is live", func() bool { return o.anonymous().ProbablyAbsent(t.Context(), absent) })
				}
				return o
			}
			o := start()
			owner := o.newOwner("Widget", "a")
			o.run(owner, converge)
			if requests := o.take(); how != plugin.ApplyPatch {
				w.equal("requests for new objects", len(requests), len(typical))
			}
			o.run(owner, converge)
			w.equal("requests in a second run", o.take(), []string{})
			o.client.Close()

			o = start()
			w.equal("wrote", o.run(owner, converge).Wrote(), false)
			w.equal("requests after a restart", o.take(), []string{})
		})
	}
}

func TestUndecidableWriteIsSentOnce(t *testing.T) {
	o := newWorld(t).startOperator()
	s := o.anonymous()
	o.catchUp(deployment)
	ref := o.create(s, deployment)
	var warnings []string
	misspelled := func() []string {
		o.take()
		options := plugin.WriteOptions{Warn: func(warning string) { warnings = append(warnings, warning) }}
		o.must(s.Patch(t.Context(), ref, plugin.StrategicMergePatch, o.yaml("spec: {replicas: 2, replica: 2}"), options))
		return o.take()
	}
	o.equal("first", misspelled(), []string{"PATCH deployments/web"})
	o.must(o.user.Patch(t.Context(), ref, plugin.MergePatch, o.yaml("status: {replicas: 1}"), plugin.WriteOptions{Subresource: "status"}))
	o.catchUp(deployment)
	o.equal("after a change of status", misspelled(), []string{})
	o.equal("warnings", warnings, []string{`unknown field "spec.replica"`, `unknown field "spec.replica"`})
	o.merge(o.user, ref, "spec: {replicas: 9}")
	o.catchUp(deployment)
	o.equal("after drift", misspelled(), []string{"PATCH deployments/web"})
}

func TestCustomResourceIsAskedForAStrategicMergeOnlyOnce(t *testing.T) {
	o := newWorld(t).startOperator()
	ref := o.newOwner("Widget", "a").Ref
	var err error
	for range 3 {
		_, err = o.anonymous().Patch(t.Context(), ref, plugin.StrategicMergePatch, o.yaml("spec: {a: b}"), plain)
	}
	o.equal("requests", o.take(), []string{"PATCH widgets/a", "GET widgets/a"}) // a failed write leaves its object in doubt
	got, _ := errors.AsType[*hosting.APIError](err)
	o.equal("refusal", strings.TrimSpace(string(got.Body)), o.sendRaw(ref, plugin.StrategicMergePatch, o.yaml("spec: {a: b}"), "").refusal)
}

func TestDryRunChangesNothing(t *testing.T) {
	o := newWorld(t).startOperator()
	s, dry := o.anonymous(), plugin.WriteOptions{DryRun: true}
	ref := o.create(o.user, configMap("kept", "data: {v: one}"))
	o.catchUp(anyConfigMap)
	o.equal("patched", o.must(s.Patch(t.Context(), ref, plugin.MergePatch, o.yaml("data: {v: two}"), dry)).String("data", "v"), "two")
	o.must(s.Create(t.Context(), ref, o.yaml(configMap("never", "")), dry))
	o.must(s.Delete(t.Context(), ref, nil, dry))
	o.must(s.Delete(t.Context(), ref, o.yaml("{propagationPolicy: Background}"), dry))
	o.equal("cached", o.get(s, ref).String("data", "v"), "one")
	o.equal("wrote", s.Close().Wrote(), false)
	o.equal("on the server", o.names(o.user, plugin.Query{Ref: o.ref("ConfigMap", "")}), []string{"kept"})
}

func TestManagedFieldsSurviveTheCache(t *testing.T) {
	o := newWorld(t).startOperator()
	s, ref := o.anonymous(), o.ref("ConfigMap", "c")
	o.must(o.user.Create(t.Context(), ref, o.yaml(configMap("c", "data: {theirs: x}")), plugin.WriteOptions{FieldManager: "someone"}))
	lean := o.get(s, ref)
	o.equal("held", lean.Map("metadata").Has("managedFields"), false)
	o.must(s.Replace(t.Context(), ref, lean.With("y", "data", "mine"), plain))
	o.equal("on the server", strings.Contains(value.Repr(o.get(o.user, ref)), "'manager': 'someone'"), true)
}

// loseReply lets the next write through, and then breaks the connection.
func (p *tap) loseReply() {
	var lost atomic.Bool
	p.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil && request.Method != http.MethodGet && lost.CompareAndSwap(false, true) {
			_ = response.Body.Close()
			return nil, io.ErrUnexpectedEOF
		}
		return response, err
	})
}

func TestLostReplies(t *testing.T) {
	o := newWorld(t).startOperator()
	o.run(o.newOwner("Widget", "a"), func(s *kube.Session) {
		for _, text := range typical {
			o.loseReply()
			o.create(s, text)
		}
		o.loseReply()
		ref := o.create(s, `{apiVersion: v1, kind: ConfigMap, metadata: {generateName: once-, labels: {made: once}, finalizers: []}}`)
		o.equal("generated", o.names(o.user, plugin.Query{Ref: o.ref("ConfigMap", ""), Labels: "made"}), []string{ref.Name})

		o.loseReply()
		o.must(s.Replace(t.Context(), ref, o.get(s, ref).With("b", "data", "a"), plain))
		o.loseReply()
		o.remove(s, ref)

		o.loseReply()
		widget := plugin.Ref{Kind: o.kind("test.example.com/v1", "Widget"), Namespace: o.namespace, Name: "part"}
		_, err := s.Patch(t.Context(), widget, plugin.JSONPatch, value.NewList(o.yaml("{op: add, path: /spec/list/-, value: 3}")), plain)
		o.equal("a JSON patch is not repeated", []any{err != nil, len(o.get(s, widget).List("spec", "list"))}, []any{true, 3})

		o.create(o.user, `{apiVersion: v1, kind: Secret, metadata: {name: theirs}, stringData: {password: theirs}}`)
		o.loseReply()
		_, err = s.Create(t.Context(), o.ref("Secret", "theirs"), o.yaml(`{apiVersion: v1, kind: Secret, metadata: {name: theirs}, stringData: {password: mine}}`), plain)
		o.equal("someone else's object", plugin.StatusCode(err), http.StatusConflict)
	})
}

func TestRetries(t *testing.T) {
	w := newWorld(t)
	ref := w.create(w.user, configMap("c", ""))
	for _, c := range []struct{ code, failures, want int }{
		{http.StatusTooManyRequests, 8, 0},
		{http.StatusInternalServerError, 2, 0},
		{http.StatusGatewayTimeout, 1, 0},
		{http.StatusTooManyRequests, 99, http.StatusTooManyRequests},
		{http.StatusUnprocessableEntity, 1, http.StatusUnprocessableEntity},
	} {
		o := w.connect(w.plane.Config, kube.Options{})
		o.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if o.total() > c.failures {
				return next.RoundTrip(request)
			}
			if c.code == http.StatusTooManyRequests {
				return answer(c.code, http.Header{"Retry-After": {"0"}}), nil
			}
			return answer(c.code, nil), nil
		})
		_, err := o.anonymous().Get(t.Context(), ref)
		if plugin.StatusCode(err) != c.want || (err == nil) != (c.want == 0) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestNamesCannotLeaveTheirPath(t *testing.T) {
	w := newWorld(t)
	w.create(w.user, configMap("kept", ""))
	for _, ref := range []plugin.Ref{w.ref("ConfigMap", ""), w.ref("ConfigMap", ".."), w.ref("Secret", "../configmaps/kept"), w.ref("ConfigMap", "kept?x")} {
		if _, err := w.user.Delete(t.Context(), ref, nil, plain); err == nil {
			t.Errorf("deleted %q", ref.Name)
		}
	}
	w.get(w.user, w.ref("ConfigMap", "kept"))
}
