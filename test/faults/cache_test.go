package faults_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestNothingIsMissedWhileWatchesAreDown(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*network){"dropped": (*network).Disconnect, "expired": (*network).expire} {
		t.Run(name, func(t *testing.T) {
			m := newMall(t)
			operator := m.runWith("edited")
			closed := m.add("closed", "")
			for _, name := range []string{"tampered", "robbed", "reborn", "untouched"} {
				m.add(name, "")
			}
			operator.AwaitMany(6, "Run succeeded")
			password := m.awaitRight("tampered")

			catchUp := m.network.lag("shops", "configmaps", "secrets")
			m.add("new", "")
			m.edit("edited", "goodbye")
			m.Delete("Shop/closed")
			m.Patch("ConfigMap/tampered", "data: {message: tampered}")
			m.Delete("ConfigMap/robbed")
			m.Patch("Shop/reborn", "metadata: {finalizers: null}")
			for _, kind := range []string{"Shop", "ConfigMap", "Secret"} {
				m.Delete(kind + "/reborn")
			}
			m.add("reborn", "")
			end(m.network)
			catchUp()

			for _, name := range []string{"new", "edited", "robbed", "reborn"} {
				m.awaitRight(name)
			}
			expect(t, "the password", m.awaitRight("tampered"), password)
			m.awaitClosed("closed", closed)
			expect(t, "runs of the resource that nothing happened to", operator.Causes("untouched"), "create")
		})
	}
}

// Each is a way to find a Shop's Secret, as the first of found.resources.
var lookups = map[string]string{
	"by name": `- {k8s_info: {kind: Secret, name: "{{ shop.name }}", namespace: $NAMESPACE}, register: found}`,
	"by label": `
- {k8s_info: {kind: Secret, namespace: $NAMESPACE, label_selectors: [for=shops]}, register: all}
- set_fact: {found: {resources: "{{ all.resources | selectattr('metadata.name', 'eq', shop.name) | list }}"}}`,
	"by field": `- {k8s_info: {kind: Secret, namespace: $NAMESPACE, field_selectors: ["metadata.name={{ shop.name }}"]}, register: found}`,
	"among all": `
- set_fact: {found: {resources: "{{ query('k8s', kind='Secret', namespace='$NAMESPACE') | selectattr('metadata.name', 'eq', shop.name) | list }}"}}`,
}

func (m *mall) choosePassword(name string) {
	m.t.Helper()
	m.Create("{apiVersion: v1, kind: Secret, metadata: {name: " + name + ", labels: {for: shops}}, stringData: {password: chosen}}")
}

func TestLaggingCacheCostsNoPassword(t *testing.T) {
	t.Parallel()
	// The message is among the Secret's labels, so that each edit writes the password too.
	_, rest, _ := strings.Cut(keepShop, "register: found")
	rest = strings.Replace(rest, `"{{ shop }}"`, `"{{ shop | combine({'labels': {'for': 'shops', 'message': message}}) }}"`, 1)
	for name, lookup := range lookups {
		t.Run(name, func(t *testing.T) {
			m := newMall(t)
			m.Write("roles/shop/tasks/main.yml", lookup+rest)
			m.runWith("first")
			m.edit("first", "again") // from now on the cache can answer a list
			m.awaitRight("first")
			defer m.network.lag("secrets")()

			m.add("generated", "")
			password := m.awaitRight("generated")
			m.edit("generated", "goodbye")
			expect(t, "a generated password", m.awaitRight("generated"), password)

			m.choosePassword("before")
			m.add("before", "")
			expect(t, "a password applied just before the resource", m.awaitRight("before"), "chosen")

			m.Patch("Secret/first", "stringData: {password: rotated}")
			m.edit("first", "goodbye")
			expect(t, "a password changed just before an edit", m.awaitRight("first"), "rotated")

			arrived, chosen := make(chan struct{}), make(chan struct{})
			m.network.inject(when(func(r *http.Request) bool { return isWrite(r) && strings.HasSuffix(r.URL.Path, "/secrets") },
				func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
					m.network.inject(nil)
					close(arrived)
					<-chosen
					forward.ServeHTTP(w, r)
				}))
			m.add("during", "")
			<-arrived
			m.choosePassword("during")
			close(chosen)
			expect(t, "a password applied between the look and the write", m.awaitRight("during"), "chosen")
		})
	}
}
