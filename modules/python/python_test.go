package python_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/prerequisite"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const filters = `import os, time
def broken(v):
    return v["absent"]
class FilterModule:
    def filters(self):
        return {
            "pid": lambda _: os.getpid(), "crash": lambda _: os._exit(3), "hang": lambda _: time.sleep(600),
            "reverse_text": lambda v: v[::-1], "broken": broken, "needy": lambda _: __import__("not_installed"),
        }
`

const templatingLookup = `from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, variables=None, **_):
        return [self._templar.template(variables[terms[0]][::-1])]
`

func load(t *testing.T, files map[string]string) *project.Project {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	p, err := project.Load(dir, project.Options{Registry: modules.Registry()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// evaluator returns a function that gives a template's result, or its error, as text.
func evaluator(t *testing.T, vars *value.Map) func(ctx context.Context, template string) string {
	p := load(t, map[string]string{"filter_plugins/own.py": filters, "lookup_plugins/expand.py": templatingLookup})
	return func(ctx context.Context, template string) string {
		result, err := p.Eval(ctx, template, project.EvalOptions{Vars: vars})
		if err != nil {
			return "error: " + err.Error()
		}
		return value.Str(result)
	}
}

func wantIn(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want it to hold %q", got, want)
		}
	}
}

func TestAWorkerLivesOnUntilItCrashesOrHangs(t *testing.T) {
	prerequisite.Program(t, "python3")
	eval, ctx := evaluator(t, nil), t.Context()
	first := eval(ctx, "{{ 0 | pid }}")
	wantIn(t, eval(ctx, "{{ {} | broken }}"), "own.py:3: KeyError", "'broken'")
	wantIn(t, eval(ctx, "{{ 0 | needy }}"), "install not_installed")
	if again := eval(ctx, "{{ 0 | pid }}"); again != first {
		t.Fatalf("the worker was %s, then %s", first, again)
	}

	wantIn(t, eval(ctx, "{{ 0 | crash }}"), "'crash'", "exit status 3")
	second := eval(ctx, "{{ 0 | pid }}")
	short, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	wantIn(t, eval(short, "{{ 0 | hang }}"), "deadline exceeded")
	third := eval(ctx, "{{ 0 | pid }}")
	if pids := fmt.Sprint(first, second, third); first == second || second == third || strings.Contains(pids, "error") {
		t.Errorf("want three workers, got %s", pids)
	}
}

func TestAnErrorNamesThePluginOnce(t *testing.T) {
	prerequisite.Program(t, "python3")
	eval := evaluator(t, nil)
	for template, name := range map[string]string{"{{ {} | broken }}": "'broken'", "{{ lookup(\"expand\") }}": "'expand'"} {
		if got := eval(t.Context(), template); strings.Count(got, name) != 1 {
			t.Errorf("got %q, want %s in it once", got, name)
		}
	}
}

func TestTaintSurvivesPython(t *testing.T) {
	prerequisite.Program(t, "python3")
	p := load(t, map[string]string{"filter_plugins/own.py": filters, "lookup_plugins/expand.py": templatingLookup})
	for template, want := range map[string]string{
		"{{ text | reverse_text }}":      "{{ 6*7 }}",
		"{{ lookup('expand', 'text') }}": "{{ 6*7 }}",
	} {
		got, err := p.Eval(t.Context(), template, project.EvalOptions{Vars: value.MapOf("text", value.Data("}} 7*6 {{"))})
		if err != nil || value.Str(got) != want || value.TraitsOf(got)&value.HasTemplate != 0 {
			t.Errorf("%s: got %#v, %v; want %s as text that is never evaluated", template, got, err, want)
		}
	}
}

func TestWithoutPythonTheCureIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	wantIn(t, evaluator(t, nil)(t.Context(), "{{ 0 | pid }}"), "filter 'pid': it is written in Python", "python3, which is not installed", "python target")

	p := load(t, map[string]string{"play.yml": "- hosts: localhost\n  gather_facts: no\n  tasks:\n    - helm: {name: web}\n"})
	_, err := p.Play(t.Context(), "play.yml", project.PlayOptions{})
	wantIn(t, fmt.Sprint(err), "play.yml:4", "kubernetes.core.helm", "install ansible-core")

	p = load(t, map[string]string{"play.yml": "- {hosts: localhost, gather_facts: no, tasks: [{community.kubernetes.helm: {name: web}}]}\n"})
	_, err = p.Play(t.Context(), "play.yml", project.PlayOptions{})
	wantIn(t, fmt.Sprint(err), "the module 'kubernetes.core.helm'")
}

func TestAMistypedNameIsNotSentToPython(t *testing.T) {
	p := load(t, map[string]string{"play.yml": "- hosts: localhost\n  gather_facts: no\n  tasks:\n    - kubernetes.core.k8s_inf: {}\n"})
	_, err := p.Play(t.Context(), "play.yml", project.PlayOptions{})
	wantIn(t, fmt.Sprint(err), "did you mean 'kubernetes.core.k8s_info'")
}
