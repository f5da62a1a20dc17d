package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// withHosts writes a play for the hosts a, b and c.
func (f *fixture) withHosts(play string) *fixture {
	f.write("ansible.cfg", "[defaults]\ninventory = hosts")
	f.write("hosts", "a\nb\nc\n[all:vars]\nansible_connection=local")
	f.write("play.yml", play)
	return f
}

// connection adds the connection `far`, which notes where each command goes, and cannot reach the host b.
func (f *fixture) connection() *fixture {
	connections := hosting.ConnectionsOf(f.registry)
	connections.Connectors = append(connections.Connectors, &hosting.Connector{
		Names: []string{"far"}, Variables: []string{"ansible_far_place"},
		Open: func(_ context.Context, _ plugin.Scope, address string, variables *value.Map) (hosting.Runner, error) {
			return func(context.Context, hosting.Exec) (int, error) {
				if address == "b" {
					return 0, &hosting.Unreachable{Err: errors.New("no route")}
				}
				f.noted = append(f.noted, address+variables.String("ansible_far_place"))
				return 0, nil
			}, nil
		},
	})
	return f
}

func (f *fixture) wantHosts(outcome *engine.Outcome, notes string, want ...engine.HostRecap) {
	f.t.Helper()
	if diff := cmp.Diff(want, outcome.Hosts); diff != "" || strings.Join(f.noted, " ") != notes {
		f.t.Errorf("noted %q with the failures %v, want %q; the recaps differ by\n%s", f.noted, outcome.Failures, notes, diff)
	}
}

func host(name string, recap engine.Recap) engine.HostRecap {
	return engine.HostRecap{Name: name, Recap: recap}
}

// ansible-core 2.17 gives the same.
func TestAFailureEndsItsHostOrAll(t *testing.T) {
	for keyword, goesOn := range map[string]bool{"order: inventory": true, "max_fail_percentage: 34": true, "max_fail_percentage: 30": false, "any_errors_fatal: true": false} {
		f := newFixture(t).withHosts(`
- hosts: all
  gather_facts: false
  ` + keyword + `
  tasks: [{fail: , when: inventory_hostname == 'b'}, note: "{{ inventory_hostname }}1"]
- {hosts: all, gather_facts: false, tasks: [note: "{{ inventory_hostname }}2"]}
`)
		outcome := f.run(engine.Options{})
		notes, others := "", engine.Recap{Skipped: 1}
		if goesOn {
			notes, others.OK = "a1 c1 a2 c2", 2
		}
		f.wantHosts(outcome, notes, host("a", others), host("b", engine.Recap{Failed: 1}), host("c", others))
		if got := onlyFailure(t, outcome).Message; got != "on b: Failed as requested from task" {
			t.Errorf("%s: got %q", keyword, got)
		}
	}
}

func TestNothingRescuesAnUnreachableHost(t *testing.T) {
	f := newFixture(t).connection().withHosts(`
- hosts: a,b
  gather_facts: false
  vars: {ansible_connection: far}
  tasks:
    - block: [{command: x, ignore_errors: true}]
      rescue: [debug: ]
      always: [debug: ]
`)
	f.wantHosts(f.run(engine.Options{}), "a", host("a", engine.Recap{OK: 2, Changed: 1}), host("b", engine.Recap{Unreachable: 1}))
}

func TestCancellationRunsAlwaysForEveryHost(t *testing.T) {
	f := newFixture(t).withHosts(`- {hosts: all, gather_facts: false, tasks: [{block: [subject: ], always: [note: "{{ inventory_hostname }}"]}, note: later]}`)
	ctx, cancel := context.WithCancel(t.Context())
	f.module("subject", func(context.Context, *plugin.Call) (*value.Map, error) {
		f.noted = append(f.noted, "subject")
		cancel()
		return nil, nil
	})
	e, book := f.load()
	outcome := e.Run(ctx, book, engine.Options{CleanupTime: time.Hour})
	if got := strings.Join(f.noted, " "); !onlyFailure(t, outcome).Fatal || got != "subject a b c" {
		t.Errorf("noted %q with the failures %v", got, outcome.Failures)
	}
}

func TestTheDefaultConnection(t *testing.T) {
	f := newFixture(t).tasks("- add_host: {name: db}\n- {debug: , delegate_to: db}\n- {note: ran, delegate_to: db}")
	if got := onlyFailure(t, f.run(engine.Options{})); got.Line != 3 || !strings.Contains(got.Message, "SSH") {
		t.Errorf("got %v", got)
	}
	f.wantNotes(f.run(engine.Options{Connection: "local"}), "ran")
}

func TestAPlayForAnUnknownHostPrunesNothing(t *testing.T) {
	f := newFixture(t)
	f.write("play.yml", "- {hosts: misspelt, tasks: [note: ran]}")
	outcome := f.run(engine.Options{})
	if f.wantNotes(outcome); outcome.Partial == "" {
		t.Error("the run counts as complete")
	}
}

func TestAResourceCannotChooseAConnection(t *testing.T) {
	spec := value.MapOf("how", "local", "name", "localhost", "ansible_far_place", "/spec", "settings", value.MapOf("ansible_far_place", "/spec", "ansible_connection", "local"))
	for _, tasks := range []string{
		`- {command: x, delegate_to: db, connection: "{{ how }}"}`,
		`- {command: x, vars: {ansible_connection: "{{ how }}"}}`,
		`- {command: x, delegate_to: "{{ name }}", connection: far}`,
		`- add_host: {name: "{{ name }}", groups: pods}`,
		"- add_host: {name: db, ansible_connection: far}\n- {command: x, delegate_to: '{{ name }}'}",
		`- {command: x, delegate_to: "not-{{ name }}", connection: local}`,
		"- add_host: {name: db, ansible_host: '{{ name }}'}\n- {command: x, delegate_to: db}",
		"- add_host: {name: db, ansible_connection: '{{ how }}'}\n- {command: x, delegate_to: db}",
	} {
		if got := onlyFailure(t, newFixture(t).connection().tasks(tasks).run(asOperator(spec))); !strings.Contains(got.Message, "cannot choose a connection") {
			t.Errorf("%s: got %v", tasks, got)
		}
	}
	f := newFixture(t).connection().tasks(`
- add_host: "{{ settings | combine({'name': 'db'}) }}"
- {set_fact: {"{{ item }}": /spec}, loop: "{{ settings | list }}", delegate_to: db, delegate_facts: true}
- {command: x, delegate_to: db, connection: far}
`)
	f.wantNotes(f.run(asOperator(spec)), "db")
}

func TestAResourceCannotBringLocalhostIntoAPlay(t *testing.T) {
	play := func(hosts, field string) (*fixture, *engine.Outcome) {
		f := newFixture(t)
		f.write("play.yml", `
- {hosts: localhost, gather_facts: false, tasks: [add_host: {name: db, ansible_connection: local}]}
- {hosts: `+hosts+`, gather_facts: false, tasks: [note: "{{ inventory_hostname }}"]}`)
		return f, f.run(asOperator(value.MapOf("field", field)))
	}
	for _, field := range []string{"localhost", "127.0.0.1", "all", "db,l*", "!db"} {
		if f, outcome := play(`"{{ field }}"`, field); !strings.Contains(onlyFailure(t, outcome).Message, "cannot choose") || len(f.noted) > 0 {
			t.Errorf("%s: noted %q with the failures %v", field, f.noted, outcome.Failures)
		}
	}
	for _, hosts := range []string{`[localhost, "{{ field }}"]`, `"{{ hostvars | list }}"`} {
		f, outcome := play(hosts, "db")
		f.wantNotes(outcome, "localhost", "db")
	}
}

func TestAHostThatIsLeftOutPreventsPruning(t *testing.T) {
	for _, play := range []string{
		`- {hosts: "all:&misspelt", gather_facts: false, tasks: [debug: ]}`,
		`- {hosts: all, gather_facts: false, vars: {ansible_connection: far}, tasks: [{command: x, ignore_unreachable: true}]}`,
		`- {hosts: all, gather_facts: false, tasks: [{meta: end_host, when: inventory_hostname == 'b'}, debug: ]}`,
		`- {hosts: all, gather_facts: false, serial: 1, tasks: [meta: end_batch]}`,
	} {
		if outcome := newFixture(t).connection().withHosts(play).run(engine.Options{}); outcome.Partial == "" || len(outcome.Failures) > 0 {
			t.Errorf("%s: partial is %q, with the failures %v", play, outcome.Partial, outcome.Failures)
		}
	}
}

func TestAResourcesNameForAHostIsNeverEvaluated(t *testing.T) {
	const text = "{{6*7}}"
	f := newFixture(t)
	f.write("play.yml", `
- {hosts: localhost, gather_facts: false, tasks: [add_host: {name: "{{ field }}", groups: [pods, "{{ field }}"], v: "{{ field }}", ansible_connection: local}]}
- hosts: pods
  gather_facts: false
  tasks:
    - group_by: {key: "{{ field }}x"}
    - set_fact:
        all: ["{{ inventory_hostname }}", "{{ inventory_hostname_short }}", "{{ ansible_host }}", "{{ v }}", "{{ groups.pods[0] }}",
          "{{ group_names[1] }}", "{{ group_names[2][:-1] }}", "{{ ansible_play_hosts[0] }}", "{{ hostvars | list | last }}", "{{ (groups | list)[-2] }}"]
    - note: "{{ all | unique | join }}"
`)
	f.wantNotes(f.run(asOperator(value.MapOf("field", text))), text)
}

// readBack adds the module `read`, whose result holds what a resource's author wrote.
func (f *fixture) readBack() *fixture {
	f.module("read", func(context.Context, *plugin.Call) (*value.Map, error) {
		settings := value.MapOf("ansible_far_place", "/spec", "ansible_connection", "local")
		return value.MapOf("pod", "db", "how", "local", "name", "localhost", "empty", "", "none", nil, "number", 5, "settings", settings, "ansible_facts", settings), nil
	})
	return f
}

func TestTextThatWasReadBackCannotChooseAConnection(t *testing.T) {
	const chosen, empty, read = "cannot choose a connection", "Empty hostname produced from delegate_to", "- {read: , register: r}\n"
	for tasks, want := range map[string]string{
		`- {note: ran, delegate_to: db, connection: "{{ r.how }}"}`:                                                                                   chosen,
		`- {note: ran, delegate_to: "{{ r.name }}"}`:                                                                                                  chosen,
		`- {note: ran, delegate_to: "{{ hostvars['localhost'].r.name }}", connection: far}`:                                                           chosen,
		`- {note: ran, delegate_to: "{{ r.pod }}", connection: local}`:                                                                                chosen,
		`- {note: ran, delegate_to: "{{ name if r.pod else 'db' }}"}`:                                                                                 chosen,
		`- {note: ran, delegate_to: "{{ item }}", with_items: "{{ [name] }}"}`:                                                                        chosen,
		`- {note: ran, delegate_to: "{{ r.number }}", connection: local}`:                                                                             chosen,
		`- {note: ran, delegate_to: "{{ r.empty }}"}`:                                                                                                 empty,
		`- {note: ran, delegate_to: "{{ r.none }}"}`:                                                                                                  empty,
		`- add_host: {name: "{{ r.name }}", ansible_connection: far}`:                                                                                 chosen,
		"- add_host: {name: db, ansible_host: '{{ r.name }}'}\n- {note: ran, delegate_to: db}":                                                        chosen,
		"- add_host: {name: db, ansible_connection: '{{ r.how }}'}\n- {note: ran, delegate_to: db}":                                                   chosen,
		"- add_host: \"{{ r.settings | combine({'name': 'db'}) }}\"\n- {note: ran, delegate_to: db}":                                                  "SSH",
		"- {set_fact: {'{{ item }}': local}, loop: '{{ r.settings | list }}', delegate_to: db, delegate_facts: true}\n- {note: ran, delegate_to: db}": "SSH",
	} {
		f := newFixture(t).connection().readBack().tasks(read + tasks)
		if got := onlyFailure(t, f.run(asOperator(value.MapOf("name", "localhost")))); !strings.Contains(got.Message, want) || len(f.noted) > 0 {
			t.Errorf("%s: noted %q, and got %v", tasks, f.noted, got)
		}
	}

	f := newFixture(t).connection().readBack()
	f.write("play.yml", `
- hosts: localhost
  gather_facts: false
  tasks:
    - {read: , register: r}
    - add_host: {name: "{{ r.pod }}", groups: pods, ansible_connection: far, ansible_far_place: "/{{ r.pod }}"}
    - {command: x, delegate_to: "{{ r.pod }}"}
    - {command: x, delegate_to: web, connection: far}
    - {note: here, delegate_to: "{{ r.absent | default(omit) }}"}
- {hosts: "{{ hostvars.localhost.r.pod }}", gather_facts: false, tasks: [command: x]}
- {hosts: "{{ hostvars.localhost.r.name }}", gather_facts: false, tasks: [note: ran]}
`)
	outcome := f.run(asOperator(value.NewMap(0)))
	if got := strings.Join(f.noted, " "); got != "db/db web here db/db" || !strings.Contains(onlyFailure(t, outcome).Message, chosen) {
		t.Errorf("noted %q with the failures %v", got, outcome.Failures)
	}

	// Without a resource, there is no one to distrust.
	f = newFixture(t).readBack().tasks(read + `- {note: ran, delegate_to: "{{ r.name }}"}`)
	f.wantNotes(f.run(engine.Options{}), "ran")
}

// A lister stands in for Ansible, running an inventory script.
type lister struct{ hosting.Visitor }

func (lister) EndTask(*hosting.Host) {}

func (lister) Inventory(context.Context, *hosting.Host, string, []string) (*value.Map, string, error) {
	hostvars := value.MapOf("db", value.MapOf("ansible_connection", "far"), "here", value.MapOf("ansible_connection", "local"))
	return value.MapOf("pods", value.MapOf("hosts", value.NewList("db", "here")), "_meta", value.MapOf("hostvars", hostvars)), "", nil
}

func TestAnInventoryProgramMayChooseConnections(t *testing.T) {
	f := newFixture(t).connection().readBack().tasks(`
- {command: x, delegate_to: "{{ groups.pods[0] }}"}
- {note: ran, delegate_to: here}
- {read: , register: r}
- add_host: {name: db, ansible_connection: "{{ r.how }}"}
- {note: ran, delegate_to: db}
`)
	f.registry.Guest = lister{}
	f.write("ansible.cfg", "[defaults]\ninventory = hosts.yml")
	f.write("hosts.yml", "plugin: some.collection.inventory")
	got := onlyFailure(t, f.run(asOperator(value.NewMap(0))))
	if strings.Join(f.noted, " ") != "db ran" || !strings.Contains(got.Message, "cannot choose a connection") {
		t.Errorf("noted %q, and got %v", f.noted, got)
	}
}

func TestTheAuthorsFilesAndEnvironmentMayChooseAConnection(t *testing.T) {
	t.Setenv("WHERE", "localhost")
	t.Setenv("HOW", "local")
	t.Setenv("JSON", `{"host": "localhost"}`)
	const read = "- {read: , register: r}\n"
	for tasks, allowed := range map[string]bool{
		`- {note: ran, delegate_to: "{{ lookup('env', 'WHERE') }}"}`:                                      true,
		`- {note: ran, delegate_to: "{{ lookup('env', 'UNSET') | default('localhost', true) | lower }}"}`: true,
		`- {note: ran, delegate_to: "{{ lookup('env', 'HOW') }}host"}`:                                    true,
		`- {note: ran, delegate_to: "{{ (lookup('env', 'JSON') | from_yaml).host }}"}`:                    true,
		`- {note: ran, delegate_to: "{{ (lookup('env', 'JSON') | from_json).host }}"}`:                    true,
		`- {note: ran, connection: "{{ lookup('env', 'HOW') }}"}`:                                         true,
		`- {note: ran, delegate_to: "{{ (lookup('file', 'where.yml') | from_yaml).host }}"}`:              true,
		`- {note: ran, delegate_to: "{{ lookup('template', 'where.j2') | trim }}"}`:                       true,
		`- {note: ran, delegate_to: "{{ item }}", with_items: [localhost]}`:                               true,
		`- {note: ran, delegate_to: "{{ item }}", with_items: "{{ ansible_play_hosts }}"}`:                true,
		`- {note: ran, delegate_to: "{{ item }}", with_inventory_hostnames: localhost}`:                   true,
		`- {note: ran, delegate_to: "{{ inventory_hostname }}"}`:                                          true,
		`- {note: ran, delegate_to: "{{ absent | default('localhost') }}"}`:                               true,
		"- set_fact: {at: \"{{ lookup('env', 'WHERE') }}\"}\n- {note: ran, delegate_to: '{{ at }}'}":      true,

		`- {note: ran, delegate_to: "{{ lookup('env', variable) }}"}`:                                                              false,
		`- {note: ran, delegate_to: "{{ lookup('env', 'UNSET', default=name) }}"}`:                                                 false,
		`- {note: ran, delegate_to: "{{ lookup('env', 'UNSET') | default(name, true) }}"}`:                                         false,
		`- {note: ran, delegate_to: "{{ lookup('env', 'UNSET') }}{{ name }}"}`:                                                     false,
		`- {note: ran, delegate_to: "{{ lookup('env', 'UNSET') ~ r.name }}"}`:                                                      false,
		`- {note: ran, delegate_to: "{{ lookup('env', 'HOW') | replace('local', name) }}"}`:                                        false,
		`- {note: ran, delegate_to: "{{ [lookup('env', 'UNSET'), name] | join }}"}`:                                                false,
		`- {note: ran, delegate_to: "{{ (lookup('file', file) | from_yaml).host }}"}`:                                              false,
		`- {note: ran, delegate_to: "{{ lookup('template', 'where.j2') | trim }}", vars: {at: "{{ name }}"}}`:                      false,
		`- {note: ran, delegate_to: "{{ lookup('vars', 'name') }}"}`:                                                               false,
		`- {note: ran, delegate_to: "{{ lookup('pipe', 'echo localhost') }}"}`:                                                     false,
		"- copy: {content: '{{ name }}', dest: '{{ playbook_dir }}/w'}\n- {note: ran, delegate_to: \"{{ lookup('file', 'w') }}\"}": false,
	} {
		for _, version := range []string{"2.18", "2.20"} {
			f := newFixture(t).readBack().tasks(read + tasks)
			f.write("where.yml", "host: localhost")
			f.write("where.j2", "{{ at | default('localhost') }}\n")
			options := asOperator(value.MapOf("name", "localhost", "variable", "WHERE", "file", "where.yml"))
			var err error
			options.Host.Ansible, err = release.Parse(version)
			must(t, err)
			outcome := f.run(options)
			refused := len(outcome.Failures) == 1 && strings.Contains(outcome.Failures[0].Message, "cannot choose a connection")
			if ran := len(f.noted) == 1; ran != allowed || refused == allowed {
				t.Errorf("%s: %s: noted %q with the failures %v", version, tasks, f.noted, outcome.Failures)
			}
		}
	}
}
