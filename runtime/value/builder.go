package value

import (
	"slices"
	"strings"
)

// A TextBuilder joins strings and Texts, keeping track of who wrote what and of
// where it came from. Its zero value is ready to use.
type TextBuilder struct {
	buf      strings.Builder
	authored []span // recorded once there is data
	data     bool
	unsafe   bool
	// origin is that of the latest text, and earlier lists the stretches before it.
	origin  Origin
	earlier []stretch
}

// Len returns the number of bytes written.
func (b *TextBuilder) Len() int { return b.buf.Len() }

// Grow makes room for n more bytes.
func (b *TextBuilder) Grow(n int) { b.buf.Grow(n) }

// String returns the characters written, without their taint.
func (b *TextBuilder) String() string { return b.buf.String() }

// WriteAuthored adds text that the author wrote.
func (b *TextBuilder) WriteAuthored(s string) {
	b.noteOrigin(b.buf.Len(), s, Public)
	b.addAuthored(s)
}

// WriteData adds text from a resource.
func (b *TextBuilder) WriteData(s string) {
	b.noteOrigin(b.buf.Len(), s, Public)
	b.addData(s)
}

func (b *TextBuilder) addAuthored(s string) {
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

func (b *TextBuilder) addData(s string) {
	if !b.data && !b.unsafe && b.buf.Len() > 0 {
		b.authored = append(b.authored, span{0, b.buf.Len()})
	}
	b.data = true
	b.buf.WriteString(s)
}

// noteOrigin records the origin of s, which is to stand at the offset at.
func (b *TextBuilder) noteOrigin(at int, s string, origin Origin) {
	if origin == b.origin || s == "" {
		return
	}
	if at > 0 {
		b.earlier = append(b.earlier, stretch{at, b.origin})
	}
	b.origin = origin
}

// Write adds v as Str prints it, with its taint and its origins.
func (b *TextBuilder) Write(v Value) {
	switch v := v.(type) {
	case string:
		b.WriteAuthored(v)
	case Text:
		b.writeRange(v, 0, len(v.s))
	default:
		b.Write(Printed(v))
	}
}

// writeRange adds the bytes of t from start to end.
func (b *TextBuilder) writeRange(t Text, start, end int) {
	b.unsafe = b.unsafe || t.IsUnsafe()
	if marks := t.read(); marks.authored == nil && marks.origins == nil {
		if part := t.s[start:end]; part != "" {
			b.noteOrigin(b.buf.Len(), part, marks.traits.origin())
			b.addData(part)
		}
		return
	}
	// within returns the part of piece, which lies at the offset at, that is in the range.
	within := func(piece string, at int) string {
		return piece[min(max(start-at, 0), len(piece)):min(max(end-at, 0), len(piece))]
	}
	at, to := 0, b.buf.Len()
	for piece, origin := range t.Origins() {
		part := within(piece, at)
		b.noteOrigin(to, part, origin)
		at, to = at+len(piece), to+len(part)
	}
	at = 0
	for piece, authored := range t.Pieces() {
		if part := within(piece, at); authored {
			b.addAuthored(part)
		} else if part != "" {
			b.addData(part)
		}
		at += len(piece)
	}
}

// Value returns what was written: a string when the author wrote it all, else a
// Text. The author's parts are remembered only if they could open a template.
func (b *TextBuilder) Value() Value {
	s := b.buf.String()
	return b.finish(slices.ContainsFunc(b.authored, func(part span) bool { return strings.Contains(s[part.start:part.end], "{") }))
}

// Exact is Value with the author's parts always remembered, for text that is
// about to be read as an expression.
func (b *TextBuilder) Exact() Value { return b.finish(true) }

func (b *TextBuilder) finish(keepAuthored bool) Value {
	s := b.buf.String()
	var marks textMarks
	switch {
	case b.unsafe:
		marks.traits = HasUnsafe
	case !b.data && b.origin == Public && b.earlier == nil:
		return s
	case !b.data:
		_, marks, _ = marksOf(s)
	case keepAuthored:
		marks.traits, marks.authored = HasData, slices.Clone(b.authored)
		if slices.ContainsFunc(b.authored, func(part span) bool { return IsTemplate(s[part.start:part.end]) }) {
			marks.traits |= HasTemplate
		}
	default:
		marks.traits = HasData
	}
	marks.setOrigins(b.earlier, stretch{len(s), b.origin})
	return marks.with(s)
}
