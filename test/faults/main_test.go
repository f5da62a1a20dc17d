// Package faults_test runs the playbook-operator binary against a real API
// server while things go wrong, and checks that every resource ends up right.
//
// The chaos run and the soak need the build tag "long", which make test-race,
// make chaos and make soak give.
package faults_test

import (
	"crypto/sha256"
	"encoding/base64"
	"flag"
	"fmt"
	"log"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them can run at once than there are CPUs.
	if err := flag.Set("test.parallel", "8"); err != nil {
		log.Fatal(err)
	}
	controlplane.Main(m)
}

// A Shop has a Secret with a password that is generated once, a ConfigMap with
// its message and that password's digest, and, with spec.part, a Part. Its
// finalizer deletes them, and leaves a receipt in the sandbox's namespace.
// spec.gate and spec.exitGate stop a run halfway, until a ServiceAccount of that name exists.
const (
	watches = "- {group: $GROUP, version: v1, kind: Shop, role: shop, finalizer: {name: $GROUP/close, role: close}}\n"

	keepShop = `
- k8s_info: {kind: Secret, name: "{{ shop.name }}", namespace: "{{ shop.namespace }}"}
  register: found
- set_fact:
    password: "{{ found.resources[0].data.password | b64decode if found.resources else lookup('password', '/dev/null') }}"
- k8s:
    definition: {kind: Secret, metadata: "{{ shop }}", stringData: {password: "{{ password }}"}}
- k8s_info: {kind: ServiceAccount, name: "{{ gate }}", namespace: $NAMESPACE, wait: true, wait_timeout: 600, wait_sleep: 1}
  when: gate is defined
- k8s:
    definition: {kind: ConfigMap, metadata: "{{ shop }}", data: {message: "{{ message }}", digest: "{{ password | hash('sha256') }}"}}
- k8s:
    definition: {apiVersion: parts.$GROUP/v1, kind: Part, metadata: "{{ shop }}", spec: {message: "{{ message }}"}}
  when: part | default(false)
- k8s_status: {status: {message: "{{ message }}"}}
`
	closeShop = `
- k8s: {state: absent, definition: {kind: ConfigMap, metadata: "{{ shop }}"}}
- k8s_info: {kind: ServiceAccount, name: "{{ exit_gate }}", namespace: $NAMESPACE, wait: true, wait_timeout: 600, wait_sleep: 1}
  when: exit_gate is defined
- k8s: {state: absent, definition: {kind: Secret, metadata: "{{ shop }}"}}
- k8s: {state: absent, definition: {apiVersion: parts.$GROUP/v1, kind: Part, metadata: "{{ shop }}"}}
  when: part | default(false)
- k8s: {kind: ConfigMap, name: "receipt-{{ lookup('vars', '_$NAMESPACE_example_com_shop').metadata.uid }}", namespace: $NAMESPACE}
`
	shopDefaults = `shop: "{{ ansible_operator_meta }}"`

	partDefinition = "apiextensions.k8s.io/v1 CustomResourceDefinition/parts.parts.$GROUP"
	parts          = "parts.$GROUP/v1 Part"
)

// A mall is a project for Shops, whose operators reach the cluster through a network.
type mall struct {
	*operatortest.Sandbox
	network *network
	t       *testing.T
}

// newMall starts a parallel test.
func newMall(t *testing.T) *mall {
	t.Helper()
	t.Parallel()
	return newLoneMall(t)
}

// newLoneMall is for a test that disturbs the whole control plane. Its operators
// watch all namespaces, with rights that allow can take away.
func newLoneMall(t *testing.T) *mall {
	t.Helper()
	m := &mall{Sandbox: operatortest.NewSandbox(t), t: t}
	m.Env = []string{"ANSIBLE_GATHERING=explicit"}
	m.Write("watches.yaml", watches)
	for role, tasks := range map[string]string{"shop": keepShop, "close": closeShop} {
		m.Write("roles/"+role+"/tasks/main.yml", tasks)
		m.Write("roles/"+role+"/defaults/main.yml", shopDefaults)
	}
	m.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: operator}}")
	m.Create("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NAMESPACE}}")
	m.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NAMESPACE},
  roleRef: {kind: ClusterRole, name: $NAMESPACE}, subjects: [{kind: ServiceAccount, name: operator, namespace: $NAMESPACE}]}`)
	m.allow(everything)
	m.Define(operatortest.Definition{Kind: "Shop"})
	m.network = m.newNetwork()
	return m
}

const everything = `"*"`

// allow sets the resources on which operators have any rights.
func (m *mall) allow(resources string) {
	m.t.Helper()
	m.Patch("ClusterRole/$NAMESPACE", `rules: [{apiGroups: ["*"], verbs: ["*"], resources: [`+resources+`]}]`)
}

func (m *mall) defineParts() {
	m.t.Helper()
	m.Define(operatortest.Definition{Kind: "Part", Subgroup: "parts"})
}

// run starts an operator, and waits until what happens next is news to it.
func (m *mall) run(flags ...string) *operatortest.Operator {
	m.t.Helper()
	operator := m.Start(flags...)
	operator.Await("Starting workers")
	return operator
}

// runWith is run, and then a first Shop, so that the children's watches are up.
func (m *mall) runWith(name string, flags ...string) *operatortest.Operator {
	m.t.Helper()
	operator := m.run(flags...)
	m.add(name, "")
	m.awaitRight(name)
	operator.Await("Run succeeded", "name", name)
	return operator
}

// add returns the new Shop's UID.
func (m *mall) add(name, spec string) string {
	m.t.Helper()
	return uidOf(m.Create(fmt.Sprintf("{apiVersion: $GROUP/v1, kind: Shop, metadata: {name: %s}, spec: {message: hello, %s}}", name, spec)))
}

func (m *mall) edit(name, message string) {
	m.t.Helper()
	m.Patch("Shop/"+name, "spec: {message: "+message+"}")
}

func (m *mall) open(gate string) {
	m.t.Helper()
	m.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: " + gate + "}}")
}

// awaitRight waits until a Shop and its children are as its spec asks, and returns its password.
func (m *mall) awaitRight(name string) string {
	m.t.Helper()
	var flaw string
	defer func() {
		if flaw != "" {
			m.t.Log(name + ": " + flaw)
		}
	}()
	operatortest.Eventually(m.t, name+" is right", func() bool {
		flaw = flawOf(m.Get("Shop/"+name), func(kind string) *value.Map { return m.Get(kind + "/" + name) })
		return flaw == ""
	})
	return passwordOf(m.Get("Secret/" + name))
}

// flawOf says what is wrong with a Shop, or returns "".
func flawOf(shop *value.Map, child func(kind string) *value.Map) string {
	message := shop.String("spec", "message")
	switch {
	case shop.Bool("metadata", "deletionTimestamp"):
		return "it is still being deleted: " + value.Repr(shop.Dig("status"))
	case operatortest.Condition(shop, "Successful").String("status") != "True" || shop.String("status", "message") != message:
		return "its status is " + value.Repr(shop.Dig("status"))
	case len(shop.List("metadata", "finalizers")) != 1:
		return "its finalizers are " + value.Repr(shop.Dig("metadata", "finalizers"))
	}
	secret, config := child("Secret"), child("ConfigMap")
	switch {
	case passwordOf(secret) == "":
		return "it has no password"
	case ownerOf(config) != uidOf(shop) || config.String("data", "message") != message:
		return "its ConfigMap is " + value.Repr(config)
	case config.String("data", "digest") != fmt.Sprintf("%x", sha256.Sum256([]byte(passwordOf(secret)))):
		return "its ConfigMap was made from another password"
	}
	if shop.Bool("spec", "part") {
		if part := child(parts); ownerOf(part) != uidOf(shop) || part.String("spec", "message") != message {
			return "its Part is " + value.Repr(part)
		}
	}
	return ""
}

// awaitClosed waits until a Shop is gone, and checks that its finalizer ran to the end.
func (m *mall) awaitClosed(name, uid string) {
	m.t.Helper()
	m.AwaitGone("Shop/" + name)
	expect(m.t, name+" has its receipt", m.Get("ConfigMap/receipt-"+uid) != nil, true)
	expect(m.t, name+" has left children", m.Get("Secret/"+name) != nil || m.Get("ConfigMap/"+name) != nil, false)
}

func shopName(number int) string { return fmt.Sprint("shop-", number) }

func uidOf(object *value.Map) string { return object.String("metadata", "uid") }

// ownerOf returns the UID of an object's only owner, or "".
func ownerOf(object *value.Map) string {
	if owners := object.List("metadata", "ownerReferences"); len(owners) == 1 {
		return owners[0].(*value.Map).String("uid")
	}
	return ""
}

func passwordOf(secret *value.Map) string {
	password, _ := base64.StdEncoding.DecodeString(secret.String("data", "password")) // the server has checked it
	return string(password)
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
