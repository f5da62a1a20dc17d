package value

import "slices"

// A List is Python's list or tuple. A nil *List reads as empty.
type List struct {
	items []Value
	tuple bool
	group bool // a tuple whose items have names
	seal  seal
	head  *head
}

// NewList returns a list that takes over items.
func NewList(items ...Value) *List { return &List{items: items} }

// NewTuple returns a tuple that takes over items.
func NewTuple(items ...Value) *List { return &List{items: items, tuple: true} }

// NewGroup returns the named tuple that Jinja's groupby yields.
func NewGroup(grouper Value, list *List) *List {
	return &List{items: []Value{grouper, list}, tuple: true, group: true}
}

// Field returns an item of a named tuple.
func (l *List) Field(name string) (Value, bool) {
	if i := slices.Index([]string{"grouper", "list"}, name); i >= 0 && l != nil && l.group {
		return l.items[i], true
	}
	return nil, false
}

// Strings returns a list of the given strings.
func Strings(texts []string) *List {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return &List{items: items}
}

// IsTuple tells a tuple from a list.
func (l *List) IsTuple() bool { return l != nil && l.tuple }

// Frozen reports whether l may no longer be changed.
func (l *List) Frozen() bool { return l == nil || l.seal.frozen() }

// Len returns the number of items.
func (l *List) Len() int { return len(l.Items()) }

// Items returns the list's own slice, for reading.
func (l *List) Items() []Value {
	if l == nil {
		return nil
	}
	return l.items
}

// Append adds items at the end.
func (l *List) Append(items ...Value) {
	l.seal.mustBeOpen()
	l.items = append(l.items, items...)
}

// SetItems replaces the contents, and takes over items.
func (l *List) SetItems(items []Value) {
	l.seal.mustBeOpen()
	l.items, l.head = items, nil
}

// Clone returns a shallow copy that may be changed.
func (l *List) Clone() *List { return &List{items: slices.Clone(l.Items()), tuple: l.IsTuple()} }

func (l *List) surveyed() *head {
	if l == nil {
		return nil
	}
	return l.head
}
