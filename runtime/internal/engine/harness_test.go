package engine_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// The language itself is held to real Ansible by the cases in test/conformance.
// These tests cover what those cannot: failures, and what an operator adds.

// A fixture is a project in a temporary folder.
type fixture struct {
	t        testing.TB
	dir      string
	registry *plugin.Registry
	// noted holds the argument of each call of the module `note`.
	noted []string
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), registry: modules.Registry()}
	f.registry.Guest = nil
	f.registry.Modules.Add(&plugin.Module{
		Name: "test.local.note", FreeForm: "text", Args: []plugin.Arg{{Name: "text"}}, CheckMode: true,
		Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
			f.noted = append(f.noted, value.Str(call.Args.Dig("text")))
			return nil, nil
		},
	})
	return f
}

// module adds a module that takes any arguments.
func (f *fixture) module(name string, run func(ctx context.Context, call *plugin.Call) (*value.Map, error)) {
	f.registry.Modules.Add(&plugin.Module{Name: name, OpenArgs: true, Run: run})
}

func (f *fixture) failingModule(name string, err error) {
	f.module(name, func(context.Context, *plugin.Call) (*value.Map, error) { return nil, err })
}

func (f *fixture) write(name, text string) {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	must(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(f.t, os.WriteFile(path, []byte(strings.TrimPrefix(text, "\n")), 0o644))
}

// tasks writes a play.yml that imports tasks.yml, so that line numbers are those of text.
func (f *fixture) tasks(text string) *fixture {
	f.write("play.yml", "- {hosts: localhost, gather_facts: false, tasks: [import_tasks: tasks.yml]}")
	f.write("tasks.yml", text)
	return f
}

func (f *fixture) load() (*engine.Engine, *playbook.Playbook) {
	f.t.Helper()
	settings, err := playbook.LoadSettings(f.dir, func(string) string { return "" })
	must(f.t, err)
	loader := playbook.NewLoader(settings)
	book, err := loader.Playbook("play.yml")
	must(f.t, err)
	return engine.New(loader, f.registry), book
}

func (f *fixture) run(options engine.Options) *engine.Outcome {
	f.t.Helper()
	e, book := f.load()
	return e.Run(f.t.Context(), book, options)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onlyFailure(t *testing.T, outcome *engine.Outcome) *engine.Failure {
	t.Helper()
	if len(outcome.Failures) != 1 || outcome.Recap.Failed != 1 {
		t.Fatalf("got the failures %v and %+v, want one", outcome.Failures, outcome.Recap)
	}
	return outcome.Failures[0]
}

func (f *fixture) wantNotes(outcome *engine.Outcome, want ...string) {
	f.t.Helper()
	if got := strings.Join(f.noted, "|"); got != strings.Join(want, "|") || len(outcome.Failures) > 0 {
		f.t.Errorf("noted %q with the failures %v, want %q and none", f.noted, outcome.Failures, want)
	}
}
