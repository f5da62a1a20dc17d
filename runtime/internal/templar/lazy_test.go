package templar_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func (f folder) lazyScope(t *testing.T, engine *templar.Engine, pairs ...value.Value) *templar.Scope {
	return engine.Scope(t.Context(), &hosting.Host{Setup: hosting.Setup{Ansible: release.V220}}, varsOf(pairs...), f, nil)
}

func TestLazyTemplatingEvaluatesNoForeignText(t *testing.T) {
	dir := folder(t.TempDir())
	dir.write(t, "local.j2", "{{ local }}")
	dir.write(t, "module.j2", "{{ word }}")
	for name, taint := range map[string]func(string) value.Text{"data": taint.Data, "unsafe": taint.Unsafe} {
		pairs := []value.Value{
			"word", taint("{{ 6*7 }}"), "left", taint("{"), "right", taint("{ 6*7 }}"),
			"escaped", taint(`\x7b\x7b 6*7 }}`), "closer", taint("{% endraw %}#}"),
		}
		for _, route := range routes {
			fact := mustTemplate(t, dir.lazyScope(t, classic, pairs...), route)
			if strings.Contains(route, "vars") { // as a variable, it would hold itself
				route = "{{ fact }}"
			}
			again := dir.lazyScope(t, classic, append(pairs, "fact", fact, "lazy", route)...)
			got := value.Str(mustTemplate(t, again, "{{ [fact, lazy, lookup('list', fact), lookup('list', lazy)] }}"))
			if strings.Contains(got, "42") || !strings.Contains(got, "6*7") {
				t.Errorf("%s, with %s text: got %q", route, name, got)
			}
		}
		for _, condition := range []string{"'{{ word }}' == 42", "'{{ left ~ right }}' == 42"} {
			if holds, err := dir.lazyScope(t, classic, pairs...).Condition(condition); holds || err != nil {
				t.Errorf("%s, with %s text: got %v, %v", condition, name, holds, err)
			}
		}
	}
}

func TestALazyPartIsComputedOnlyIfReadAndOnlyOnce(t *testing.T) {
	var computed []string
	registry := modules.Registry()
	registry.Filters.Add(&plugin.Filter{Name: "noted", Volatile: true, Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
		computed = append(computed, value.Str(input))
		return input, nil
	}})
	engine := templar.New(registry, templar.Options{})
	for template, want := range map[string]string{
		"{{ m.a }}":                                  "a",
		"{{ 1 if true else m }}":                     "",
		"{{ m.b[1] }}{{ m.b[1] }}":                   "c",
		"{{ m.b[1] }}{{ m }}":                        "c a b",
		"{% for i in [1, 2] %}{{ m.a }}{% endfor %}": "a",
	} {
		computed = nil
		m := value.MapOf("a", "{{ 'a' | noted }}", "b", value.NewList("{{ 'b' | noted }}", "{{ 'c' | noted }}"))
		if mustTemplate(t, folder("").lazyScope(t, engine, "m", m), template); strings.Join(computed, " ") != want {
			t.Errorf("%s computed %q, want %q", template, computed, want)
		}
	}
}

func TestALimitIsNeverPutOff(t *testing.T) {
	tangle := value.NewMap(0)
	for i := range 30 {
		tangle.Set(fmt.Sprint("k", i), fmt.Sprintf("{{ tangle | length + %d }}", i))
	}
	scope := folder("").lazyScope(t, classic, "wide", value.MapOf("ok", 1, "huge", "{{ 'a' | center(2 ** 40) }}"))
	for _, template := range []string{"{{ 1 | default('a' | center(2 ** 40)) }}", "{{ wide | length }}"} {
		if _, err := scope.Template(template); !errors.As(err, new(*limit.Error)) {
			t.Errorf("%s: got %v, want a limit", template, err)
		}
	}
	// Each part needs the whole, which must not take time for every order of them.
	if got, err := folder("").lazyScope(t, classic, "tangle", tangle).Template("{{ tangle.k1 }}"); got != 31 {
		t.Errorf("got %v, %v, want 31", got, err)
	}
}

func TestALazyErrorNamesItsPlace(t *testing.T) {
	dir := folder(t.TempDir())
	scope := dir.lazyScope(t, classic, "m", value.MapOf("bad", "{{ 'x' | from_json }}", "a", "{{ m.b }}", "b", "{{ m.a }}"))
	for template, want := range map[string]string{
		"{{ [m.bad] }}": "variable 'm': in `{{ 'x' | from_json }}`: filter 'from_json'",
		"{{ [nope] }}":  "in `{{ [nope] }}`: 'nope' is undefined",
		"{{ m.a }}":     "recursive loop detected",
	} {
		_, err := scope.Template(template)
		wantError(t, err, want)
	}
	_, err := scope.RenderFile(dir.write(t, "t.j2", "a\n{{ [nope | upper] }}\nb"), plugin.RenderOptions{})
	wantError(t, err, "t.j2:2:1")
}
