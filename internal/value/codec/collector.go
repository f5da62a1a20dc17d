// Package codec reads and writes JSON and YAML 1.1 as Python does.
package codec

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A collector gathers the contents of the containers that a parser has open, so
// that each is allocated once, at its size.
type collector struct {
	items   []value.Value
	entries []layout.Entry
}

func (c *collector) takeList(base int) *value.List {
	l := value.NewList(append([]value.Value(nil), c.items[base:]...)...)
	c.items = slices.Delete(c.items, base, len(c.items))
	return l
}

func (c *collector) takeMap(base int) *value.Map {
	m := value.NewMap(len(c.entries) - base)
	for _, e := range c.entries[base:] {
		m.Set(e.Key, e.Value)
	}
	c.entries = slices.Delete(c.entries, base, len(c.entries))
	return m
}

// entriesOf returns m's own entries, for reading.
func entriesOf(m *value.Map) []layout.Entry {
	if m == nil {
		return nil
	}
	return (*layout.Map)(m).Parts().Entries
}
