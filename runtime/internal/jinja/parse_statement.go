package jinja

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/spell"
)

var tagNames = []string{
	"autoescape", "block", "call", "elif", "else", "endautoescape", "endblock", "endcall", "endfilter", "endfor", "endif", "endmacro",
	"endraw", "endset", "endwith", "extends", "filter", "for", "from", "if", "import", "include", "macro", "print", "raw", "set", "with",
}

// statements reads up to a tag named in closers, the last of which must come,
// and moves past that name. Without closers it reads to the end.
func (p *parser) statements(closers ...string) (b body, closer string) {
	defer p.restoreDepth(p.depth)
	p.deeper()
	opener := p.tag
	for {
		t := p.next()
		switch t.kind {
		case tokenText:
			b = append(b, located{span{t.at.start, t.at.start}, &yield{p.text(t)}})
			continue
		case tokenEOF:
			if p.tag = opener; closers != nil {
				p.failf("missing the %s tag", closers[len(closers)-1])
			}
			return b, ""
		case tokenPrint:
			p.tag = t.at
			b = append(b, located{t.at, &printing{[]expr{p.tuple(p.expression)}}})
		default:
			if p.tag = t.at; p.at(closers...) {
				return b, p.next().text
			}
			b = append(b, located{t.at, p.statement(closers)})
		}
		p.expectEnd()
	}
}

// body ends the tag being read, and reads the statements that it holds.
func (p *parser) body(closers ...string) (b body, closer string) {
	p.accept(":")
	p.expectEnd()
	return p.statements(closers...)
}

func (p *parser) scopedBody(s *scope, closer string) (b body) {
	p.within(s, func() { b, _ = p.body(closer) })
	return b
}

// statement reads up to the end of its last tag.
func (p *parser) statement(closers []string) statement {
	word := p.identifier()
	switch word {
	case "if":
		return p.ifStatement()
	case "for":
		return p.forStatement()
	case "set":
		return p.setStatement()
	case "with":
		return p.withStatement()
	case "filter":
		return &yield{p.capturedBlock("endfilter", true)}
	case "autoescape": // it only opens a scope, since a native environment never escapes
		p.expression()
		s := p.newScope(p.scope, false)
		return &with{scope: s, body: p.scopedBody(s, "endautoescape")}
	case "print":
		return p.printStatement()
	case "macro":
		return p.macroStatement()
	case "call":
		return p.callStatement()
	case "block":
		return p.blockStatement()
	case "extends":
		return p.extendsStatement()
	case "include":
		return p.includeStatement()
	case "import":
		return p.importStatement()
	case "from":
		return p.fromStatement()
	case "do":
		p.requireExtension(p.Syntax.Do, word, "jinja2.ext.do")
		return &do{p.tuple(p.expression)}
	case "break", "continue":
		if p.requireExtension(p.Syntax.LoopControls, word, "jinja2.ext.loopcontrols"); !p.inLoop {
			p.failf("'%s' is outside a loop", word)
		}
		return jump(word)
	}
	switch {
	case !slices.Contains(tagNames, word):
		p.failf("unknown tag '%s'%s", word, spell.Hint(word, tagNames))
	case closers != nil:
		p.failf("unexpected tag '%s', expected '%s'", word, strings.Join(closers, "' or '"))
	}
	p.failf("unexpected tag '%s': nothing is open", word)
	return nil
}

func (p *parser) requireExtension(enabled bool, tag, extension string) {
	if !enabled {
		p.failf("the tag '%s' needs the extension %s; add it to jinja2_extensions", tag, extension)
	}
}

func (p *parser) printStatement() statement {
	s := &printing{}
	for !p.atEnd() {
		if s.values != nil {
			p.expect(",")
		}
		s.values = append(s.values, p.expression())
	}
	return s
}

func (p *parser) ifStatement() statement {
	outer := p.conditional
	p.conditional = true
	s := &ifStatement{}
	closer := "elif"
	for closer == "elif" {
		b := branch{at: p.tag, test: p.tuple(p.or)}
		b.body, closer = p.body("elif", "else", "endif")
		s.branches = append(s.branches, b)
	}
	if closer == "else" {
		s.otherwise, _ = p.body("endif")
	}
	p.conditional = outer
	return s
}

// A pattern is the left side of an assignment, before it is tied to a scope.
type pattern struct {
	id, attribute string
	items         []pattern
	unpacks       bool
}

func (p *parser) pattern(allowAttribute bool) pattern {
	defer p.restoreDepth(p.depth)
	p.deeper()
	first := p.patternItem(allowAttribute)
	if !p.at(",") {
		return first
	}
	items := []pattern{first}
	for p.accept(",") && !p.atEnd() && !p.at(")", "in", "=") {
		items = append(items, p.patternItem(allowAttribute))
	}
	return pattern{items: items, unpacks: true}
}

func (p *parser) patternItem(allowAttribute bool) pattern {
	if p.accept("(") {
		inner := p.pattern(false)
		p.expect(")")
		return inner
	}
	item := pattern{id: p.assignableName()}
	if allowAttribute && p.accept(".") {
		item.attribute = p.identifier()
	}
	return item
}

func (p *parser) assignableName() string {
	id := p.identifier()
	if _, ok := namedConstant(id); ok {
		p.failf("cannot assign to '%s'", id)
	}
	return id
}

// target ties a pattern's names to symbols, by declare.
func (p *parser) target(t pattern, declare func(id string) *name) target {
	switch {
	case t.attribute != "":
		p.template.lends = true
		return &namespaceField{namespace: p.read(t.id), name: t.attribute}
	case !t.unpacks:
		return declare(t.id)
	}
	items := make(unpacking, len(t.items))
	for i, item := range t.items {
		items[i] = p.target(item, declare)
	}
	return items
}

func (p *parser) parameters(t pattern, s *scope) target {
	return p.target(t, func(id string) *name { return &name{id: id, symbol: s.parameter(id)} })
}

func (p *parser) setStatement() statement {
	left := p.pattern(true)
	s := &assignment{}
	if p.accept("=") {
		s.value = p.tuple(p.expression)
	} else {
		s.value = p.capturedBlock("endset", false)
	}
	s.target = p.target(left, p.store)
	p.noteLiteral(s)
	return s
}

// capturedBlock reads the filters and the body of a set or a filter tag.
func (p *parser) capturedBlock(closer string, startsWithFilter bool) expr {
	c := &captured{scope: p.newScope(p.scope, false)}
	var e expr = c
	p.within(c.scope, func() {
		defer p.restoreDepth(p.depth)
		for ; startsWithFilter || p.accept("|"); startsWithFilter = false {
			p.deeper()
			if e == expr(c) {
				c.indented = p.at("indent")
			}
			e = p.filter(e, len(p.names))
		}
		c.body, _ = p.body(closer)
	})
	return e
}

func (p *parser) withStatement() statement {
	s := &with{scope: p.newScope(p.scope, false)}
	for !p.atEnd() {
		if s.bindings != nil {
			p.expect(",")
		}
		left := p.parameters(p.pattern(false), s.scope)
		p.expect("=")
		s.bindings = append(s.bindings, assignment{target: left, value: p.expression()})
	}
	s.body = p.scopedBody(s.scope, "endwith")
	return s
}

func (p *parser) forStatement() statement {
	left := p.pattern(false)
	p.expect("in")
	s := &forStatement{items: p.tuple(p.or)}
	// A recursive loop needs a frame of its own, and every loop is treated alike.
	s.frame = p.newScope(p.scope, true)
	if p.accept("if") {
		s.testScope = p.newScope(s.frame, false)
		s.testTarget = p.parameters(left, s.testScope)
		p.within(s.testScope, func() { s.test = p.expression() })
	}
	s.recursive = p.accept("recursive")
	s.scope = p.newScope(s.frame, false)
	s.target = p.parameters(left, s.scope)
	if s.scope.byName["loop"] != nil {
		p.check(errLoopAssigned)
	}
	s.loop = s.scope.parameter("loop")
	var closer string
	firstName := len(p.names)
	p.within(s.scope, func() {
		p.inLoop = true
		s.body, closer = p.body("else", "endfor")
	})
	if !s.recursive && !slices.ContainsFunc(p.names[firstName:], func(n *name) bool { return n.id == "loop" }) {
		delete(s.scope.byName, "loop") // Jinja then makes none, so an included template sees no loop
	}
	if closer == "else" {
		s.otherwiseScope = p.newScope(s.frame, false)
		s.otherwise = p.scopedBody(s.otherwiseScope, "endfor")
	}
	return s
}

func (p *parser) macroStatement() statement {
	m := &macroDefinition{name: p.assignableName(), scope: p.newScope(p.scope, true)}
	p.signature(m)
	p.macroBody(m, "endmacro")
	return &assignment{target: p.store(m.name), value: m}
}

func (p *parser) callStatement() statement {
	m := &macroDefinition{name: "caller", scope: p.newScope(p.scope, true)}
	if p.at("(") {
		p.signature(m)
	}
	c, ok := p.expression().(*call)
	if !ok {
		p.failf("expected a call of a macro")
	}
	p.macroBody(m, "endcall")
	c.names, c.keywords = append(c.names, "caller"), append(c.keywords, m)
	return &yield{c}
}

func (p *parser) signature(m *macroDefinition) {
	p.expect("(")
	p.within(m.scope, func() {
		p.commaSeparated(")", func() {
			id := p.assignableName()
			if m.scope.byName[id] != nil {
				p.failf("the parameter '%s' is declared twice", id)
			}
			param := macroParameter{symbol: m.scope.parameter(id)}
			if p.accept("=") {
				param.fallback = p.expression()
			} else if n := len(m.parameters); n > 0 && m.parameters[n-1].fallback != nil {
				p.failf("the parameter '%s' needs a default, as the one before it has", id)
			}
			m.parameters = append(m.parameters, param)
		})
	})
}

func (p *parser) macroBody(m *macroDefinition, closer string) {
	p.template.lends = true
	implicit := func(id string) *symbol {
		if m.scope.byName[id] != nil {
			return &symbol{} // an ordinary parameter has the name, so this is never used
		}
		return m.scope.parameter(id)
	}
	m.caller, m.varargs, m.kwargs = implicit("caller"), implicit("varargs"), implicit("kwargs")
	m.body = p.scopedBody(m.scope, closer)
}
