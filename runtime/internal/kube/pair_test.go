package kube_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const dnsService = `{apiVersion: v1, kind: Service, metadata: {name: dns},
  spec: {clusterIP: None, ports: [{name: t, port: 53}, {name: u, port: 53, protocol: UDP}]}}`

func targetPorts(service *value.Map) map[string]value.Value {
	targets := map[string]value.Value{}
	for _, item := range service.List("spec", "ports") {
		port, _ := item.(*value.Map)
		targets[port.String("name")] = port.Dig("targetPort")
	}
	return targets
}

func TestPairedListKeepsAConcurrentItem(t *testing.T) {
	w := newWorld(t)
	ref := w.create(w.user, dnsService)
	o := w.connect(w.plane.Config, kube.Options{})
	race := sync.OnceFunc(func() {
		w.must(w.user.Patch(t.Context(), ref, plugin.StrategicMergePatch, w.yaml(`spec: {ports: [{name: w, port: 80}]}`), plain))
	})
	o.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method == http.MethodPatch {
			race()
		}
		return next.RoundTrip(request)
	})
	body := w.yaml(`spec: {ports: [{port: 53, protocol: UDP, targetPort: 5353}]}`)
	after := w.must(o.anonymous().Patch(t.Context(), ref, plugin.StrategicMergePatch, body, plain))
	w.equal("ports", targetPorts(after), "map[t:53 u:5353 w:80]")
}

// Previews work out a server-side apply by themselves.
func TestResultOfAnApplyKeepsBothProtocols(t *testing.T) {
	w := newWorld(t)
	ref := w.create(w.user, dnsService)
	write := patch.Write{Kind: ref.Kind, Type: plugin.ApplyPatch, Body: w.yaml(dnsService)}
	w.equal("ports", targetPorts(w.must(write.Result(w.get(w.user, ref)))), "map[t:53 u:53]")
}
