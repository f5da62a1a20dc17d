package jinja

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A UseKind is a kind of thing that a template needs from outside.
type UseKind string

// The kinds.
const (
	UseVariable UseKind = "variable"
	UseCall     UseKind = "call" // of a variable or a global
	UseFilter   UseKind = "filter"
	UseTest     UseKind = "test"
	UseTemplate UseKind = "template" // included, imported or extended; its name is the one argument
)

// A Use is one place where a template needs something from outside.
type Use struct {
	Kind         UseKind
	Name         string
	Line, Column int
	// Path lists the constant keys that follow a variable: b and c in a.b['c'].
	Path []string
	// Into names the filter or test whose input a variable and its Path are.
	Into string
	// Positional and Keywords hold the arguments. Whatever is not a literal is a
	// *value.Undefined.
	Positional []value.Value
	Keywords   *value.Map
}

// A use is a Use as the parser notes it.
type use struct {
	kind      UseKind
	id        string
	offset    int
	name      *name
	arguments *arguments
	path      []string
	into      string
}

// noteUse returns a pointer that is good until its next call. A template that
// will be rendered keeps only the last use, to stay small.
func (p *parser) noteUse(kind UseKind, id string, offset int, n *name) *use {
	t := p.template
	if p.Library != nil {
		t.uses = t.uses[:0]
	}
	t.uses = append(t.uses, use{kind: kind, id: id, offset: offset, name: n})
	return &t.uses[len(t.uses)-1]
}

// variableOf returns the use of the variable that e is a constant path into.
func (p *parser) variableOf(e expr) *use {
	switch e := e.(type) {
	case *attribute:
		return p.variableOf(e.object)
	case *subscript:
		if _, ok := constantOf(e.key).(string); ok {
			return p.variableOf(e.object)
		}
	case *name:
		if last := len(p.template.uses) - 1; last >= 0 && p.template.uses[last].name == e {
			return &p.template.uses[last]
		}
	}
	return nil
}

func (p *parser) noteKey(object expr, key string) {
	if u := p.variableOf(object); u != nil {
		u.path = append(u.path, key)
	}
}

func (p *parser) noteApplication(a *application, offset int) {
	if u := p.variableOf(a.input); u != nil {
		u.into = a.name
	}
	p.noteUse(a.kind, a.name, offset, nil).arguments = &a.arguments
}

// Uses lists what a template parsed without a Library needs, in the order of
// the source. Jinja's own globals are left out.
func (t *Template) Uses() []Use {
	var uses []Use
	for _, u := range t.uses {
		if u.name != nil && !t.isExternal(u.name.symbol) {
			continue
		}
		found := Use{Kind: u.kind, Name: u.id, Path: u.path, Into: u.into}
		found.Line, found.Column = t.position(u.offset)
		if a := u.arguments; a != nil {
			found.Positional = constantsOf(a.positional)
			found.Keywords = value.NewMap(len(a.names))
			for i, id := range a.names {
				found.Keywords.Set(id, constantOf(a.keywords[i]))
			}
		}
		uses = append(uses, found)
	}
	slices.SortStableFunc(uses, func(a, b Use) int { return slices.Compare([]int{a.Line, a.Column}, []int{b.Line, b.Column}) })
	return uses
}

func (t *Template) isExternal(sym *symbol) bool {
	if top := t.root.byName[sym.id]; top != nil && top != sym && top.local { // seen from a block
		return false
	}
	return sym.origin == fromVariable && sym.id != "self" && globals[sym.id] == nil
}

var computed = value.NewUndefined("it is known only when the template runs")

// constantOf returns the value of a literal, with an Undefined for any part
// that is not one.
func constantOf(e expr) value.Value {
	switch e := e.(type) {
	case *constant:
		return e.value
	case *listLiteral:
		return value.NewList(constantsOf(e.items)...)
	case *dictLiteral:
		m := value.NewMap(len(e.keys))
		for i, key := range constantsOf(e.keys) {
			if py.CheckKey(key) != nil {
				return computed
			}
			m.Set(key, constantOf(e.values[i]))
		}
		return m
	}
	return computed
}

func constantsOf(exprs []expr) []value.Value {
	values := make([]value.Value, len(exprs))
	for i, e := range exprs {
		values[i] = constantOf(e)
	}
	return values
}
