package jinja

import (
	"slices"
	"strings"
)

func (p *parser) blockStatement() statement {
	b := &block{name: p.identifier(), template: p.template, scope: p.newScope(nil, true)}
	if p.template.blocks[b.name] != nil {
		p.failf("the block '%s' is defined twice", b.name)
	}
	if p.template.blocks == nil {
		p.template.blocks = map[string]*block{}
	}
	p.template.blocks[b.name] = b
	s := &blockStatement{block: b}
	if p.accept("scoped") {
		s.locals = p.locals()
		p.names = append(p.names, &name{id: "loop"}) // which counts as a mention, for the loops around it
	}
	b.required = p.accept("required")
	b.super = b.scope.parameter("super")
	b.body = p.scopedBody(b.scope, "endblock")
	p.accept(b.name)
	if b.required && slices.ContainsFunc(b.body, hasContent) {
		p.failf("the required block '%s' may hold only comments and space", b.name)
	}
	return s
}

func hasContent(s located) bool {
	y, ok := s.statement.(*yield)
	if !ok {
		return true
	}
	text, ok := constantOf(y.value).(string)
	return !ok || strings.TrimSpace(text) != ""
}

// locals returns the names that the template has set at this place. The list is
// filled once the scopes are complete.
func (p *parser) locals() *locals {
	l, s := &locals{}, p.scope
	p.afterBinding = append(p.afterBinding, func() {
		l.names = slices.DeleteFunc(s.visible(), func(n *name) bool { return !n.symbol.local })
	})
	return l
}

func (p *parser) templateName() expr {
	start := p.peek().at.start
	e := p.expression()
	p.noteUse(UseTemplate, "", start, nil).arguments = &arguments{positional: []expr{e}}
	if p.Lazy {
		p.template.loads = append(p.template.loads, constantOf(e))
	}
	return e
}

// context reads "with context" or "without context". It returns nil for the latter.
func (p *parser) context(byDefault bool) *locals {
	if p.acceptPair("with", "context") || !p.acceptPair("without", "context") && byDefault {
		return p.locals()
	}
	return nil
}

func (p *parser) extendsStatement() statement {
	if !p.scope.top {
		p.failf("extends must stand at the top level")
	}
	p.template.lends = true
	return &extends{p.templateName()}
}

func (p *parser) includeStatement() statement {
	s := &include{name: p.templateName()}
	s.ignoreMissing = p.acceptPair("ignore", "missing")
	s.locals = p.context(true)
	return s
}

func (p *parser) importing() *importing {
	p.template.private = true // an imported macro may change its arguments
	return &importing{name: p.templateName()}
}

func (p *parser) importStatement() statement {
	module := p.importing()
	p.expect("as")
	s := &assignment{target: p.store(p.assignableName()), value: module}
	module.locals = p.context(false)
	return s
}

func (p *parser) fromStatement() statement {
	s := &fromImport{module: p.importing()}
	p.expect("import")
	for !p.at("with", "without") || !p.tokens[1].is("context") {
		id := p.assignableName()
		if strings.HasPrefix(id, "_") {
			p.failf("'%s' cannot be imported, since it starts with an underscore", id)
		}
		alias := id
		if p.accept("as") {
			alias = p.assignableName()
		}
		s.names, s.targets = append(s.names, id), append(s.targets, p.store(alias))
		if !p.accept(",") {
			break
		}
	}
	s.module.locals = p.context(false)
	return s
}
