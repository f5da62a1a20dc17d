package playbook

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// write makes a file whose time is age ago.
func write(t *testing.T, path, text string, age time.Duration) {
	t.Helper()
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644), os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	if err != nil {
		t.Fatal(err)
	}
}

func environment(pairs ...string) func(string) string {
	return func(name string) string {
		if i := slices.Index(pairs, name); i >= 0 {
			return pairs[i+1]
		}
		return ""
	}
}

func newLoader(t testing.TB, env ...string) (*Loader, string) {
	dir := t.TempDir()
	return NewLoader(must(LoadSettings(dir, environment(env...)))), dir
}

func TestAFileIsParsedOnceUntilItChanges(t *testing.T) {
	loader, dir := newLoader(t)
	path := filepath.Join(dir, "vars.yml")
	write(t, path, "n: 1", time.Hour)
	if first, second := must(loader.Vars(path)), must(loader.Vars(path)); first != second {
		t.Error("an unchanged file was parsed again")
	}
	// Two writes within one tick of the file system's clock leave the same size and time.
	now := time.Now()
	for n := 2; n <= 3; n++ {
		write(t, path, "n: "+strconv.Itoa(n), 0)
		if err := os.Chtimes(path, now, now); err != nil {
			t.Fatal(err)
		}
		if got := must(loader.Vars(path)).Int("n"); got != n {
			t.Errorf("got %d, want %d", got, n)
		}
	}
}

func TestARoleIsReadAgainWhenItGainsAFile(t *testing.T) {
	loader, dir := newLoader(t)
	role := filepath.Join(dir, "roles", "tool")
	write(t, filepath.Join(role, "defaults", "main", "a.yml"), "n: 1", time.Hour)
	for _, folder := range []string{"defaults/main", "defaults", "."} {
		if err := os.Chtimes(filepath.Join(role, folder), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	load := func() *Role { return must(loader.Role("tool", RoleSearch{PlaybookDir: dir}, EntryFiles{})) }
	if first, second := load(), load(); first != second {
		t.Error("an unchanged role was read again")
	}
	write(t, filepath.Join(role, "defaults", "main", "b.yml"), "n: 2", time.Hour)
	if got := load().Defaults.Int("n"); got != 2 {
		t.Errorf("got %d, want 2", got)
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	var c cache[int, int]
	for key := range 3 * cacheBytes / entryBytes {
		must(c.get(key, func(*trail) (int, error) { return key, nil }))
	}
	if len(c.entries) != cacheBytes/entryBytes {
		t.Errorf("it holds %d entries, want %d", len(c.entries), cacheBytes/entryBytes)
	}
}

func TestSpellingsOfOneFileAgree(t *testing.T) {
	const clean = "- hosts: localhost\n  tasks:\n    - shell: |\n        one\n        two\n      args:\n        chdir: /\n"
	for name, text := range map[string]string{
		"clean":   clean,
		"CRLF":    strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":     byteOrderMark + clean,
		"markers": "--- " + "# a comment\n" + clean + "...\n",
	} {
		loader, dir := newLoader(t)
		write(t, filepath.Join(dir, "play.yaml"), text, 0)
		task := must(loader.Playbook("play.yaml")).Plays[0].Tasks[0]
		key, val := task.ArgAt("chdir")
		if task.FreeForm != "one\ntwo\n" || task.Args.String("chdir") != "/" || key.Line-task.Position.Line != 4 || key.Column != 9 || val.Column != 16 {
			t.Errorf("%s: got %q and %s at %v, %v", name, task.FreeForm, value.Repr(task.Args), key, val)
		}
	}
}

func TestMalformedPlaybooks(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "play.yml:1: the playbook is empty",
		"hosts: localhost":                    "play.yml:1: want a list of plays, got a mapping",
		"- localhost":                         "play.yml:1:3: a play must be a mapping, got text",
		"- hosts: a\n  tasks:\n    debug: {}": "play.yml:2:3: want a list of tasks, got a mapping",
		"- hosts: a\n  tasks: [debug]":        "play.yml:2:11: a task must be a mapping, got text",
		"- hosts: a\n  name: a: b":            "play.yml:2",
		"- hosts: !nope a":                    "the tag !nope is not known",
	} {
		loader, dir := newLoader(t)
		write(t, filepath.Join(dir, "play.yml"), text, 0)
		_, err := loader.Playbook("play.yml")
		if located, ok := errors.AsType[*Error](err); !ok || !located.Malformed || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestSettings(t *testing.T) {
	dir := t.TempDir()
	config := filepath.Join(dir, "etc", "other.cfg")
	write(t, config, byteOrderMark+"[defaults]\r\nroles_path = ./roles:~/roles:$EXTRA/roles\r\ngathering = smart\r\njinja2_native = yes ; why\r\n", 0)
	s := must(LoadSettings(dir, environment("ANSIBLE_CONFIG", config, "HOME", "/home/me", "EXTRA", "/extra", "ANSIBLE_GATHERING", "explicit")))
	if want := []string{filepath.Join(dir, "etc", "roles"), "/home/me/roles", "/extra/roles"}; !slices.Equal(s.RolesPath, want) || s.Gathering != "explicit" || !s.Native {
		t.Errorf("got %+v", s)
	}
	for text, want := range map[string]string{
		"[defaults]\nhash_behaviour = mix": `ansible.cfg:2: defaults.hash_behaviour is "mix": want one of replace, merge`,
		"gathering = smart":                "ansible.cfg:1: want key = value under a section",
	} {
		write(t, filepath.Join(dir, "ansible.cfg"), text, 0)
		if _, err := LoadSettings(dir, environment()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestSettingsThatDoNotApplyAreNamed(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "ansible.cfg"), strings.Join([]string{
		"[defaults]", "error_on_undefined_vars = False", "jinja2_native = true # why", "executable = /bin/sh", "forks = 9",
		"[privilege_escalation]", "become = no",
	}, "\r"), 0)
	var got []string
	for _, warning := range must(LoadSettings(dir, environment("ANSIBLE_CALLBACK_WHITELIST", "timer"))).Warnings {
		got = append(got, strings.TrimPrefix(warning.Error(), dir+"/"))
	}
	if want := []string{
		`ansible.cfg:3: defaults.jinja2_native is "true # why": that is read as false; write true or false, and start a comment after it with ';'`,
		"ansible.cfg:2: defaults.error_on_undefined_vars is ignored: an undefined variable fails the task; give it a default()",
		"environment: ANSIBLE_CALLBACK_WHITELIST is ignored: callback plugins do not run",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadInventories(t *testing.T) {
	for text, want := range map[string]string{
		"[web]\nlocalhost port":     `hosts:2: want key=value after the host's name, got "port"`,
		"[web:variables]":           "hosts:1: a section must be",
		"all:\n  host: {}":          "hosts:2:3: 'host' is not a keyword of a group; did you mean 'hosts'?",
		"web[9:1]":                  "must go upwards",
		"#!/bin/sh":                 "the inventory script is not executable",
		"[web]\nnode[1:9999999999]": "sequence-length limit",
	} {
		loader, dir := newLoader(t, "ANSIBLE_INVENTORY", "hosts")
		write(t, filepath.Join(dir, "hosts"), text, 0)
		if _, err := loader.Inventory(dir, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// FuzzPlaybook checks that any text gives plays or a located error.
func FuzzPlaybook(f *testing.F) {
	for _, path := range must(filepath.Glob("../../../test/conformance/testdata/engine/*/play.yml")) {
		f.Add(string(must(os.ReadFile(path))))
	}
	loader, _ := newLoader(f)
	f.Fuzz(func(t *testing.T, text string) {
		document, source, err := loader.parseYAML("play.yml", text)
		if err == nil {
			_, err = parsePlays(source, document)
		}
		if located, ok := errors.AsType[*Error](err); err != nil && (!ok || located.Position.File != "play.yml") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
