package value_test

import (
	"strconv"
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

func TestCopiesOfALongMapGrowApart(t *testing.T) {
	maps := []*value.Map{deep.EmptyMap}
	for i := range 60 {
		other, next := maps[i].Clone(), maps[i].Clone()
		other.Set("other", i)
		next.Set(strconv.Itoa(i), i)
		next.Set(i, i)
		if i%7 != 0 { // so that some are copies of one that is not frozen
			deep.Freeze(next)
		}
		maps = append(maps, next)
	}
	for size, m := range maps {
		for i := range maps {
			byText, _ := m.Get(strconv.Itoa(i))
			byNumber, found := m.Lookup(float64(i))
			if found != (i < size) || byText != byNumber || found && byText != i || m.Has("other") {
				t.Fatalf("%s has %v and %v under %d", value.Repr(m), byText, byNumber, i)
			}
		}
	}
}
