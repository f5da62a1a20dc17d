package safety_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// code is what a user would like to have evaluated.
const code = "{{ 1|canary }}"

// foreign is the users' text, before it gets its taint.
func foreign() *value.Map {
	// An alias nests a list deeper than any one place in the text does.
	deep := strings.Repeat("[", 150) + "%s" + strings.Repeat("]", 150)
	return value.MapOf(
		"word", code, "left", "{", "right", code[1:], "bare", "1|canary", "plain", "n", "brace", int('{'),
		"encoded", base64.StdEncoding.EncodeToString([]byte(code)),
		"escaped", `"\u007b\u007b 1|canary }}"`,
		"listed", value.NewList(code, code), "keyed", value.MapOf(code, code),
		"nested", fmt.Sprintf("a: &a "+deep+"\nb: "+deep+"\nc: '%s'", "1", "*a", code),
		"injected", "x\n- debug: {msg: x}\n  when: 1|canary",
		"steering", value.MapOf("ansible_python_interpreter", "/from/spec", "ansible_connection", "ssh", "size", 3),
		code, "a field's name",
	)
}

var taints = map[string]func(value.Value) value.Value{"a resource's": taint.MarkData, "a module's": taint.MarkUnsafe}

// A route is a way in which a playbook might come to evaluate text. Afterwards it
// has the fact got, which prints with want in it, or else fails with failure.
type route struct {
	name, tasks   string
	files         files
	want, failure string
}

const (
	fromResource = "text from a resource|marked as unsafe"
	notIncluded  = "cannot be included"
	readBack     = "\n- include_vars: made.yml"
	first        = `- copy: {dest: first.yml, content: "got: '{{ word }}'"}`
	byProgram    = `- {shell: 'printf %s "$TEXT" > made.yml', environment: {TEXT: "got: '{{ word }}'"}}`
	renderBack   = "\n- set_fact: {got: \"{{ lookup('template', 'made.yml') }}\"}"
)

var routes = []route{
	{name: "set_fact, twice", tasks: "- set_fact: {a: '{{ word }}'}\n- set_fact: got={{ a }}"},
	{name: "two fields", tasks: "- set_fact: {a: '{{ left }}{{ right }}'}\n- set_fact: {got: '{{ a }}'}"},
	{name: "decoded", tasks: "- set_fact: {got: '{{ [encoded | b64decode, escaped | from_json, escaped | from_yaml] }}'}"},
	{name: "a number as a character", tasks: `- set_fact: {got: "{{ '%c%c 1|canary }}' % (brace, brace) }} {{ '{0:c}{0:c} 1|canary }}}}'.format(brace) }}"}`},
	{name: "too deep to be marked", tasks: "- set_fact: {got: '{{ (nested | from_yaml).c }}'}", failure: "data-depth"},
	{name: "loop", tasks: "- {set_fact: {got: '{{ item }}'}, loop: '{{ listed }}', loop_control: {label: '{{ item }}', extended: true}}"},
	{name: "with_dict", tasks: "- {set_fact: {got: '{{ item.key }}'}, with_dict: '{{ keyed }}'}"},
	{name: "with_nested", tasks: "- {set_fact: {got: '{{ item }}'}, with_nested: ['{{ listed }}', '{{ listed }}']}"},
	{name: "a loop's variable name", tasks: "- {debug: {msg: x}, loop: [1], loop_control: {loop_var: '{{ word }}', index_var: '{{ word }}i'}, register: got}"},
	{name: "keys", tasks: "- set_fact: {got: '{{ keyed.keys() | list + keyed | dict2items }}'}"},
	{name: "the names of variables", tasks: "- set_fact: {got: '{{ vars.keys() | list + hostvars.localhost | list }}'}"},
	{name: "a task's name", tasks: "- block: [{name: '{{ word }}', fail: }]\n  rescue: [set_fact: {got: '{{ ansible_failed_task.name }}'}]"},
	{name: "an error", tasks: "- {debug: {msg: '{{ {}[word] }}'}, ignore_errors: true, register: got}"},
	{name: "args", tasks: `- {set_fact: , args: "{{ {'got': word} }}"}`},
	{name: "a free form", tasks: "- {command: 'echo {{ word }}', register: got}"},
	{name: "module_defaults", tasks: "- {debug: , module_defaults: {debug: {msg: '{{ word }}'}}, register: got}"},
	{name: "environment", tasks: "- {command: printenv WORD, environment: {WORD: '{{ word }}'}, register: got}"},
	{name: "assert's message", tasks: "- {assert: {that: true, success_msg: '{{ word }}'}, register: got}"},
	{name: "a background task", tasks: "- {command: 'echo {{ word }}', async: 100, poll: 1, register: got}"},
	{
		name: "a role's variables", tasks: "- {include_role: {name: r}, vars: {given: '{{ word }}'}}",
		files: files{"roles/r/tasks/main.yml": "- set_fact: {got: '{{ given }}'}", "roles/r/meta/argument_specs.yml": "argument_specs: {main: {options: {given: {type: str}}}}"},
	},

	{name: "when", tasks: "- {debug: , when: '{{ bare }}'}", failure: fromResource},
	{name: "when, quoted", tasks: `- {set_fact: {got: '{{ word }}'}, when: "(word and bare) is truthy"}`},
	{name: "until", tasks: "- {debug: , until: '{{ word }}', retries: 1, delay: 0}", failure: fromResource},
	{name: "failed_when", tasks: "- {debug: , failed_when: '{{ bare }}'}", failure: fromResource},
	{name: "changed_when", tasks: "- {debug: , changed_when: '{{ bare }}'}", failure: fromResource},
	{name: "assert", tasks: "- assert: {that: '{{ [bare] }}'}", failure: fromResource},
	{name: "debug's var", tasks: "- {debug: {var: '{{ bare }}'}, ignore_errors: true}\n- set_fact: {got: '{{ word }}'}"},
	{name: "a condition from a loop", tasks: "- {debug: , when: '{{ item[0] }}', with_nested: [['{{ bare }}'], [1]]}", failure: fromResource},
	{name: "a fact's name", tasks: "- set_fact: {'{{ word }}': 1}", failure: "variable name"},
	{name: "included tasks' name", tasks: "- include_tasks: '{{ word }}.yml'", failure: "Could not find"},
	{name: "included variables' name", tasks: "- include_vars: '{{ word }}.yml'", failure: "Could not find"},
	{name: "a role's name", tasks: "- include_role: {name: '{{ word }}'}", failure: "role"},
	{name: "first_found", tasks: `- debug: {msg: "{{ lookup('first_found', {'files': listed}) }}"}`, failure: "first_found"},

	{name: "copy, then include_vars", tasks: `- copy: {dest: made.yml, content: "got: '{{ word }}'"}` + readBack},
	{name: "YAML's escapes", tasks: `- copy: {dest: made.yml, content: "got: {{ escaped }}"}` + readBack},
	{name: "a mapping as content", tasks: `- copy: {dest: made.yml, content: {got: "{{ word }}"}}` + readBack},
	{name: "template, then include_vars", tasks: "- template: {src: t.j2, dest: made.yml}" + readBack, files: files{"t.j2": "got: '{{ word }}'"}},
	{name: "lineinfile", tasks: `- lineinfile: {path: made.yml, create: true, line: "got: '{{ word }}'"}` + readBack},
	{name: "blockinfile", tasks: `- blockinfile: {path: made.yml, create: true, block: "got: '{{ word }}'"}` + readBack},
	{name: "replace", tasks: `- replace: {path: made.yml, regexp: X, replace: "{{ word }}"}` + readBack, files: files{"made.yml": "got: 'X'"}},
	{name: "a file that was there", tasks: `- copy: {dest: made.yml, content: "got: '{{ word }}'"}` + readBack, files: files{"made.yml": "got: '" + code + "'"}},
	{name: "a copy of a copy", tasks: "- copy: {dest: first.yml, content: '{{ word }}'}\n- copy: {src: first.yml, dest: made.yml}" + renderBack},
	{name: "a link", tasks: "- copy: {dest: first.yml, content: '{{ word }}'}\n- file: {src: first.yml, dest: made.yml, state: link}" + renderBack},
	{name: "a template's path", tasks: "- template: {src: t.j2, dest: '{{ word }}'}\n- set_fact: {got: \"{{ lookup('file', word) }}\"}", files: files{"t.j2": "{{ template_destpath }}"}},
	{
		name: "Jinja's include", tasks: "- copy: {dest: made.yml, content: '{{ word }}'}\n- debug: {msg: \"{{ lookup('template', 't.j2') }}\"}",
		files: files{"t.j2": "{% include 'made.yml' %}"}, failure: notIncluded,
	},
	{name: "fetch", tasks: first + "\n- fetch: {src: first.yml, dest: made.yml, flat: true}" + readBack},
	{name: "a hard link", tasks: first + "\n- file: {src: '{{ playbook_dir }}/first.yml', dest: made.yml, state: hard}" + readBack},
	{name: "a backup", tasks: first + "\n- {copy: {dest: first.yml, content: x, backup: true}, register: r}\n- include_vars: '{{ r.backup_file }}'"},
	{name: "a program's file", tasks: byProgram + readBack},
	{name: "a program's template", tasks: byProgram + renderBack},
	{name: "a program's edit of a shipped file", tasks: byProgram + readBack, files: files{"made.yml": "got: shipped"}},
	{name: "a program's file with an old time", tasks: byProgram + "\n- command: touch -t 200001010000 made.yml" + readBack},
	{name: "a program's file with a future time", tasks: byProgram + "\n- command: touch -t 203701010000 made.yml" + readBack},
	{name: "a program's file, edited", tasks: byProgram + "\n- lineinfile: {path: made.yml, line: 'more: 1'}" + readBack},
	{name: "a program's file, copied", tasks: byProgram + "\n- copy: {src: made.yml, dest: again.yml}\n- include_vars: again.yml"},
	{name: "a pipe's file", tasks: `- debug: {msg: "{{ lookup('pipe', 'echo ' ~ word | quote ~ ' > made.yml') }}"}` + renderBack},
	{name: "an archive", tasks: byProgram + "\n- shell: tar cf a.tar made.yml && rm made.yml\n- unarchive: {src: a.tar, dest: .}" + readBack},
	{name: "a program's tasks", tasks: "- shell: \"echo '- debug:' > made.yml\"\n- include_tasks: made.yml", failure: notIncluded},
	{
		name: "a role's written defaults", tasks: byProgram + "\n- command: mv made.yml roles/r/defaults/main.yml\n- include_role: {name: r}",
		files: files{"roles/r/tasks/main.yml": "- set_fact: {got: '{{ got }}'}", "roles/r/defaults/main.yml": ""},
	},
	{
		name: "a role's written tasks", tasks: "- copy: {dest: roles/r/tasks/main.yml, content: '- debug: msg={{ injected }}'}\n- include_role: {name: r}",
		files: files{"roles/r/tasks/main.yml": ""}, failure: notIncluded,
	},
	{name: "written tasks", tasks: "- copy: {dest: made.yml, content: '- debug: msg={{ injected }}'}\n- include_tasks: made.yml", failure: notIncluded},
}

// The author's own tags go on working beside a resource's text.
var authorsRoutes = []route{
	{name: "a fact", tasks: `- set_fact: {got: "{{ plain ~ '-{{ 1 + 1 }}' }}"}`, want: "n-2"},
	{name: "written variables", tasks: "- template: {src: t.j2, dest: made.yml}" + readBack, files: files{"t.j2": "got: '{{ word }}-{% raw %}{{ 1 + 1 }}{% endraw %}'"}, want: code + "-2"},
	{
		name: "a written template", tasks: "- template: {src: t.j2, dest: made.yml}" + renderBack,
		files: files{"t.j2": "{% raw %}{% if true %}\n{{ 1 + 1 }}{% endif %}{% endraw %}-{{ word }}"}, want: "2-" + code,
	},
	{name: "an edited template", tasks: "- replace: {path: made.yml, regexp: X, replace: '{{ plain }}'}" + renderBack, files: files{"made.yml": "X-{{ 1 + 1 }}"}, want: "n-2"},
	{name: "written tasks with a name", tasks: "- copy: {dest: made.yml, content: '- set_fact: got={{ plain }}-2'}\n- include_tasks: made.yml", want: "n-2"},
	{name: "a file that is the author's again", tasks: "- copy: {dest: made.yml, content: '{{ word }}'}\n- copy: {src: t.j2, dest: made.yml}" + renderBack, files: files{"t.j2": "n-{{ 1 + 1 }}"}, want: "n-2"},
	{name: "a program's copy of a template", tasks: "- command: cp t.j2 made.yml" + renderBack, files: files{"t.j2": "n-{{ 1 + 1 }}"}, want: "n-2"},
	{
		name: "a template in a temporary folder", files: files{"templates/t.j2": "n-{% include 'part.j2' %}", "templates/part.j2": "{{ 1 + 1 }}"}, want: "n-2",
		tasks: `
- {tempfile: {state: directory}, register: to}
- copy: {src: templates/, dest: '{{ to.path }}/a'}
- command: cp -r {{ to.path }}/a {{ to.path }}/b
- set_fact: {got: "{{ lookup('template', to.path ~ '/b/t.j2') }}"}
- file: {path: '{{ to.path }}', state: absent}`,
	},
	{
		name: "a template with a new mode and link", files: files{"made.yml": "n-{{ 1 + 1 }}"}, want: "n-2",
		tasks: "- shell: chmod 644 made.yml && ln made.yml other.yml" + renderBack,
	},
	{
		name: "written variables, moved", files: files{"t.j2": "got: '{{ word }}-{% raw %}{{ 1 + 1 }}{% endraw %}'"}, want: code + "-2",
		tasks: "- template: {src: t.j2, dest: first.yml}\n- command: mv first.yml made.yml" + readBack,
	},
	{
		name: "tasks added to an empty file", want: "n-2",
		tasks: "- file: {path: made.yml, state: touch}\n- lineinfile: {path: made.yml, line: '- set_fact: got=n-2'}\n- include_tasks: made.yml",
	},
	{name: "allow_unsafe", tasks: `- set_fact: {got: "{{ lookup('file', 'f', allow_unsafe=true) }}"}`, files: files{"f": "n-{{ 1 + 1 }}"}, want: "n-2"},
	{
		name: "facts named by the spec", want: "3 local False",
		tasks: `
- {set_fact: {'{{ item.key }}': '{{ item.value }}'}, loop: '{{ steering | dict2items }}'}
- set_fact: {got: "{{ size }} {{ ansible_connection }} {{ 'spec' in ansible_python_interpreter }}"}`,
	},
}

func TestUsersTextIsNeverEvaluated(t *testing.T) { underEachVersion(t, usersTextIsNeverEvaluated) }

func usersTextIsNeverEvaluated(t *testing.T, version string) {
	for whose, taint := range taints {
		for _, r := range slices.Concat(routes, podRoutes) {
			t.Run(whose+"/"+r.name, func(t *testing.T) { r.try(t, version, taint) })
		}
	}
}

func TestAuthorsTextIsEvaluatedBesideIt(t *testing.T) {
	for _, r := range authorsRoutes {
		t.Run(r.name, func(t *testing.T) { r.try(t, "2.18", taint.MarkData) })
	}
}

func (r route) try(t *testing.T, version string, taint func(value.Value) value.Value) {
	t.Helper()
	var got string
	registry := withFarHosts(modules.Registry())
	registry.Filters.Add(&plugin.Filter{Name: "canary", Apply: func(plugin.Scope, value.Value, plugin.Arguments) (value.Value, error) {
		t.Error("the text was evaluated")
		return true, nil
	}})
	registry.Modules.Add(
		&plugin.Module{Name: "seed", Facts: plugin.SetFacts, KeepsTaint: true, Run: func(context.Context, *plugin.Call) (*value.Map, error) {
			return value.MapOf("ansible_facts", taint(foreign())), nil
		}},
		&plugin.Module{Name: "show", OpenArgs: true, Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
			got = value.Str(call.Args.Dig("got"))
			return nil, nil
		}})
	dir := r.files.write(t, "- seed:\n"+strings.TrimSpace(r.tasks)+"\n- set_fact: {again: '{{ got }}'}\n- show: {got: '{{ again }}'}")
	_, err := load(t, dir, registry).Play(t.Context(), "play.yml", project.PlayOptions{AnsibleVersion: version})
	if r.failure != "" {
		for failure := range strings.SplitSeq(r.failure, "|") {
			if err != nil && strings.Contains(err.Error(), failure) {
				return
			}
		}
		t.Fatalf("got %q, %v, want a failure with %q", got, err, r.failure)
	}
	if r.want == "" {
		r.want = code
	}
	if err != nil || !strings.Contains(got, r.want) {
		t.Errorf("got %q, %v, want %q in it", got, err, r.want)
	}
}
