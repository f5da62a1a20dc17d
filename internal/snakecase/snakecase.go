// Package snakecase names the variable that a field of a spec becomes.
package snakecase

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// acronyms stand as words of their own wherever they are, even in SKIP.
var acronyms = []string{"HTTP", "URL", "IP"}

var lettersAndDigits = regexp.MustCompile(`([a-zA-Z])(\d+)([a-zA-Z]\d+)`)

// Of renames a spec's key as ansible-operator does. Playbooks are written
// against its oddities, so they are kept: Size is _size, and aB is ab.
func Of(key string) string {
	if strings.ContainsAny(key, "0123456789") {
		key = lettersAndDigits.ReplaceAllString(key, "$1 $2 $3")
	}
	if !strings.ContainsFunc(key, func(r rune) bool { return isUpper(r) || r == ' ' || r == '-' || r >= utf8.RuneSelf }) {
		return key
	}
	key = strings.Trim(key, " ")
	capital := key != "" && isUpper(rune(key[0]))
	for _, acronym := range acronyms {
		key = setApart(key, acronym)
	}
	words := splitWords(key)
	snake := strings.ToLower(strings.Join(words, "_"))
	if capital && !slices.ContainsFunc(acronyms, func(acronym string) bool { return strings.EqualFold(acronym, words[0]) }) {
		return "_" + snake
	}
	return snake
}

// setApart puts underscores around the first acronym in key, with its plural s.
func setApart(key, acronym string) string {
	before, after, found := strings.Cut(key, acronym)
	if !found {
		return key
	}
	if rest, plural := strings.CutPrefix(after, "s"); plural {
		acronym, after = acronym+"S", rest
	}
	switch {
	case after == "":
		return before + "_" + acronym
	case before == "":
		return acronym + "_" + after
	}
	return before + "_" + acronym + "_" + after
}

// splitWords cuts at separators and where the case changes, but never because of
// a word's first letter.
func splitWords(key string) []string {
	var words []string
	start := 0
	for i := range len(key) {
		letter, next := rune(key[i]), rune(0)
		if i+1 < len(key) {
			next = rune(key[i+1])
		}
		switch {
		case letter == ' ' || letter == '_' || letter == '-':
			words, start = append(words, key[start:i]), i+1
		case i == start:
		case isUpper(letter) && isLower(next):
			words, start = append(words, key[start:i]), i
		case isLower(letter) && isUpper(next):
			words, start = append(words, key[start:i+1]), i+1
		}
	}
	return append(words, key[start:])
}

func isUpper(r rune) bool { return 'A' <= r && r <= 'Z' }

func isLower(r rune) bool { return 'a' <= r && r <= 'z' }
