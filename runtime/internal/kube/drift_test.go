package kube

import (
	"fmt"
	"testing"
)

func TestChangedFields(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"spec":{"a":1,"b":2}}`, `{"spec":{"a":1,"c":2}}`, "[spec.b spec.c]"},
		{`{"spec":{}}`, `{"spec":{"a":{"b":1}}}`, "[spec.a.b]"},
		{`{"spec":{"l":[{"a":1},{"a":2}]}}`, `{"spec":{"l":[{"a":1},{"a":3}]}}`, "[spec.l[1].a]"},
		{`{"spec":{"l":[1]}}`, `{"spec":{"l":[1,2]}}`, "[spec.l]"},
		{`{"spec":{"status":1}}`, `{"spec":{"status":2}}`, "[spec.status]"},
		{`{"metadata":{"resourceVersion":"1"},"status":{"a":1}}`, `{"kind":"A","metadata":{"resourceVersion":"2","managedFields":[]},"status":{}}`, "[]"},
	} {
		if got := fmt.Sprint(compare([]byte(c.before), []byte(c.after)).fields()); got != c.want {
			t.Errorf("%s to %s: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestManagerIsWhoHoldsTheField(t *testing.T) {
	const managed = `[
		{"manager":"autoscaler","subresource":"scale","fieldsV1":{"f:spec":{"f:replicas":{}}}},
		{"manager":"older","time":"2026-01-01T00:00:00Z","fieldsV1":{"f:spec":{"f:template":{}}}},
		{"manager":"newer","time":"2026-01-02T00:00:00Z","fieldsV1":{"f:spec":{"f:template":{}}}},
		{"manager":"kubelet","subresource":"status","time":"2026-01-03T00:00:00Z","fieldsV1":{"f:status":{}}},
		{"manager":"playbook-operator","time":"2026-01-04T00:00:00Z","fieldsV1":{"f:spec":{"f:template":{}}}}]`
	for field, want := range map[string]string{"replicas": "autoscaler", "template": "newer"} {
		if got := managerOf([]byte(managed), []string{"spec", field}); got != want {
			t.Errorf("%s: got %s, want %s", field, got, want)
		}
	}
}
