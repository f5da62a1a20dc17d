package builtin_test

import (
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

func TestSubsetsOfFactsAndANegativeSerial(t *testing.T) {
	loaded, err := project.Load("testdata/edges", project.Options{Registry: modules.Registry()})
	if err != nil {
		t.Fatal(err)
	}
	defer loaded.Close()
	var output strings.Builder
	if _, err := loaded.Play(t.Context(), "play.yml", project.PlayOptions{Output: &output}); err != nil {
		t.Errorf("%v\n%s", err, &output)
	}
}
