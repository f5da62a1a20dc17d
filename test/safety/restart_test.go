package safety_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

// playAnew loads the project as a new process would, and returns what the tasks with the tag print.
func playAnew(t *testing.T, dir, tag string, vars ...string) string {
	t.Helper()
	var output strings.Builder
	p := load(t, dir, modules.Registry())
	defer p.Close()
	_, err := p.Play(t.Context(), "play.yml", project.PlayOptions{Tags: []string{tag}, ExtraVars: vars, Output: &output})
	must(t, err)
	return output.String()
}

const writeThenRead = `
- {copy: {dest: "{{ at }}/by-task.yml", content: !unsafe "a: '{{ 6 * 7 }}'"}, tags: write}
- {command: "cp {{ at }}/by-task.yml {{ at }}/by-program.yml", tags: write}
- tags: read
  block:
    - include_vars: {file: "{{ at }}/by-task.yml", name: task}
    - include_vars: {file: "{{ at }}/by-program.yml", name: program}
    - include_vars: own.yml
    - debug: {msg: "<{{ task.a }} {{ program.a }} {{ own }}>"}`

func TestWhatAnEarlierProcessWroteIsData(t *testing.T) {
	for name, inside := range map[string]bool{"in the project": true, "elsewhere": false} {
		t.Run(name, func(t *testing.T) {
			dir := files{"own.yml": "own: '{{ 1 + 1 }}'"}.write(t, writeThenRead)
			at := "at=" + map[bool]string{true: dir, false: t.TempDir()}[inside]
			playAnew(t, dir, "write", at)
			if got := playAnew(t, dir, "read", at); !strings.Contains(got, "<{{ 6 * 7 }} {{ 6 * 7 }} 2>") || !strings.Contains(got, "by-task.yml are not evaluated") {
				t.Errorf("after a restart:\n%s", got)
			}
		})
	}
}

// The journal has room for 128 runs.
func TestAnAuthorsEditsBetweenManyRunsAreTheirs(t *testing.T) {
	dir := files{}.write(t, writeThenRead+"\n- {file: {path: scratch, state: touch}, tags: touch}")
	playAnew(t, dir, "write", "at="+dir)
	must(t, os.WriteFile(filepath.Join(dir, "own.yml"), []byte("own: '{{ 1 + 2 }}'"), 0o600))
	for range 140 {
		playAnew(t, dir, "touch")
	}
	if got := playAnew(t, dir, "read", "at="+dir); !strings.Contains(got, "<{{ 6 * 7 }} {{ 6 * 7 }} 3>") {
		t.Error(got)
	}
}

func TestFilesAboveTheProjectAreTheAuthors(t *testing.T) {
	top := files{
		"site/play.yml":   "- {hosts: localhost, gather_facts: false, vars_files: ../common/vars.yml, tasks: [include_tasks: ../tasks.yml]}",
		"common/vars.yml": "own: '{{ 1 + 1 }}'", "tasks.yml": "- debug: {msg: '<{{ own }}>'}",
	}.write(t, "")
	if got := playAnew(t, filepath.Join(top, "site"), "all"); !strings.Contains(got, "<2>") {
		t.Error(got)
	}
}
