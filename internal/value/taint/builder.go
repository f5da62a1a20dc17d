package taint

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A TextBuilder joins strings and Texts, keeping track of who wrote what and of
// where it came from. Its zero value is ready to use.
type TextBuilder struct {
	buf      strings.Builder
	authored []layout.Span // recorded once there is data
	data     bool
	unsafe   bool
	foreign  bool
	// origin is that of the latest text, and earlier lists the stretches before it.
	origin  trait.Origin
	earlier []layout.Stretch
}

// Len returns the number of bytes written.
func (b *TextBuilder) Len() int { return b.buf.Len() }

// Grow makes room for n more bytes.
func (b *TextBuilder) Grow(n int) { b.buf.Grow(n) }

// String returns the characters written, without their taint.
func (b *TextBuilder) String() string { return b.buf.String() }

// WriteAuthored adds text that the author wrote.
func (b *TextBuilder) WriteAuthored(s string) {
	b.noteOrigin(b.buf.Len(), s, trait.Public)
	b.addAuthored(s)
}

// WriteData adds text from a resource.
func (b *TextBuilder) WriteData(s string) {
	b.noteOrigin(b.buf.Len(), s, trait.Public)
	b.foreign = true
	b.addData(s)
}

func (b *TextBuilder) addAuthored(s string) {
	start := b.buf.Len()
	b.buf.WriteString(s)
	if !b.data || b.unsafe || s == "" {
		return
	}
	if last := len(b.authored) - 1; last >= 0 && b.authored[last].End == start {
		b.authored[last].End += len(s)
	} else {
		b.authored = append(b.authored, layout.Span{Start: start, End: start + len(s)})
	}
}

func (b *TextBuilder) addData(s string) {
	if !b.data && !b.unsafe && b.buf.Len() > 0 {
		b.authored = append(b.authored, layout.Span{Start: 0, End: b.buf.Len()})
	}
	b.data = true
	b.buf.WriteString(s)
}

// noteOrigin records the origin of s, which is to stand at the offset at.
func (b *TextBuilder) noteOrigin(at int, s string, origin trait.Origin) {
	if origin == b.origin || s == "" {
		return
	}
	if at > 0 {
		b.earlier = append(b.earlier, layout.Stretch{End: at, Origin: b.origin})
	}
	b.origin = origin
}

// Write adds v as Str prints it, with its taint and its origins.
func (b *TextBuilder) Write(v value.Value) {
	switch v := v.(type) {
	case string:
		b.WriteAuthored(v)
	case value.Text:
		b.writeRange(v, 0, len(v.String()))
	default:
		b.Write(Printed(v))
	}
}

// writeRange adds the bytes of t from start to end.
func (b *TextBuilder) writeRange(t value.Text, start, end int) {
	b.unsafe = b.unsafe || IsUnsafe(t)
	b.foreign = b.foreign || read(t).Traits&trait.Foreign != 0
	if marks := read(t); marks.Authored == nil && marks.Origins == nil {
		if part := t.String()[start:end]; part != "" {
			b.noteOrigin(b.buf.Len(), part, marks.Traits.Origin())
			b.addData(part)
		}
		return
	}
	// within returns the part of piece, which lies at the offset at, that is in the range.
	within := func(piece string, at int) string {
		return piece[min(max(start-at, 0), len(piece)):min(max(end-at, 0), len(piece))]
	}
	at, to := 0, b.buf.Len()
	for piece, origin := range Origins(t) {
		part := within(piece, at)
		b.noteOrigin(to, part, origin)
		at, to = at+len(piece), to+len(part)
	}
	at = 0
	for piece, authored := range Pieces(t) {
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
func (b *TextBuilder) Value() value.Value {
	s := b.buf.String()
	return b.finish(slices.ContainsFunc(b.authored, func(part layout.Span) bool { return strings.Contains(s[part.Start:part.End], "{") }))
}

// Exact is Value with the author's parts always remembered, for text that is
// about to be read as an expression.
func (b *TextBuilder) Exact() value.Value { return b.finish(true) }

func (b *TextBuilder) finish(keepAuthored bool) value.Value {
	s := b.buf.String()
	var marks textMarks
	switch {
	case b.unsafe && b.foreign:
		marks.Traits = readBack
	case b.unsafe:
		marks.Traits = trait.HasUnsafe
	case !b.data && b.origin == trait.Public && b.earlier == nil:
		return s
	case !b.data:
		_, marks, _ = marksOf(s)
	case keepAuthored:
		marks.Traits, marks.Authored = trait.HasData, slices.Clone(b.authored)
		if slices.ContainsFunc(b.authored, func(part layout.Span) bool { return deep.IsTemplate(s[part.Start:part.End]) }) {
			marks.Traits |= trait.HasTemplate
		}
	default:
		marks.Traits = trait.HasData
	}
	marks.setOrigins(b.earlier, layout.Stretch{End: len(s), Origin: b.origin})
	return marks.with(s)
}
