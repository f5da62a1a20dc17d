package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestFailuresSayWhereAndWhy(t *testing.T) {
	for name, c := range map[string]struct{ tasks, start, holds string }{
		"undefined":          {"- name: Greet\n  vars: {replicas: 1}\n  debug:\n    msg: '{{ replica }}'", "tasks.yml:1:3: task 'Greet': argument 'msg' (line 4): in `{{ replica }}`", "did you mean 'replicas'?"},
		"condition":          {"- debug:\n  when: nope > 1", "tasks.yml:1:3: task 'debug': when: ", "'nope' is undefined"},
		"unknown module":     {"- debgu: {}", "tasks.yml:1:3: task 'debgu': no module named 'debgu'", "did you mean 'debug'?"},
		"unknown keyword":    {"- debug:\n  regster: r", "tasks.yml:2:3: task 'debug': 'regster' is not a keyword of a task", "did you mean 'register'?"},
		"two modules":        {"- debug:\n  fail:", "tasks.yml:2:3: ", "conflicting action statements: debug, fail"},
		"no module":          {"- name: Idle", "tasks.yml:1:3: task 'Idle': ", "names no module"},
		"unknown meta":       {"- meta: end_plya", "tasks.yml:1:3: ", "did you mean 'end_play'?"},
		"stray text":         {"- debug: msg=two words", "tasks.yml:1:3: ", "quote a value that has spaces"},
		"open quote":         {"- debug: msg='open", "tasks.yml:1:3: ", "unbalanced quote"},
		"loop over text":     {"- debug:\n  loop: abc", "tasks.yml:1:3: task 'debug': loop: ", "requires a list, got str"},
		"one item":           {"- fail: {msg: 'bad {{ item }}'}\n  loop: [1, 2]\n  when: item == 2", "tasks.yml:1:3: ", "One or more items failed: bad 2"},
		"failed_when":        {"- note: x\n  failed_when: 1 < 2", "tasks.yml:1:3: ", "failed_when was true: 1 < 2"},
		"until":              {"- note: x\n  until: 1 > 2\n  delay: 0", "tasks.yml:1:3: ", "until was still false after 3 retries: 1 > 2"},
		"bad number":         {"- debug:\n  retries: many", "tasks.yml:1:3: ", "retries: got 'many', want a number"},
		"missing include":    {"- include_tasks: gone.yml", "tasks.yml:1:3: ", "Could not find or access 'gone.yml'"},
		"missing role":       {"- import_role: {name: gone}", "tasks.yml:1:3: ", "Could not find or access the role 'gone'"},
		"include keyword":    {"- include_tasks: tasks.yml\n  become: true", "tasks.yml:2:3: ", "put it under the option 'apply'"},
		"looped import":      {"- import_tasks: tasks.yml\n  loop: [1]", "tasks.yml:1:3: ", "use include_tasks"},
		"endless include":    {"- include_tasks: tasks.yml", "tasks.yml:1:3: ", "include-depth limit"},
		"doubling import":    {"- import_tasks: tasks.yml\n- import_tasks: tasks.yml", "tasks.yml:1:3: ", "include-depth limit"},
		"missing handler":    {"- debug:\n  changed_when: true\n  notify: nobody", "tasks.yml:1:3: ", "handler 'nobody' was not found"},
		"remote delegate":    {"- note:\n  delegate_to: db.invalid", "tasks.yml:1:3: ", "the host 'db.invalid' would be reached by SSH, which is not supported"},
		"remote connection":  {"- debug:\n  connection: ssh", "tasks.yml:1:3: ", "the connection 'ssh' is not supported"},
		"connection var":     {"- debug:\n  vars: {ansible_connection: winrm}", "tasks.yml:1:3: ", "the connection 'winrm' is not supported"},
		"become":             {"- note: x\n  become: true\n  become_user: somebody-else", "tasks.yml:1:3: ", "become to the user 'somebody-else' is not supported"},
		"end_role outside":   {"- meta: end_role", "tasks.yml:1:3: ", "end_role must be among a role's tasks"},
		"module that panics": {"- explode:", "tasks.yml:1:3: task 'explode': ", "a plugin panicked: boom"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t).tasks(c.tasks)
			f.module("explode", func(context.Context, *plugin.Call) (*value.Map, error) { panic("boom") })
			got := onlyFailure(t, f.run(engine.Options{})).Error()
			if !strings.HasPrefix(got, c.start) || !strings.Contains(got, c.holds) {
				t.Errorf("got %q, want %q...%q", got, c.start, c.holds)
			}
		})
	}
}

func TestFaultsOfAPlayStopTheRun(t *testing.T) {
	for play, want := range map[string]string{
		"- {hosts: localhost, order: any}":    "Invalid 'order' specified",
		"- tasks: []":                         "the play names no hosts",
		"- {hosts: localhost, task: []}":      "did you mean 'tasks'?",
		"- {hosts: localhost, roles: [gone]}": "Could not find or access the role 'gone'",
		"- {hosts: localhost, roles: [ring]}": "the role 'ring' depends on itself",
		"- import_playbook: play.yml":         "include-depth limit",
	} {
		f := newFixture(t)
		f.write("play.yml", play)
		f.write("roles/ring/meta/main.yml", "dependencies: [ring]")
		if got := onlyFailure(t, f.run(engine.Options{})); !got.Fatal || !strings.Contains(got.Message, want) {
			t.Errorf("%s: got %v, want a fatal %q", play, got, want)
		}
	}
}

func TestUnsupportedThingsWarnAndFailOnlyWhenReached(t *testing.T) {
	f := newFixture(t).tasks(`
- when: false
  block:
    - no_such_module:
    - debug: {msg: "{{ 1 | no_such_filter }}", mgs: x}
    - debug:
      wehn: true
    - debug:
      with_nothing: [1]
    - assert: {that: 1 is no_such_test}
    - include_role: {name: tool}
- note: ran
`)
	f.write("roles/tool/templates/a.j2", "text\n{{ lookup('no_such_lookup') }}")
	e, book := f.load()
	warnings, err := e.Survey(book)
	must(t, err)
	var got []string
	for _, warning := range warnings {
		text, _, _ := strings.Cut(warning.Error(), ";")
		got = append(got, text)
	}
	want := []string{
		"tasks.yml:3:7: no module named 'no_such_module'",
		"tasks.yml:4:20: no filter named 'no_such_filter'",
		"tasks.yml:4:48: ansible.builtin.debug has no argument 'mgs'",
		"tasks.yml:6:7: 'wehn' is not a keyword of a task",
		"tasks.yml:8:21: no lookup named 'nothing'",
		"tasks.yml:9:22: no test named 'no_such_test'",
		"roles/tool/templates/a.j2:2:4: no lookup named 'no_such_lookup'",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("warnings (-want +got):\n%s", diff)
	}
	f.wantNotes(e.Run(t.Context(), book, engine.Options{}), "ran")
}

func TestSurveyRefusesInvalidYAML(t *testing.T) {
	f := newFixture(t).tasks("- include_tasks: broken.yml\n  when: false")
	f.write("broken.yml", "- debug:\n    msg: a: b\n")
	e, book := f.load()
	if _, err := e.Survey(book); err == nil || !strings.HasPrefix(err.Error(), "broken.yml:2") {
		t.Errorf("got %v, want an error at broken.yml:2", err)
	}
}

func TestNoLogKeepsThePlaceAndACauseButNoValue(t *testing.T) {
	const hidden = "hunter2"
	for task, cause := range map[string]string{
		"fail: {msg: hunter2}":                         "ansible.builtin.fail reported a failure",
		"shell: echo hunter2; exit 7":                  "the program exited with code 7",
		"debug: {msg: \"{{ {}['hunter2'] }}\"}":        "argument 'msg': a variable or an attribute is undefined",
		"refuse: {}":                                   "the API server answered 403 Forbidden",
		"fail: {msg: '{{ item }}'}\n  loop: [hunter2]": "One or more items failed: ansible.builtin.fail reported a failure",
	} {
		f := newFixture(t).tasks("- " + task + "\n  name: Quiet\n  no_log: true")
		f.failingModule("refuse", &hosting.APIError{Code: 403, Message: hidden})
		var events strings.Builder
		got := onlyFailure(t, f.run(engine.Options{Observer: func(e engine.Event) {
			fmt.Fprintln(&events, value.Repr(e.Result), value.Repr(e.Label))
		}})).Error()
		if want := "tasks.yml:1:3: task 'Quiet': " + cause + " (no_log hides the details)"; got != want || strings.Contains(events.String(), hidden) {
			t.Errorf("got %q, want %q; events:\n%s", got, want, &events)
		}
	}
}

func TestFailuresAreMasked(t *testing.T) {
	host := &hosting.Host{}
	host.Secrets.Add("hunter2")
	f := newFixture(t).tasks("- name: Use {{ said }}\n  fail: {msg: 'not {{ said }}'}")
	options := engine.Options{Host: host, WeakVars: value.MapOf("said", taint.Unsafe("hunter2"))}
	if got := onlyFailure(t, f.run(options)); got.Task != "Use ********" || got.Message != "not ********" {
		t.Errorf("got %v", got)
	}
}

const guarded = `
- block:
    - name: Subject
      subject:
      loop: [1, 2]
      retries: 2
      delay: 0
    - note: next
  rescue: [note: rescue]
  always: [note: always]
`

func TestRequeueEndsTheRunAtOnce(t *testing.T) {
	f := newFixture(t).tasks(guarded)
	f.failingModule("subject", &plugin.Requeue{After: time.Minute})
	outcome := f.run(engine.Options{})
	f.wantNotes(outcome)
	if outcome.Requeue == nil || outcome.Requeue.After != time.Minute || outcome.Recap != (engine.Recap{OK: 1}) {
		t.Errorf("got %+v", outcome)
	}
}

func TestAWithheldEffectSkipsTheTask(t *testing.T) {
	f := newFixture(t).tasks(guarded + `- note: "{{ lookup('pipe', 'true') }}"`)
	f.module("subject", func(_ context.Context, call *plugin.Call) (*value.Map, error) {
		return nil, call.Host().Permit(plugin.StartProgram, "true")
	})
	outcome := f.run(engine.Options{Host: &hosting.Host{Setup: hosting.Setup{Gate: func(effect plugin.Effect, target string) error {
		return &hosting.Withheld{Effect: effect, Target: target}
	}}}})
	f.wantNotes(outcome, "next", "always")
	if outcome.Recap != (engine.Recap{OK: 2, Skipped: 2}) {
		t.Errorf("got %+v", outcome.Recap)
	}
}

func TestAPermanentFailureCanBeRescued(t *testing.T) {
	f := newFixture(t).tasks(guarded + "- subject:\n  loop: [1]")
	f.failingModule("subject", &plugin.Permanent{Err: errors.New("never")})
	outcome := f.run(engine.Options{})
	if got := onlyFailure(t, outcome); !got.Permanent || got.Line != 10 || outcome.Recap.Rescued != 1 {
		t.Errorf("got %v, permanent %t, and %+v", got, got.Permanent, outcome.Recap)
	}
}

func TestCancellationNamesTheTaskAndRunsNothingMore(t *testing.T) {
	f := newFixture(t).tasks(guarded)
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("the lease was lost")
	f.module("subject", func(ctx context.Context, _ *plugin.Call) (*value.Map, error) {
		cancel(cause)
		return nil, ctx.Err()
	})
	e, book := f.load()
	got := onlyFailure(t, e.Run(ctx, book, engine.Options{}))
	if got.Task != "Subject" || !errors.Is(got, cause) || !strings.Contains(got.Message, cause.Error()) || len(f.noted) > 0 {
		t.Errorf("got %v and the notes %q", got, f.noted)
	}
}

func TestHandlersRunAfterAFailureOnlyIfForced(t *testing.T) {
	for force, want := range map[string]int{"false": 0, "true": 1} {
		f := newFixture(t)
		f.write("play.yml", `
- hosts: localhost
  force_handlers: `+force+`
  handlers: [{name: h, note: handled}]
  tasks: [{debug: , changed_when: true, notify: h}, fail: ]
- {hosts: localhost, tasks: [note: later]}
`)
		if _ = onlyFailure(t, f.run(engine.Options{})); len(f.noted) != want {
			t.Errorf("force_handlers %s: noted %q", force, f.noted)
		}
	}
}

// Ansible refuses each of these as it loads the file, so it never gets to forgive them.
func TestNothingForgivesAnInvalidTask(t *testing.T) {
	for _, invalid := range []string{
		"debgu: {}", "debgu: {}, when: absent", "debgu: {}, loop: '{{ absent }}'", "debgu: {}, failed_when: false", "debgu: {}, loop: [1]",
		"debug: {}, wehn: true", "debug: {}, with_nothing: [1]", "debug: two words", "meta: nope", "block: [], rescu: []",
		"import_tasks: gone.yml", "import_role: {name: gone}", "include_tasks: typo.yml",
		"uninstalled: {}, failed_when: false", "uninstalled: {}, loop: [1]",
	} {
		f := newFixture(t).tasks(`
- block:
    - block: [{` + invalid + `}]
      ignore_errors: true
      rescue: [note: rescued]
      always: [note: always, meta: clear_host_errors]
  rescue: [note: rescued]
- note: later
`)
		f.write("typo.yml", "- debgu: {}")
		f.failingModule("uninstalled", &plugin.NotFound{Kind: "module", Name: "uninstalled"})
		outcome := f.run(engine.Options{})
		if len(outcome.Failures) != 1 || strings.Join(f.noted, " ") != "always" {
			t.Errorf("%s: got the failures %v after %q, want one after the always section alone", invalid, outcome.Failures, f.noted)
		}
	}
}

// Ansible finds these only when it runs the task.
func TestWhatIsUnknownOnlyAtRunTimeCanBeRescued(t *testing.T) {
	for _, task := range []string{`note: "{{ 1 | nothing }}"`, `note: "{{ lookup('nothing') }}"`, `action: "{{ 'nothing' }}"`, "include_tasks: gone.yml"} {
		f := newFixture(t).tasks("- {block: [" + task + "], rescue: [note: rescued]}")
		f.wantNotes(f.run(engine.Options{}), "rescued")
	}
}
