package safety_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// The methods of Python's str, bytes, list and dict that can give text.
const methods = `capitalize casefold center decode encode expandtabs format format_map hex join ljust lower lstrip maketrans partition
	removeprefix removesuffix replace rjust rpartition rsplit rstrip split splitlines strip swapcase title translate upper zfill
	copy fromkeys get items keys pop popitem setdefault values __getitem__`

// operations returns each registered filter and each method, as it follows its input.
func operations(registry *plugin.Registry) []string {
	var all []string
	for _, filter := range registry.Filters.All() {
		// These take long on purpose.
		if !slices.Contains([]string{"ansible.builtin.password_hash", "ansible.builtin.vault"}, filter.Name) {
			all = append(all, " | "+filter.Name)
		}
	}
	for method := range strings.FieldsSeq(methods) {
		all = append(all, "."+method)
	}
	return all
}

// inScope calls try with the scope of a task that has the variables.
func inScope(t *testing.T, version string, vars *value.Map, try func(plugin.Scope)) {
	t.Helper()
	registry := modules.Registry()
	registry.Modules.Add(
		&plugin.Module{Name: "seed", Facts: plugin.SetFacts, KeepsTaint: true, Run: func(context.Context, *plugin.Call) (*value.Map, error) {
			return value.MapOf("ansible_facts", vars), nil
		}},
		&plugin.Module{Name: "try", Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
			try(call)
			return nil, nil
		}})
	_, err := load(t, files{}.write(t, "- seed:\n- try:"), registry).Play(t.Context(), "play.yml", project.PlayOptions{AnsibleVersion: version})
	must(t, err)
}

func TestNoFilterOrMethodLosesTaint(t *testing.T) {
	vars := foreign()
	vars.Update(value.MapOf(
		"json", `{"`+code+`": ["`+code+`"]}`, "url", "http://u:"+code+"@host/"+code+"?"+code,
		"records", value.NewList(value.MapOf("key", code, "value", value.NewList(code), code, code)),
		"pairs", value.NewList(value.NewList(code, code))))
	inputs := strings.Fields(`word encoded escaped json url listed keyed records pairs word.encode() 'a%s{}' ['a','b'] {'key':'a'} none`)
	arguments := strings.Split(`;word;listed;keyed;records;1;'key';'@';'upper';word,word;'a',word;1,word;'key',word;'(.+)','\\1';`+
		`attribute='key';attribute=word,default=word;default=word;key_name=word;fillvalue=word;**keyed`, ";")
	shown := 0
	inScope(t, "2.18", taint.MarkData(vars).(*value.Map), func(scope plugin.Scope) {
		for _, operation := range operations(hosting.ScopeOf(scope).Registry()) {
			for _, input := range inputs {
				for _, given := range arguments {
					template := "{{ " + input + operation + "(" + given + ") }}"
					got, err := scope.Template(template)
					if err != nil {
						continue
					}
					if strings.Contains(value.Str(got), code) {
						shown++
					}
					if deep.TraitsOf(got)&trait.HasTemplate != 0 && strings.Contains(strings.ToLower(value.Str(got)), "canary") {
						t.Errorf("%s gives %s as the author's text", template, value.Repr(got))
					}
				}
			}
		}
	})
	if shown < 1000 {
		t.Errorf("only %d results held the text, so the sweep no longer reaches the filters", shown)
	}
}

// A stack overflow or a walk without end would take every resource down.
func TestNoOperationWalksAnEndlessValue(t *testing.T) {
	underEachVersion(t, noOperationWalksAnEndlessValue)
}

func noOperationWalksAnEndlessValue(t *testing.T, version string) {
	builders := []string{
		"{% set x = [] %}{% set _ = x.extend([x, x]) %}{% set y = [] %}{% set _ = y.extend([y, y]) %}",
		"{% set x = {} %}{% set _ = x.update(a=x, b=x) %}{% set y = {} %}{% set _ = y.update(a=y, b=y) %}",
		"{% set x = namespace() %}{% set x.a = [x, x] %}{% set y = [x] %}",
	}
	if version == "2.20" { // where a list that is written out is passed as a copy, but a filter's is not
		builders[0] = strings.ReplaceAll(builders[0], "= []", "= [] | list")
		builders[1] = strings.ReplaceAll(builders[1], "= {}", "= dict()")
	}
	inScope(t, version, nil, func(scope plugin.Scope) {
		uses := strings.Split("x == y;x < y;x in [y];[x] + [y];x ~ y;'%s' % [x];'{}'.format(x);{(x,): 1};x is eq y;lookup('flattened', x);[x][:]", ";")
		for _, operation := range operations(hosting.ScopeOf(scope).Registry()) {
			uses = append(uses, "x"+operation+"()", "x"+operation+"(y)", "[x, y]"+operation+"()")
		}
		for _, test := range hosting.ScopeOf(scope).Registry().Tests.All() {
			uses = append(uses, "[x] is "+test.Name, "[x] is "+test.Name+"([y])")
		}
		refused := 0
		for _, builder := range builders {
			for _, use := range uses {
				_, err := scope.Template(builder + "{{ " + use + " }}")
				if _, pastLimit := errors.AsType[*limit.Error](err); pastLimit {
					refused++
				}
			}
		}
		if refused < len(uses) {
			t.Errorf("only %d uses met a limit, so the values are no longer endless", refused)
		}
	})
}

func TestAPanicFailsOneRun(t *testing.T) {
	registry := modules.Registry()
	registry.Modules.Add(&plugin.Module{Name: "boom", Run: func(context.Context, *plugin.Call) (*value.Map, error) { panic("boom") }})
	registry.Filters.Add(&plugin.Filter{Name: "boom", Apply: func(plugin.Scope, value.Value, plugin.Arguments) (value.Value, error) { panic("boom") }})
	for _, tasks := range []string{
		"- boom:", "- {boom: , async: 100, poll: 1}", "- debug: {msg: '{{ 1 | boom }}'}", "- {debug: , when: 1 | boom}",
		"- {debug: , loop: '{{ 1 | boom }}'}", "- {debug: , name: '{{ 1 | boom }}'}", "- {debug: , no_log: '{{ 1 | boom }}'}", "- import_tasks: '{{ 1 | boom }}'",
	} {
		p := load(t, files{"fine.yml": "- {hosts: localhost, tasks: [debug: ]}"}.write(t, tasks), registry)
		if _, err := p.Play(t.Context(), "play.yml", project.PlayOptions{}); err == nil || !strings.Contains(err.Error(), "boom") {
			t.Errorf("%s: got %v, want the panic as a failure", tasks, err)
		}
		_, err := p.Play(t.Context(), "fine.yml", project.PlayOptions{})
		must(t, err)
	}
}
