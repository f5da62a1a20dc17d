package layout

import "github.com/playbook-operator/playbook-operator/internal/value/trait"

// A Text is a value.Text.
type Text struct {
	s     string
	marks *Marks // nil for unsafe text from outside
}

// Marks are what a Text carries beside its characters. They never change once it has them.
type Marks struct {
	// Authored lists the parts that the author wrote.
	Authored []Span
	// Origins is set if they differ. Otherwise Traits tells the one origin.
	Origins []Stretch
	Traits  trait.Traits
	Mark    Mark
}

// A Mark says how text is to be printed. Package taint has the values.
type Mark uint8

// A Span is the bytes from Start up to End.
type Span struct{ Start, End int }

// A Stretch is the bytes from the end of the one before it up to End.
type Stretch struct {
	End    int
	Origin trait.Origin
}

// UnsafeOutside is what nil stands for.
var UnsafeOutside = &Marks{Traits: trait.HasUnsafe | trait.HasReadBack | trait.HasOutside}

// IsUniform reports whether m says the same of every byte, and so can serve any text.
func (m *Marks) IsUniform() bool { return m.Authored == nil && m.Origins == nil }

// NewText returns s with marks. nil stands for UnsafeOutside.
func NewText(s string, marks *Marks) Text { return Text{s, marks} }

// String returns the characters.
func (t Text) String() string { return t.s }

// Marks is never nil.
func (t Text) Marks() *Marks {
	if t.marks == nil {
		return UnsafeOutside
	}
	return t.marks
}

// MarksSize returns the size of the marks that t shares with no other text.
func (t Text) MarksSize() int {
	const marksSize, partSize = 64, 16
	if t.Marks().IsUniform() {
		return 0
	}
	return marksSize + partSize*(len(t.marks.Authored)+len(t.marks.Origins))
}
