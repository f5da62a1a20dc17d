package testsuite

import (
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		want, got string
		// shown is "" for a match.
		shown string
	}{
		{"{a: 1}", "{a: 1.0, b: 2}", ""},
		{"{a: 1}", "{a: true}", "{a: true}"},
		{"{a: 1}", "{a: '1'}", "{a: '1'}"},
		{"{a: false}", "{}", "{}"},
		{"{a: {}}", "{}", "{}"},
		{"{a: {b: null}}", "{}", ""},
		{"{a: null}", "{a: ''}", "{a: ''}"},
		{"{a: []}", "{a: [{b: 1}]}", "{a: [{b: 1}]}"},
		{"[a, b]", "[b, a]", "[b, a]"},
		{"[a]", "[a, b]", "[a, b]"},
		{"['*']", "[get]", "[get]"},
		{"[{$contains: a.c}, b]", "[xa.cx, b]", ""},
		{"{$contains: a.c}", "abc", "abc"},
		{"{$matches: '^1$'}", "1", "1"},
		{"[{a: 1}, {a: 1, b: 2}]", "[{a: 1, b: 2}, {c: 3}, {a: 1}]", ""},
		{"[{a: 1}, {a: 1}]", "[{a: 1}]", "[{a: 1}]"},
		{"[{name: b, port: 1}]", "[{name: a, port: 1}, {name: b, port: 2, other: 3}]", "[{name: b, port: 2}]"},
	} {
		parse := func(text string) value.Value {
			v, err := codec.ParseYAML(text)
			if err != nil {
				t.Fatal(err)
			}
			return v
		}
		shown, ok := match(parse(c.want), parse(c.got))
		if ok != (c.shown == "") || !ok && value.Repr(shown) != value.Repr(parse(c.shown)) {
			t.Errorf("%s against %s: got %t, showing %s", c.want, c.got, ok, value.Repr(shown))
		}
	}
}
