package files

import (
	"testing"
)

// The expected values are those of Python's fnmatch.
func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"", "", true},
		{"*", "", true},
		{"?", "", false},
		{"*.txt", "a/b.txt", true},
		{"a*b*c", "abxbc", true},
		{"a*b*c", "abxbcd", false},
		{"[]]", "]", true},
		{"[!]]", "]", false},
		{"[a-c]", "b", true},
		{"[!a-c]", "d", true},
		{"[a-]", "-", true},
		{"[", "[", true},
		{"[!", "[!", true},
		{"[^a]", "b", false},
		{"\\*", "\\x", true},
		{"?", "é", true},
		{"[c-a]", "b", false},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}
