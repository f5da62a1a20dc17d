package kube_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

type rawOutcome struct{ version, refusal string }

// sendRaw sends a write with none of a Session's judgement.
func (w *world) sendRaw(ref plugin.Ref, how plugin.PatchType, body value.Value, manager string) rawOutcome {
	api, err := wire.New(w.plane.Config)
	w.ok(err)
	request := wire.Request{Method: http.MethodPatch, ContentType: string(how), Query: url.Values{"fieldManager": {manager}}}
	if how == patch.Replace {
		request.Method = http.MethodPut
	}
	request.Path, err = wire.Path(ref, "")
	w.ok(err)
	request.Body, err = codec.AppendJSON(nil, body)
	w.ok(err)
	reply, err := api.Do(w.Context(), request)
	if refusal, ok := errors.AsType[*hosting.APIError](err); ok {
		return rawOutcome{refusal: strings.TrimSpace(string(refusal.Body))}
	}
	w.ok(err)
	var answer struct {
		Metadata struct{ ResourceVersion string }
	}
	w.ok(json.Unmarshal(reply.Body, &answer))
	return rawOutcome{version: answer.Metadata.ResourceVersion}
}

// In these templates, <a|b> is a choice. They lean on what the server
// normalises: empty values, defaults, quantities, and the order of merged lists.
var variants = []string{
	`{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME, <|labels: {},|labels: {a: b},|labels: {a: null},|labels: null,>},
	  spec: {<|replicas: 1,|replicas: 0,|replicas: null,> <|paused: false,|paused: true,> selector: {matchLabels: {app: web}},
	    <|strategy: {},|strategy: {type: Recreate},|strategy: {rollingUpdate: {maxSurge: 1}},|strategy: null,|strategy: {$retainKeys: [type], type: Recreate},>
	    template: {metadata: {labels: {app: web}}, spec: {
	      <|dnsPolicy: "",|dnsPolicy: Default,> <|securityContext: {},|securityContext: {runAsUser: 0},|securityContext: null,>
	      <|serviceAccountName: a,|serviceAccountName: "",|serviceAccount: b,|serviceAccountName: null,> <|affinity: {},|affinity: null,>
	      <|tolerations: [],|tolerations: [{key: a, operator: Exists, value: ""}],> <|automountServiceAccountToken: false,>
	      <|volumes: [],|volumes: [{name: v, secret: {secretName: s}}],|volumes: [{name: v, secret: {secretName: s, defaultMode: 0}}],|volumes: [{name: v}],>
	      containers: [<|{name: side, image: s},|{name: side, $patch: delete},> {name: web, image: <a|"a:1"|"a:latest"|"h:5000/a">,
	        <|imagePullPolicy: Always,|imagePullPolicy: IfNotPresent,|imagePullPolicy: "",>
	        <|env: [],|env: [{name: A}, {name: B, value: b}],|env: [{name: B, value: b}, {name: A, value: ""}],|env: [{name: A, value: a}],|env: [{name: A}, {name: B}, {name: A, value: a}],>
	        <|ports: [{containerPort: 53}],|ports: [{containerPort: 53, protocol: UDP}],|ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}],>
	        <|resources: {},|resources: {limits: {cpu: 1}},|resources: {limits: {cpu: 1000m}},|resources: {limits: {cpu: 0.5, memory: 1024Mi}},|resources: {limits: {memory: 1073741824}},>
	        <|livenessProbe: {httpGet: {port: 80}},|livenessProbe: {httpGet: {port: 80, path: /x}, periodSeconds: 0},|livenessProbe: {httpGet: {port: 80}, periodSeconds: 5},>
	      }, <|{name: side, image: s},>]}}}}`,
	`{apiVersion: v1, kind: Secret, metadata: {name: NAME, <|finalizers: [x.io/a, x.io/b],|finalizers: [x.io/b, x.io/a],|finalizers: [x.io/b],|finalizers: [],>},
	  <|type: Opaque,|type: "",> <|immutable: false,|immutable: null,> <|data: {},|data: {a: eA==},|data: {a: null},|data: {a: "", b: eA==},|data: null,>
	  <|stringData: {a: x},|stringData: {a: z, b: x},|stringData: {},|stringData: {a: ""},|stringData: {a: null},|stringData: {a: 1},>}`,
	`{apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {clusterIP: None, <|sessionAffinity: "",|sessionAffinity: ClientIP,> <|selector: {},|selector: {a: b},>
	  ports: [{name: a, port: 80, <|targetPort: 80,|targetPort: 81,|targetPort: 0,|targetPort: http,> <|protocol: UDP,|protocol: TCP,>}, <|{name: b, port: 81},|{name: b, port: 80, protocol: SCTP},>]}}`,
	`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: NAME}, roleRef: {kind: Role, name: r},
	  <|subjects: [],|subjects: [{kind: User, name: u}],|subjects: [{kind: Group, name: u}],|subjects: [{kind: ServiceAccount, name: u, namespace: ""}],>}`,
	`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: NAME}, spec: {<|minAvailable: 0,|minAvailable: 1,|minAvailable: "1%",>
	  <|selector: {},|selector: {matchLabels: {a: b}},|selector: {matchLabels: {a: b, c: d}},|selector: null,>}}`,
	`{apiVersion: test.example.com/v1, kind: Widget, metadata: {name: NAME, <|annotations: {},|annotations: {a: ""},|annotations: {a: null},>}, <|status: {a: 1},>
	  spec: {<|a: 1,|a: true,|a: 1.0,|a: "1",|a: null,|a: 0,|a: false,> <|m: {},|m: {k: null},|m: {k: []},|m: [],|m: [{k: null}],|m: [{}],>
	    <|parts: [],|parts: [{name: p}],|parts: [{name: p, size: 1}],|parts: [{name: p, size: 2}],>}}`,
}

var jsonPatches = []string{
	`[]`, `[{op: test, path: /kind, value: Secret}]`, `[{op: add, path: /metadata/labels, value: {}}]`, `[{op: add, path: /metadata/labels, value: {a: b}}]`,
	`[{op: remove, path: /metadata/labels}]`, `[{op: add, path: /spec/parts/-, value: {name: p}}]`, `[{op: replace, path: /spec/replicas, value: 1}]`,
}

// A variant is a template with its choices made.
type variant struct {
	pieces  []string // text and choices in turn
	choices []int
}

func newVariant(t *rapid.T, template string) *variant {
	v := &variant{pieces: strings.Split(strings.NewReplacer(">", "<", "\t", " ").Replace(template), "<")}
	v.choices = make([]int, len(v.pieces)/2)
	for range len(v.choices) {
		v.vary(t)
	}
	return v
}

// vary changes one choice, so that most writes are close to needless.
func (v *variant) vary(t *rapid.T) {
	at := rapid.IntRange(0, len(v.choices)-1).Draw(t, "choice")
	v.choices[at] = rapid.IntRange(0, strings.Count(v.pieces[2*at+1], "|")).Draw(t, "option")
}

func (v *variant) String() string {
	var text strings.Builder
	for i, piece := range v.pieces {
		if i%2 == 1 {
			piece = strings.Split(piece, "|")[v.choices[i/2]]
		}
		text.WriteString(piece)
	}
	return text.String()
}

func TestSkippingAWriteEqualsSendingIt(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	w := newWorld(t)
	o := w.connect(w.plane.Config, kube.Options{})
	s, objects, skipped := o.anonymous(), 0, map[plugin.PatchType]int{}
	types := []plugin.PatchType{plugin.StrategicMergePatch, plugin.MergePatch, plugin.ApplyPatch, patch.Replace, plugin.JSONPatch}

	rapid.Check(t, func(t *rapid.T) {
		objects++
		v := newVariant(t, strings.Replace(rapid.SampledFrom(variants).Draw(t, "template"), "NAME", fmt.Sprint("o", objects), 1))
		ref, how := w.refOf(w.yaml(v.String())), rapid.SampledFrom(types).Draw(t, "type")
		if _, err := s.Create(t.Context(), ref, w.yaml(v.String()), plain); err != nil {
			return
		}
		for range 10 {
			switch rapid.IntRange(0, 5).Draw(t, "step") {
			case 0:
				how = rapid.SampledFrom(types).Draw(t, "type")
			case 1, 2, 3:
				v.vary(t)
			}
			live := w.get(s, ref)
			var body value.Value = w.yaml(v.String())
			switch how {
			case plugin.JSONPatch:
				body = w.yaml("patch: " + rapid.SampledFrom(jsonPatches).Draw(t, "patch")).Dig("patch")
			case patch.Replace:
				if ref.Kind.Kind == "Widget" || ref.Kind.Kind == "PodDisruptionBudget" { // these refuse an unconditional update
					body = w.yaml(v.String()).With(live.Dig("metadata", "resourceVersion"), "metadata", "resourceVersion")
				}
			}
			o.take()
			_, err := s.Patch(t.Context(), ref, how, body, plugin.WriteOptions{FieldManager: "role"})
			if sent := strings.Join(o.take(), " "); err != nil || strings.Contains(sent, "PATCH") || strings.Contains(sent, "PUT") {
				continue
			}
			skipped[how]++
			write, _ := patch.Write{Kind: ref.Kind, Type: how, Body: body}.Paired(live)
			outcome := w.sendRaw(ref, how, write.Body, "role")
			before, after := withoutCounters(live), withoutCounters(w.get(s, ref))
			// The server looks for conflicts before it normalises, so it may refuse an apply that changes nothing.
			if outcome.refusal != "" && !strings.Contains(outcome.refusal, "FieldManagerConflict") || !value.Equal(before, after) {
				t.Fatalf("skipped %s\n%s\non\n%s\nbut the server makes it\n%s %s", how, value.Repr(body), value.Repr(before), value.Repr(after), outcome.refusal)
			}
		}
	})
	for _, how := range types {
		if skipped[how] == 0 {
			t.Errorf("no %s was skipped, so nothing was shown of it", how)
		}
	}
	t.Log("skipped:", skipped)
}

// withoutCounters drops what the server advances even for a write that its own
// normalisation undoes, such as 1.0 for 1 in a custom resource.
func withoutCounters(object *value.Map) *value.Map {
	entries := value.NewMap(0)
	for _, item := range object.List("metadata", "managedFields") {
		entry := item.(*value.Map)
		entries.Set(entry.String("manager")+" "+entry.String("operation"), entry.Without("time"))
	}
	return object.Without("metadata", "resourceVersion").Without("metadata", "generation").With(entries, "metadata", "managedFields")
}
