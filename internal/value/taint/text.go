// Package taint keeps two things for each stretch of text. Its taint says whether it may be
// evaluated, and its trait.Origin whether it may be shown. A string is the author's, and a
// value.Text has taint of one of two strengths.
//
// Unsafe text comes from modules and lookups. As in Ansible, it makes the whole
// result of any template that reads it unsafe. It may be a resource's text that was
// read back, unless it is from Own.
//
// Data comes from a resource. It taints only its own characters, so an author's
// {{ }} joined to it is still evaluated.
//
// A Text also carries the mark of Verbatim, Markup or Decrypted. It has that and an
// origin even for a string that the author wrote.
package taint

import (
	"iter"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

type textMarks layout.Marks

func read(t value.Text) *textMarks { return (*textMarks)(layout.Text(t).Marks()) }

func newText(s string, marks *layout.Marks) value.Text { return value.Text(layout.NewText(s, marks)) }

const (
	unmarked layout.Mark = iota
	verbatim
	markup
	decrypted
)

const readBack = trait.HasUnsafe | trait.HasReadBack

// uniformMarks are those of text that is all of one kind, which most is: as data, as
// unsafe text and as the author's own, for each origin and each mark.
var uniformMarks = func() (all [3][trait.Secret + 1][decrypted + 1]layout.Marks) {
	for i, taint := range [...]trait.Traits{trait.HasData, readBack, trait.HasUnsafe} {
		for origin := range trait.Secret + 1 {
			for mark := range decrypted + 1 {
				all[i][origin][mark] = layout.Marks{Traits: taint | origin.Trait(), Mark: mark}
			}
			all[i][origin][verbatim].Traits |= trait.HasVerbatim
		}
	}
	return all
}()

var dataPublic = sharedMarks(trait.HasData, unmarked)

func sharedMarks(traits trait.Traits, mark layout.Mark) *layout.Marks {
	switch {
	case traits&trait.HasReadBack != 0:
		return &uniformMarks[1][traits.Origin()][mark]
	case traits&trait.HasUnsafe != 0:
		return &uniformMarks[2][traits.Origin()][mark]
	}
	return &uniformMarks[0][traits.Origin()][mark]
}

// Unsafe returns s as text from a module or a lookup. Its origin is Outside.
func Unsafe(s string) value.Text { return newText(s, nil) }

// Data returns s as text from a resource. Its origin is Public.
func Data(s string) value.Text { return newText(s, dataPublic) }

// IsUnsafe tells unsafe text from data.
func IsUnsafe(t value.Text) bool { return read(t).Traits&trait.HasUnsafe != 0 }

// marksOf returns the characters and a copy of the marks of a string or a Text.
func marksOf(v value.Value) (s string, marks textMarks, isText bool) {
	switch v := v.(type) {
	case string:
		return v, textMarks{Authored: []layout.Span{{End: len(v)}}, Traits: deep.TraitsOf(v)}, true
	case value.Text:
		return v.String(), *read(v), true
	}
	return "", textMarks{}, false
}

// with returns s under these marks: as a string if they say no more than that.
func (m textMarks) with(s string) value.Value {
	switch uniform := (*layout.Marks)(&m).IsUniform(); {
	case m.Mark == unmarked && m.Traits&^trait.HasTemplate == trait.HasAuthored:
		return s
	case uniform && m.Mark == unmarked && m.Traits == layout.UnsafeOutside.Traits:
		return Unsafe(s)
	case uniform:
		if shared := sharedMarks(m.Traits, m.Mark); shared.Traits == m.Traits {
			return newText(s, shared)
		}
	}
	return newText(s, new(layout.Marks(m)))
}

// Verbatim marks a string or a Text as one that stays text when it is all that
// a template prints, however much it looks like a list or a dict. It is
// Ansible's NativeJinjaText. The taint is unchanged, and other values are
// returned as they are.
func Verbatim(v value.Value) value.Value { return marked(v, verbatim) }

// Markup marks a string or a Text as HTML that needs no more escaping. The taint
// is unchanged, and other values are returned as they are.
func Markup(v value.Value) value.Value { return marked(v, markup) }

// Decrypted marks a string or a Text as the value of a !vault variable. The taint
// is unchanged, and other values are returned as they are.
func Decrypted(v value.Value) value.Value { return marked(v, decrypted) }

func marked(v value.Value, with layout.Mark) value.Value {
	s, marks, isText := marksOf(v)
	if !isText {
		return v
	}
	marks.Mark, marks.Traits = with, marks.Traits&^trait.HasVerbatim
	if with == verbatim {
		marks.Traits |= trait.HasVerbatim
	}
	return marks.with(s)
}

// IsMarkup reports whether v came from Markup.
func IsMarkup(v value.Value) bool { return markOf(v) == markup }

// IsVerbatim reports whether v came from Verbatim.
func IsVerbatim(v value.Value) bool { return markOf(v) == verbatim }

// IsDecrypted reports whether v came from Decrypted.
func IsDecrypted(v value.Value) bool { return markOf(v) == decrypted }

func markOf(v value.Value) layout.Mark {
	if t, ok := v.(value.Text); ok {
		return read(t).Mark
	}
	return unmarked
}

// Pieces yields t in order, saying of each piece whether the author wrote it.
func Pieces(t value.Text) iter.Seq2[string, bool] {
	return func(yield func(piece string, authored bool) bool) {
		at := 0
		for _, s := range read(t).Authored {
			if s.Start > at && !yield(t.String()[at:s.Start], false) || !yield(t.String()[s.Start:s.End], true) {
				return
			}
			at = s.End
		}
		if at < len(t.String()) {
			yield(t.String()[at:], false)
		}
	}
}

// Cut returns the bytes from start to end, each with its taint and its origin.
func Cut(t value.Text, start, end int) value.Value {
	marks := read(t)
	if marks.Authored == nil && marks.Origins == nil {
		return textMarks{Traits: marks.Traits &^ trait.HasVerbatim}.with(t.String()[start:end])
	}
	var b TextBuilder
	b.writeRange(t, start, end)
	return b.Exact()
}
