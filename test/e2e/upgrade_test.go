package e2e_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

const refuseToShrink = `
- playbook_operator.core.fail_permanently: {msg: "cannot shrink from {{ ansible_operator_event.old.spec.size }}"}
  when: ansible_operator_event.old is not none and size < ansible_operator_event.old.spec.size
`

// The annotation, conditions, finalizer and ownership are format version 1, as the first release stored them.
func TestUpgradeFromFormatVersion1(t *testing.T) {
	a := newApp(t, "trackChanges: true, readyStatus: true, "+withFinalizer, sayChanges+refuseToShrink+keepChild)
	a.Write("roles/cleanup/tasks/main.yml", doNothing)
	const since = `lastTransitionTime: "2026-01-31T05:32:25Z"`
	store := func(name, spec, status string) {
		uid := a.Create("{apiVersion: $GROUP/v1, kind: App, metadata: {name: "+name+", finalizers: [$GROUP/cleanup]}, spec: {"+spec+"}}").String("metadata", "uid")
		a.Patch("App/"+name, `metadata: {annotations: {playbook-operator/last-handled: '{"version":1,"uid":"`+uid+`","labels":{},"spec":{"message":"hello","size":10}}'}}`)
		fingerprint := sha256.Sum256([]byte("['" + uid + "', False, {}, 1]"))
		a.PatchStatus("App/"+name, strings.ReplaceAll("status: "+status, "$FINGERPRINT", fmt.Sprintf("'%x'", fingerprint[:8])))
		a.Create(`{apiVersion: v1, kind: ConfigMap, data: {message: hello}, metadata: {name: ` + name + `,
			ownerReferences: [{apiVersion: $GROUP/v1, kind: App, name: ` + name + `, uid: ` + uid + `}]}}`)
	}
	const succeeded = `{observedGeneration: 1, phase: Ready, conditions: [
		{type: Running, status: "True", reason: Successful, message: Awaiting next reconciliation, ` + since + `,
			ansibleResult: {ok: 2, changed: 1, skipped: 1, failures: 0, completion: "2026-01-31T05:32:25.485443+00:00"}},
		{type: Successful, status: "True", reason: Successful, message: Last reconciliation succeeded, ` + since + `},
		{type: Failure, status: "False", reason: "", message: "", ` + since + `},
		{type: Ready, status: "True", reason: Successful, message: Last reconciliation succeeded, observedGeneration: 1, ` + since + `}]}`
	for _, name := range []string{"untouched", "edited", "deleted"} {
		store(name, "message: hello, size: 10", succeeded)
	}
	store("refused", "message: hello, size: 4", `{observedGeneration: 1, phase: Failed, conditions: [
		{type: Running, status: "False", reason: Running, message: Running reconciliation, `+since+`},
		{type: Failure, status: "True", reason: Failed, message: cannot shrink from 10, permanentFor: $FINGERPRINT, `+since+`},
		{type: Successful, status: "False", reason: "", message: "", `+since+`},
		{type: Ready, status: "False", reason: Failed, message: cannot shrink from 10, permanentFor: $FINGERPRINT, observedGeneration: 1, `+since+`}]}`)
	a.Patch("App/edited", "spec: {size: 12}")
	a.Delete("App/deleted")

	proxy := a.Proxy()
	operator := a.run()
	operator.Await("Task ended", "name", "untouched", "message", "resume:")
	operator.Await("Task ended", "name", "edited", "message", "update: change spec.size 10>12")
	a.AwaitGone("App/deleted")
	operator.AwaitMany(3, "Run succeeded")
	for _, write := range proxy.TakeWrites() {
		expectIn(t, "a write", write.Path, "/apps/")
	}
	expect(t, "the transition time", operatortest.Condition(a.Get("App/untouched"), "Successful").String("lastTransitionTime"), "2026-01-31T05:32:25Z")
	a.Patch("App/untouched", "spec: {size: 9}")
	a.AwaitField("App/untouched", "status.phase", "Failed")
	expect(t, "runs after a permanent failure", operator.Causes("refused"), "")
	a.Delete("ConfigMap/edited")
	a.AwaitField("ConfigMap/edited", "data.message", "hello")
}

func TestReplacedResourceDoesNotLookNew(t *testing.T) {
	for name, c := range map[string]struct {
		definition operatortest.Definition
		restart    bool
	}{
		"while the operator is down": {restart: true},
		"while it runs":              {},
		"with no status to keep it":  {definition: operatortest.Definition{NoStatusSubresource: true}},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAppOf(t, c.definition, "trackChanges: true", refuseToShrink)
			operator := a.run()
			a.add("shop", "size: 10")
			operator.Await("Run succeeded")
			record := a.Get("App/shop").String("metadata", "annotations", "playbook-operator/last-handled")
			if c.restart {
				operator.Stop()
			}
			a.Write("smaller.yaml", "apiVersion: $GROUP/v1\nkind: App\nmetadata: {name: shop, namespace: $NAMESPACE}\nspec: {size: 4}\n")
			if _, err := a.Plane.Kubectl(t.Context(), "replace", "--validate=false", "--filename="+a.Dir+"/smaller.yaml"); err != nil {
				t.Fatal(err)
			}
			if c.restart {
				a.run()
			}
			shop := a.awaitConditions("shop", afterFailure("cannot shrink from 10"))
			expect(t, "the restored record", shop.String("metadata", "annotations", "playbook-operator/last-handled"), record)
		})
	}
}
