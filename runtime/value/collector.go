package value

import "slices"

// A collector gathers the contents of the containers that a parser has open, so
// that each is allocated once, at its size.
type collector struct {
	items   []Value
	entries []entry
}

func (c *collector) takeList(base int) *List {
	l := NewList(append([]Value(nil), c.items[base:]...)...)
	c.items = slices.Delete(c.items, base, len(c.items))
	return l
}

func (c *collector) takeMap(base int) *Map {
	m := NewMap(len(c.entries) - base)
	for _, e := range c.entries[base:] {
		m.Set(e.key, e.value)
	}
	c.entries = slices.Delete(c.entries, base, len(c.entries))
	return m
}
