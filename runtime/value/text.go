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
// A Text also carries the mark of Verbatim, Markup or Decrypted, even on a string that the author wrote.
type Text struct {
	s    string
	data *dataMarks // nil for unsafe text
}

// dataMarks lists the parts of a Text that the author wrote.
type dataMarks struct {
	authored []span
	mark     mark
	traits   Traits // of text that has a mark
}

type mark uint8

const (
	unmarked mark = iota
	verbatim
	markup
	decrypted
)

type span struct{ start, end int }

var allData = &dataMarks{}

// Unsafe returns s as text from a module or a lookup.
func Unsafe(s string) Text { return Text{s: s} }

// Data returns s as text from a resource.
func Data(s string) Text { return Text{s: s, data: allData} }

// String returns the characters.
func (t Text) String() string { return t.s }

// IsUnsafe tells unsafe text from data.
func (t Text) IsUnsafe() bool { return t.data == nil || t.data.traits&HasUnsafe != 0 }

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
	marks := dataMarks{mark: with, traits: TraitsOf(v) &^ HasVerbatim}
	if with == verbatim {
		marks.traits |= HasVerbatim
	}
	switch t := v.(type) {
	case string:
		marks.authored = []span{{0, len(t)}}
		return Text{s: t, data: &marks}
	case Text:
		if t.data != nil {
			marks.authored = t.data.authored
		}
		return Text{s: t.s, data: &marks}
	}
	return v
}

// IsMarkup reports whether v came from Markup.
func IsMarkup(v Value) bool { return markOf(v) == markup }

// IsVerbatim reports whether v came from Verbatim.
func IsVerbatim(v Value) bool { return markOf(v) == verbatim }

// IsDecrypted reports whether v came from Decrypted.
func IsDecrypted(v Value) bool { return markOf(v) == decrypted }

func markOf(v Value) mark {
	if t, ok := v.(Text); ok && t.data != nil {
		return t.data.mark
	}
	return unmarked
}

// Pieces yields t in order, saying of each piece whether the author wrote it.
func (t Text) Pieces() iter.Seq2[string, bool] {
	return func(yield func(piece string, authored bool) bool) {
		at := 0
		if t.data != nil {
			for _, s := range t.data.authored {
				if s.start > at && !yield(t.s[at:s.start], false) || !yield(t.s[s.start:s.end], true) {
					return
				}
				at = s.end
			}
		}
		if at < len(t.s) {
			yield(t.s[at:], false)
		}
	}
}

func (t Text) traits() Traits {
	if t.data == nil {
		return HasUnsafe
	}
	if t.data.mark != unmarked {
		return t.data.traits
	}
	for _, s := range t.data.authored {
		if IsTemplate(t.s[s.start:s.end]) {
			return HasData | HasTemplate
		}
	}
	return HasData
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

// A TextBuilder joins strings and Texts, keeping track of who wrote what.
// Its zero value is ready to use.
type TextBuilder struct {
	buf      strings.Builder
	authored []span // recorded once there is data
	data     bool
	unsafe   bool
}

// Len returns the number of bytes written.
func (b *TextBuilder) Len() int { return b.buf.Len() }

// Grow makes room for n more bytes.
func (b *TextBuilder) Grow(n int) { b.buf.Grow(n) }

// String returns the characters written, without their taint.
func (b *TextBuilder) String() string { return b.buf.String() }

// WriteAuthored adds text that the author wrote.
func (b *TextBuilder) WriteAuthored(s string) {
	start := b.buf.Len()
	b.buf.WriteString(s)
	if !b.data || b.unsafe || s == "" {
		return
	}
	if last := len(b.authored) - 1; last >= 0 && b.authored[last].end == start {
		b.authored[last].end += len(s)
	} else {
		b.authored = append(b.authored, span{start, start + len(s)})
	}
}

// WriteData adds text from a resource.
func (b *TextBuilder) WriteData(s string) {
	if !b.data && !b.unsafe && b.buf.Len() > 0 {
		b.authored = append(b.authored, span{0, b.buf.Len()})
	}
	b.data = true
	b.buf.WriteString(s)
}

// Write adds v as Str prints it, with its taint.
func (b *TextBuilder) Write(v Value) {
	switch v := v.(type) {
	case string:
		b.WriteAuthored(v)
	case Text:
		b.unsafe = b.unsafe || v.IsUnsafe()
		for piece, authored := range v.Pieces() {
			if authored {
				b.WriteAuthored(piece)
			} else {
				b.WriteData(piece)
			}
		}
	default:
		b.Write(Derive(Str(v), v))
	}
}

// Value returns what was written: a string when the author wrote it all, else a
// Text. The author's parts are remembered only if they could open a template.
func (b *TextBuilder) Value() Value {
	if b.data && !b.unsafe {
		s := b.buf.String()
		for _, part := range b.authored {
			if strings.Contains(s[part.start:part.end], "{") {
				return b.Exact()
			}
		}
		return Data(s)
	}
	return b.Exact()
}

// Exact is Value with the author's parts always remembered, for text that is
// about to be read as an expression.
func (b *TextBuilder) Exact() Value {
	switch {
	case b.unsafe:
		return Unsafe(b.buf.String())
	case b.data:
		return Text{s: b.buf.String(), data: &dataMarks{authored: append([]span(nil), b.authored...)}}
	}
	return b.buf.String()
}
