package jinja

import "github.com/playbook-operator/playbook-operator/runtime/value"

// An Outline is a template's syntax, reduced to how values flow into its result.
// It is for tools that reason about a template without running it.
type Outline struct {
	Op       Op
	Name     string
	Value    value.Value
	Parts    []*Outline
	Keywords map[string]*Outline
}

// An Op says what an Outline stands for.
type Op int

// The operations, each with the fields that it uses.
const (
	OpOpaque   Op = iota // anything not listed
	OpConstant           // Value
	OpVariable           // Name
	OpList               // Parts
	OpDict               // Parts: keys and values in turn
	OpEither             // one of Parts: an if, or an `or`
	OpText               // Parts, printed one after another
	OpAdd                // Parts[0] + Parts[1]
	OpItem               // Parts[0][Parts[1]], and attributes
	OpFilter             // Parts[0] | Name(Parts[1:], Keywords)
	OpMethod             // Parts[0].Name(Parts[1:], Keywords)
	OpCall               // Name(Parts, Keywords)
	OpFor                // Parts[2] for each Parts[0] in Parts[1]; a with is a loop of one round
	OpSet                // Parts[0] = Parts[1]. Here and in OpFor, Parts[0] is a variable, or a list of such targets
	OpInclude            // the template that Parts[0] names; Value says that it may be missing
)

// A Request is an OpCall or an OpInclude, which imports count as, with its place.
type Request struct {
	*Outline
	Line, Column int
}

// Outline describes a template that was parsed without a Library. requests has
// those in conditions and macros too, which the outline leaves out.
func (t *Template) Outline() (whole *Outline, requests []Request) {
	o := outliner{optional: map[expr]bool{}}
	if whole = o.body(t.body); t.expression != nil {
		whole = o.expr(t.expression)
	}
	for _, u := range t.uses {
		var request Request
		switch u.kind {
		case UseCall:
			request.Outline = o.applied(OpCall, u.id, u.arguments)
		case UseTemplate:
			request.Outline = o.include(u.arguments.positional[0])
		default:
			continue
		}
		request.Line, request.Column = t.position(u.offset)
		requests = append(requests, request)
	}
	return whole, requests
}

type outliner struct {
	// optional holds the names of the includes that say "ignore missing".
	optional map[expr]bool
}

func (o outliner) body(statements body) *Outline {
	text := &Outline{Op: OpText}
	for _, s := range statements {
		text.Parts = append(text.Parts, o.statement(s.statement))
	}
	return text
}

func (o outliner) statement(s statement) *Outline {
	switch s := s.(type) {
	case *yield:
		return o.expr(s.value)
	case *printing:
		return o.of(OpText, s.values...)
	case *with:
		targets, values := &Outline{Op: OpList}, &Outline{Op: OpList}
		for _, b := range s.bindings {
			targets.Parts, values.Parts = append(targets.Parts, o.target(b.target)), append(values.Parts, o.expr(b.value))
		}
		return &Outline{Op: OpFor, Parts: []*Outline{targets, {Op: OpList, Parts: []*Outline{values}}, o.body(s.body)}}
	case *blockStatement:
		return o.body(s.block.body)
	case *include:
		o.optional[s.name] = s.ignoreMissing
		return o.include(s.name)
	case *extends:
		return o.include(s.name)
	case *assignment:
		return &Outline{Op: OpSet, Parts: []*Outline{o.target(s.target), o.expr(s.value)}}
	case *forStatement:
		loop := &Outline{Op: OpFor, Parts: []*Outline{o.target(s.target), o.expr(s.items), o.body(s.body)}}
		if s.otherwise == nil {
			return loop
		}
		return &Outline{Op: OpEither, Parts: []*Outline{loop, o.body(s.otherwise)}}
	case *ifStatement:
		either := &Outline{Op: OpEither}
		for _, b := range s.branches {
			either.Parts = append(either.Parts, o.body(b.body))
		}
		either.Parts = append(either.Parts, o.body(s.otherwise))
		return either
	}
	return &Outline{Op: OpText}
}

func (o outliner) target(t target) *Outline {
	switch t := t.(type) {
	case *name:
		return o.expr(t)
	case unpacking:
		list := &Outline{Op: OpList}
		for _, part := range t {
			list.Parts = append(list.Parts, o.target(part))
		}
		return list
	}
	return &Outline{}
}

func (o outliner) include(name expr) *Outline {
	return &Outline{Op: OpInclude, Value: o.optional[name], Parts: []*Outline{o.expr(name)}}
}

func (o outliner) expr(e expr) *Outline {
	switch e := e.(type) {
	case nil: // the else that an inline if leaves out
		return &Outline{Op: OpText}
	case *constant:
		return &Outline{Op: OpConstant, Value: e.value}
	case *name:
		return &Outline{Op: OpVariable, Name: e.id}
	case *listLiteral:
		return o.of(OpList, e.items...)
	case *dictLiteral:
		dict := &Outline{Op: OpDict}
		for i, key := range e.keys {
			dict.Parts = append(dict.Parts, o.expr(key), o.expr(e.values[i]))
		}
		return dict
	case *inlineIf:
		return o.of(OpEither, e.then, e.otherwise)
	case *logical:
		return o.of(OpEither, e.left, e.right)
	case *concatenation:
		return o.of(OpText, e.parts...)
	case *captured:
		return o.body(e.body)
	case *macroDefinition:
		o.body(e.body) // for its includes
	case *arithmetic:
		if e.op == "+" {
			return o.of(OpAdd, e.left, e.right)
		}
	case *attribute:
		return o.of(OpItem, e.object, &constant{e.name})
	case *subscript:
		return o.of(OpItem, e.object, e.key)
	case *application:
		if e.kind == UseFilter {
			return o.applied(OpFilter, e.name, &e.arguments, e.input)
		}
	case *call:
		switch callee := e.callee.(type) {
		case *name:
			return o.applied(OpCall, callee.id, &e.arguments)
		case *attribute:
			return o.applied(OpMethod, callee.name, &e.arguments, callee.object)
		}
	}
	return &Outline{}
}

func (o outliner) of(op Op, parts ...expr) *Outline {
	outline := &Outline{Op: op}
	for _, part := range parts {
		outline.Parts = append(outline.Parts, o.expr(part))
	}
	return outline
}

func (o outliner) applied(op Op, id string, a *arguments, subject ...expr) *Outline {
	outline := o.of(op, append(subject, a.positional...)...)
	outline.Name, outline.Keywords = id, map[string]*Outline{}
	for i, keyword := range a.names {
		outline.Keywords[value.Str(keyword)] = o.expr(a.keywords[i])
	}
	return outline
}
