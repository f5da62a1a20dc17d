package workspace

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/rbac"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
)

// shopFiles is a project in which each <source> may give the variable kind a value, and each <task> may use it.
var shopFiles = map[string]string{
	"watches.yaml": "- {group: example.com, version: v1, kind: Shop, playbook: all.yml, vars: {<strong>}}",
	"shop.yaml":    "{apiVersion: example.com/v1, kind: Shop, metadata: {name: shop}}",
	"all.yml":      "- {import_playbook: site.yml, vars: {<source>}}",
	"site.yml": `
- hosts: localhost
  gather_facts: false
  vars: {<source>}
  vars_files: [file.yml]
  pre_tasks: [<task>]
  roles: [{role: first, vars: {<source>}, <source>}, last]
  tasks:
    - {include_vars: included.yml, when: <flag>}
    - {set_fact: {other: 1, <source>}, when: <flag>}
    - {block: [<task>], vars: {<source>}}
    - {include_tasks: more.yml, vars: {<source>}}
    - {include_role: {name: extra, public: <flag>, apply: {vars: {<source>}}}, vars: {<source>}, when: <flag>}
    - {include_tasks: round.yml, loop: [1, 2, 3, 4], when: <flag>}
    - {include_role: {name: looped}, with_items: [1, 2], when: <flag>}
    - {include_tasks: again.yml, when: <flag>}
    - {set_fact: {kind: "{{ next }}", next: <kind>}, loop: [1, 2], when: <flag>}
    - {debug: {}, changed_when: <flag>, notify: [own, first]}
    - {meta: flush_handlers, when: <flag>}
    - <task>
    - {import_role: {name: imported}, vars: {<source>}}
    - {set_fact: {other: 1, <source>}}
  handlers:
    - {listen: own, set_fact: {other: 1, <source>}}`,
	"round.yml": `
- <task>
- {set_fact: {kind: "{{ second }}"}, when: <flag>}
- {set_fact: {second: "{{ third }}"}}
- {set_fact: {third: <kind>}}
- {include_vars: later.yml, when: <flag>}`,
	"again.yml": `
- <task>
- {set_fact: {other: 1, <source>}}
- {include_tasks: again.yml, vars: {inner: true, <source>}, when: inner is undefined}`,
	"later.yml":                     "{<source>}",
	"roles/looped/tasks/main.yml":   "[<task>, {set_fact: {other: 1, <source>}}]",
	"roles/first/handlers/main.yml": "[{listen: first, include_tasks: '{{ playbook_dir }}/handled.yml'}]",
	"handled.yml":                   "[<task>]",
	"more.yml":                      "[<task>]",
	"file.yml":                      "{<source>}",
	"included.yml":                  "{<source>}",
	"group_vars/all.yml":            "{<source>}",
	"host_vars/localhost.yml":       "{<source>}",
	"roles/first/meta/main.yml":     "dependencies: [{role: needed, <source>}]",
	"roles/last/defaults/main.yml":  "{kind: ConfigMap, next: ConfigMap, second: ConfigMap, third: ConfigMap}",
}

func drawShop(t *rapid.T) map[string]string {
	kinds := []string{"Secret", "Service", "ServiceAccount", "Endpoints", "LimitRange", "ResourceQuota", "PodTemplate", "PersistentVolumeClaim", "Pod"}
	oneIn := func(n int, text string) string {
		if rapid.IntRange(1, n).Draw(t, "chance") == n {
			return text
		}
		return ""
	}
	source := func(odds int) string {
		return oneIn(odds, "kind: "+rapid.SampledFrom(kinds).Draw(t, "kind"))
	}
	task := func() string {
		action := rapid.SampledFrom([]string{
			"k8s: {%s, name: a}", "k8s: {%s, name: a, state: absent}", "k8s: {%s, name: a, force: true}", "k8s: {%s, name: b, apply: true}",
			"k8s_info: {%s}", "k8s_info: {%s, name: a}",
		}).Draw(t, "action")
		used := oneIn(3, fmt.Sprintf(action, `kind: "{{ kind }}", namespace: default`))
		if used == "" {
			used = "debug: {}"
		}
		return "{" + used + ", vars: {" + source(8) + "}}"
	}
	fill := map[string]func() string{
		"source": func() string { return source(5) }, "strong": func() string { return source(15) },
		"kind": func() string { return rapid.SampledFrom(kinds).Draw(t, "kind") },
		"task": task, "flag": func() string { return fmt.Sprint(rapid.Bool().Draw(t, "flag")) },
	}
	files := maps.Clone(shopFiles)
	for _, role := range []string{"first", "needed", "extra", "imported"} {
		files["roles/"+role+"/tasks/main.yml"] = "[<task>]"
		files["roles/"+role+"/vars/main.yml"], files["roles/"+role+"/defaults/main.yml"] = "{<strong>}", "{<source>}"
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		files[name] = regexp.MustCompile(`<\w+>`).ReplaceAllStringFunc(files[name], func(hole string) string { return fill[strings.Trim(hole, "<>")]() })
	}
	return files
}

func TestRBACGrantsWhateverARunRequests(t *testing.T) {
	registry, root := modules.Registry(), t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		dir, err := os.MkdirTemp(root, "")
		must(err)
		for name, text := range drawShop(t) {
			t.Logf("%s: %s", name, text)
			must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		p, err := Load(dir, Options{Registry: registry})
		must(err)
		defer p.Close()
		rights, err := p.RBAC(t.Context(), RBACOptions{})
		must(err)
		requests, err := p.render(t.Context(), "shop.yaml", RenderOptions{})
		if !errors.Is(err, ErrIncomplete) { // tasks that undo one another never come to rest
			must(err)
		}
		if len(rights.Findings) > 0 || len(requests) == 0 {
			t.Fatalf("got the findings %v and %d requests, want none and some", rights.Findings, len(requests))
		}
		for _, request := range requests {
			resource := strings.TrimSuffix(request.Resource+"/"+request.Subresource, "/")
			if !slices.ContainsFunc(rights.Rules, func(rule rbac.Rule) bool {
				return rule.APIGroups[0] == request.Group && slices.Contains(rule.Resources, resource) && slices.Contains(rule.Verbs, request.Verb)
			}) {
				t.Fatalf("%s: %s on %s is not among %v", request.At, request.Verb, resource, rights.Rules)
			}
		}
	})
}

func TestRBACFollowsEachWayOfSettingAKind(t *testing.T) {
	const setSecret = "{set_fact: {kind: Secret}}, "
	for _, tasks := range []string{
		`{set_fact: {kind: "{{ ({'kind': 'Pod'} | combine(dict(kind='Secret'))).kind }}"}}`,
		`{set_fact: {kind: "{{ ({'kind': 'Pod'} | combine([{'a': 1}, {'kind': 'Secret'}])).kind }}"}}`,
		`{set_fact: {kind: "{{ ([{'kind': 'Pod'}, {'kind': 'Secret'}] | combine).kind }}"}}`,
		`{set_fact: {"{{ item }}": Secret}, loop: [kind]}`,
		`{set_fact: , args: "{{ {'kind': 'Secret'} }}"}`,
		`{include_vars: {dir: more}}`,
		`{include_vars: {dir: "{{ role_path }}/vars", files_matching: kinds}}`,
		`{include_vars: "{{ lookup('first_found', {'files': ['none.yml', 'kinds.yml'], 'paths': ['vars/more/deep']}) }}"}`,
		`{include_vars: {file: "{{ lookup('first_found', ['none.yml,kinds.yml'], paths=['vars/more/deep']) }}"}}`,
		`{include_vars: "{{ item }}", with_first_found: [{files: [kinds.yml], paths: [more/deep], skip: true}]}`,
		`{include_vars: {dir: other, extensions: [conf]}}`,
		`{include_vars: "{{ item }}", with_fileglob: ["{{ role_path }}/vars/more/deep/[k]ind?.yml"]}`,
		setSecret + `{set_fact: {kind: "{% if false %}{% set kind = 'Pod' %}{% endif %}{{ kind }}"}}`,
		`{set_fact: {kind: "{% set kind = 'Secret' %}{% for kind in ['Pod'] %}{% endfor %}{{ kind }}"}}`,
		`{set_fact: {kind: "{{ lookup('template', 'kind.j2', template_vars={'kind': 'Secret'} if true else {}) }}"}}`,
		setSecret + `{set_fact: {kind: "{{ lookup('template', 'kind.j2', template_vars={'kind': 'Pod'} if false else {}) }}"}}`,
		`{set_fact: {kind: "{% with a = 1, kind = 'Secret' %}{% include 'roles/shop/templates/kind.j2' %}{% endwith %}"}}`,
		`{set_fact: {kind: "{% set a, kind = 1, 'Secret' %}{% include 'roles/shop/templates/kind.j2' %}"}}`,
		`{set_fact: {kind: "{% for a, (b, kind) in [[1, [2, 'Secret']]] %}{% include 'roles/shop/templates/kind.j2' %}{% endfor %}"}}`,
		`{set_fact: {kind: "{% for a in [] %}Pod{% else %}Secret{% endfor %}"}}`,
		setSecret + `{set_fact: {kind: "{% with kind = 'Pod' %}{% endwith %}{{ kind }}"}}`,
		`{k8s: {definition: "{{ item }}"}, loop: "{{ lookup('template', 'two.j2').split('---') }}"}`,
		`{add_host: {name: localhost, kind: Secret}}`,
		setSecret + `{set_fact: {kind: Pod}, tags: never}`,
		setSecret + `{set_fact: {kind: Pod}, delegate_to: other, delegate_facts: true}`,
		setSecret + strings.Repeat(`{set_fact: {kind: Pod}, when: false}, {debug: {msg: "{{ kind.upper() }}"}}, `, 6) + "{debug: }",
	} {
		dir := t.TempDir()
		err := os.CopyFS(dir, fstest.MapFS{
			"watches.yaml":                        {Data: []byte("- {group: example.com, version: v1, kind: Shop, role: shop}")},
			"shop.yaml":                           {Data: []byte(shopFiles["shop.yaml"])},
			"roles/shop/defaults/main.yml":        {Data: []byte("kind: ConfigMap")},
			"roles/shop/vars/more/deep/kinds.yml": {Data: []byte("kind: Secret")},
			"roles/shop/vars/other/sorts.conf":    {Data: []byte("kind: Secret")},
			"roles/shop/templates/kind.j2":        {Data: []byte("{{ kind }}")},
			"roles/shop/templates/two.j2":         {Data: []byte("kind: ConfigMap\nmetadata: {name: b, namespace: default}\n---\nkind: Secret\nmetadata: {name: b, namespace: default}")},
			"roles/shop/vars/ignored.yml":         {Data: []byte("[")},
			"roles/shop/tasks/main.yml":           {Data: []byte("[" + tasks + `, {k8s: {kind: "{{ kind }}", name: a, namespace: default}}]`)},
		})
		p, loadErr := Load(dir, Options{Registry: modules.Registry()})
		if err = errors.Join(err, loadErr); err != nil {
			t.Fatal(err)
		}
		rights, err := p.RBAC(t.Context(), RBACOptions{})
		requests, runErr := p.render(t.Context(), "shop.yaml", RenderOptions{})
		p.Close()
		if err = errors.Join(err, runErr); err != nil {
			t.Fatalf("%s: %v", tasks, err)
		}
		if !strings.Contains(fmt.Sprint(requests), "secrets") || !strings.Contains(fmt.Sprint(rights.Rules), "secrets") {
			t.Errorf("%s: want secrets among both the requests %v and the rules %v", tasks, requests, rights.Rules)
		}
	}
}

func TestJobsWarnWhenPythonIsMissing(t *testing.T) {
	t.Setenv("PLAYBOOK_OPERATOR_PYTHON", filepath.Join(t.TempDir(), "python3"))
	for template, want := range map[string]bool{"{{ 1 | shout }}": true, "{{ 1 | string }}": false} {
		dir := t.TempDir()
		err := os.CopyFS(dir, fstest.MapFS{
			"watches.yaml":          {Data: []byte("- {group: example.com, version: v1, kind: Shop, playbook: site.yml}")},
			"site.yml":              {Data: []byte(`- {hosts: localhost, tasks: [debug: {msg: "` + template + `"}]}`)},
			"filter_plugins/own.py": {Data: []byte("class FilterModule:\n    def filters(self):\n        return {'shout': str.upper}\n")},
		})
		p, loadErr := Load(dir, Options{Registry: modules.Registry()})
		if err = errors.Join(err, loadErr); err != nil {
			t.Fatal(err)
		}
		_, warnings, err := p.Jobs("", reconcile.Job{})
		p.Close()
		if got := strings.Contains(fmt.Sprint(warnings), "python3 is not installed, so each task that uses shout will fail"); err != nil || got != want {
			t.Errorf("%s: got %v and the warnings %v", template, err, warnings)
		}
	}
}
