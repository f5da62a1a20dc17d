package playbook

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A keyValueCase is an answer of ansible.parsing.splitter.parse_kv. Want is nil for an error.
type keyValueCase struct {
	Text    string
	Command bool
	Want    map[string]string
}

func keyValueCases(t testing.TB) []keyValueCase {
	text, err := os.ReadFile("testdata/keyvalue.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var cases []keyValueCase
	for line := range strings.Lines(string(text)) {
		var c keyValueCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func TestKeyValuesAreReadAsAnsibleDoes(t *testing.T) {
	for _, c := range keyValueCases(t) {
		accept := anyKey
		if c.Command {
			accept = commandKey
		}
		var got map[string]string
		if pairs, rest, err := parseKeyValues(c.Text, accept); err == nil {
			got = map[string]string{}
			for key, v := range pairs.All() {
				got[value.Str(key)] = value.Str(v)
			}
			if rest != "" {
				got["_raw_params"] = rest
			}
		}
		if diff := cmp.Diff(c.Want, got); diff != "" {
			t.Errorf("%q (-want +got):\n%s", c.Text, diff)
		}
	}
}

func FuzzKeyValues(f *testing.F) {
	for _, c := range keyValueCases(f) {
		f.Add(c.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _, anyErr := parseKeyValues(text, anyKey)
		_, rest, err := parseKeyValues(text, func(string) bool { return false })
		if (err == nil) != (anyErr == nil) {
			t.Fatalf("which keys are accepted decides the error: %v and %v", anyErr, err)
		}
		squeeze := strings.NewReplacer(" ", "", "\n", "").Replace
		if err == nil && !strings.Contains(text, `\`) && squeeze(rest) != squeeze(text) {
			t.Errorf("with no key accepted, %q became %q", text, rest)
		}
	})
}
