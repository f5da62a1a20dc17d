// Package recorded runs playbooks whose outcome was recorded from real Ansible.
package recorded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/prerequisite"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

// Plays runs the play.yml in each folder under dir, with its extra.yml if it has
// one. Each must pass, with the counts in its recap.txt.
func Plays(t *testing.T, dir, kubeconfig string) {
	t.Helper()
	PlaysUnder(t, "", dir, kubeconfig)
}

// PlaysUnder is Plays under a version of Ansible. Where its counts differ, they are in recap-VERSION.txt.
func PlaysUnder(t *testing.T, version, dir, kubeconfig string) {
	t.Helper()
	cases, err := os.ReadDir(dir)
	if err != nil || len(cases) == 0 {
		t.Fatalf("no cases in %s: %v", dir, err)
	}
	for _, c := range cases {
		t.Run(c.Name(), func(t *testing.T) {
			t.Parallel()
			if strings.HasPrefix(c.Name(), "python_") {
				prerequisite.Program(t, "python3")
			}
			play(t, version, filepath.Join(dir, c.Name()), kubeconfig)
		})
	}
}

func play(t *testing.T, version, dir, kubeconfig string) {
	want, err := os.ReadFile(filepath.Join(dir, "recap-"+version+".txt"))
	if errors.Is(err, fs.ErrNotExist) {
		want, err = os.ReadFile(filepath.Join(dir, "recap.txt"))
	}
	if err != nil {
		t.Fatal(err)
	}
	if string(want) == "refused\n" {
		t.Skip("this version cannot parse the playbook, and the case is for the other")
	}
	p, err := project.Load(dir, project.Options{Registry: modules.Registry()})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	var output strings.Builder
	options := project.PlayOptions{Output: &output, Kubeconfig: kubeconfig, AnsibleVersion: version}
	if _, err := os.Stat(filepath.Join(dir, "extra.yml")); err == nil {
		options.ExtraVars = []string{"@extra.yml"}
	}
	recap, err := p.Play(t.Context(), "play.yml", options)
	got := fmt.Sprintf("ok=%d changed=%d unreachable=0 failed=%d skipped=%d rescued=%d ignored=%d\n",
		recap.OK, recap.Changed, recap.Failed, recap.Skipped, recap.Rescued, recap.Ignored)
	if err != nil || got != string(want) {
		t.Errorf("%s\nerror: %v\n got %swant %s", &output, err, got, want)
	}
}
