package jinja

import (
	"errors"
	"fmt"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A jump is a break or a continue. It travels to its loop as an error.
type jump string

func (j jump) Error() string    { return string(j) }
func (j jump) run(*frame) error { return j }

type forStatement struct {
	items     expr
	recursive bool
	// frame owns the slots of the three scopes below.
	frame *scope

	scope  *scope
	target target
	loop   *symbol
	body   body

	// The test has its own targets, because loop.last and its kin look ahead.
	testScope  *scope
	testTarget target
	test       expr

	otherwiseScope *scope
	otherwise      body
}

func (s *forStatement) run(f *frame) error {
	items, err := s.items.eval(f)
	if err != nil {
		return err
	}
	l := s.start(f, 0)
	if !s.recursive {
		return l.run(items)
	}
	v, err := l.capture(items)
	if err != nil {
		return err
	}
	return f.emit(v)
}

func (s *forStatement) start(outer *frame, depth int) *loop {
	return &loop{statement: s, frame: outer.frame(outer.template, s.frame, outer, outer.out), depth: depth, index: -1}
}

// A loop is one run of a for statement, and the value of its `loop` variable.
type loop struct {
	statement *forStatement
	frame     *frame
	depth     int

	source   *value.List // read as it stands at each pass, as in Python
	examined int         // items of source that the test has seen
	accepted []value.Value
	index    int
	last     *value.List // the arguments of the last call of changed
}

func (l *loop) capture(items value.Value) (value.Value, error) {
	return l.frame.capture(func() error { return l.run(items) })
}

func (l *loop) run(items value.Value) error {
	if err := l.open(items); err != nil {
		return err
	}
	s, f := l.statement, l.frame
	budget := f.host.Budget()
	account := loopAccount{budget: budget, tally: budget.Tally(), printed: f.out.text.Len()}
	completed := false // as in Jinja, a pass that ends in a jump does not count
	for {
		item, ok, err := l.item(l.index + 1)
		if err != nil {
			return err
		}
		if !ok {
			break
		}
		l.index++
		if err := budget.Step(); err != nil {
			return err
		}
		if err := s.target.assign(f, item); err != nil {
			return err
		}
		f.slots[s.loop.slot] = l
		err = f.runIn(s.scope, s.body)
		if errors.Is(err, jump("break")) {
			break
		}
		if err != nil && !errors.Is(err, jump("continue")) {
			return err
		}
		completed = completed || err == nil
		if err := account.endPass(l); err != nil {
			return err
		}
	}
	if completed || s.otherwiseScope == nil {
		return nil
	}
	return f.runIn(s.otherwiseScope, s.otherwise)
}

func (l *loop) open(items value.Value) error {
	var ok bool
	if l.source, ok = items.(*value.List); !ok {
		budget := l.frame.host.Budget()
		length, _ := py.Len(items)
		if length <= limit.SequenceLength.Max() { // otherwise Iterate says so
			if err := budget.memory.Take(budget.ctx, 2*length*slotSize); err != nil {
				return err
			}
		}
		all, err := py.Iterate(items)
		if err != nil {
			return err
		}
		l.source = value.NewList(all...)
	}
	if l.statement.test == nil {
		return nil
	}
	return l.frame.enter(l.statement.testScope)
}

// item returns the item of the given pass, running the test as far as it must.
func (l *loop) item(index int) (item value.Value, ok bool, err error) {
	if err := limit.SequenceLength.Check(l.source.Len()); err != nil {
		return nil, false, err
	}
	items := l.source.Items()
	if l.statement.test != nil {
		for len(l.accepted) <= index && l.examined < l.source.Len() {
			if err := l.examine(); err != nil {
				return nil, false, err
			}
		}
		items = l.accepted
	}
	if index < 0 || index >= len(items) {
		return nil, false, nil
	}
	return items[index], true, nil
}

func (l *loop) examine() error {
	s, f := l.statement, l.frame
	candidate := l.source.Items()[l.examined]
	l.examined++
	if err := f.host.Budget().Step(); err != nil {
		return err
	}
	if err := s.testTarget.assign(f, candidate); err != nil {
		return err
	}
	holds, err := f.truth(s.test)
	if holds {
		l.accepted = append(l.accepted, candidate)
	}
	return err
}

func (l *loop) length() (int, error) {
	if l.statement.test == nil {
		return l.source.Len(), nil
	}
	_, _, err := l.item(limit.SequenceLength.Max())
	return len(l.accepted), err
}

func (l *loop) attribute(name string) (v value.Value, found bool, err error) {
	switch name {
	case "index":
		v = l.index + 1
	case "index0":
		v = l.index
	case "depth":
		v = l.depth + 1
	case "depth0":
		v = l.depth
	case "first":
		v = l.index == 0
	case "last":
		_, more, err := l.item(l.index + 1)
		return !more, true, err
	case "length":
		v, err = l.length()
	case "revindex":
		n, err := l.length()
		return n - l.index, true, err
	case "revindex0":
		n, err := l.length()
		return n - l.index - 1, true, err
	case "previtem":
		v, err = l.neighbour(-1, "there is no previous item")
	case "nextitem":
		v, err = l.neighbour(1, "there is no next item")
	case "cycle":
		v = &py.Func{Name: name, Do: l.cycle}
	case "changed":
		v = &py.Func{Name: name, Do: l.changed}
	default:
		return nil, false, nil
	}
	return v, true, err
}

// Attr implements py.HasAttrs, for filters.
func (l *loop) Attr(name string) (value.Value, bool) {
	v, found, err := l.attribute(name)
	return v, found && err == nil
}

func (l *loop) neighbour(offset int, absence string) (value.Value, error) {
	item, ok, err := l.item(l.index + offset)
	if !ok {
		return value.NewUndefined(absence), err
	}
	return item, nil
}

func (l *loop) cycle(choices []value.Value, _ *value.Map) (value.Value, error) {
	if len(choices) == 0 {
		return nil, errors.New("loop.cycle needs at least one item")
	}
	return choices[l.index%len(choices)], nil
}

func (l *loop) changed(values []value.Value, _ *value.Map) (value.Value, error) {
	previous := l.last
	l.last = value.NewList(values...)
	return previous == nil || !value.Equal(previous, l.last), nil
}

// TypeName implements value.Object.
func (*loop) TypeName() string { return "LoopContext" }

// Len is the number of passes.
func (l *loop) Len() int {
	n, _ := l.length() // a fault in the test is reported when the loop gets there
	return n
}

// Repr implements value.Object.
func (l *loop) Repr() string { return fmt.Sprintf("<LoopContext %d/%d>", l.index+1, l.Len()) }

// Call runs a recursive loop on other items.
func (l *loop) Call(positional []value.Value, keywords *value.Map) (result value.Value, err error) {
	if !l.statement.recursive {
		return nil, errors.New("the loop must be marked 'recursive' to be called")
	}
	if len(positional) != 1 || keywords.Len() > 0 {
		return nil, errors.New("loop takes one argument: the items")
	}
	budget := l.frame.host.Budget()
	err = budget.nest(&budget.calls, limit.MacroDepth, func() error {
		result, err = l.statement.start(l.frame.parent, l.depth+1).capture(positional[0])
		return err
	})
	return result, err
}
