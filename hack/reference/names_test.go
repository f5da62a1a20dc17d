package main

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// TestTheReferenceHasEveryName reads the names from the code that uses them.
func TestTheReferenceHasEveryName(t *testing.T) {
	root := os.DirFS("../..")
	page, err := fs.ReadFile(root, "docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	const annotation = `"((?:playbook-operator|operator-sdk|ansible\.sdk\.operatorframework\.io)/[a-z-]+)"`
	for _, source := range []struct{ folder, pattern, known string }{
		{"runtime/internal/watches", `\.get\("(\w+)"\)`, "finalizer"},
		{"runtime/internal", annotation, "playbook-operator/suspend"},
		{"runtime/internal/reconcile/status", `\.[sS]et\("(\w+)"`, "permanentFor"},
	} {
		names := namesIn(t, root, source.folder, regexp.MustCompile(source.pattern))
		if !names[source.known] {
			t.Errorf("%s no longer finds %s in %s", source.pattern, source.known, source.folder)
		}
		delete(names, "chart") // Helm's key, which is read only to refuse it
		for name := range names {
			if !strings.Contains(string(page), "`"+name+"`") {
				t.Errorf("docs/reference.md lacks %s, of %s", name, source.folder)
			}
		}
	}
}

func namesIn(t *testing.T, root fs.FS, folder string, pattern *regexp.Regexp) map[string]bool {
	t.Helper()
	names := map[string]bool{}
	err := fs.WalkDir(root, folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		code, err := fs.ReadFile(root, path)
		for _, match := range pattern.FindAllSubmatch(code, -1) {
			names[string(match[1])] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}
