package templar_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestErrorsReadLikeACompilers(t *testing.T) {
	scope := scopeOf(
		"replica_count", 1, "spec", value.MapOf("password", "hunter2"), "url", "http://{{ hots }}", "host", "h",
		"a", "{{ b }}", "b", value.NewList("{{ a }}"),
	)
	for template, want := range map[string]string{
		"{{ replicaCount }}":                       "in `{{ replicaCount }}`: 'replicaCount' is undefined; did you mean 'replica_count'?",
		"{{ spec.pasword.x }}":                     "in `{{ spec.pasword.x }}`: 'dict object' has no attribute 'pasword'; did you mean 'password'?",
		"{{ url }}":                                "in `{{ url }}`: variable 'url': in `{{ hots }}`: 'hots' is undefined; did you mean 'host'?",
		"{% set total = 1 %}\n{{ totl }}":          "line 2: in `{{ totl }}`: 'totl' is undefined; did you mean 'total'?",
		"{{ spec.password.splt() }}":               "in `{{ spec.password.splt() }}`: 'str object' has no attribute 'splt'; did you mean 'split'?",
		"{{ spec.password.split(1) }}":             "in `{{ spec.password.split(1) }}`: split(): 'sep' must be a string, not int",
		"{{ spec | lenght }}":                      "in `{{ spec | lenght }}`: no filter named 'lenght'; did you mean 'length'?",
		"{% if 0 %}{% elif spec > 1 %}{% endif %}": "in `{% elif spec > 1 %}`: cannot order 'dict' and 'int'",
		"{% for x in spec %}{% endfro %}":          "in `{% endfro %}`: unknown tag 'endfro'; did you mean 'endfor'?",
		"{% if a %}\n":                             "in `{% if a %}`: missing the endif tag",
		"{{ a }}":                                  "in `{{ a }}`: recursive loop detected: the variable 'a' is defined by itself (a -> b -> a)",
	} {
		if _, err := scope.Template(template); err == nil || err.Error() != want {
			t.Errorf("%s:\n got %v\nwant %s", template, err, want)
		}
	}
}

func TestCausesStayReachable(t *testing.T) {
	cause := errors.New("out of order")
	registry := &plugin.Registry{}
	registry.Filters.Add(&plugin.Filter{Name: "broken", Apply: func(plugin.Scope, value.Value, plugin.Arguments) (value.Value, error) { return nil, cause }})
	scope := folder("").scope(templar.New(registry, templar.Options{}), "a", "{{ 1 | broken }}")
	if _, err := scope.Template("{{ a }}"); !errors.Is(err, cause) {
		t.Errorf("got %v, want the filter's error", err)
	}
	_, err := scope.Template(value.MapOf("k", "{{ nope }}"))
	if _, ok := errors.AsType[*value.UndefinedError](err); !ok {
		t.Errorf("got %v, want an UndefinedError", err)
	}
}

func TestLimits(t *testing.T) {
	dir := folder(t.TempDir())
	dir.write(t, "include.j2", "{% include 'include.j2' %}")
	dir.write(t, "import.j2", "{% import 'import.j2' as m %}")
	dir.write(t, "extend.j2", "{% extends 'extend.j2' %}")
	dir.write(t, "lookup.j2", "{{ lookup('template', 'lookup.j2', errors='ignore') }}")
	var chain []value.Value
	for i := range limit.VariableDepth.Max() + 1 {
		chain = append(chain, fmt.Sprint("v", i), fmt.Sprintf("{{ v%d }}", i+1))
	}
	for template, want := range map[string]*limit.Limit{
		"{{ v0 }}":                                                          limit.VariableDepth,
		"{% include 'include.j2' %}":                                        limit.IncludeDepth,
		"{% include 'import.j2' %}":                                         limit.IncludeDepth,
		"{% include 'extend.j2' %}":                                         limit.IncludeDepth,
		"{{ lookup('template', 'lookup.j2') }}":                             limit.IncludeDepth,
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}":                   limit.MacroDepth,
		"{% for x in 'a' recursive %}{{ loop(x) }}{% endfor %}":             limit.MacroDepth,
		"{% block b %}{{ self.b() }}{% endblock %}":                         limit.MacroDepth,
		"{% for x in range(10 ** 12) %}{% endfor %}":                        limit.SequenceLength,
		"{% set l = [1] %}{% for x in l %}{% do l.extend(l) %}{% endfor %}": limit.SequenceLength,
		"{% set r = range(9999) | list %}{% for x in r %}{% for y in r %}{% endfor %}{% endfor %}": limit.TemplateSteps,
		"{{ 'a'.ljust(10 ** 18) }}":                                                                        limit.RenderedBytes,
		"{{ ('a' * 99999).replace('a', 'b' * 99999) }}":                                                    limit.RenderedBytes,
		"{% set s = 'a' * 9999999 %}{% for x in range(99) %}{{ s }}{% endfor %}":                           limit.RenderedBytes,
		"{{ 9 ** (9 ** 9) }}":                                                                              limit.IntegerBits,
		"{{ " + strings.Repeat("9", 99999) + " }}":                                                         limit.IntegerBits,
		"{{ " + strings.Repeat("(", 999) + strings.Repeat(")", 999) + " }}":                                limit.ExpressionDepth,
		"{{ 1" + strings.Repeat("+1", 999) + " }}":                                                         limit.ExpressionDepth,
		strings.Repeat("{% if 1 %}", 999):                                                                  limit.ExpressionDepth,
		"{% set n = namespace(l=[]) %}{% for x in range(999) %}{% set n.l = [n.l] %}{% endfor %}{{ n.l }}": limit.DataDepth,
	} {
		_, err := dir.scope(classic, chain...).Template(template)
		if passed, ok := errors.AsType[*limit.Error](err); !ok || passed.Limit != want || len(err.Error()) > 500 {
			t.Errorf("%.80s: got %.600v, want a short error for the %s limit", template, err, want.Name)
		}
	}
}

func TestCancellationEndsALoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stop := &py.Func{Name: "stop", Do: func([]value.Value, *value.Map) (value.Value, error) { cancel(); return nil, nil }}
	scope := classic.Scope(ctx, &hosting.Host{}, varsOf("stop", stop), folder(""), nil)
	if _, err := scope.Template("{{ stop() }}{% for x in range(9) %}{% endfor %}"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want cancellation", err)
	}
}

func TestFrozenValuesAreSharedAndNeverChanged(t *testing.T) {
	shared := value.MapOf("l", value.NewList(1))
	vars := []value.Value{"d", shared, "alias", "{{ d }}", "method", "append"}
	if got := mustTemplate(t, scopeOf(vars...), "{{ alias }}"); got != shared {
		t.Error("a value without templates was copied")
	}
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			if got, err := scopeOf(vars...).Template("{% do alias.l.append(2) %}{{ alias.l + d.l }}"); value.Repr(got) != "[1, 2, 1]" {
				t.Errorf("got %s, %v, want [1, 2, 1]", value.Repr(got), err)
			}
		})
	}
	workers.Wait()
	_, err := scopeOf(vars...).Template("{{ d.l[method](2) }}")
	wantError(t, err, "cannot be changed in place")
	if got := value.Repr(shared); got != "{'l': [1]}" {
		t.Errorf("the variable became %s", got)
	}
}

type lazyValue func() (value.Value, error)

func (lazyValue) TypeName() string                { return "lazy" }
func (lazyValue) Repr() string                    { return "<lazy>" }
func (l lazyValue) Resolve() (value.Value, error) { return l() }

func TestLazyValuesResolveWhenRead(t *testing.T) {
	scope := scopeOf(
		"number", lazyValue(func() (value.Value, error) { return 3, nil }),
		"inside", value.MapOf("k", lazyValue(func() (value.Value, error) { return "{{ 1 }}", nil })),
		"locked", lazyValue(func() (value.Value, error) { return nil, errors.New("no password") }),
	)
	if got := value.Repr(mustTemplate(t, scope, value.NewList("{{ number }}", "{{ inside.k }}"))); got != "[3, '{{ 1 }}']" {
		t.Errorf("got %s", got)
	}
	_, err := scope.Template("{{ locked }}")
	wantError(t, err, "variable 'locked': no password")
}

func TestMappingIsTemplatedAmongItsOwnVariables(t *testing.T) {
	host := scopeOf().Mapping(varsOf("n", 1, "next", "{{ n + 1 }}", "unmet", "{{ nope }}"))
	scope := scopeOf("n", 7, "hostvars", value.MapOf("localhost", host))
	for template, want := range map[string]string{
		"{{ hostvars.localhost.next }}":                       "2",
		"{{ hostvars.localhost.get('x', 'none') }}":           "none",
		"{{ 'unmet' in hostvars.localhost }}":                 "True",
		"{{ hostvars.localhost | dict2items | length }}":      "3",
		"{{ ['localhost'] | map('extract', hostvars, 'n') }}": "[1]",
		"{{ hostvars }}": "{'localhost': {'n': 1, 'next': '2', 'unmet': '{{ nope }}'}}",
		"{{ vars.n }} {{ vars.keys() | list }} {{ 'x' in vars }}": "7 ['n'] False",
	} {
		if got := value.Str(mustTemplate(t, scope, template)); got != want {
			t.Errorf("%s: got %s, want %s", template, got, want)
		}
	}
}

// selfHosted makes a new scope for each reading of hostvars, as the engine does.
type selfHosted struct{ mapVars }

func (v selfHosted) Raw(name string) (value.Value, bool) {
	if name == "hostvars" {
		return scopeOf().Mapping(v), true
	}
	return v.mapVars.Raw(name)
}

func TestACycleThroughAMappingEnds(t *testing.T) {
	scope := classic.Scope(t.Context(), &hosting.Host{}, selfHosted{varsOf("a", "{{ hostvars.a }}")}, folder(""), nil)
	_, err := scope.Template("{{ a }}")
	wantError(t, err, limit.VariableDepth.Name)
}

func TestInspect(t *testing.T) {
	const source = "{% set own = spec.a['b'] | default(1) %}{% for x in range(own) %}{{ x }}{{ loop.index }}{% endfor %}\n" +
		"{{ lookup('k8s', 'term', kind='Pod', name=pod) | map('no_such') | select('odd') }}{% include 'a.j2' %}{% include file %}"
	usage, err := classic.Inspect(source, templar.File)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, uses := range [][]templar.Use{usage.Variables, usage.Filters, usage.Tests, usage.Lookups, usage.Includes} {
		for _, use := range uses {
			got = append(got, fmt.Sprintf("%d:%d %s", use.Line, use.Column, use.Name))
		}
	}
	const want = "1:14 spec, 2:43 pod, 2:114 file, 1:28 default, 2:50 map, 2:50 no_such, 2:67 select, 2:67 odd, 2:4 k8s, 2:94 a.j2, 2:114 "
	if strings.Join(got, ", ") != want {
		t.Errorf("\n got %s\nwant %s", strings.Join(got, ", "), want)
	}
	if spec := usage.Variables[0]; strings.Join(spec.Path, ".") != "a.b" || spec.Into != "default" {
		t.Errorf("got %+v, want the path a.b into default", spec)
	}
	if lookup := usage.Lookups[0]; fmt.Sprint(lookup.Positional, value.Repr(lookup.Keywords)) != "[term]{'kind': 'Pod', 'name': AnsibleUndefined}" {
		t.Errorf("got %v and %s", lookup.Positional, value.Repr(lookup.Keywords))
	}
	if usage, err := classic.Inspect("a is defined", templar.Expression); err != nil || usage.Variables[0].Into != "defined" {
		t.Errorf("got %+v, %v, want a variable that is tested", usage, err)
	}
}

func BenchmarkArgument(b *testing.B) {
	vars := varsOf("meta", taint.MarkData(value.MapOf("name", "shop")), "app_name", "{{ meta.name }}")
	for _, version := range []release.Version{release.V218, release.V220} {
		b.Run(version.String(), func(b *testing.B) {
			host := &hosting.Host{Setup: hosting.Setup{Ansible: version}}
			for b.Loop() {
				mustTemplate(b, classic.Scope(b.Context(), host, vars, folder(""), nil), "{{ app_name }}-credentials")
			}
		})
	}
}

// The expected text is Jinja's.
func TestABlockOfJSONCanBeIndented(t *testing.T) {
	const template = "json: >\n{% filter indent(2, true) %}{\"a\": [1,\n{{ 1 + 1 }}]}{% endfilter %}"
	got := mustTemplate(t, scopeOf(), template)
	if want := "json: >\n  {\"a\": [1,\n  2]}"; value.Str(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
