package value

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/layout"
)

// A List is Python's list or tuple. A nil *List reads as empty.
type List layout.List

func (l *List) own() *layout.ListParts { return (*layout.List)(l).Parts() }

// NewList returns a list that takes over items.
func NewList(items ...Value) *List { return (*List)(layout.NewList(layout.ListParts{Items: items})) }

// NewTuple returns a tuple that takes over items.
func NewTuple(items ...Value) *List {
	return (*List)(layout.NewList(layout.ListParts{Items: items, Tuple: true}))
}

// Strings returns a list of the given strings.
func Strings(texts []string) *List {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return NewList(items...)
}

// IsTuple tells a tuple from a list.
func (l *List) IsTuple() bool { return l != nil && l.own().Tuple }

// Frozen reports whether l may no longer be changed.
func (l *List) Frozen() bool { return l == nil || l.own().Seal.Frozen() }

// Len returns the number of items.
func (l *List) Len() int { return len(l.Items()) }

// Items returns the list's own slice, for reading.
func (l *List) Items() []Value {
	if l == nil {
		return nil
	}
	return l.own().Items
}

// Append adds items at the end.
func (l *List) Append(items ...Value) {
	l.own().Seal.MustBeOpen()
	l.own().Items = append(l.own().Items, items...)
}

// SetItems replaces the contents, and takes over items.
func (l *List) SetItems(items []Value) {
	l.own().Seal.MustBeOpen()
	l.own().Items, l.own().Head = items, nil
}

// Clone returns a shallow copy that may be changed.
func (l *List) Clone() *List {
	return (*List)(layout.NewList(layout.ListParts{Items: slices.Clone(l.Items()), Tuple: l.IsTuple()}))
}
