// Package conformance_test holds the product to answers recorded from real Ansible.
// `make record` records them; never write one from our own output.
package conformance_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/test/conformance/internal/recorded"
)

func TestEngine(t *testing.T) { recorded.Plays(t, filepath.Join("testdata", "engine"), "") }

type templateCase struct {
	Name, Template string
	Vars, Want     json.RawMessage
	Native, Error  bool
}

func TestTemplating(t *testing.T) {
	projects := map[bool]*project.Project{}
	for native, setting := range map[bool]string{false: "no", true: "yes"} {
		getenv := func(name string) string { return map[string]string{"ANSIBLE_JINJA2_NATIVE": setting}[name] }
		p, err := project.Load(".", project.Options{Registry: modules.Registry(), Getenv: getenv})
		if err != nil {
			t.Fatal(err)
		}
		defer p.Close()
		projects[native] = p
	}
	files, _ := filepath.Glob(filepath.Join("testdata", "templating", "*.jsonl"))
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".jsonl"), func(t *testing.T) {
			lines, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for line := range strings.Lines(string(lines)) {
				var c templateCase
				if err := json.Unmarshal([]byte(line), &c); err != nil {
					t.Fatalf("%s: %v", line, err)
				}
				t.Run(c.Name, func(t *testing.T) { c.check(t, projects[c.Native]) })
			}
		})
	}
}

var omitSuffix = regexp.MustCompile(`(__omit_place_holder__)\w*`)

func (c templateCase) check(t *testing.T, p *project.Project) {
	result, err := p.Eval(t.Context(), c.Template, project.EvalOptions{ExtraVars: []string{string(c.Vars)}})
	var got string
	if err == nil {
		got, err = codec.DumpJSON(result, codec.JSONStyle{})
	}
	if c.Error {
		if err == nil {
			t.Errorf("%s\n got %s\nwant an error", c.Template, got)
		}
		return
	}
	recorded, unreadable := codec.ParseJSON(string(c.Want))
	if unreadable != nil {
		t.Fatalf("the case has no recorded answer: %v", unreadable)
	}
	if want, _ := codec.DumpJSON(recorded, codec.JSONStyle{}); err != nil || omitSuffix.ReplaceAllString(got, "$1") != want {
		t.Errorf("%s with %s\n got %s (error: %v)\nwant %s", c.Template, c.Vars, got, err, want)
	}
}
