package plugin

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Secrets collects the values that a run must never show. The zero value is
// ready, and safe for concurrent use. Adding is cheap; the work is in Mask.
type Secrets struct {
	mu sync.Mutex
	// texts holds each secret's spellings, from the first time that they are needed.
	texts   map[string][]string
	objects map[*value.Map]struct{}
	// shared, if set, holds the secrets in their place.
	shared *Secrets
}

// Hiding shorter values would hide ordinary words and numbers, and so reveal them.
const shortestSecret = 4

const masked = "********"

// Share makes s, which must be unused, another way to other.
func (s *Secrets) Share(other *Secrets) { s.shared = cmp.Or(other.shared, other) }

// lock returns the Secrets that hold the values, locked.
func (s *Secrets) lock() *Secrets {
	s = cmp.Or(s.shared, s)
	s.mu.Lock()
	return s
}

// Add hides secret from now on.
func (s *Secrets) Add(secret string) {
	s = s.lock()
	defer s.mu.Unlock()
	s.add(secret)
}

func (s *Secrets) add(secret string) {
	if s.texts == nil {
		s.texts = map[string][]string{}
	}
	if _, known := s.texts[secret]; !known {
		s.texts[secret] = nil
	}
}

// AddObject hides the data and stringData of a Secret, or of a patch for one.
func (s *Secrets) AddObject(secret *value.Map) {
	s = s.lock()
	defer s.mu.Unlock()
	if s.objects == nil {
		s.objects = map[*value.Map]struct{}{}
	}
	s.objects[secret] = struct{}{}
}

// Mask returns text with each secret replaced by asterisks: raw, in base64 by
// itself or with other text, a line at a time, and under layers of quoting.
func (s *Secrets) Mask(text string) string {
	s = s.lock()
	defer s.mu.Unlock()
	s.openObjects()
	if len(s.texts) == 0 {
		return text
	}
	hidden := s.find(text, layersOfQuoting)
	if hidden == nil {
		return text
	}
	var out strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			out.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(masked)
		}
	}
	return out.String()
}

// A result that holds a program's JSON, printed in a message, has three.
const layersOfQuoting = 3

// find tells which bytes of text spell a secret. It returns nil if none does.
func (s *Secrets) find(text string, layers int) (hidden []bool) {
	hide := func(start, end int) {
		if hidden == nil {
			hidden = make([]bool, len(text))
		}
		for i := start; i < end; i++ {
			hidden[i] = true
		}
	}
	for secret, forms := range s.texts {
		if forms == nil {
			forms = spellings(secret)
			s.texts[secret] = forms
		}
		for _, form := range forms {
			for at := 0; ; at += len(form) {
				i := strings.Index(text[at:], form)
				if i < 0 {
					break
				}
				at += i
				hide(at, at+len(form))
			}
		}
	}
	for i := 0; i < len(escapings) && layers > 0; i++ {
		decoded, differs := escapings[i].decode(text)
		if !differs {
			continue
		}
		inner := s.find(decoded, layers-1)
		if inner == nil {
			continue
		}
		escapings[i].each(text, func(part string, start, end int, escaped bool) {
			for j, isSecret := range inner[:len(part)] {
				if isSecret && escaped {
					hide(start, end)
				} else if isSecret {
					hide(start+j, start+j+1)
				}
			}
			inner = inner[len(part):]
		})
	}
	return hidden
}

func (s *Secrets) openObjects() {
	for object := range s.objects {
		for _, encoded := range object.Map("data").All() {
			if decoded, err := base64.StdEncoding.DecodeString(value.Str(encoded)); err == nil {
				s.add(string(decoded))
			} else if encoded != nil {
				s.add(value.Str(encoded))
			}
		}
		for _, plain := range object.Map("stringData").All() {
			if plain != nil {
				s.add(value.Str(plain))
			}
		}
	}
	s.objects = nil
}

func spellings(secret string) []string {
	trimmed := strings.TrimSpace(secret)
	if len(trimmed) < shortestSecret {
		return nil
	}
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	forms := []string{trimmed, encode(secret), encode(trimmed)}
	// A part is as likely as a short secret to be an ordinary word.
	addPart := func(part string) {
		if len(part) >= 2*shortestSecret {
			forms = append(forms, part)
		}
	}
	// Inside longer base64 it has one of three alignments, and its neighbours decide its ends.
	for before := range 3 {
		bits := 8 * (before + len(trimmed))
		addPart(encode("  "[:before] + trimmed)[(8*before+5)/6 : bits/6])
	}
	// Of a bundle of certificates, say, lines would cost much to look for.
	const mostLines = 200
	if strings.Count(trimmed, "\n") < mostLines && utf8.ValidString(trimmed) {
		for line := range strings.Lines(trimmed) {
			addPart(strings.TrimSpace(line))
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}
