package builtin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

func TestNewerArguments(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	loaded, err := project.Load("testdata/newer", project.Options{Registry: modules.Registry()})
	if err != nil {
		t.Fatal(err)
	}
	defer loaded.Close()
	var output strings.Builder
	if _, err := loaded.Play(t.Context(), "play.yml", project.PlayOptions{Output: &output, AnsibleVersion: "2.20"}); err != nil {
		t.Errorf("%v\n%s", err, &output)
	}
	// 2.18 gets past find's limit, which it has.
	_, err = loaded.Play(t.Context(), "play.yml", project.PlayOptions{Output: &output})
	if want := "the argument 'encoding' is newer than ansible-core 2.18"; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
