package redact

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const masked = "********"

// Mask returns text from outside with each known value replaced by asterisks: raw,
// in base64 by itself or with other text, a line at a time, and under layers of quoting.
func (s *Secrets) Mask(text string) string { return value.Str(s.Hide(taint.Unsafe(text))) }

// MaskUnusual is Mask for text that was not made from a secret, though a value in it may
// have been written to one. What could be an ordinary word or number is left alone.
func (s *Secrets) MaskUnusual(text string) string {
	locked := s.lock()
	origins := make([]trait.Origin, len(text))
	for _, hit := range locked.known.find(text, layersOfQuoting) {
		if reachOf(text[hit.start:hit.end]) == anywhere {
			origins[hit.start] = trait.Outside // which hides the whole of a hit
		}
	}
	locked.mu.Unlock()
	return value.Str(s.Hide(taint.WithOrigins(text, origins)))
}

// Hide returns v as it may be shown, with asterisks for what its origins say is secret.
func (s *Secrets) Hide(v value.Value) value.Value {
	s = s.lock()
	defer s.mu.Unlock()
	suspect := trait.Secret
	if !s.numbers.empty() {
		suspect = trait.Public
	} else if !s.known.empty() {
		suspect = trait.Outside
	}
	enter := func(v value.Value) bool { return taint.OriginOf(v) >= suspect }
	return rewrite(v, "", enter, func(leaf value.Value, _ string) value.Value { return s.hide(leaf) })
}

func (s *Secrets) hide(leaf value.Value) value.Value {
	if digits, ok := spellNumber(leaf); ok && s.numbers.has(digits) {
		return masked
	}
	text := leaf
	switch leaf.(type) {
	case string, value.Text:
	case value.Mapping: // printing it would evaluate variables, which may need s
		return leaf
	case value.Bytes, deep.Holder:
		text = taint.Printed(leaf)
	default:
		return leaf
	}
	text = s.markFound(text, &s.known, trait.Outside)
	text = s.markFound(text, &s.numbers, trait.Public)
	if taint.OriginOf(text) != trait.Secret {
		return leaf
	}
	var shown strings.Builder
	for piece, origin := range taint.Origins(text.(value.Text)) {
		if origin == trait.Secret {
			piece = masked
		}
		shown.WriteString(piece)
	}
	return taint.Data(shown.String())
}

// Mark returns v with the known values in its text from outside marked as
// Secret, so that they stay masked however they are cut or encoded later.
func (s *Secrets) Mark(v value.Value) value.Value {
	s = s.lock()
	defer s.mu.Unlock()
	if s.known.empty() {
		return v
	}
	enter := func(v value.Value) bool {
		return taint.OriginOf(v) >= trait.Outside && canWalk(v)
	}
	return rewrite(v, "", enter, func(leaf value.Value, _ string) value.Value { return s.markFound(leaf, &s.known, trait.Outside) })
}

// MarkResource is Mark for a resource's variables at the start of a run, when the
// known values are its own passwords. All its text is searched, but for names.
func (s *Secrets) MarkResource(vars *value.Map) *value.Map {
	s = s.lock()
	defer s.mu.Unlock()
	if s.known.empty() {
		return vars
	}
	return rewriteMap(vars, canWalk, func(leaf value.Value, key string) value.Value {
		switch {
		case isNameKey(key), key == asKey:
			return leaf
		case strings.HasSuffix(key, "/last-applied-configuration"): // which may have an earlier password
			return taint.MarkOrigin(leaf, trait.Secret)
		}
		if text, ok := value.AsString(leaf); ok && s.known.has(text) {
			return taint.MarkOrigin(leaf, trait.Secret)
		}
		return s.markFound(leaf, &s.known, trait.Public)
	})
}

func isNameKey(key string) bool { return key == "name" || key == "namespace" }

// Quoting returns a message that has lost its origins, as an error's has, as text
// from outside. Where it quotes an object's name, or Public text from sources, it is Public again.
func (s *Secrets) Quoting(message string, sources ...value.Value) value.Value {
	const shortest, longestMessage = 3, 64 << 10 // each source is looked for in the whole message
	text := taint.Unsafe(message)
	if len(message) > longestMessage || !canWalk(value.NewList(sources...)) {
		return text
	}
	s = s.lock()
	defer s.mu.Unlock()
	origins, secret := taint.OriginOfBytes(text), map[string]bool{}
	var public []string
	eachLeaf(value.NewList(sources...), "", func(leaf value.Value, key string) {
		source, _ := taint.Inert(leaf).(value.Text)
		for piece, origin := range taint.Origins(source) {
			// A known value is not vouched for by standing in a task, where it may be a credential.
			piece = strings.TrimSpace(piece)
			vouched := origin == trait.Public && len(piece) >= shortest && (isNameKey(key) || !s.known.has(piece))
			if origin == trait.Secret {
				secret[piece] = true
			} else if vouched && strings.Contains(message, piece) {
				public = append(public, piece)
			}
		}
	})
	for _, hit := range s.known.find(message, 0) {
		if word := wordAround(message, hit.start, hit.end); s.isName(word) && !slices.Contains(public, word) {
			public = append(public, word)
		}
	}
	for _, piece := range slices.DeleteFunc(public, func(piece string) bool { return secret[piece] }) {
		for at := 0; ; at += len(piece) {
			i := strings.Index(message[at:], piece)
			if i < 0 {
				break
			}
			at += i
			clear(origins[at : at+len(piece)])
		}
	}
	return taint.WithOrigins(text, origins)
}

// markFound marks as Secret each value of values in leaf that touches text of the given origin, or a more secret one.
func (s *Secrets) markFound(leaf value.Value, values *index, searched trait.Origin) value.Value {
	text, isText := value.AsString(leaf)
	if !isText || values.empty() || !hasOrigin(leaf, searched) {
		return leaf
	}
	var origins []trait.Origin
	for _, hit := range values.find(text, layersOfQuoting) {
		// A plain word that is both a name and a secret may be either.
		word := wordAround(text, hit.start, hit.end)
		if ambiguous := len(word) == hit.end-hit.start && !strings.Contains(word, "-"); s.isName(word) && !ambiguous {
			continue
		}
		if origins == nil {
			origins = taint.OriginOfBytes(leaf)
		}
		if found := origins[hit.start:hit.end]; slices.Max(found) >= searched {
			for i := range found {
				found[i] = trait.Secret
			}
		}
	}
	if origins == nil {
		return leaf
	}
	return taint.WithOrigins(leaf, origins)
}

// hasOrigin reports whether any of text is from lowest or above, and not Secret already.
func hasOrigin(text value.Value, lowest trait.Origin) bool {
	t, ok := text.(value.Text)
	if !ok {
		return lowest == trait.Public
	}
	for _, origin := range taint.Origins(t) {
		if lowest <= origin && origin < trait.Secret {
			return true
		}
	}
	return false
}

func (s *Secrets) isName(word string) bool {
	_, ok := s.names[word]
	return ok
}

func canWalk(v value.Value) bool { return deep.TraitsOf(v)&trait.TooDeep == 0 }

// asKey is the key that rewrite gives with a map's own key.
const asKey = "\xff"

// rewrite passes the leaves and the keys of v through change, each with the nearest
// key above it. It shares what enter refuses, and what does not change.
func rewrite(v value.Value, key string, enter func(value.Value) bool, change func(leaf value.Value, key string) value.Value) value.Value {
	if !enter(v) {
		return v
	}
	if !canWalk(v) {
		return masked
	}
	switch v := v.(type) {
	case *value.Map:
		return rewriteMap(v, enter, change)
	case *value.List:
		list := v
		for i, item := range v.Items() {
			if changed := rewrite(item, key, enter, change); !identical(changed, item) {
				if list == v {
					list = v.Clone()
				}
				list.Items()[i] = changed
			}
		}
		return list
	}
	return change(v, key)
}

func rewriteMap(m *value.Map, enter func(value.Value) bool, change func(leaf value.Value, key string) value.Value) *value.Map {
	var result *value.Map // nil while nothing differs
	for i := range m.Len() {
		key, item := m.At(i)
		name, _ := value.AsString(key)
		newKey, newItem := rewrite(key, asKey, enter, change), rewrite(item, name, enter, change)
		if result == nil && identical(newKey, key) && identical(newItem, item) {
			continue
		}
		if result == nil {
			result = value.NewMap(m.Len())
			for j := range i {
				result.Set(m.At(j))
			}
		}
		result.Set(newKey, newItem)
	}
	if result == nil {
		return m
	}
	return result
}

// identical reports whether rewrite left old as it was. An Object may not be comparable with ==.
func identical(rewritten, old value.Value) bool {
	switch rewritten.(type) {
	case string, value.Text, *value.Map, *value.List:
		return rewritten == old
	}
	return true
}
