package taint_test

import (
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// marked shows the text of v that would never be evaluated «like this».
func marked(v value.Value) string {
	text, ok := v.(value.Text)
	if !ok {
		return value.Str(v)
	}
	var out strings.Builder
	for piece, authored := range taint.Pieces(text) {
		if !authored {
			piece = "«" + piece + "»"
		}
		out.WriteString(piece)
	}
	return out.String()
}

func TestTaintFollowsText(t *testing.T) {
	must := func(v value.Value, err error) value.Value {
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	data, unsafe := taint.Data, taint.Unsafe
	for name, c := range map[string]struct {
		got  value.Value
		want string
	}{
		"author alone":        {must(py.Operate("+", "a", "{{ b }}")), "a{{ b }}"},
		"data beside a tag":   {must(py.Operate("+", data("{{ 7 }}"), "-{{ 1 }}")), "«{{ 7 }}»-{{ 1 }}"},
		"two halves of a tag": {must(py.Operate("+", data("{"), data("{ 7 }}"))), "«{{ 7 }}»"},
		"unsafe taints all":   {must(py.Operate("+", unsafe("a"), "{{ 1 }}")), "«a{{ 1 }}»"},
		"repeated":            {must(py.Operate("*", data("{"), 2)), "«{{»"},
		"percent":             {must(py.Percent("%s-{{ 1 }}", data("{{ 1 }}"))), "«{{ 1 }}»-{{ 1 }}"},
		"data as the format":  {must(py.Percent(data("{{ %s }}"), "x")), "«{{ x }}»"},
		"format":              {must(py.Format("{}{{{{ 1 }}}}", []value.Value{data("{{")}, nil)), "«{{»{{ 1 }}"},
		"derived":             {taint.Derive("N-{{ 1 }}", data("n"), "{{ 1 }}"), "«N-»{{ 1 }}"},
		"forged by data":      {taint.Derive("{{ 1 }}{{ 1 }}", data("{{ 1 }}"), "{{ 1 }}"), "«{{ 1 }}{{ 1 }}»"},
		"forged in pieces":    {taint.Derive("{{ 1 }}{{ 1 }}", data("{{ 1"), data(" }}"), "{{ 1 }}"), "«{{ 1 }}{{ 1 }}»"},
		"from a key":          {taint.Derive("k", value.MapOf(data("k"), 1)), "«k»"},
		"one character":       {must(py.Iterate(data("{"))).([]value.Value)[0], "«{»"},
	} {
		if got := marked(c.got); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestMarkingSharesWhatNeedsNoChange(t *testing.T) {
	object := deep.Freeze(value.MapOf(taint.Unsafe("kind"), taint.Unsafe("Pod")))
	result := taint.MarkUnsafe(value.MapOf("result", object, "msg", "done")).(*value.Map)
	if result.Map("result") != object {
		t.Error("an object that was unsafe already was copied")
	}
	if traits := deep.TraitsOf(result); traits != trait.HasUnsafe|trait.HasReadBack {
		t.Errorf("traits are %b, want only those of unsafe text", traits)
	}
}
