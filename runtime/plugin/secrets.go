package plugin

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Secrets collects the values that a run must never show. The zero value is
// ready, and safe for concurrent use. Adding is cheap; the work is in Mask.
type Secrets struct {
	mu sync.Mutex
	// texts holds each secret's spellings, from the first time that they are needed.
	texts   map[string][]string
	objects map[*value.Map]struct{}
}

// Hiding shorter values would hide ordinary words and numbers, and so reveal them.
const shortestSecret = 4

const masked = "********"

// Add hides secret from now on.
func (s *Secrets) Add(secret string) {
	s.mu.Lock()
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
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects == nil {
		s.objects = map[*value.Map]struct{}{}
	}
	s.objects[secret] = struct{}{}
}

// Mask returns text with each secret replaced by asterisks, whether it stands
// raw, in base64, or quoted as JSON or Python would.
func (s *Secrets) Mask(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.openObjects()
	var hidden []bool
	for secret, forms := range s.texts {
		if forms == nil {
			forms = spellings(secret)
			s.texts[secret] = forms
		}
		for _, form := range forms {
			for at := 0; ; at++ {
				i := strings.Index(text[at:], form)
				if i < 0 {
					break
				}
				if hidden == nil {
					hidden = make([]bool, len(text))
				}
				at += i
				for j := range len(form) {
					hidden[at+j] = true
				}
				at += len(form) - 1
			}
		}
	}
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
	forms := []string{trimmed, base64.StdEncoding.EncodeToString([]byte(secret)), base64.StdEncoding.EncodeToString([]byte(trimmed))}
	asJSON, _ := json.Marshal(trimmed)
	for _, quoted := range []string{string(asJSON), value.Repr(trimmed)} {
		forms = append(forms, quoted[1:len(quoted)-1])
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}
