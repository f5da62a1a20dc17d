package playbook

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// anyKey accepts all but the start of a template, such as that of {{ a == b }}.
func anyKey(key string) bool { return strings.Count(key, "{{") <= strings.Count(key, "}}") }

// commandKey accepts the only keys that are taken out of a command line.
func commandKey(key string) bool {
	return slices.Contains([]string{"chdir", "creates", "removes", "executable", "warn", "stdin", "stdin_add_newline", "strip_empty_ends"}, key)
}

// parseKeyValues reads `a=1 b="two words" other text`. Pairs whose key is
// accepted go in the map, and all else in rest, with its spacing kept.
func parseKeyValues(text string, accept func(key string) bool) (pairs *value.Map, rest string, err error) {
	words, err := splitWords(text)
	if err != nil {
		return nil, "", err
	}
	pairs = value.NewMap(0)
	var free strings.Builder
	for _, w := range words {
		decoded := decodeEscapes(w.text)
		switch at := indexAssignment(decoded); {
		case at > 0 && accept(decoded[:at]):
			pairs.Set(decoded[:at], unquote(strings.TrimSpace(decoded[at+1:])))
			continue
		case at < 0 && strings.Contains(decoded, "="):
			w.text = strings.ReplaceAll(decoded, `\=`, "=")
		}
		if free.Len() > 0 && !strings.HasSuffix(free.String(), "\n") {
			free.WriteByte(' ')
		}
		free.WriteString(w.text + w.gap)
	}
	return pairs, free.String(), nil
}

// indexAssignment finds the first = that has something other than a backslash before it.
func indexAssignment(word string) int {
	for i := 1; i < len(word); i++ {
		if word[i] == '=' && word[i-1] != '\\' {
			return i
		}
	}
	return -1
}

// A word is text up to a space or a line's end outside quotes and Jinja's tags.
// gap is the white space after it, less the one space that parts it from the next.
type word struct{ text, gap string }

func splitWords(text string) ([]word, error) {
	var words []word
	for text != "" {
		end, ok := wordEnd(text)
		if !ok {
			return nil, errors.New("the arguments have an unbalanced quote or Jinja tag: close it, or write them as a YAML mapping")
		}
		next := strings.TrimLeft(text[end:], " \n")
		w := word{text: text[:end], gap: text[end : len(text)-len(next)]}
		if text = next; text != "" {
			w.gap = strings.TrimSuffix(w.gap, " ")
		}
		if w.text != `\` {
			words = append(words, w)
		} else if len(words) > 0 { // a backslash alone joins two lines
			words[len(words)-1].gap += strings.Replace(w.gap, "\n", "", 1)
		}
	}
	return words, nil
}

var jinjaTags = [...]struct{ open, close string }{{"{{", "}}"}, {"{%", "%}"}, {"{#", "#}"}}

func wordEnd(text string) (end int, balanced bool) {
	var quote byte
	var depths [len(jinjaTags)]int
	start := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && text[i] != ' ' && text[i] != '\n' {
			if c := text[i]; (c == '"' || c == '\'') && (i == 0 || text[i-1] != '\\') && (quote == 0 || quote == c) {
				quote ^= c
			}
			continue
		}
		for t, tag := range jinjaTags {
			depths[t] = max(0, depths[t]+strings.Count(text[start:i], tag.open)-strings.Count(text[start:i], tag.close))
		}
		if start = i; quote == 0 && depths == [len(jinjaTags)]int{} {
			return i, true
		}
	}
	return 0, false
}

var escape = regexp.MustCompile(`\\(U[[:xdigit:]]{8}|u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|[\\'"abfnrtv])`)

func decodeEscapes(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return escape.ReplaceAllStringFunc(text, func(sequence string) string {
		// A quote may be escaped only where it is the delimiter.
		r, _, _, err := strconv.UnquoteChar(sequence, sequence[1])
		if err != nil {
			return sequence
		}
		return string(r)
	})
}

func unquote(text string) string {
	last := len(text) - 1
	if last > 0 && (text[0] == '"' || text[0] == '\'') && text[last] == text[0] && text[last-1] != '\\' {
		return text[1:last]
	}
	return text
}
