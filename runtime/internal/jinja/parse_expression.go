package jinja

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// tuple reads one item, or several with commas between them.
func (p *parser) tuple(item func() expr) expr {
	first := item()
	if !p.at(",") {
		return first
	}
	items := []expr{first}
	for p.accept(",") && !p.atEnd() && !p.at(")", "recursive") {
		items = append(items, item())
	}
	return &listLiteral{items: items, tuple: true}
}

func (p *parser) expression() expr {
	defer p.restoreDepth(p.depth)
	e := p.or()
	for p.accept("if") {
		p.deeper()
		choice := &inlineIf{then: e, test: p.or()}
		if p.accept("else") {
			choice.otherwise = p.expression()
		}
		e = choice
	}
	return e
}

// leftToRight reads operands joined by any of the operators.
func (p *parser) leftToRight(operand func() expr, operators ...string) expr {
	defer p.restoreDepth(p.depth)
	e := operand()
	for p.at(operators...) {
		p.deeper()
		if op := p.next().text; op == "and" || op == "or" {
			e = &logical{left: e, right: operand(), stopsAt: op == "or"}
		} else {
			e = &arithmetic{op: op, left: e, right: operand()}
		}
	}
	return e
}

func (p *parser) or() expr      { return p.leftToRight(p.and, "or") }
func (p *parser) and() expr     { return p.leftToRight(p.not, "and") }
func (p *parser) sum() expr     { return p.leftToRight(p.concat, "+", "-") }
func (p *parser) product() expr { return p.leftToRight(p.power, "*", "/", "//", "%") }
func (p *parser) power() expr   { return p.leftToRight(p.filtered, "**") }

func (p *parser) not() expr {
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.restoreDepth(p.depth)
	p.deeper()
	return &negation{p.not()}
}

func (p *parser) comparison() expr {
	c := &comparison{first: p.sum()}
	for {
		var op string
		switch {
		case p.at("==", "!=", "<", "<=", ">", ">=", "in"):
			op = p.next().text
		case p.acceptPair("not", "in"):
			op = "not in"
		case c.links == nil:
			return c.first
		default:
			return c
		}
		c.links = append(c.links, link{op, p.sum()})
	}
}

func (p *parser) concat() expr {
	first := p.product()
	if !p.at("~") {
		return first
	}
	parts := []expr{first}
	for p.accept("~") {
		parts = append(parts, p.product())
	}
	return &concatenation{parts}
}

// filtered reads an operand and the filters and tests that follow it.
func (p *parser) filtered() expr {
	defer p.restoreDepth(p.depth)
	firstName := len(p.names)
	e := p.signed()
	for ; ; p.deeper() {
		switch {
		case p.accept("|"):
			e = p.filter(e, firstName)
		case p.accept("is"):
			e = p.test(e)
		case p.at("("):
			e = p.call(e)
		default:
			return e
		}
	}
}

func (p *parser) signed() expr {
	defer p.restoreDepth(p.depth)
	p.deeper()
	if !p.at("-", "+") {
		return p.postfix(p.primary())
	}
	return &sign{negative: p.next().text == "-", operand: p.signed()}
}

func (p *parser) primary() expr {
	switch t := p.peek(); {
	case t.kind == tokenName:
		p.next()
		if v, ok := namedConstant(t.text); ok {
			return &constant{v}
		}
		n := p.read(t.text)
		p.noteUse(UseVariable, n.id, t.at.start, n)
		return n
	case t.kind == tokenString:
		for p.next(); p.peek().kind == tokenString; {
			t.text += p.next().text
		}
		if p.Lazy && p.Form == Condition && deep.IsTemplate(t.text) {
			return &embedded{p.text(t)}
		}
		return p.text(t)
	case t.kind == tokenNumber:
		return p.number()
	case t.kind == tokenSplice:
		return &splice{p.text(p.next())}
	case p.acceptPair("(", ")"):
		return &listLiteral{tuple: true}
	case p.accept("("):
		e := p.tuple(p.expression)
		p.expect(")")
		return e
	case p.accept("["):
		list := &listLiteral{}
		p.commaSeparated("]", func() { list.items = append(list.items, p.expression()) })
		return list
	case p.accept("{"):
		dict := &dictLiteral{}
		p.commaSeparated("}", func() {
			dict.keys = append(dict.keys, p.expression())
			p.expect(":")
			dict.values = append(dict.values, p.expression())
		})
		return dict
	}
	p.unexpected("an expression")
	return nil
}

func namedConstant(word string) (value.Value, bool) {
	switch word {
	case "true", "True":
		return true, true
	case "false", "False":
		return false, true
	case "none", "None":
		return nil, true
	}
	return nil, false
}

func (p *parser) number() *constant {
	n, err := parseNumber(p.next().text)
	p.check(err)
	return &constant{n}
}

func (p *parser) text(t token) expr {
	if p.Holes && strings.Contains(t.text, Hole) {
		return &filling{parts: strings.Split(t.text, Hole), firstHole: t.firstHole}
	}
	return &constant{t.text}
}

func (p *parser) postfix(e expr) expr {
	defer p.restoreDepth(p.depth)
	for ; ; p.deeper() {
		switch {
		case p.accept("."):
			e = p.dotted(e)
		case p.accept("["):
			e = p.subscript(e)
		case p.at("("):
			e = p.call(e)
		default:
			return e
		}
	}
}

func (p *parser) dotted(object expr) expr {
	if p.peek().kind == tokenNumber {
		return &subscript{object: object, key: p.number()}
	}
	id := p.identifier()
	p.noteKey(object, id)
	p.template.private = p.template.private || changesInPlace(id)
	return &attribute{object: object, name: id}
}

func (p *parser) subscript(object expr) expr {
	var keys []expr
	p.commaSeparated("]", func() { keys = append(keys, p.index(object)) })
	if len(keys) != 1 {
		if slices.ContainsFunc(keys, func(e expr) bool { _, ok := e.(*slicing); return ok }) {
			p.failf("a slice must stand alone in its brackets")
		}
		return &subscript{object: object, key: &listLiteral{items: keys, tuple: true}}
	}
	if s, ok := keys[0].(*slicing); ok && s.object == object {
		return s
	}
	if id, ok := constantOf(keys[0]).(string); ok {
		p.noteKey(object, id)
		p.template.private = p.template.private || changesInPlace(id)
	}
	return &subscript{object: object, key: keys[0]}
}

// index reads a key, or a whole slice of object.
func (p *parser) index(object expr) expr {
	s := &slicing{object: object}
	if !p.at(":") {
		if s.bounds[0] = p.expression(); !p.at(":") {
			return s.bounds[0]
		}
	}
	for i := 1; i < len(s.bounds) && p.accept(":"); i++ {
		if !p.at(":", "]", ",") {
			s.bounds[i] = p.expression()
		}
	}
	return s
}

func (p *parser) call(callee expr) *call {
	c := &call{callee: callee}
	start := p.peek().at.start
	c.arguments = p.arguments()
	switch n := callee.(type) {
	case *name:
		p.noteUse(UseCall, n.id, max(start-len(n.id), 0), n).arguments = &c.arguments
		p.template.lends = p.template.lends || n.id == "namespace" || n.id == "cycler"
	case *attribute: // whose name tells whether it changes anything
	default:
		p.template.lends = true
	}
	return c
}

func (p *parser) arguments() (a arguments) {
	p.expect("(")
	p.commaSeparated(")", func() {
		switch {
		case a.moreKeywords != nil:
			p.failf("no argument may follow a ** argument")
		case p.accept("**"):
			a.moreKeywords = p.expression()
		case a.morePositional == nil && p.accept("*"):
			a.morePositional = p.expression()
		case p.peek().kind == tokenName && p.tokens[1].is("="):
			id := p.next().text
			if slices.Contains(a.names, value.Value(id)) {
				p.failf("the argument '%s' is given twice", id)
			}
			p.next()
			a.names, a.keywords = append(a.names, id), append(a.keywords, p.expression())
		case a.morePositional != nil || a.names != nil:
			p.failf("a positional argument may not follow a named or a * argument")
		default:
			a.positional = append(a.positional, p.expression())
		}
	})
	return a
}

// filter reads one filter, whose input mentions p.names[firstName:].
func (p *parser) filter(input expr, firstName int) *application {
	a := p.application(UseFilter, input)
	if a.filter.SeesIdentity {
		p.compared = append(p.compared, p.names[firstName:]...)
	}
	if p.at("(") {
		a.arguments = p.arguments()
	}
	return a
}

func (p *parser) test(input expr) expr {
	negated := p.accept("not")
	a := p.application(UseTest, input)
	switch t := p.peek(); {
	case t.is("("):
		a.arguments = p.arguments()
	case t.is("is"):
		p.failf("tests cannot be chained with 'is'")
	case t.kind == tokenEnd || t.is("else", "or", "and"):
	case t.kind != tokenOperator || t.is("[", "{"):
		a.positional = []expr{p.postfix(p.primary())}
	}
	if negated {
		return &negation{a}
	}
	return a
}

func (p *parser) application(kind UseKind, input expr) *application {
	start := p.peek().at.start
	a := &application{kind: kind, name: p.dottedName(), input: input}
	p.noteApplication(a, start)
	if p.Library != nil {
		find := p.Library.Filter
		if kind == UseTest {
			find = p.Library.Test
		}
		var err error
		a.filter, err = find(a.name)
		p.check(err)
	}
	return a
}
