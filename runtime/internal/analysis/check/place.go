package check

import (
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
)

// pinpoint returns the first place of word in the string that starts at a position and has text.
func (c *checker) pinpoint(at analysis.Position, text, word string) analysis.Position {
	lines := c.Lines(at.File) // without them, the string's own place will do
	// Folding and escapes hide where the string ends, but not how long it can be.
	left := 2*len(text) + 200
	for line := at.Line; line > 0 && line <= len(lines) && left > 0 && word != ""; line++ {
		rest := []rune(lines[line-1])
		start := 0
		if line == at.Line {
			start = min(max(at.Column-1, 0), len(rest))
		}
		if before, found := cutWord(string(rest[start:]), word); found {
			return analysis.Position{File: at.File, Line: line, Column: start + len([]rune(before)) + 1}
		}
		left -= len(strings.TrimSpace(string(rest[start:])))
	}
	return at
}

// cutWord returns the text before word, where that is not part of a longer name.
func cutWord(text, word string) (before string, found bool) {
	isLetter := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z' || text[i] >= '0' && text[i] <= '9')
	}
	for from := 0; ; from++ {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return "", false
		}
		from += i
		end := from + len(word)
		if (!isLetter(from-1) || !isLetter(from)) && (!isLetter(end) || !isLetter(end-1)) {
			return text[:from], true
		}
	}
}

// place returns where a use in t is.
func (c *checker) place(t *analysis.Template, at analysis.Position, use templar.Use, word string) analysis.Position {
	return c.pinpoint(t.Place(at, use.Line, use.Column), t.Text, word)
}
