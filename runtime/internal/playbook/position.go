package playbook

import (
	"fmt"
	"strconv"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Position is a place in a file. Line and Column count from 1; 0 is unknown.
type Position struct {
	File         string
	Line, Column int
}

// String returns "file:line:column", less what is unknown.
func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return p.File + ":" + strconv.Itoa(p.Line)
	}
	return p.File + ":" + strconv.Itoa(p.Line) + ":" + strconv.Itoa(p.Column)
}

// Errorf returns an *Error at p.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{Position: p, Err: fmt.Errorf(format, args...)}
}

// An Error is a fault at a place in a file.
type Error struct {
	Position Position
	Err      error
	// Malformed says that the whole file is unusable: it is not YAML, or not of the right shape.
	Malformed bool
}

func (e *Error) Error() string { return e.Position.String() + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

func malformed(at Position, format string, args ...any) error {
	return &Error{Position: at, Err: fmt.Errorf(format, args...), Malformed: true}
}

// A Source knows where the values of one parsed file stand.
type Source struct {
	File      string
	positions *codec.Positions
	commands  []string // of its Loader
}

// Key returns the position of a key of m.
func (s *Source) Key(m *value.Map, key string) Position {
	return s.locate(func(p *codec.Positions) codec.Position { return p.Key(m, key) })
}

// Value returns the position of the value under a key of m.
func (s *Source) Value(m *value.Map, key string) Position {
	return s.locate(func(p *codec.Positions) codec.Position { return p.Value(m, key) })
}

// Item returns the position of an item of l.
func (s *Source) Item(l *value.List, i int) Position {
	return s.locate(func(p *codec.Positions) codec.Position { return p.Item(l, i) })
}

// EachText calls visit for each string inside v that holds a template, with its
// position. v stands at a position itself. s may be nil.
func (s *Source) EachText(v value.Value, at Position, visit func(text string, at Position)) {
	if deep.TraitsOf(v)&trait.HasTemplate == 0 {
		return
	}
	within := func(find func() Position) Position {
		if s == nil || find().Line == 0 {
			return at
		}
		return find()
	}
	switch v := v.(type) {
	case string:
		visit(v, at)
	case *value.List:
		for i, item := range v.Items() {
			s.EachText(item, within(func() Position { return s.Item(v, i) }), visit)
		}
	case *value.Map:
		for key, item := range v.All() {
			s.EachText(item, within(func() Position { return s.Value(v, value.Str(key)) }), visit)
		}
	}
}

func (s *Source) locate(find func(*codec.Positions) codec.Position) Position {
	if s.positions == nil {
		return Position{File: s.File}
	}
	at := find(s.positions)
	return Position{File: s.File, Line: at.Line, Column: at.Column}
}
