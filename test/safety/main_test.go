// Package safety_test tries the guards that let one process serve resources
// whose authors it does not trust: on their text, on secrets, and on what a run may use.
package safety_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

// underEachVersion runs a test under each kind of templating.
func underEachVersion(t *testing.T, test func(t *testing.T, version string)) {
	for _, version := range []string{"2.18", "2.20"} {
		t.Run(version, func(t *testing.T) { test(t, version) })
	}
}

// files maps the names in a project to their text.
type files map[string]string

// write returns a project whose play.yml runs tasks.
func (f files) write(t testing.TB, tasks string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	put := func(name, text string) {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	put("play.yml", "- hosts: localhost\n  gather_facts: false\n  tasks:\n  "+strings.ReplaceAll(strings.TrimSpace(tasks), "\n", "\n  ")+"\n")
	for name, text := range f {
		put(name, text)
	}
	return dir
}

func load(t testing.TB, dir string, registry *plugin.Registry) *project.Project {
	t.Helper()
	p, err := project.Load(dir, project.Options{Registry: registry, Getenv: func(string) string { return "" }})
	must(t, err)
	t.Cleanup(p.Close)
	return p
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
