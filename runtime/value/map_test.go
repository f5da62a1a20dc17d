package value_test

import (
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestKeysAreEqualAsInPython(t *testing.T) {
	for _, padding := range []int{0, 100} { // a long map is indexed
		m := value.NewMap(0)
		for i := range padding {
			m.Set(-1-i, nil)
		}
		for _, key := range []value.Value{1, "1", true, 1.0, taint.Data("1"), value.NewTuple(1, "a"), value.NewTuple(true, "a"), nil} {
			m.Set(key, value.Repr(key))
		}
		for i := range padding {
			m.Delete(-1 - i)
		}
		if got, want := value.Repr(m), `{1: '1.0', '1': "'1'", (1, 'a'): "(True, 'a')", None: 'None'}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWithAndWithoutLeaveTheOriginal(t *testing.T) {
	original := deep.Freeze(value.MapOf("a", value.MapOf("b", 1, "c", 2)))
	changed := original.With(3, "x", "y").Without("a", "b").Without("a", "absent")
	if got := value.Repr(value.NewList(original, changed)); got != "[{'a': {'b': 1, 'c': 2}}, {'a': {'c': 2}, 'x': {'y': 3}}]" {
		t.Error(got)
	}
}

func TestACycleIsReportedNotFollowed(t *testing.T) {
	l := value.NewList()
	l.Append(l, l)
	if got := value.Repr(l); got != "[[...], [...]]" {
		t.Error(got)
	}
	_, jsonErr := codec.DumpJSON(l, codec.JSONStyle{})
	_, yamlErr := codec.DumpYAML(l, codec.YAMLStyle{})
	if deep.CheckDepth(l) == nil || jsonErr == nil || yamlErr == nil {
		t.Errorf("want errors, got %v and %v", jsonErr, yamlErr)
	}
}
