package value_test

import (
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// marked shows the text of v that would never be evaluated «like this».
func marked(v value.Value) string {
	text, ok := v.(value.Text)
	if !ok {
		return value.Str(v)
	}
	var out strings.Builder
	for piece, authored := range text.Pieces() {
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
	data, unsafe := value.Data, value.Unsafe
	for name, c := range map[string]struct {
		got  value.Value
		want string
	}{
		"author alone":        {must(value.Operate("+", "a", "{{ b }}")), "a{{ b }}"},
		"data beside a tag":   {must(value.Operate("+", data("{{ 7 }}"), "-{{ 1 }}")), "«{{ 7 }}»-{{ 1 }}"},
		"two halves of a tag": {must(value.Operate("+", data("{"), data("{ 7 }}"))), "«{{ 7 }}»"},
		"unsafe taints all":   {must(value.Operate("+", unsafe("a"), "{{ 1 }}")), "«a{{ 1 }}»"},
		"repeated":            {must(value.Operate("*", data("{"), 2)), "«{{»"},
		"percent":             {must(value.Percent("%s-{{ 1 }}", data("{{ 1 }}"))), "«{{ 1 }}»-{{ 1 }}"},
		"data as the format":  {must(value.Percent(data("{{ %s }}"), "x")), "«{{ x }}»"},
		"format":              {must(value.Format("{}{{{{ 1 }}}}", []value.Value{data("{{")}, nil)), "«{{»{{ 1 }}"},
		"derived":             {value.Derive("N-{{ 1 }}", data("n"), "{{ 1 }}"), "«N-»{{ 1 }}"},
		"forged by data":      {value.Derive("{{ 1 }}{{ 1 }}", data("{{ 1 }}"), "{{ 1 }}"), "«{{ 1 }}{{ 1 }}»"},
		"forged in pieces":    {value.Derive("{{ 1 }}{{ 1 }}", data("{{ 1"), data(" }}"), "{{ 1 }}"), "«{{ 1 }}{{ 1 }}»"},
		"from a key":          {value.Derive("k", value.MapOf(data("k"), 1)), "«k»"},
		"one character":       {must(value.Iterate(data("{"))).([]value.Value)[0], "«{»"},
	} {
		if got := marked(c.got); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestMarkingSharesWhatNeedsNoChange(t *testing.T) {
	object := value.Freeze(value.MapOf(value.Unsafe("kind"), value.Unsafe("Pod")))
	result := value.MarkUnsafe(value.MapOf("result", object, "msg", "done")).(*value.Map)
	if result.Map("result") != object {
		t.Error("an object that was unsafe already was copied")
	}
	if traits := value.TraitsOf(result); traits != value.HasUnsafe {
		t.Errorf("traits are %b, want only HasUnsafe", traits)
	}
}
