package conformance_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// evaluator returns a function that evaluates a template with the given variables.
func evaluator(t *testing.T, vars *value.Map) func(template string) (value.Value, error) {
	p, err := project.Load(".", project.Options{Registry: modules.Registry()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	return func(template string) (value.Value, error) {
		return p.Eval(t.Context(), template, project.EvalOptions{Vars: deep.Freeze(vars)})
	}
}

func TestWhatAnsibleHereCannotRecord(t *testing.T) {
	eval := evaluator(t, value.MapOf())
	for _, holds := range []string{
		"'10.0.0.1' | ansible.netcommon.ipv4 == '10.0.0.1' | ipv4",         // the names of before 2.10
		"'a' | indent(2, indentfirst=true) == 'a' | indent(2, first=true)", // the name in Jinja 2
	} {
		if got, err := eval("{{ " + holds + " }}"); got != true {
			t.Errorf("%s: got %v, %v", holds, got, err)
		}
	}
}

// Every filter gets a resource's text in each place, inside each kind of value.
func TestFiltersNeitherTrustNorQuoteAResourcesText(t *testing.T) {
	const secret = "hunter2"
	text := taint.Data("{{ " + secret + " }}")
	eval := evaluator(t, value.MapOf(
		"text", text, "list", value.NewList(text, text), "dict", value.MapOf(text, text, "key", text, "value", value.NewList(text)),
		"json", taint.Data(`{"a": "{{ `+secret+` }}"}`), "broken", taint.Data(`{"a": [`+secret+`: *`+secret+`}`),
		"base64", taint.Data("e3sgaHVudGVyMiB9fQ=="), "query", taint.Data("{a: '{{ "+secret+" }}'}"),
	))
	registry := modules.Registry()
	for _, filter := range registry.Filters.All() {
		if strings.HasSuffix(filter.Name, ".password_hash") { // slow, and keeps none of its input
			continue
		}
		calls := []string{"text | %s", "list | %s", "dict | %s", "[dict] | %s", "json | %s", "broken | %s", "base64 | %s", "text | %s('a', 'b')",
			"list | %s(1)", "list | %s(list)", "dict | %s(dict)", "[dict] | %s('value')", "dict | %s('*')"}
		inputs := len(calls)
		calls = append(calls, "'%%s' | %s(text)", "'a' | %s('a', text)", "['a', 'b'] | %s(text)", "['a'] | %s(3, text)", "{'a': 1} | %s(query)")
		for i, call := range calls {
			template := "{{ [" + fmt.Sprintf(call, filter.Name) + "] }}"
			result, err := eval(template)
			if deep.TraitsOf(result)&trait.HasTemplate != 0 {
				t.Errorf("%s: %s would be evaluated", template, value.Repr(result))
			}
			// An argument, like extract's input, may be a name that the message needs.
			forbidden := secret
			if i >= inputs || filter.Name == "ansible.builtin.extract" {
				forbidden = "'" + secret + "' is undefined"
			}
			if err != nil && strings.Contains(err.Error(), forbidden) {
				t.Errorf("%s: the text was quoted or evaluated: %v", template, err)
			}
		}
	}
}

func TestFiltersObeyTheLimits(t *testing.T) {
	eval := evaluator(t, value.MapOf("huge", 1<<40, "wide", strings.Repeat("x", 1<<20), "lines", strings.Repeat("a\n", 1000)))
	for want, expressions := range map[*limit.Limit][]string{
		limit.RenderedBytes: {
			"lines | indent(huge)", "lines | indent(2 ** 62)", "lines | indent(wide)", "'a' | center(huge)", "lines | replace('a', wide)",
			"lines | regex_replace('a', wide)", "range(1000) | join(wide)", "'%*d' | format(huge, 1)", "[1] | to_json(indent=huge)",
			"range(1000) | list | to_json(indent=wide)", "'a' | comment(prefix_count=huge)", "lines | wordwrap(wrapstring=wide)",
			"range(1000) | map('center', 1000000)", "([wide] * 100) | string", "([wide] * 100) | path_join", "([wide] * 100) | pprint",
			"([('a', wide)] * 100) | urlencode",
		},
		limit.SequenceLength: {
			"[1] | batch(huge, 0)", "[1] | slice(huge)", "range(100) | product(repeat=9)", "[1] | product(repeat=huge)",
			"range(20) | permutations", "range(100) | combinations(50)", "([range(1000) | list] * 2000) | flatten",
			"([range(1000) | list] * 2000) | json_query('[]')",
		},
		limit.TemplateSteps:   {"'a' | password_hash(rounds=999999999)", "'a' | password_hash('bcrypt', rounds=31)"},
		limit.ExpressionDepth: {"{} | json_query('(' * 100000)"},
	} {
		for _, expression := range expressions {
			t.Run(expression, func(t *testing.T) {
				var exceeded *limit.Error
				if _, err := eval("{{ " + expression + " }}"); !errors.As(err, &exceeded) || exceeded.Limit != want {
					t.Errorf("got %.200v, want the %s limit", err, want.Name)
				}
			})
		}
	}
}
