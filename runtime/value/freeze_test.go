package value_test

import (
	"testing"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestTraitsFollowChangesToAnExtendedContainer(t *testing.T) {
	expect := func(what string, v value.Value, want value.Traits) {
		t.Helper()
		if got := value.TraitsOf(v); got != want {
			t.Errorf("%s: got the traits %b, want %b", what, got, want)
		}
	}
	list, dict := value.NewList(value.Unsafe("u")), value.MapOf(0, value.Unsafe("u"))
	for i := 1; i < 100; i++ {
		list.Append(i)
		dict.Set(i, i)
	}

	sum, err := value.Operate("+", value.Freeze(list), value.NewList(value.Data("d")))
	if err != nil {
		t.Fatal(err)
	}
	expect("a sum", sum, value.HasUnsafe|value.HasData)
	sum.(*value.List).SetItems([]value.Value{"a"})
	expect("a sum with other items", sum, value.HasAuthored)

	value.Freeze(dict)
	expect("a further key", dict.With(1, "a"), value.HasUnsafe|value.HasAuthored)
	replaced, deleted := dict.Clone(), dict.Clone()
	replaced.Set(0, value.Data("d"))
	expect("a replaced value", replaced, value.HasData)
	deleted.Delete(0)
	deleted.Set("a", 1)
	expect("a deleted key", deleted, value.HasAuthored)
	expect("a rebuilt map", value.MarkAuthored(dict), value.HasAuthored)
}
