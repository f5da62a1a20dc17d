// Package redact keeps secrets out of all that a run shows.
package redact

import (
	"cmp"
	"encoding/base64"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Secrets keeps a run from showing what it must not. Text is masked by its
// trait.Origin: all that is Secret, none that is Public, and of text from Outside
// what spells a value that Secrets was told of.
//
// The zero value is ready, and safe for concurrent use. A search costs the same
// for any number of values.
type Secrets struct {
	mu sync.Mutex
	// known is looked for in text from outside.
	known index
	// numbers were made of secret text. A number has no origin, so they are looked for in all text.
	numbers index
	// names are those of the objects that the run has met.
	names map[string]struct{}
	// shared, if set, holds the secrets in their place.
	shared *Secrets
}

// Share makes s, which must be unused, another way to other.
func (s *Secrets) Share(other *Secrets) { s.shared = cmp.Or(other.shared, other) }

// lock returns the Secrets that hold the values, locked.
func (s *Secrets) lock() *Secrets {
	s = cmp.Or(s.shared, s)
	s.mu.Lock()
	return s
}

// Add hides secret from now on, wherever text from outside quotes it.
func (s *Secrets) Add(secret string) {
	s = s.lock()
	defer s.mu.Unlock()
	s.known.add(secret)
}

// AddObject adds the data and stringData of a Secret, or of a patch for one.
func (s *Secrets) AddObject(secret *value.Map) {
	for _, encoded := range secret.Map("data").All() {
		if decoded, err := base64.StdEncoding.DecodeString(value.Str(encoded)); err == nil {
			s.Add(string(decoded))
		} else if encoded != nil {
			s.Add(value.Str(encoded))
		}
	}
	for _, plain := range secret.Map("stringData").All() {
		if plain != nil {
			s.Add(value.Str(plain))
		}
	}
}

// AddName tells of an object's name, which is no secret even if a Secret holds it, or a part of it.
func (s *Secrets) AddName(name string) {
	s = s.lock()
	defer s.mu.Unlock()
	if s.names == nil {
		s.names = map[string]struct{}{}
	}
	s.names[name] = struct{}{}
}

// AddFrom adds the secret text in values. Call it before they go where origins
// are lost, such as to a program or into an error's text.
func (s *Secrets) AddFrom(values ...value.Value) {
	for _, v := range values {
		if taint.OriginOf(v) == trait.Secret && canWalk(v) {
			eachLeaf(v, "", s.addStretches)
		}
	}
}

func (s *Secrets) addStretches(leaf value.Value, _ string) {
	text, ok := leaf.(value.Text)
	if !ok {
		return
	}
	at := 0
	for piece, origin := range taint.Origins(text) {
		if origin == trait.Secret {
			s.Add(piece)
			// An ordinary word is not looked for inside another, so add the word that it is part of.
			if reachOf(strings.TrimSpace(piece)) != anywhere {
				s.Add(wordAround(text.String(), at, at+len(piece)))
			}
		}
		at += len(piece)
	}
}

// AddNumbers adds the numbers in result that were read from the secret parts of input.
func (s *Secrets) AddNumbers(result, input value.Value) {
	if text, ok := input.(value.Text); ok && taint.OriginOf(input) == trait.Secret && canWalk(result) {
		s.addNumbers(result, text)
	}
}

func (s *Secrets) addNumbers(result value.Value, text value.Text) {
	words := sync.OnceValue(func() map[string]bool { return secretWords(text) })
	eachLeaf(result, "", func(leaf value.Value, _ string) {
		const fewestDigits = 3 // smaller numbers are in every message
		if digits, _ := spellNumber(leaf); len(digits) >= fewestDigits && words()[digits] {
			s := s.lock()
			defer s.mu.Unlock()
			s.numbers.add(digits)
		}
	})
}

// secretWords returns the words in the secret parts of text, spelled as they would be as numbers.
func secretWords(text value.Text) map[string]bool {
	words := map[string]bool{}
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' }
	for piece, origin := range taint.Origins(text) {
		if origin != trait.Secret {
			continue
		}
		for word := range strings.FieldsFuncSeq(piece, isBreak) {
			words[strings.TrimLeft(word, "0")] = true
		}
	}
	return words
}

func spellNumber(v value.Value) (digits string, isNumber bool) {
	switch v := v.(type) {
	case int:
		return strconv.Itoa(v), true
	case bool:
		return "", false
	}
	if _, isNumber = value.AsFloat(v); isNumber {
		digits = value.Str(v)
	}
	return digits, isNumber
}

// eachLeaf visits the values in v that are no list or map, each with the nearest key above it.
func eachLeaf(v value.Value, key string, visit func(leaf value.Value, key string)) {
	switch v := v.(type) {
	case *value.Map:
		for key, item := range v.All() {
			name, _ := value.AsString(key)
			eachLeaf(item, name, visit)
		}
	case *value.List:
		for _, item := range v.Items() {
			eachLeaf(item, key, visit)
		}
	default:
		visit(v, key)
	}
}
