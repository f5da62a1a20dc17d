package scaffold

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAppendItem(t *testing.T) {
	tests := []struct{ name, key, item, source, want string }{
		{"indented", "resources", "b", "resources:\n  - a # first\n", "resources:\n  - a # first\n  - b\n"},
		{"above a marker", "resources", "b", "resources:\n- a\n# +kubebuilder:scaffold:x\n", "resources:\n- a\n- b\n# +kubebuilder:scaffold:x\n"},
		{"above the next key and its comment", "resources", "b", "resources:\n- a\n\n# why\npatches: []\n", "resources:\n- a\n- b\n\n# why\npatches: []\n"},
		{"empty", "resources", "b", "resources: [] # none\nkind: K\n", "resources: # none\n  - b\nkind: K\n"},
		{"null", "resources", "b", "resources:\n# marker\n", "resources:\n  - b\n# marker\n"},
		{"missing key", "resources", "b", "kind: K", "kind: K\nresources:\n  - b\n"},
		{"flow", "resources", "b", "resources: [a] # see [1]\n", "resources: [a, b] # see [1]\n"},
		{"a map into a flow", "rules", "a: 1\nb: 2", "rules: [{c: 3}]\n", "rules: [{c: 3}, {a: 1, b: 2}]\n"},
		{"there already", "resources", "a", "resources: ['a']", "resources: ['a']"},
		{"CRLF and BOM", "resources", "b", "\ufeffresources:\r\n- a\r\n", "\ufeffresources:\r\n- a\r\n- b\r\n"},
		{"one of many documents", "rules", "b", "kind: A\n---\nrules:\n- a\n---\nrules:\n- c\n", "kind: A\n---\nrules:\n- a\n- b\n---\nrules:\n- c\n"},
		{"nested", "spec.versions", "b", "spec:\n  versions:\n  - a\n  # why\n  scope: S\n", "spec:\n  versions:\n  - a\n  - b\n  # why\n  scope: S\n"},
		{"nested and last", "spec.versions", "b", "spec:\n  versions:\n    - a\nstatus: {}\n", "spec:\n  versions:\n    - a\n    - b\nstatus: {}\n"},
		{"an empty file", "", "a: 1\nb: 2\n", "", "- a: 1\n  b: 2\n"},
		{"only comments", "", "a: 1", "---\n# hello\n# +kubebuilder:scaffold:watch\n", "---\n# hello\n- a: 1\n# +kubebuilder:scaffold:watch\n"},
		{"an empty list", "", "a: 1", "# hello\n[]\n", "# hello\n\n- a: 1\n"},
		{"after text that looks like a comment", "", "b", "- a: |\n    # text\n# comment\n...\n", "- a: |\n    # text\n- b\n# comment\n...\n"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, changed, err := appendItem([]byte(test.source), test.key, []byte(test.item))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, string(got)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if want := test.source != test.want; changed != want {
				t.Errorf("changed is %t, want %t", changed, want)
			}
		})
	}
}

func TestAppendItemRefuses(t *testing.T) {
	for source, want := range map[string]string{
		"resources: a\n":          "line 1: want a list",
		"resources: [a\n":         "line 1",
		"resources: [\n  a,\n]\n": "on a line of its own",
		"- a\n":                   "on a line of its own",
	} {
		if _, _, err := appendItem([]byte(source), "resources", []byte("b")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want one with %q", source, err, want)
		}
	}
}

func TestAddEntry(t *testing.T) {
	for source, want := range map[string]string{
		"- a: 1 # one\n\n# two\n- a: 2\n":     "- a: 1 # one\n  k: {v: 1}\n\n# two\n- a: 2\n",
		"-\n   a: 1\n-\n   a: 2\n":            "-\n   a: 1\n   k: {v: 1}\n-\n   a: 2\n",
		"- a: |\n    # text\n# marker":        "- a: |\n    # text\n  k: {v: 1}\n# marker\n",
		"- &base\n  a: 1\n":                   "- &base\n  a: 1\n  k: {v: 1}\n",
		"\ufeff- a:\r\n  - b\r\n":             "\ufeff- a:\r\n  - b\r\n  k: {v: 1}\r\n",
		"[{a: 1}, {a: 2}] # both on a line\n": "[{k: {v: 1}, a: 1}, {a: 2}] # both on a line\n",
		// The second item would get the entry too.
		"- &base\n  a: 1\n- <<: *base\n": "",
	} {
		got, err := addEntry([]byte(source), 0, "k", "{v: 1}")
		if string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", source, got, err, want)
		}
	}
}
