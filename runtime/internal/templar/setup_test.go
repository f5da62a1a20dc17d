package templar_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func newEngine(options templar.Options) *templar.Engine {
	return templar.New(modules.Registry(), options)
}

var (
	classic = newEngine(templar.Options{Extensions: []string{"jinja2.ext.do", "jinja2.ext.loopcontrols"}})
	native  = newEngine(templar.Options{Native: true})
)

type mapVars struct{ *value.Map }

func (v mapVars) Raw(name string) (value.Value, bool) { return v.Get(name) }

func (v mapVars) Names() (names []string) {
	for key := range v.All() {
		names = append(names, value.Str(key))
	}
	return names
}

func varsOf(pairs ...value.Value) mapVars { return mapVars{deep.Freeze(value.MapOf(pairs...))} }

// A folder is a project whose files lie in one place.
type folder string

func (f folder) SearchPath() []string               { return []string{string(f)} }
func (folder) ReadFile(path string) ([]byte, error) { return os.ReadFile(path) }
func (folder) LoadVars(string) (*value.Map, error)  { return nil, fs.ErrNotExist }
func (f folder) path(name string) string            { return filepath.Join(string(f), name) }

func (f folder) FindFile(_, name string) (string, error) {
	_, err := os.Stat(f.path(name))
	return f.path(name), err
}

func (f folder) write(t testing.TB, name, text string) string {
	t.Helper()
	if err := os.WriteFile(f.path(name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return f.path(name)
}

func (f folder) scope(engine *templar.Engine, pairs ...value.Value) *templar.Scope {
	return engine.Scope(context.Background(), &hosting.Host{}, varsOf(pairs...), f, nil)
}

func scopeOf(pairs ...value.Value) *templar.Scope { return folder("").scope(classic, pairs...) }

func mustTemplate(t testing.TB, scope *templar.Scope, template value.Value) value.Value {
	t.Helper()
	v, err := scope.Template(template)
	if err != nil {
		t.Fatalf("%s: %v", value.Repr(template), err)
	}
	return v
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}
