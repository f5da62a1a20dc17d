package jinja_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var seeds = []string{
	"a {{- s | upper ~ n }} {# c #}{% raw %}{{{% endraw %}\n",
	"{% for k, v in d.items() if v recursive %}{{ loop.index }}{{ loop([]) }}{% break %}{% else %}-{% endfor %}",
	"{% macro m(a, b=1) %}{{ caller(varargs) }}{% endmacro %}{% call(x) m(1, *l) %}{{ x }}{% endcall %}",
	"{% set ns = namespace(a=[]) %}{% set ns.a %}x{% endset %}{% do l.append(l) %}{{ ns }}{{ l[::-1] }}",
	"{% extends 'parent' %}{% block b scoped %}{{ super() }}{% endblock %}{% from 'parent' import m with context %}",
	"{% with a = {'k': (1, 2.5e3)} %}{% filter upper %}{{ a.k.0 is odd if not z else -n ** 2 }}{% endfilter %}{% endwith %}",
	"{{ s.center(9).rsplit(none, 1)[0].encode('utf-16').hex() }}{{ '%s' % word }}{{ range(1, 9, 2)[1:] }}{{ n.to_bytes(2) }}",
	"{{ '\xff' ~ \xff }}\xff{% include ['nope', 'parent'] ignore missing %}",
	"% for x in l:\n  {%+ if x -%} ## c\n{% endif %}\n% endfor",
}

// A host serves a few variables and one other template. Every filter returns its input.
type host struct{ budget jinja.Budget }

var variables = deep.Freeze(value.MapOf(
	"s", "shop", "n", 3, "z", nil, "l", value.NewList(1, "a"), "d", value.MapOf("k", value.NewList()), "word", taint.Data("{{ secret }}"),
))

func (h *host) Budget() *jinja.Budget                        { return &h.budget }
func (*host) VariableNames() []string                        { return nil }
func (*host) Global(string) (value.Value, bool)              { return nil, false }
func (*host) Inherit(local value.Value) (value.Value, error) { return local, nil }
func (*host) Finalize(v value.Value) (value.Value, error)    { return v, value.Defined(v) }
func (*host) Join(out *jinja.Output) (value.Value, error)    { return out.Text() }
func (h *host) Test(name string) (jinja.Filter, error)       { return h.Filter(name) }

func (*host) Variable(name string) (value.Value, bool, error) {
	v, found := variables.Get(name)
	return v, found, nil
}

func (*host) Filter(string) (jinja.Filter, error) {
	return jinja.Filter{Call: func(_ jinja.Host, input value.Value, _ []value.Value, _ *value.Map) (value.Value, error) {
		return input, nil
	}}, nil
}

func (h *host) Load(name string) (*jinja.Template, error) {
	if name != "parent" {
		return nil, &jinja.NotFound{Name: name}
	}
	return jinja.Parse("{% macro m() %}{{ s }}{% endmacro %}{% block b %}{{ n }}{% endblock %}", jinja.Options{Syntax: jinja.DefaultSyntax(), Library: h})
}

// optionsFor lets each bit of flags turn on one option.
func optionsFor(flags byte) jinja.Options {
	options := jinja.Options{Syntax: jinja.DefaultSyntax(), Form: jinja.Form(flags >> 6 % 3), Holes: true, RawStrings: flags&1 != 0}
	syntax := &options.Syntax
	syntax.Do, syntax.LoopControls = true, true
	syntax.TrimBlocks, syntax.LstripBlocks = flags&2 != 0, flags&4 != 0
	if flags&8 != 0 {
		syntax.LineStatement, syntax.LineComment = "%", "##"
	}
	return options
}

func addSeeds(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed, byte(0))
		f.Add(seed, byte(15))
	}
	f.Add("n > 1 and s is defined", byte(128))
}

func wantLocated(t *testing.T, err error) {
	t.Helper()
	if located, ok := errors.AsType[*jinja.Error](err); err != nil && (!ok || located.Line < 1 || located.Error() == "") {
		t.Errorf("the error has no place: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, source string, flags byte) {
		template, err := jinja.Parse(source, optionsFor(flags))
		if wantLocated(t, err); err != nil {
			return
		}
		for _, use := range template.Uses() {
			if use.Kind == jinja.UseVariable && !strings.Contains(source, use.Name) {
				t.Errorf("the variable %q is not in the source", use.Name)
			}
		}
	})
}

func FuzzRender(f *testing.F) {
	addSeeds(f)
	before := value.Repr(variables)
	f.Fuzz(func(t *testing.T, source string, flags byte) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		h := &host{budget: jinja.NewBudget(ctx)}
		options := optionsFor(flags)
		options.Library = h
		template, err := jinja.Parse(source, options)
		if err != nil {
			return
		}
		var holes []value.Value
		for range strings.Count(source, jinja.Hole) {
			holes = append(holes, taint.Data("1"))
		}
		if options.Form == jinja.Condition {
			_, err = template.Decide(h, holes, &jinja.State{})
		} else {
			err = template.Render(h, holes, &jinja.State{})
		}
		wantLocated(t, err)
		if after := value.Repr(variables); after != before {
			t.Errorf("the variables became %s", after)
		}
	})
}

func FuzzParseLiteral(f *testing.F) {
	for _, seed := range []string{`{'a': [1, -2.5, (None,)], "b": b'\xff'}`, "[1,\n 2] # c", `r'\d' '''x'''`, "0x_f, 1e9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, ok := jinja.ParseLiteral(text, nil)
		printed := value.Repr(v)
		if !ok || strings.Contains(printed, "inf") || strings.Contains(printed, `\udc`) { // neither reads back
			return
		}
		if again, ok := jinja.ParseLiteral(printed, nil); !ok || !value.Equal(v, again) {
			t.Errorf("%q gave %s, which reads back as %s", text, printed, value.Repr(again))
		}
	})
}
