package jinja

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

// A parser builds the tree, and notes each name in the scope where it stands.
// It reports a fault by panicking with a parseFailure, which parse recovers.
type parser struct {
	Options
	template *Template
	tokens   []token
	tag      span // the one being read
	depth    int

	region
	scopes []*scope // each after its parent
	// names lists every name read so far, so that a filter can tell which ones
	// its input mentions.
	names []*name
	// compared lists the names whose identity a filter sees.
	compared []*name
	// afterBinding holds work that needs the scopes complete.
	afterBinding []func()
}

// A region is the parser's place among the statements.
type region struct {
	scope       *scope
	conditional bool // inside an if, within the scope
	inLoop      bool // where break and continue are allowed
}

type parseFailure struct{ err error }

var errLoopAssigned = errors.New("cannot assign to 'loop' in a for loop")

func parse(t *Template, tokens []token, options Options) (err error) {
	tokens = slices.DeleteFunc(tokens, func(t token) bool { return t.kind == tokenComment })
	p := &parser{Options: options, template: t, tokens: tokens}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case parseFailure:
			err = t.locate(p.tag, r.err)
		default:
			panic(r)
		}
	}()
	t.root = p.newScope(nil, true)
	t.root.top = true
	p.scope = t.root
	if p.Form == Condition {
		p.tag = p.next().at
		item := p.or
		if p.Lazy { // which reads it as an expression, and not as the test of an if
			item = p.expression
		}
		t.expression = p.tuple(item)
		p.expectEnd()
	} else {
		t.body, _ = p.statements()
	}
	for _, s := range p.scopes {
		s.bind()
	}
	for _, n := range p.compared {
		n.symbol.private = true
		t.private = t.private || n.symbol.local // which may hold any variable
	}
	for _, do := range p.afterBinding {
		do()
	}
	return nil
}

func (p *parser) check(err error) {
	if err != nil {
		panic(parseFailure{err})
	}
}

func (p *parser) failf(format string, args ...any) { p.check(fmt.Errorf(format, args...)) }

func (p *parser) unexpected(wanted string) {
	var got string
	switch t := p.peek(); t.kind {
	case tokenSplice:
		p.check(errSplicedCode)
	case tokenEnd:
		got = "the end"
	case tokenString:
		got = "a string"
	default:
		got = "'" + t.text + "'"
	}
	p.check(errors.New("expected " + wanted + ", got " + got))
}

// deeper counts one level of nesting. The caller restores the depth.
func (p *parser) deeper() {
	p.depth++
	p.check(limit.ExpressionDepth.Check(p.depth))
}

func (p *parser) restoreDepth(depth int) { p.depth = depth }

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEOF {
		p.tokens = p.tokens[1:]
	}
	return t
}

// is reports whether t is one of the given keywords or operators.
func (t token) is(texts ...string) bool {
	return (t.kind == tokenName || t.kind == tokenOperator) && slices.Contains(texts, t.text)
}

func (p *parser) at(texts ...string) bool { return p.peek().is(texts...) }

func (p *parser) accept(text string) bool {
	found := p.at(text)
	if found {
		p.next()
	}
	return found
}

// acceptPair moves past two tokens, if both are as given.
func (p *parser) acceptPair(first, second string) bool {
	found := p.at(first) && p.tokens[1].is(second)
	if found {
		p.tokens = p.tokens[2:]
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected("'" + text + "'")
	}
}

func (p *parser) atEnd() bool { return p.peek().kind == tokenEnd }

func (p *parser) expectEnd() {
	if !p.atEnd() {
		p.unexpected("the end of the expression")
	}
	p.next()
}

func (p *parser) identifier() string {
	if p.peek().kind != tokenName {
		p.unexpected("a name")
	}
	return p.next().text
}

func (p *parser) dottedName() string {
	parts := []string{p.identifier()}
	for p.accept(".") {
		parts = append(parts, p.identifier())
	}
	return strings.Join(parts, ".")
}

// commaSeparated calls item for each thing up to closer, and moves past that.
func (p *parser) commaSeparated(closer string, item func()) {
	for first := true; !p.accept(closer); first = false {
		if !first {
			if !p.accept(",") {
				p.unexpected("',' or '" + closer + "'")
			}
			if p.accept(closer) {
				return
			}
		}
		item()
	}
}

func (p *parser) newScope(parent *scope, ownsFrame bool) *scope {
	s := newScope(parent, ownsFrame)
	p.scopes = append(p.scopes, s)
	return s
}

// within parses in the scope s.
func (p *parser) within(s *scope, do func()) {
	outer := p.region
	p.region = region{scope: s, inLoop: outer.inLoop && s.owner != s}
	do()
	p.region = outer
}

// read notes that a name's value is needed here.
func (p *parser) read(id string) *name {
	n := &name{id: id, at: p.tag}
	p.names = append(p.names, n)
	p.scope.mentions = append(p.scope.mentions, mention{name: n})
	return n
}

// store notes that a name is assigned here.
func (p *parser) store(id string) *name {
	if id == "loop" && p.inLoop {
		p.check(errLoopAssigned)
	}
	n := &name{id: id, at: p.tag}
	p.scope.mentions = append(p.scope.mentions, mention{name: n, assigns: true, conditional: p.conditional})
	return n
}
