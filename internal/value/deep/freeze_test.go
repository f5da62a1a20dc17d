package deep_test

import (
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestTraitsFollowChangesToAnExtendedContainer(t *testing.T) {
	expect := func(what string, v value.Value, want trait.Traits) {
		t.Helper()
		if got := deep.TraitsOf(v); got != want {
			t.Errorf("%s: got the traits %b, want %b", what, got, want)
		}
	}
	list, dict := value.NewList(taint.Unsafe("u")), value.MapOf(0, taint.Unsafe("u"))
	for i := 1; i < 100; i++ {
		list.Append(i)
		dict.Set(i, i)
	}

	sum, err := py.Operate("+", deep.Freeze(list), value.NewList(taint.Data("d")))
	if err != nil {
		t.Fatal(err)
	}
	expect("a sum", sum, trait.HasUnsafe|trait.HasReadBack|trait.HasData)
	sum.(*value.List).SetItems([]value.Value{"a"})
	expect("a sum with other items", sum, trait.HasAuthored)

	deep.Freeze(dict)
	expect("a further key", dict.With(1, "a"), trait.HasUnsafe|trait.HasReadBack|trait.HasAuthored)
	replaced, deleted := dict.Clone(), dict.Clone()
	replaced.Set(0, taint.Data("d"))
	expect("a replaced value", replaced, trait.HasData)
	deleted.Delete(0)
	deleted.Set("a", 1)
	expect("a deleted key", deleted, trait.HasAuthored)
	expect("a rebuilt map", deep.Rebuild(dict, func(value.Value) bool { return true }, func(leaf value.Value) value.Value { return value.Str(leaf) }), trait.HasAuthored)
}
