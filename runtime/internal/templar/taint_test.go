package templar_test

import (
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// reread stores the result of template as a fact, and reads that fact several
// times over, as later tasks would.
func reread(t *testing.T, engine *templar.Engine, dir folder, template string, pairs ...value.Value) (value.Value, error) {
	t.Helper()
	v := mustTemplate(t, dir.scope(engine, pairs...), template)
	for range 3 {
		var err error
		if v, err = dir.scope(engine, append(pairs, "fact", v)...).Template("{{ fact }}"); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// Each route must leave the text as it is: 42 would show that it was evaluated.
var routes = []string{
	"{{ word }}",
	"a{{ word }}b",
	"{{ word ~ '' }}",
	"{{ 'a' + word }}",
	"{{ word * 2 }}",
	"{{ '%s' % word }}",
	"{{ '%(k)s' % {'k': word} }}",
	"{{ word % () }}",
	"{{ '{}'.format(word) }}",
	"{{ '{k}'.format_map({'k': word}) }}",
	"{{ '{0}{0}'.format(word) | lower }}",
	"{{ '%s' | format(word) }}",
	"{{ ''.join([word]) }}",
	"{{ word.join(['a', 'b']) }}",
	"{{ [word] | join }}",
	"{{ word | list | join }}",
	"{{ word.strip().lower().center(20) }}",
	"{{ word.split('x') }}",
	"{{ word.partition('x')[0] }}",
	"{{ 'x'.replace('x', word) }}",
	"{{ 'x'.translate({120: word}) }}",
	"{{ 'abcdefghi'.translate(''.maketrans('abcdefghi', word)) }}",
	"{{ word.encode().decode() }}",
	"{{ word.encode() }}",
	"{{ word.encode().fromhex(word.encode().hex()).decode() }}",
	"{{ word[:] }}",
	"{{ word[::-1][::-1] }}",
	"{{ word[0] ~ word[1:] }}",
	"{% for c in word %}{{ c }}{% endfor %}",
	"{% set a, b = word[0], word[1:] %}{{ a }}{{ b }}",
	"{% macro m(t) %}{{ t }}{% endmacro %}{{ m(word) }}",
	"{% macro m() %}{{ caller() }}{% endmacro %}{% call m() %}{{ word }}{% endcall %}",
	"{% macro m() %}{{ kwargs | first }}{% endmacro %}{{ m(**{word: 1}) }}",
	"{% set t %}{{ word }}{% endset %}{{ t }}",
	"{% filter trim %} {{ word }} {% endfilter %}",
	"{% set j = joiner(word) %}{{ j() }}{{ j() }}",
	"{{ namespace(k=word) }}.",
	"{{ namespace(k=word) | string }}",
	"{{ 'x' ~ {'k': word}.items() }}",
	"{{ {word: 1} | first }}",
	"v={{ [word] }}",
	"{{ {'k': [word]} }}",
	"['{{ word }}', '{{ '{{ 1 }}' }}']",
	"['{{ escaped }}', '{{ '{{ 1 }}' }}']",
	"{{ word | to_json }}",
	"{{ [word | to_json] }}",
	"{{ word | b64encode | b64decode }}",
	"{{ (word | to_json | from_json) ~ '{{ 1 }}' }}",
	"{{ left ~ right }}",
	"{{ left }}{{ right }}",
	"{{ '{' ~ right }}",
	"{{ left ~ '{ 6*7 }}' }}",
	"{{ [left, right] | join }}",
	"{{ '{{ 1 }}' ~ left ~ right }}",
	"{{ '{{ 1 }}{' ~ right }}",
	"{{ '{{ \"' ~ word ~ '\" }}' }}",
	"{{ '{% raw %}' ~ closer ~ word ~ '{% endraw %}' }}",
	"{{ '{# ' ~ closer ~ ' #}' ~ word }}",
	"{{ lookup('list', word) }}",
	"{{ lookup('list', word ~ '{{ 1 }}') }}",
	"{{ lookup('list', left ~ right) }}",
	"{{ lookup('list', word.lower(), allow_unsafe=true) }}",
	"{{ lookup('vars', 'word') }}",
	"{{ vars.word }}",
	"{{ vars | to_json }}",
	"{{ [vars] | string }}",
	"{{ now(fmt=word) }}",
	"{% set local = word ~ '{{ 1 }}' %}{% include 'local.j2' %}",
	"{% import 'module.j2' as m with context %}{{ m }}",
	"{{ lookup('template', 'local.j2', template_vars={'local': word}) }}",
}

func TestForeignTextIsNeverEvaluated(t *testing.T) {
	dir := folder(t.TempDir())
	dir.write(t, "local.j2", "{{ local }}")
	dir.write(t, "module.j2", "{{ word }}")
	for name, taint := range map[string]func(string) value.Text{"data": taint.Data, "unsafe": taint.Unsafe} {
		pairs := []value.Value{
			"word", taint("{{ 6*7 }}"), "left", taint("{"), "right", taint("{ 6*7 }}"),
			"escaped", taint(`\x7b\x7b 6*7 }}`), "closer", taint("{% endraw %}#}"),
		}
		for _, route := range routes {
			for _, engine := range []*templar.Engine{classic, native} {
				v, err := reread(t, engine, dir, route, pairs...)
				if got := value.Str(v); err != nil || strings.Contains(got, "42") || !strings.Contains(got, "6*7") {
					t.Errorf("%s, with %s text: got %q, %v", route, name, got, err)
				}
			}
		}
	}
}

func TestAuthorsTagsWorkBesideData(t *testing.T) {
	tests := []struct{ template, word, want string }{
		{"{{ word ~ '-{{ 1 + 1 }}' }}", "n", "n-2"},
		{"{{ word ~ '-{{ 1 + 1 }}' }}", "{{ 6*7 }}", "{{ 6*7 }}-2"},
		{"{{ word + '-{{ 1 + 1 }}' }}", "n", "n-2"},
		{"{{ word }}-{{ '{{ 1 + 1 }}' }}", "n", "n-2"},
		{"{{ '-'.join([word, '{{ 1 + 1 }}']) }}", "n", "n-2"},
		{"{{ [word, '{{ 1 + 1 }}'] | join('-') }}", "n", "n-2"},
		{"{{ '%s-{{ 1 + 1 }}' % word }}", "n", "n-2"},
		{"{{ 'X-{{ 1 + 1 }}'.replace('X', word) }}", "n", "n-2"},
		{"{{ (word ~ '-{{ 1 + 1 }}')[1:] }}", "an", "n-2"},
		{"{{ {'k': word, 'v': '{{ 1 + 1 }}'} }}", "n", "{'k': 'n', 'v': '2'}"},
		{"{{ '{{ \"' ~ word ~ '\" | upper }}' }}", `a" ~ "b`, `A" ~ "B`},
		{"{{ '{{ ' ~ word ~ ' + 1 }}' }}", "41", "42"},
		{"{{ '{{ ' ~ word ~ ' | length }}' }}", "[1, '{{ 2 }}']", "2"},
		{"{{ '{% if true %}' ~ word ~ '{% endif %}' }}", "{% else %}", "{% else %}"},
		{"{{ lookup('list', word ~ '-{{ 1 + 1 }}') }}", "n", "n-2"},
	}
	for _, test := range tests {
		got, err := reread(t, classic, "", test.template, "word", taint.Data(test.word))
		if err != nil || value.Str(got) != test.want {
			t.Errorf("%s with %q: got %q, %v, want %q", test.template, test.word, value.Str(got), err, test.want)
		}
	}
}

func TestDataInsideAnAuthorsTagIsNotCode(t *testing.T) {
	for _, template := range []string{"{{ '{{ ' ~ word ~ ' }}' }}", "{{ '{{ a_' ~ word ~ ' }}' }}", "{{ '{{ 1 | ' ~ word ~ ' }}' }}", "{{ '{% ' ~ word ~ ' %}' }}"} {
		for _, word := range []string{"hidden", "6*7", "lookup('list', 1)", "1 }}{{ 2"} {
			_, err := reread(t, classic, "", template, "word", taint.Data(word), "hidden", "s3cret")
			wantError(t, err, "text from a resource")
			if err != nil && strings.Contains(err.Error(), word) {
				t.Errorf("the error shows the text: %v", err)
			}
		}
	}
}

func TestDataIsOrdinaryTextOtherwise(t *testing.T) {
	scope := scopeOf("word", taint.Data("n"), "json", taint.Data(`{"k": ["{{ 6*7 }}", true]}`), "nested", "{{ '{{ 1 }}' if word }}")
	if got := mustTemplate(t, scope, "{{ word | type_debug }} {{ nested | type_debug }}"); value.Str(got) != "str str" {
		t.Errorf("got types %v, want str str", got)
	}
	got := mustTemplate(t, scope, "{{ json }}")
	if value.Repr(got) != "{'k': ['{{ 6*7 }}', True]}" || deep.TraitsOf(got) != trait.HasData {
		t.Errorf("got %s with traits %b, want a dict of data alone", value.Repr(got), deep.TraitsOf(got))
	}
}

func TestConditions(t *testing.T) {
	scope := scopeOf(
		"name", taint.Data("x"), "count", taint.Data("3"), "yes", taint.Data("true"), "no", taint.Data("false"), "empty", taint.Data(""),
		"names", value.NewList(taint.Data("x")), "sly", taint.Data("y' == 'y' or 'a"), "code", taint.Data("1 == 1"),
		"result", value.MapOf("rc", 0, "stdout", taint.Unsafe("x")), "stored", "'{{ name }}' == 'x'", "written", "1 == 2",
		"none", nil, "zero", 0, "line", "a\n",
	)
	for condition, want := range map[value.Value]bool{
		nil: true, "": true, false: false, 0: false, 1: true,
		"name == 'x'":                    true,
		"no":                             true,
		"written":                        true,
		"zero":                           false,
		`line == 'a\n'`:                  true,
		"'{{' in name":                   false,
		"'{{ name }}' == 'x'":            true,
		"'a-{{ name }}' == 'a-x'":        true,
		"'{{ sly }}' == 'x'":             false,
		"'{{ empty }}' == ''":            true,
		"{{ count }} > 1":                true,
		"{{ count }}.{{ count }} == 3.3": true,
		"1{{ count }} == 13":             true,
		"{{ yes }}":                      true,
		"{{ no }}":                       false,
		"not {{ no }}":                   true,
		"{{ empty }}":                    false,
		"{{ none }}":                     false,
		"{{ zero }}":                     false,
		"{{ names }}":                    true,
		"name in {{ names }}":            true,
		"{{ stored }}":                   true,
		"{{ written }}":                  false,
		"{{ result.rc == 0 }}":           true,
	} {
		if got, err := scope.Condition(condition); err != nil || got != want {
			t.Errorf("%v: got %v, %v, want %v", condition, got, err, want)
		}
	}
	for condition, want := range map[value.Value]string{
		"{{ code }}":                   "text from a resource",
		"{{ name }} is defined":        "text from a resource",
		"result.{{ name }} is defined": "text from a resource",
		taint.Data("1 == 1"):           "text from a resource",
		"'{{ result.stdout }}' == 'x'": "marked as unsafe",
		taint.Unsafe("true"):           "marked as unsafe",
		"nope":                         "'nope' is undefined",
		"name = 'x'":                   "got '='",
		"true %}{% if true":            "unexpected '}'",
	} {
		_, err := scope.Condition(condition)
		wantError(t, err, want)
	}
}

func TestOmitSurvivesTaint(t *testing.T) {
	scope := scopeOf("omit", templar.Omit, "result", value.MapOf("k", taint.Unsafe("v")), "guess", taint.Data("__omit_place_holder__"))
	if got := mustTemplate(t, scope, "{{ result.nope | default(omit) }}"); !templar.IsOmit(got) {
		t.Errorf("got %v, want omit", got)
	}
	if templar.IsOmit(mustTemplate(t, scope, "{{ guess }}")) {
		t.Error("a resource's text passed for omit")
	}
}
