package faults_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

const shopDefinition = "apiextensions.k8s.io/v1 CustomResourceDefinition/shops.$GROUP"

// redefine gives a CRD another schema.
func (m *mall) redefine(definition, schema string) {
	m.t.Helper()
	m.Patch(definition, "spec: {versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: "+schema+"}}]}")
}

// specWith returns a schema that keeps every field, and has these properties in its spec.
func specWith(properties string) string {
	const open = "type: object, x-kubernetes-preserve-unknown-fields: true"
	return "{" + open + ", properties: {spec: {" + open + ", properties: {" + properties + "}}}}"
}

// The operator has no right on CRDs, and nobody touches the Shop after the upgrades.
func TestCRDsAreUpgraded(t *testing.T) {
	m := newMall(t)
	m.allow("shops, shops/status, parts, secrets, configmaps, events")
	m.Define(operatortest.Definition{Kind: "Part", Subgroup: "parts", Schema: "{type: object, properties: {spec: {type: object}}}"})
	m.Write("roles/shop/tasks/main.yml", keepShop+`
- {k8s_info: {api_version: parts.$GROUP/v1, kind: Part, name: "{{ shop.name }}", namespace: $NAMESPACE}, register: read}
- k8s_status: {status: {edition: "{{ edition | default('none') }}", colour: "{{ read.resources[0].spec.colour | default('none') }}"}}
`)
	operator := m.run()
	m.add("shop", "part: true")
	operator.Await("Run succeeded")
	m.edit("shop", "goodbye") // this run patches the Part, and remembers that to be in vain
	operator.AwaitMany(2, "Run succeeded")
	expect(t, "the pruned message", m.Get(parts+"/shop").String("spec", "message"), "")

	m.redefine(partDefinition, specWith(""))
	m.AwaitField(parts+"/shop", "spec.message", "goodbye")
	m.redefine(partDefinition, specWith("colour: {type: string, default: red}"))
	m.AwaitField("Shop/shop", "status.colour", "red")
	m.redefine(shopDefinition, specWith("edition: {type: string, default: second}"))
	m.AwaitField("Shop/shop", "status.edition", "second")
}

func isListOf(resource string) func(*http.Request) bool {
	return func(r *http.Request) bool { return r.Method == http.MethodGet && path.Base(r.URL.Path) == resource }
}

func TestThrottledListGoesOnFromItsPage(t *testing.T) {
	m := newMall(t)
	for i := range 3 {
		m.add(shopName(i), "")
	}
	var mu sync.Mutex
	var pages []string
	m.network.inject(when(isListOf("shops"), func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		query := r.URL.Query()
		query.Set("limit", "1")
		r.URL.RawQuery = query.Encode()
		mu.Lock()
		defer mu.Unlock()
		page := query.Get("continue")
		isNew := !slices.Contains(pages, page)
		if pages = append(pages, page); isNew && page != "" {
			refuse(http.StatusTooManyRequests, "TooManyRequests")(w, r, forward)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	m.run()
	mu.Lock()
	second := slices.IndexFunc(pages, func(page string) bool { return page != "" })
	expect(t, "the request after a refused page", pages[second+1], pages[second])
	mu.Unlock()
	for i := range 3 {
		m.awaitRight(shopName(i))
	}
}

var listVersion = regexp.MustCompile(`"metadata":\{("continue":"",)?"resourceVersion":"\d+"\}`)

// OpenShift lists its Projects like this.
func withoutListVersion(w http.ResponseWriter, r *http.Request, forward http.Handler) {
	r.Header.Del("Accept-Encoding")
	answer := httptest.NewRecorder()
	forward.ServeHTTP(answer, r)
	w.WriteHeader(answer.Code)
	body := listVersion.ReplaceAll(answer.Body.Bytes(), []byte(`"metadata":{}`))
	if answer.Code == http.StatusOK && bytes.Equal(body, answer.Body.Bytes()) {
		panic("the list has kept its version")
	}
	_, _ = w.Write(body)
}

func TestListsWithoutAVersionAreWatched(t *testing.T) {
	m := newMall(t)
	m.network.inject(when(func(r *http.Request) bool { return isListOf("shops")(r) || isListOf("configmaps")(r) }, withoutListVersion))
	m.runWith("shop")
	m.Patch("ConfigMap/shop", "data: {message: tampered}")
	m.awaitRight("shop")
	m.Delete("ConfigMap/shop")
	m.awaitRight("shop")
	m.edit("shop", "goodbye")
	m.awaitRight("shop")
}

func TestEtcdIsRestored(t *testing.T) {
	m := newLoneMall(t)
	m.bypassNetwork()
	operator := m.runWith("edited")
	revived := m.add("revived", "")
	m.awaitRight("revived")
	restore, err := m.Plane.Backup()
	must(t, err)
	m.AwaitServed("Shop")

	for i := range 200 { // more versions than the rest of the test uses
		m.Patch("ServiceAccount/operator", fmt.Sprintf("metadata: {labels: {count: n%d}}", i))
	}
	m.edit("edited", "lost")
	m.Delete("Shop/revived")
	m.awaitRight("edited")
	m.awaitClosed("revived", revived)
	must(t, restore())
	m.AwaitServed("Shop")
	expect(t, "the restored message", m.Get("Shop/edited").String("spec", "message"), "hello")

	m.edit("edited", "goodbye") // under the generation that "lost" had
	m.add("new", "")
	m.Delete("ConfigMap/revived")
	for _, name := range []string{"edited", "new", "revived"} {
		m.awaitRight(name)
	}
	m.Patch("ConfigMap/edited", "data: {message: tampered}")
	m.awaitRight("edited")
	operator.Stop()
}
