// Package conformance_test holds the product to answers recorded from real Ansible.
// `make record` records them; never write one from our own output.
package conformance_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/test/conformance/internal/recorded"
)

func TestEngine(t *testing.T) { recorded.Plays(t, filepath.Join("testdata", "engine"), "") }

func TestEngineUnder220(t *testing.T) {
	recorded.PlaysUnder(t, "2.20", filepath.Join("testdata", "engine"), "")
}

type templateCase struct {
	Name, Template string
	Vars           json.RawMessage
	Native         bool
	answer
	// Newer is the answer of 2.20, where that differs.
	Newer *answer `json:"2.20"`
}

type answer struct {
	Want  json.RawMessage
	Error bool
	// Says is a phrase of the error.
	Says string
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
				t.Run(c.Name, func(t *testing.T) {
					c.check(t, projects[c.Native], "2.18", c.answer)
					c.Says = ""
					c.check(t, projects[c.Native], "2.20", *cmp.Or(c.Newer, &c.answer))
				})
			}
		})
	}
}

var omitSuffix = regexp.MustCompile(`(__omit_place_holder__)\w*`)

// check fails unless the case gives the answer, or is known to differ from it and does.
func (c templateCase) check(t *testing.T, p *project.Project, version string, want answer) {
	difference := c.compare(t, p, version, want)
	switch known := slices.Contains(knownDifferences[version], c.Name); {
	case difference != "" && !known:
		t.Errorf("under %s, %s with %s\n%s", version, c.Template, c.Vars, difference)
	case difference == "" && known:
		t.Errorf("under %s the case holds; take it off the list of known differences", version)
	}
}

func (c templateCase) compare(t *testing.T, p *project.Project, version string, a answer) string {
	result, err := p.Eval(t.Context(), c.Template, project.EvalOptions{ExtraVars: []string{string(c.Vars)}, AnsibleVersion: version})
	var got string
	if err == nil {
		got, err = codec.DumpJSON(result, codec.JSONStyle{})
	}
	if a.Error {
		if err == nil || !strings.Contains(err.Error(), a.Says) {
			return fmt.Sprintf(" got %s (error: %v)\nwant an error %s", got, err, a.Says)
		}
		return ""
	}
	recorded, unreadable := codec.ParseJSON(string(a.Want))
	if unreadable != nil {
		t.Fatalf("the case has no recorded answer: %v", unreadable)
	}
	if want, _ := codec.DumpJSON(recorded, codec.JSONStyle{}); err != nil || omitSuffix.ReplaceAllString(got, "$1") != want {
		return fmt.Sprintf(" got %s (error: %v)\nwant %s", got, err, want)
	}
	return ""
}
