package python_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/internal/prerequisite"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/cli"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const filters = `import os, random, time
def broken(v):
    return v["absent"]
IMPORTER, GENERATOR = os.getpid(), random.Random()
def mark(_):
    open(os.path.join(os.environ["MARKS"], str(os.getpid())), "w").close()
    return os.environ["MARKS"]
class FilterModule:
    def filters(self):
        return {
            "pid": lambda _: os.getpid(), "crash": lambda _: os._exit(3), "hang": lambda _: time.sleep(600),
            "importer": lambda _: IMPORTER, "draw": lambda _: f"{GENERATOR.random()} {random.random()}", "mark": mark,
            "reverse_text": lambda v: v[::-1], "broken": broken, "needy": lambda _: __import__("not_installed"),
        }
`

const templatingLookup = `from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, variables=None, **_):
        return [self._templar.template(variables[terms[0]][::-1])]
`

func write(t *testing.T, files map[string]string) string {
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
	return dir
}

func load(t *testing.T, files map[string]string) *project.Project {
	t.Helper()
	p, err := project.Load(write(t, files), project.Options{Registry: modules.Registry()})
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

func TestACrashOrAHangFailsOnlyItsCall(t *testing.T) {
	prerequisite.Program(t, "python3")
	eval, ctx := evaluator(t, nil), t.Context()
	first := eval(ctx, "{{ 0 | importer }}")
	wantIn(t, eval(ctx, "{{ {} | broken }}"), "own.py:3: KeyError", "'broken'")
	wantIn(t, eval(ctx, "{{ 0 | needy }}"), "install not_installed")
	wantIn(t, eval(ctx, "{{ 0 | crash }}"), "'crash'", "exit status 3")
	short, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	wantIn(t, eval(short, "{{ 0 | hang }}"), "deadline exceeded")
	if again := eval(ctx, "{{ 0 | importer }}"); again != first || strings.Contains(first, "error") {
		t.Errorf("the plugin was imported by %s, then by %s", first, again)
	}
}

func TestAFatalImportHarmsNoOtherPlugin(t *testing.T) {
	prerequisite.Program(t, "python3")
	p := load(t, map[string]string{"filter_plugins/own.py": filters, "lookup_plugins/fatal.py": "import os\nos._exit(4)\n"})
	eval := func(template string) string { return fmt.Sprint(p.Eval(t.Context(), template, project.EvalOptions{})) }
	wantIn(t, eval("{{ lookup('fatal') }}"), "importing it: its Python process ended")
	importer := eval("{{ 0 | importer }}")
	wantIn(t, eval("{{ lookup('fatal') }}"), "exit status 4")
	wantIn(t, eval("{{ 0 | importer }}"), importer, "<nil>")
}

func TestTasksShareNoRandomNumbers(t *testing.T) {
	prerequisite.Program(t, "python3")
	eval := evaluator(t, nil)
	first, second := strings.Fields(eval(t.Context(), "{{ 0 | draw }}")), strings.Fields(eval(t.Context(), "{{ 0 | draw }}"))
	if len(first) != 2 || first[0] == second[0] || first[1] == second[1] {
		t.Errorf("drew %s, then %s", first, second)
	}
}

func TestTasksThatWaitHoldUpNoOther(t *testing.T) {
	prerequisite.Program(t, "python3")
	const tasks = 40 // more than there are workers
	p := load(t, map[string]string{"filter_plugins/own.py": filters, "play.yml": `
- hosts: localhost
  gather_facts: false
  tasks:
    - {wait_for: {path: "{{ 'called' | mark }}/absent", timeout: 3600}}`})
	marks := t.TempDir()
	t.Setenv("MARKS", marks)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for range tasks {
		running.Go(func() { _, _ = p.Play(t.Context(), "play.yml", project.PlayOptions{}) })
	}
	operatortest.Eventually(t, "every task has called its filter", func() bool {
		entries, _ := os.ReadDir(marks)
		return len(entries) == tasks
	})
}

func TestOnlyCopiesOfKubernetesPluginsGiveWay(t *testing.T) {
	dir := write(t, map[string]string{
		"library/ping.py": "", "library/debug.py": "", "library/copy.md": "", "library/k8s_status.py": "", "lookup_plugins/k8s.py": "",
		"action_plugins/fail.py": "", "collections/ansible_collections/own/tools/plugins/modules/stat.py": "",
		"watches.yaml": "- {group: example.com, version: v1, kind: App, playbook: play.yml}",
		"play.yml": `
- hosts: localhost
  tasks:
    - ansible.builtin.ping:
    - {ping: , collections: [ansible.builtin]}
    - ping:
    - fail:
    - {stat: {path: /}, collections: [own.tools]}
    - copy: {content: a, dest: a}
    - k8s_status: {status: {}}
    - debug: {msg: "{{ lookup('k8s', kind='Pod') }}"}`,
	})
	t.Chdir(dir)
	var output bytes.Buffer
	command := cli.New(modules.Registry())
	command.SetArgs([]string{"check", "--format=json"})
	command.SetOut(&output)
	_ = command.ExecuteContext(t.Context()) // its verdict is not the question
	var report struct {
		Findings []struct {
			Line    int
			Message string
		}
	}
	if err := json.Unmarshal(output.Bytes(), &report); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, finding := range report.Findings {
		got = append(got, fmt.Sprintf("%d: %s", finding.Line, finding.Message))
	}
	want := []string{
		"6: the module 'ping' needs Python with ansible-core",
		"7: the module 'fail' needs Python with ansible-core",
		"8: the module 'stat' needs Python with ansible-core and own.tools",
		"10: the built-in operator_sdk.util.k8s_status runs in place of library/k8s_status.py",
		"11: the built-in kubernetes.core.k8s runs in place of lookup_plugins/k8s.py",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
}

const forgivenTypo = `- hosts: localhost
  gather_facts: false
  tasks:
    - {block: [{kubernets.core.k8s: {}, failed_when: false}], rescue: [debug: ]}
`

func TestAModuleThatNothingCanRunIsNotForgiven(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := load(t, map[string]string{"play.yml": forgivenTypo}).Play(t.Context(), "play.yml", project.PlayOptions{})
	wantIn(t, fmt.Sprint(err), "play.yml:4", "kubernets.core.k8s")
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
		got, err := p.Eval(t.Context(), template, project.EvalOptions{Vars: value.MapOf("text", taint.Data("}} 7*6 {{"))})
		if err != nil || value.Str(got) != want || deep.TraitsOf(got)&trait.HasTemplate != 0 {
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
