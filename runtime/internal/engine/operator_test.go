package engine_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/vault"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func asOperator(spec *value.Map) engine.Options {
	return engine.Options{Host: &hosting.Host{Setup: hosting.Setup{Resource: &plugin.Ref{Name: "sample"}}}, ExtraVars: taint.MarkData(spec).(*value.Map)}
}

func TestAResourcesTextIsNeverEvaluated(t *testing.T) {
	const text = "{{ 6 * 7 }}"
	f := newFixture(t).tasks(`
- set_fact: {copied: "{{ field }}", listed: ["{{ field }}"]}
- note: "{{ copied }}"
- note: "{{ item }}"
  loop: "{{ listed }}"
- note: "{{ item }}"
  with_items: "{{ listed }}"
- include_tasks: inner.yml
  loop: ["{{ field }}"]
  vars: {passed: "{{ item }}"}
- block: [fail: {msg: "{{ field }}"}]
  rescue: [note: "{{ ansible_failed_result.msg }}"]
- debug: {msg: "{{ field }}"}
  register: shown
- note: "{{ shown.msg }}"
- note: "{{ hostvars.localhost.field }}"
- note: "{{ left }}{{ right }}"
`)
	f.write("inner.yml", `- note: "{{ passed }}"`)
	outcome := f.run(asOperator(value.MapOf("field", text, "left", "{", "right", "{ 6 * 7 }}")))
	f.wantNotes(outcome, text, text, text, text, text, text, text, text)
}

func TestAResourceCannotSteerTheRuntime(t *testing.T) {
	f := newFixture(t).tasks(`
- note: "{{ [ansible_connection, ansible_python_interpreter == 'spec', playbook_dir == 'spec', role_path is defined] | join(' ') }}"
- note: "{{ omit }}"
- note: "{{ role_name }} {{ groups.all[0] }}"
`)
	f.wantNotes(f.run(asOperator(value.MapOf(
		"ansible_connection", "ssh", "ansible_host", "db.invalid", "ansible_become", true, "ansible_become_user", 4242,
		"ansible_python_interpreter", "spec", "playbook_dir", "spec", "role_path", "spec", "omit", "spec", "role_name", "admin",
	))), "local False False False", "None", "admin localhost")
}

func TestWeakVariablesYieldToRoleDefaults(t *testing.T) {
	f := newFixture(t).tasks("- note: '{{ meta }}'\n- include_role: {name: tool}")
	f.write("roles/tool/defaults/main.yml", "meta: default")
	f.write("roles/tool/tasks/main.yml", "- note: '{{ meta }}'")
	f.wantNotes(f.run(engine.Options{WeakVars: value.MapOf("meta", "weak")}), "weak", "default")
}

func TestFactsAreGatheredOnlyWhenRead(t *testing.T) {
	for read, wantCalls := range map[string]int{"ansible_operator_meta.name": 0, "ansible_check_mode": 0, "ansible_answer": 1, "ansible_facts.answer": 1} {
		f := newFixture(t)
		f.write("play.yml", "- {hosts: localhost, tasks: [note: '{{ "+read+" }}', note: '{{ "+read+" }}']}")
		calls := 0
		f.module("ansible.builtin.setup", func(context.Context, *plugin.Call) (*value.Map, error) {
			calls++
			return value.MapOf("ansible_facts", value.MapOf("ansible_answer", 42)), nil
		})
		outcome := f.run(asOperator(value.MapOf("ansible_operator_meta", value.MapOf("name", "sample"))))
		if calls != wantCalls || outcome.Recap != (engine.Recap{OK: 3}) {
			t.Errorf("%s: setup was called %d times, want %d; %+v", read, calls, wantCalls, outcome)
		}
	}
}

func TestVaultValuesBecomeSecretsOfEveryRun(t *testing.T) {
	seal := func(text string) string {
		sealed, err := vault.Encrypt([]byte(text), []byte("key"), []byte("salt"), "")
		must(t, err)
		return string(sealed)
	}
	f := newFixture(t).tasks("- include_vars: secret.yml\n- fail: {msg: '{{ a }} {{ b }}'}\n  vars:\n    b: !vault " + strconv.Quote(seal("second value")))
	f.write("secret.yml", seal("a: first value"))
	if got := onlyFailure(t, f.run(engine.Options{})); !strings.Contains(got.Message, "--vault-password-file") {
		t.Errorf("without a password, got %v", got)
	}
	f.write("password", "key\n")
	f.write("ansible.cfg", "[defaults]\nvault_password_file = password")
	e, book := f.load()
	for range 2 {
		if got := onlyFailure(t, e.Run(t.Context(), book, engine.Options{})); got.Message != "******** ********" {
			t.Errorf("got %v", got)
		}
	}
}

func TestAFileThatTheRunRewritesIsReadAgain(t *testing.T) {
	f := newFixture(t).tasks(`
- include_tasks: made.yml
- copy: {content: "- note: new", dest: "{{ playbook_dir }}/made.yml"}
- include_tasks: made.yml
`)
	f.write("made.yml", "- note: old")
	must(t, os.Chtimes(filepath.Join(f.dir, "made.yml"), time.Time{}, time.Now().Add(-time.Hour)))
	f.wantNotes(f.run(engine.Options{}), "old", "new")
}

// Ansible 2.16 removed include, and 2.18 added end_role and break_when, so 2.17 cannot record these.
func TestKeywordsOfOtherReleases(t *testing.T) {
	f := newFixture(t).tasks(`
- include: word.yml word=static
- include: "{{ 'word' }}.yml"
  vars: {word: "{{ item }}"}
  with_items: [a, b]
- include: "{{ 'failing' }}.yml"
  ignore_errors: true
- include_role: {name: brief}
- note: "{{ item }}"
  loop: [1, 2, 3]
  loop_control: {break_when: item == 2}
`)
	f.write("word.yml", "- note: '{{ word }}'")
	f.write("failing.yml", "- fail:")
	f.write("roles/brief/tasks/main.yml", "- note: before\n- block: [meta: end_role]\n- note: after")
	f.wantNotes(f.run(engine.Options{}), "static", "a", "b", "before", "1", "2")
}

func TestModuleDefaultsReachAGroup(t *testing.T) {
	f := newFixture(t).tasks(`
- module_defaults:
    member: {b: own}
    group/acme.tools.all: {a: group, b: group, c: group}
    group/other: {d: other}
  block:
    - member: {c: task}
`)
	f.registry.Modules.Add(&plugin.Module{Name: "acme.tools.member", Groups: []string{"acme.tools.all"}, OpenArgs: true,
		Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
			f.noted = append(f.noted, value.Repr(call.Args))
			return nil, nil
		}})
	f.wantNotes(f.run(engine.Options{}), "{'a': 'group', 'b': 'own', 'c': 'task'}")
}

// webapp returns the benchmark's operator, with modules that do nothing in place of Kubernetes'.
func webapp(t testing.TB) func() *engine.Outcome {
	f := newFixture(t)
	found := deep.Freeze(value.NewList(value.NewMap(0)))
	for _, name := range []string{"kubernetes.core.k8s", "kubernetes.core.k8s_info", "operator_sdk.util.k8s_status"} {
		f.module(name, func(context.Context, *plugin.Call) (*value.Map, error) { return value.MapOf("resources", found), nil })
	}
	settings, err := playbook.LoadSettings("../../../test/workloads/webapp", func(string) string { return "" })
	must(t, err)
	loader := playbook.NewLoader(settings)
	book, err := loader.RolePlaybook("roles/webapp")
	must(t, err)
	e := engine.New(loader, f.registry)
	return func() *engine.Outcome {
		return e.Run(t.Context(), book, asOperator(value.MapOf("ansible_operator_meta", value.MapOf("name", "shop", "namespace", "bench"), "image", "shop:1.4")))
	}
}

func TestRunsShareAnEngine(t *testing.T) {
	run := webapp(t)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if outcome := run(); outcome.Recap != (engine.Recap{OK: 5, Skipped: 2}) {
				t.Errorf("got %+v", outcome)
			}
		})
	}
	group.Wait()
}

func BenchmarkWebapp(b *testing.B) {
	run := webapp(b)
	b.ReportAllocs()
	for b.Loop() {
		if outcome := run(); len(outcome.Failures) > 0 {
			b.Fatal(outcome.Failures)
		}
	}
}

func TestEveryVariableOfTheRuntimeIsReserved(t *testing.T) {
	f := newFixture(t)
	f.write("ansible.cfg", "[defaults]\ninventory = hosts")
	f.write("hosts", "localhost ansible_connection=local")
	f.write("play.yml", "- {hosts: localhost, roles: [outer]}")
	f.write("roles/outer/tasks/main.yml", "- {block: [fail: ], rescue: [include_role: {name: inner}]}")
	f.write("roles/inner/tasks/main.yml", "- {survey: , loop: [1], loop_control: {extended: true, index_var: index}}")
	var names []string
	f.module("survey", func(_ context.Context, call *plugin.Call) (*value.Map, error) {
		names = hosting.ScopeOf(call).VariableNames()
		return nil, nil
	})
	f.wantNotes(f.run(engine.Options{}))
	if !slices.Contains(names, "ansible_env") {
		t.Fatalf("no facts among %v", names)
	}
	for _, name := range append(names, "vars") {
		if !engine.Reserved(name) && !slices.Contains([]string{"item", "index", "role_name"}, name) {
			t.Errorf("a spec could set %s", name)
		}
	}
}

func TestAResourceCannotNameAMagicFact(t *testing.T) {
	f := newFixture(t).tasks(`
- set_fact: {"{{ item }}": spec}
  loop: "{{ names }}"
- note: "{{ [vars is mapping, ansible_env is defined, size] | join(' ') }}"
`)
	f.wantNotes(f.run(asOperator(value.MapOf("names", value.NewList("vars", "ansible_env", "size")))), "True False spec")
}

// ansible-core 2.17 gives the same.
func TestVarsFilesFollowATaskThatWritesThem(t *testing.T) {
	f := newFixture(t)
	f.write("old.yml", "size: 1")
	f.write("a.yml", "which: a")
	f.write("b.yml", "which: b")
	f.write("play.yml", `
- hosts: localhost
  gather_facts: false
  vars: {flavour: a}
  vars_files: [old.yml, new.yml, "{{ flavour }}.yml"]
  tasks:
    - copy: {content: "size: 2", dest: old.yml}
    - copy: {content: "made: yes", dest: new.yml}
    - set_fact: {flavour: b}
    - note: "{{ size }} {{ made | default('unset') }} {{ which }}"
`)
	f.wantNotes(f.run(engine.Options{}), "2 True a")
}

func TestWhatAFilterReturnsCanStillBeChanged(t *testing.T) {
	f := newFixture(t).tasks(`
- note: {text: "{% set ns = namespace(n=1) %}{% set held = [ns] | list %}{% set ns.n = 2 %}n={{ held[0].n }}"}
- note: "{{ lookup('template', 'child.j2') }}"
- note: "{{ lookup('template', 'lender.j2') }}"
`)
	f.write("child.j2", "{% extends 'parent.j2' %}{% set made = [1] | list %}")
	f.write("parent.j2", "{% set _ = made.append(2) %}{{ made | join(' ') }}")
	f.write("lender.j2", "{% macro show(l) %}{{ l | default([]) | join }} {% endmacro %}{% include 'borrower.j2' %}")
	f.write("borrower.j2", "{% set own = ['a'] %}{{ show(own) }}{% set _ = own.append('b') %}{{ own | join }}")
	f.wantNotes(f.run(engine.Options{}), "n=2", "1 2", "a ab")
}
