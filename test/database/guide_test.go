package database_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func run(t *testing.T, dir string, arguments ...string) string {
	t.Helper()
	command := exec.Command(operatortest.Binary(t), arguments...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", arguments, err, output)
	}
	return string(output)
}

func copyOfExample(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestTheToolsFindNothingWrong(t *testing.T) {
	dir := copyOfExample(t)
	for command, want := range map[string]string{
		"check": "0 errors, 0 warnings. Verdict: runs natively.\n",
		"rbac":  read(t, example, "config/rbac/role.yaml"),
	} {
		if got := run(t, dir, strings.Fields(command)...); got != want {
			t.Errorf("%s prints:\n%s\nwant:\n%s", command, got, want)
		}
	}
	// Only its author could say who maintains it.
	bundled := run(t, dir, "bundle", "--image=example.com/database:v1", "--version=1.0.0")
	if got := regexp.MustCompile(`Warning: the community catalog.*\n`).ReplaceAllString(bundled, ""); got != "Bundle database-operator.v1.0.0 is valid, in bundle/ and bundle.Dockerfile.\n" {
		t.Errorf("bundle prints:\n%s", bundled)
	}
	for _, sample := range []string{"db_v1_database.yaml", "db_v2_database.yaml"} {
		if objects := run(t, dir, "render", "config/samples/"+sample); !strings.Contains(objects, "kind: StatefulSet") {
			t.Errorf("%s renders as:\n%s", sample, objects)
		}
	}
}

func TestTheGuideQuotesTheExample(t *testing.T) {
	excerpts := regexp.MustCompile("(?s)```yaml\n(.*?)\n(.*?)```").FindAllStringSubmatch(read(t, controlplane.Root(), "docs/guide.md"), -1)
	if len(excerpts) == 0 {
		t.Fatal("the guide has no excerpts")
	}
	lineStart := regexp.MustCompile(`(?m)^(.)`)
	for _, excerpt := range excerpts {
		path := strings.TrimPrefix(excerpt[1], "# ")
		file, found := read(t, example, path), false
		for depth := 0; depth < 20 && !found; depth++ {
			found = strings.Contains("\n"+file, "\n"+lineStart.ReplaceAllString(excerpt[2], strings.Repeat(" ", depth)+"$1"))
		}
		if !found {
			t.Errorf("%s does not have:\n%s", path, excerpt[2])
		}
	}
}

func TestTheGuidesCommandsStartTheExample(t *testing.T) {
	dir := t.TempDir()
	for _, command := range regexp.MustCompile(`(?m)^playbook-operator ((?:init|create) .*)`).FindAllStringSubmatch(read(t, controlplane.Root(), "docs/guide.md"), -1) {
		run(t, dir, strings.Fields(command[1])...)
	}
	edited := regexp.MustCompile(`^(README.md|watches.yaml|playbooks/|tests/|config/(crd/bases/|manifests/bases/|samples/db_|rbac/role.yaml))`)
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == "playbooks/.gitkeep" {
			return err
		}
		if ours := read(t, example, path); !edited.MatchString(path) && ours != read(t, dir, path) {
			t.Errorf("%s is not what the guide's commands write", filepath.Join(example, path))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	read(t, dir, "playbooks/backup.yml") // the last command has run
}
