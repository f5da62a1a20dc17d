package shell

import (
	"slices"
	"testing"
)

// The expected values are Python's.

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		"":                        {},
		"  a\tb\n":                {"a", "b"},
		"a'b c'd \"\" ''":         {"ab cd", "", ""},
		"a\\ b \\'":               {"a b", "'"},
		"\"a\\\"b\\\\c\\d\" '\\'": {"a\"b\\c\\d", "\\"},
		"a#b # c":                 {"a#b", "#", "c"},
		"é \"ü ö\"":               {"é", "ü ö"},
	} {
		if got, err := Split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, %v; want %q", line, got, err, want)
		}
	}
	for _, line := range []string{`'a`, `"a\"`, `a\`} {
		if got, err := Split(line); err == nil {
			t.Errorf("Split(%q) = %q; want an error", line, got)
		}
	}
}

func TestQuote(t *testing.T) {
	for word, want := range map[string]string{
		"":              "''",
		"a-b_c@%+=:,./": "a-b_c@%+=:,./",
		"a b":           "'a b'",
		"it's":          "'it'\"'\"'s'",
		"é":             "'é'",
		"$x":            "'$x'",
	} {
		if got := Quote(word); got != want {
			t.Errorf("Quote(%q) = %s; want %s", word, got, want)
		}
	}
}
