package e2e_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

// housekeeping does what the large public operators do on every run: it finds out
// what kind of cluster this is, and removes what earlier versions have left.
const housekeeping = `
- k8s_cluster_info:
  register: cluster
- set_fact: {openshift: "{{ 'route.openshift.io' in lookup('k8s', cluster_info='api_groups') }}"}
- k8s_cluster_info:
- k8s_info: {api_version: "{{ item }}", kind: Route}
  loop: [route.openshift.io/v1, v1]
- k8s: {state: absent, api_version: v1, kind: ConfigMap, namespace: $NAMESPACE, name: "old-{{ item }}", wait: "{{ item == 0 }}"}
  loop: "{{ range(10) }}"
- k8s:
    definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: shop, namespace: $NAMESPACE}, data: {versions: "{{ 'apps/v1' in cluster.apis }}!"}}
`

func TestASettledRunOnlyAsksWhetherTheAPIHasChanged(t *testing.T) {
	a := newApp(t, "reconcilePeriod: 50ms", housekeeping)
	proxy := a.Proxy()
	a.run()
	a.add("shop", "")
	awaitRequests := func(want string) {
		t.Helper()
		var paths []string
		operatortest.Eventually(t, "the operator asks for "+want, func() bool {
			for _, request := range proxy.Take() {
				paths = append(paths, request.Path)
			}
			return strings.Contains(strings.Join(paths, " "), want)
		})
	}
	awaitRequests("/apis /apis /apis")

	proxy.Disconnect() // as an upgrade would
	awaitRequests("/version")
	awaitRequests("/apis /apis /apis")
	a.Patch("App/shop", "spec: {edited: true}")
	awaitRequests("/version")

	a.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: old-3}}")
	a.AwaitGone("ConfigMap/old-3")
}

func TestALaggingWatchSparesNothingThatARunCouldKnowOf(t *testing.T) {
	a := newApp(t, "reconcilePeriod: 50ms", `
- k8s: {state: absent, api_version: v1, kind: ConfigMap, namespace: $NAMESPACE, name: before}
- k8s_info: {api_version: v1, kind: Secret, namespace: $NAMESPACE, name: gate}
  register: gate
- {command: "true", when: gate.resources}
- k8s: {state: absent, api_version: v1, kind: ConfigMap, namespace: $NAMESPACE, name: after}
`)
	proxy := a.Proxy()
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if !r.URL.Query().Has("watch") || !strings.HasSuffix(r.URL.Path, "/configmaps") {
			forward.ServeHTTP(w, r)
			return
		}
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	operator := a.run()
	a.add("shop", "")
	operatortest.Eventually(t, "the watch has begun", func() bool {
		return slices.ContainsFunc(proxy.Take(), func(r operatortest.Request) bool { return r.Watch && strings.HasSuffix(r.Path, "/configmaps") })
	})
	operator.Await("Run started", "cause", "periodic")

	a.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: before}}")
	a.Patch("App/shop", "spec: {edited: true}")
	a.AwaitGone("ConfigMap/before")

	a.open("gate") // from here on, the run's program may have made anything
	a.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: after}}")
	a.AwaitGone("ConfigMap/after")
}
