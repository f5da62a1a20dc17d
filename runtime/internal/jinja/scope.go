package jinja

import (
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A scope is a region of a template with names of its own: the top level, or
// the body of a loop, macro, block, with, set or filter. An if is not one.
//
// The rules are Jinja's. A name belongs to the outermost scope that mentions it
// anywhere, unless an inner one assigns it. On each entry, a scope fetches all
// the variables that belong to it, whether or not they are reached.
type scope struct {
	parent *scope
	// owner is the scope whose frame holds this one's slots. Only scopes that can
	// be entered recursively, or after their parent has ended, own a frame.
	owner *scope
	size  int // of an owner's frame
	// top says that assignments here are seen by blocks and importers.
	top      bool
	symbols  []*symbol
	byName   map[string]*symbol
	mentions []mention // in order of evaluation, until bind has run
}

type mention struct {
	name                 *name
	assigns, conditional bool
}

type origin uint8

const (
	fromVariable origin = iota // the render's variable of that name
	fromOuter                  // starts as the outer scope's value
	fromNowhere                // undefined until it is assigned
	fromCaller                 // a parameter or a loop's target
)

// A symbol is a name in one scope.
type symbol struct {
	id     string
	scope  *scope
	slot   int
	origin origin
	outer  *name // for fromOuter
	at     span  // the first tag that mentions it
	// local says that the template itself can give it a value.
	local bool
	used  bool
	// private asks for a copy of the variable.
	private bool
	// literal says that it is set to a list or a dict that is written out, and computed
	// that it is set to anything else.
	literal, computed bool
}

// A name is one mention of a symbol, which lies `up` frames out.
type name struct {
	id     string
	at     span
	symbol *symbol
	up     int
}

func newScope(parent *scope, ownsFrame bool) *scope {
	s := &scope{parent: parent}
	if s.owner = s; !ownsFrame {
		s.owner = parent.owner
	}
	return s
}

func (s *scope) define(id string, from origin) *symbol {
	sym := &symbol{id: id, scope: s, slot: s.owner.size, origin: from, local: from != fromVariable}
	s.owner.size++
	s.symbols = append(s.symbols, sym)
	if s.byName == nil {
		s.byName = map[string]*symbol{}
	}
	s.byName[id] = sym
	return sym
}

// parameter returns a symbol that is set from outside before the scope is entered.
func (s *scope) parameter(id string) *symbol {
	if sym := s.byName[id]; sym != nil {
		return sym
	}
	return s.define(id, fromCaller)
}

// find points n at the nearest symbol of its name, if there is one.
func (s *scope) find(n *name) bool {
	n.up = 0
	for ; s != nil; s = s.parent {
		if n.symbol = s.byName[n.id]; n.symbol != nil {
			return true
		}
		if s.owner == s {
			n.up++
		}
	}
	return false
}

// bind gives each mention its symbol. The parent must have been bound.
func (s *scope) bind() {
	for _, m := range s.mentions {
		n := m.name
		found := s.find(n)
		if found && !m.assigns {
			n.symbol.used = true
			continue
		}
		if !found || n.symbol.scope != s {
			outer := *n
			n.symbol, n.up = s.define(n.id, fromVariable), 0
			n.symbol.at = n.at
			switch {
			case found:
				n.symbol.origin, n.symbol.outer = fromOuter, &outer
				outer.symbol.used = true
			case m.assigns && !m.conditional:
				n.symbol.origin = fromNowhere
			}
		}
		n.symbol.local = n.symbol.local || m.assigns
	}
	s.mentions = nil
}

// visible lists the symbols that s can see, innermost first.
func (s *scope) visible() []*name {
	var names []*name
	for outer := s; outer != nil; outer = outer.parent {
		for _, sym := range outer.symbols {
			n := &name{id: sym.id}
			if s.find(n); n.symbol == sym {
				names = append(names, n)
			}
		}
	}
	return names
}

// unset fills the slot of a name that has no value, since nil is None.
type unset struct{}

func (n *name) slot(f *frame) *value.Value {
	for range n.up {
		f = f.parent
	}
	return &f.slots[n.symbol.slot]
}

func (n *name) eval(f *frame) (value.Value, error) {
	v := *n.slot(f)
	if v != (unset{}) {
		if f.template.lazy {
			return Compute(v)
		}
		return v, nil
	}
	host := f.host
	return UndefinedName(n.id, func() []string {
		known := slices.Clone(host.VariableNames())
		for _, other := range n.symbol.scope.visible() {
			if other.symbol.local {
				known = append(known, other.id)
			}
		}
		return known
	}), nil
}

// UndefinedName returns the value of a name that is not among the known ones.
func UndefinedName(id string, known func() []string) *value.Undefined {
	return &value.Undefined{Explain: func() string { return fmt.Sprintf("'%s' is undefined%s", id, spell.Hint(id, known())) }}
}

func (n *name) assign(f *frame, v value.Value) error {
	*n.slot(f) = v
	if n.symbol.scope.top {
		if f.assigned == nil {
			f.assigned = value.NewMap(4)
		}
		f.assigned.Set(n.id, v)
	}
	return nil
}
