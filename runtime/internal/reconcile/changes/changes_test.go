package changes_test

import (
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/changes"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var withPassword = (*openapi.Schema)(value.NewMap(0).With("password", "properties", "spec", "properties", "key", "format"))

// resource returns a resource with the given spec, which carries record.
func resource(t *testing.T, spec, record string) *value.Map {
	t.Helper()
	parsed, err := codec.ParseYAML("{metadata: {uid: first}, spec: " + spec + "}")
	if err != nil {
		t.Fatal(err)
	}
	return parsed.(*value.Map).With(record, "metadata", "annotations", changes.Annotation)
}

func record(t *testing.T, object *value.Map, schema *openapi.Schema) string {
	t.Helper()
	text, err := compare(object, schema).Record()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func diff(c *changes.Comparison) string {
	var parts []string
	for _, item := range c.Diff {
		entry := item.(*value.Map)
		parts = append(parts, entry.String("op")+" "+strings.Join(entry.Strings("path"), ".")+" "+value.Repr(entry.Dig("old"))+" "+value.Repr(entry.Dig("new")))
	}
	return strings.Join(parts, "; ")
}

func TestDiff(t *testing.T) {
	for _, test := range []struct{ before, after, want string }{
		{"{a: 1, b: [{c: 2, d: 3}]}", "{b: [{d: 3, c: 2}], a: 1}", ""},
		{"{a: {b: 1, c: 2}}", "{a: {b: 3, d: 4}}", "change spec.a.b 1 3; remove spec.a.c 2 None; add spec.a.d None 4"},
		{"{a: [1, 2]}", "{a: [1]}", "change spec.a [1, 2] [1]"},
		{"{a: 1, b: {}}", "{a: true, b: x}", "change spec.a 1 True; change spec.b {} 'x'"},
		{"null", "{a: null}", "add spec.a None None"},
		{"{key: secret, a: 1}", "{key: secret, a: 2}", "change spec.a 1 2"},
		{"{key: secret}", "{key: other}", "change spec.key '********' 'other'"},
	} {
		stored := record(t, resource(t, test.before, ""), withPassword)
		if got := diff(compare(resource(t, test.after, stored), withPassword)); got != test.want || strings.Contains(stored, "secret") {
			t.Errorf("from %s to %s: got %q, want %q; the record is %s", test.before, test.after, got, test.want, stored)
		}
	}
}

func TestRecordNeverNests(t *testing.T) {
	first := record(t, resource(t, "{a: 1}", ""), nil)
	if second := record(t, resource(t, "{a: 1}", first), nil); second != first {
		t.Errorf("the record grew from %s to %s", first, second)
	}
}

func TestDeclaringAPasswordIsNoChange(t *testing.T) {
	stored := record(t, resource(t, "{key: secret}", ""), nil)
	if got := diff(compare(resource(t, "{key: secret}", stored), withPassword)); got != "" {
		t.Errorf("the diff is %s", got)
	}
}

func TestRecordsThatDoNotCount(t *testing.T) {
	for stored, unreadable := range map[string]bool{
		`{"version": 1, "uid": "another", "spec": {"a": 1}}`: false,
		`{"version": 2, "uid": "first", "spec": {"a": 1}}`:   true,
		`[1`: true,
	} {
		c := compare(resource(t, "{a: 1}", stored), nil)
		if c.Old != nil || diff(c) != "add spec.a None 1" || (c.Unreadable != nil) != unreadable {
			t.Errorf("%s: the diff is %q, and the problem %v", stored, diff(c), c.Unreadable)
		}
	}
}

func TestRecordedTextIsNeverEvaluated(t *testing.T) {
	stored := record(t, resource(t, `{"{{ 1 }}": "{{ 2 }}"}`, ""), nil)
	c := compare(resource(t, `{a: "{{ 3 }}"}`, stored), nil)
	if deep.TraitsOf(value.NewList(c.Old, c.New, value.NewList(c.Diff...)))&trait.HasTemplate != 0 {
		t.Error("the comparison holds a template")
	}
}

func compare(object *value.Map, schema *openapi.Schema) *changes.Comparison {
	return changes.Compare(object, object.String("metadata", "annotations", changes.Annotation), schema)
}
