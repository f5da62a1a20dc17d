package value

import (
	"iter"
	"strings"
)

// Text is a string that is never evaluated as a template. It has two strengths.
//
// Unsafe text comes from modules and lookups. As in Ansible, it makes the whole
// result of any template that reads it unsafe.
//
// Data comes from a resource. It taints only its own characters, so an author's
// {{ }} joined to it is still evaluated.
//
// A Text also carries the Origin of each character, and the mark of Verbatim,
// Markup or Decrypted. It does so even for a string that the author wrote.
type Text struct {
	s     string
	marks *textMarks // nil for unsafe text from outside
}

type textMarks struct {
	// authored lists the parts that the author wrote.
	authored []span
	// origins is set if they differ. Otherwise traits tells the one origin.
	origins []stretch
	traits  Traits
	mark    mark
}

type mark uint8

const (
	unmarked mark = iota
	verbatim
	markup
	decrypted
)

type span struct{ start, end int }

// The marks of text that is all of one kind, which most is.
var (
	unsafeOutside = &textMarks{traits: HasUnsafe | hasOutside}
	unsafePublic  = &textMarks{traits: HasUnsafe}
	dataPublic    = &textMarks{traits: HasData}
)

// Unsafe returns s as text from a module or a lookup. Its origin is Outside.
func Unsafe(s string) Text { return Text{s: s} }

// Data returns s as text from a resource. Its origin is Public.
func Data(s string) Text { return Text{s: s, marks: dataPublic} }

// String returns the characters.
func (t Text) String() string { return t.s }

// IsUnsafe tells unsafe text from data.
func (t Text) IsUnsafe() bool { return t.traits()&HasUnsafe != 0 }

func (t Text) read() *textMarks {
	if t.marks == nil {
		return unsafeOutside
	}
	return t.marks
}

func (t Text) traits() Traits { return t.read().traits }

// marksOf returns the characters and a copy of the marks of a string or a Text.
func marksOf(v Value) (s string, marks textMarks, isText bool) {
	switch v := v.(type) {
	case string:
		return v, textMarks{authored: []span{{0, len(v)}}, traits: TraitsOf(v)}, true
	case Text:
		return v.s, *v.read(), true
	}
	return "", textMarks{}, false
}

// with returns s under these marks: as a string if they say no more than that.
func (m textMarks) with(s string) Value {
	if m.mark == unmarked {
		switch m.traits {
		case HasAuthored, HasAuthored | HasTemplate:
			return s
		case unsafeOutside.traits:
			if m.origins == nil {
				return Unsafe(s)
			}
		case unsafePublic.traits:
			return Text{s, unsafePublic}
		case dataPublic.traits:
			if m.authored == nil {
				return Data(s)
			}
		}
	}
	return Text{s, new(m)}
}

// Verbatim marks a string or a Text as one that stays text when it is all that
// a template prints, however much it looks like a list or a dict. It is
// Ansible's NativeJinjaText. The taint is unchanged, and other values are
// returned as they are.
func Verbatim(v Value) Value { return marked(v, verbatim) }

// Markup marks a string or a Text as HTML that needs no more escaping. The taint
// is unchanged, and other values are returned as they are.
func Markup(v Value) Value { return marked(v, markup) }

// Decrypted marks a string or a Text as the value of a !vault variable. The taint
// is unchanged, and other values are returned as they are.
func Decrypted(v Value) Value { return marked(v, decrypted) }

func marked(v Value, with mark) Value {
	s, marks, isText := marksOf(v)
	if !isText {
		return v
	}
	marks.mark, marks.traits = with, marks.traits&^HasVerbatim
	if with == verbatim {
		marks.traits |= HasVerbatim
	}
	return marks.with(s)
}

// IsMarkup reports whether v came from Markup.
func IsMarkup(v Value) bool { return markOf(v) == markup }

// IsVerbatim reports whether v came from Verbatim.
func IsVerbatim(v Value) bool { return markOf(v) == verbatim }

// IsDecrypted reports whether v came from Decrypted.
func IsDecrypted(v Value) bool { return markOf(v) == decrypted }

func markOf(v Value) mark {
	if t, ok := v.(Text); ok {
		return t.read().mark
	}
	return unmarked
}

// Pieces yields t in order, saying of each piece whether the author wrote it.
func (t Text) Pieces() iter.Seq2[string, bool] {
	return func(yield func(piece string, authored bool) bool) {
		at := 0
		for _, s := range t.read().authored {
			if s.start > at && !yield(t.s[at:s.start], false) || !yield(t.s[s.start:s.end], true) {
				return
			}
			at = s.end
		}
		if at < len(t.s) {
			yield(t.s[at:], false)
		}
	}
}

// Cut returns the bytes from start to end, each with its taint and its origin.
func (t Text) Cut(start, end int) Value {
	marks := t.read()
	if marks.authored == nil && marks.origins == nil {
		return textMarks{traits: marks.traits &^ HasVerbatim}.with(t.s[start:end])
	}
	var b TextBuilder
	b.writeRange(t, start, end)
	return b.Exact()
}

// AsString returns the characters of a string or a Text.
func AsString(v Value) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case Text:
		return v.s, true
	}
	return "", false
}

// IsTemplate reports whether s holds {{, {% or {#.
func IsTemplate(s string) bool {
	for {
		i := strings.IndexByte(s, '{')
		if i < 0 || i+1 == len(s) {
			return false
		}
		if c := s[i+1]; c == '{' || c == '%' || c == '#' {
			return true
		}
		s = s[i+1:]
	}
}
