package codec

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Position is a place in a text, counted from 1. Zero means unknown.
type Position struct{ Line, Column int }

func positionAt(text string, offset int) Position {
	before := text[:min(offset, len(text))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return Position{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1}
}

// A SyntaxError says where and why text is not valid YAML or JSON. It never
// quotes the text, which may be secret.
type SyntaxError struct {
	Position
	Problem string
}

func (e *SyntaxError) Error() string {
	if e.Line == 0 {
		return e.Problem
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Problem)
}

// Positions remembers where the parts of a YAML document were written.
// Its methods return the zero Position for anything else, and on a nil receiver.
type Positions struct {
	containers map[value.Value]*places
}

type places struct {
	start        Position
	keys, values []Position // by index in the container
}

// Of returns where a *Map or a *List starts.
func (p *Positions) Of(container value.Value) Position { return p.placesOf(container).start }

// Key returns where a key of m stands.
func (p *Positions) Key(m *value.Map, key string) Position {
	return positionIn(p.placesOf(m).keys, indexOf(m, key))
}

// Value returns where the value under a key of m starts.
func (p *Positions) Value(m *value.Map, key string) Position {
	return positionIn(p.placesOf(m).values, indexOf(m, key))
}

// Item returns where the i-th item of l starts.
func (p *Positions) Item(l *value.List, i int) Position { return positionIn(p.placesOf(l).values, i) }

func (p *Positions) placesOf(container value.Value) *places {
	if p != nil && p.containers[container] != nil {
		return p.containers[container]
	}
	return &places{}
}

func positionIn(all []Position, i int) Position {
	if i < 0 || i >= len(all) {
		return Position{}
	}
	return all[i]
}

// indexOf returns the place of a key among m's entries, or -1.
func indexOf(m *value.Map, key value.Value) int {
	if name, isText := value.AsString(key); isText && m != nil {
		if i, ok := (*layout.Map)(m).Parts().Index[name]; ok {
			return i
		}
	}
	return slices.IndexFunc(entriesOf(m), func(e layout.Entry) bool { return value.Equal(key, e.Key) })
}
