package templar_test

import (
	"os"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func wantRendered(t *testing.T, scope *templar.Scope, path string, options plugin.RenderOptions, want string) {
	t.Helper()
	if got, err := scope.RenderFile(path, options); err != nil || value.Repr(got) != want {
		t.Errorf("got %s, %v, want %s", value.Repr(got), err, want)
	}
}

func TestAChangedFileIsReadAgain(t *testing.T) {
	dir := folder(t.TempDir())
	scope := dir.scope(classic)
	main := dir.write(t, "main.j2", "{% include 'part.j2' %}")
	recent, old := time.Now(), time.Now().Add(-time.Hour)
	for _, step := range []struct {
		text     string
		modified time.Time
	}{{"a", old}, {"b", recent}, {"c", recent}, {"d", old}, {"ee", old}} {
		if err := os.Chtimes(dir.write(t, "part.j2", step.text), step.modified, step.modified); err != nil {
			t.Fatal(err)
		}
		wantRendered(t, scope, main, plugin.RenderOptions{}, value.Repr(step.text))
	}
}

func TestFileOptions(t *testing.T) {
	dir := folder(t.TempDir())
	path := dir.write(t, "t.j2", "\ufeff[{{ n }}]\r\n")
	scope, nativeScope := dir.scope(classic, "n", 1), dir.scope(native, "n", 1)
	wantRendered(t, scope, path, plugin.RenderOptions{}, `'[1]\n'`)
	wantRendered(t, scope, path, plugin.RenderOptions{ConvertData: true, Vars: value.MapOf("n", 2)}, `[2]`)
	wantRendered(t, scope, path, plugin.RenderOptions{Syntax: value.MapOf("variable_start_string", "[{{", "variable_end_string", "}}]")}, `'1\n'`)
	wantRendered(t, nativeScope, path, plugin.RenderOptions{ConvertData: true}, `'[1]'`)
	wantRendered(t, nativeScope, path, plugin.RenderOptions{ConvertData: true, Native: true}, `[1]`)

	managed := dir.scope(newEngine(templar.Options{ManagedText: "from {file}, 100%%"}))
	path = dir.write(t, "managed.j2", "{{ ansible_managed }}")
	wantRendered(t, managed, path, plugin.RenderOptions{}, value.Repr("from "+path+", 100%"))
}

func TestErrorsNameTheFileAndLine(t *testing.T) {
	dir := folder(t.TempDir())
	part := dir.write(t, "part.j2", "a\n  é{{ nope }}")
	main := dir.write(t, "main.j2", "")
	for source, want := range map[string]string{
		"{% include 'part.j2' %}":               part + ":2:4: in `{{ nope }}`: 'nope' is undefined",
		"#jinja2:trim_blocks:True\n\n{{ 1 + }}": main + ":3:1: in `{{ 1 + }}`: expected an expression, got the end",
		"#jinja2:trim_blocks:yes\n":             main + ":1:1: the #jinja2: header: trim_blocks must be a Python literal",
		"{% include '../part.j2' %}":            main + ":1:1: in `{% include '../part.j2' %}`: template '../part.j2' was not found in " + string(dir),
	} {
		_, err := dir.scope(classic).RenderFile(dir.write(t, "main.j2", source), plugin.RenderOptions{})
		wantError(t, err, want)
	}
}
