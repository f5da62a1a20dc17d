package jinja

import (
	"errors"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// This file is what Options.Lazy changes. A variable is computed only as far as it
// is read. A call, a filter or a test that fails gives an undefined value with the
// failure as its cause, and any of them that gets an undefined value passes it on.

// A LazyHost is the Host that a template parsed with Options.Lazy needs.
type LazyHost interface {
	Host
	// Defer returns err as an undefined value, or as it is if it must end the render.
	Defer(err error) (value.Value, error)
	// Printable returns v as it is printed beside other values. nil prints nothing.
	Printable(v value.Value) (value.Value, error)
	// Expand returns the value of a Condition's string that has tags in it.
	Expand(text value.Value) (value.Value, error)
}

// A Pending is a variable, or a part of one, that a LazyHost has not computed yet.
type Pending interface {
	Compute() (value.Value, error)
	// Part returns an item, which may be Pending too, if that takes no computing.
	Part(key value.Value) (v value.Value, ok bool)
}

// Compute returns the value of a Pending, and any other value as it is.
func Compute(v value.Value) (value.Value, error) {
	if pending, ok := v.(Pending); ok {
		return pending.Compute()
	}
	return v, nil
}

// evalPath evaluates a chain of attributes and items, and computes only its end.
func (f *frame) evalPath(e expr) (value.Value, error) {
	v, err := f.follow(e)
	if err != nil {
		return nil, err
	}
	return Compute(v)
}

// follow is eval that may give a Pending.
func (f *frame) follow(e expr) (value.Value, error) {
	switch e := e.(type) {
	case *name:
		if pending, ok := (*e.slot(f)).(Pending); ok {
			return pending, nil
		}
	case *attribute:
		object, err := f.follow(e.object)
		if err != nil {
			return nil, err
		}
		return f.step(object, e.name, dictMethods[e.name] == nil, func(object value.Value) (value.Value, error) { return Attr(object, e.name) })
	case *subscript:
		object, err := f.follow(e.object)
		if err != nil {
			return nil, err
		}
		key, err := e.key.eval(f)
		if err == nil && present(object) == nil {
			err = value.Defined(key)
		}
		if err != nil {
			return nil, err
		}
		return f.step(object, key, true, func(object value.Value) (value.Value, error) { return Item(object, key) })
	}
	return e.eval(f)
}

// step goes from object to what get finds in it. itemFirst says that an item of that key would be it.
func (f *frame) step(object, key value.Value, itemFirst bool, get func(object value.Value) (value.Value, error)) (value.Value, error) {
	if pending, ok := object.(Pending); ok && itemFirst {
		if part, ok := pending.Part(key); ok {
			return part, nil
		}
	}
	object, err := Compute(object)
	if err != nil {
		return nil, err
	}
	v, err := get(object)
	if method, ok := v.(*boundMethod); ok && strings.HasPrefix(method.name, "_") { // as in Jinja's sandbox
		return value.NewUndefined("access to attribute '" + method.name + "' of '" + value.TypeName(object) + "' object is unsafe"), nil
	}
	if u, ok := v.(*value.Undefined); ok && present(object) == nil {
		return reworded(u, value.TypeName(object)), err
	}
	if isContainer(object) {
		return v, err
	}
	return f.ownPart(object, key, v), err
}

// reworded names the owner of a missing attribute as a lazy template's errors do.
func reworded(u *value.Undefined, owner string) *value.Undefined {
	changed := *u
	changed.Explain = func() string {
		if rest, ok := strings.CutPrefix(u.Explain(), "'"+owner+" object' "); ok {
			return "object of type '" + owner + "' " + rest
		}
		return u.Explain()
	}
	return &changed
}

// FirstUndefined returns the first of a call's arguments that is undefined, or nil.
func FirstUndefined(input value.Value, positional []value.Value, keywords *value.Map) value.Value {
	if value.Defined(input) != nil {
		return input
	}
	for _, v := range positional {
		if value.Defined(v) != nil {
			return v
		}
	}
	for _, v := range keywords.All() {
		if value.Defined(v) != nil {
			return v
		}
	}
	return nil
}

func (f *frame) callLazily(callee value.Value, positional []value.Value, keywords *value.Map) (value.Value, error) {
	if value.Defined(callee) != nil {
		return callee, nil
	}
	var err error
	if method, ok := callee.(*boundMethod); ok { // a macro or the host's function sees them
		if undefined := FirstUndefined(nil, positional, keywords); undefined != nil {
			return undefined, nil
		}
		if _, prints := value.AsString(method.self); prints {
			err = deep.Defined(value.NewList(value.NewList(positional...), keywords))
		}
	}
	var result value.Value
	if err == nil {
		result, err = f.callAsLazy(callee, positional, keywords)
	}
	if _, isView := result.(*dictView); isView && err == nil {
		result, err = Unroll(result)
	}
	if err != nil {
		return f.host.(LazyHost).Defer(err)
	}
	return result, nil
}

// callAsLazy is call, but for the methods that work otherwise on Ansible's lazy lists and dicts.
func (f *frame) callAsLazy(callee value.Value, positional []value.Value, keywords *value.Map) (value.Value, error) {
	method, ok := callee.(*boundMethod)
	switch {
	case !ok:
	case method.name == "get" && len(positional) == 1 && keywords.Len() == 1 && keywords.Has("default"):
		positional, keywords = []value.Value{positional[0], keywords.Dig("default")}, nil
	case method.name == "copy" && len(positional)+keywords.Len() == 0:
		return f.made(deep.Copy(method.self), nil)
	case method.name == "maketrans" && len(positional) == 1:
		return nil, errors.New("if you give only one argument to maketrans it must be a dict, which a lazy one is not: give two strings")
	}
	return f.call(callee, positional, keywords)
}

// detach returns an argument. A list or a dict that the template itself wrote is passed as a copy.
func (f *frame) detach(e expr, v value.Value) (value.Value, error) {
	if !holdsLiteral(e) {
		return v, nil
	}
	if f.private {
		return f.made(deep.Copy(v), nil)
	}
	switch v := v.(type) { // nothing will change it, so only sameas can tell
	case *value.List:
		return v.Clone(), nil
	case *value.Map:
		return v.Clone(), nil
	}
	return v, nil
}

// holdsLiteral reports whether e is, or lists, a name that is only ever set to literals.
func holdsLiteral(e expr) bool {
	switch e := e.(type) {
	case *name:
		return e.symbol.literal && !e.symbol.computed
	case *listLiteral:
		return slices.ContainsFunc(e.items, holdsLiteral)
	case *dictLiteral:
		return slices.ContainsFunc(e.values, holdsLiteral)
	}
	return false
}

// noteLiteral notes whether s gives a name a list or a dict that is written out.
func (p *parser) noteLiteral(s *assignment) {
	n, ok := s.target.(*name)
	if !ok || !p.Lazy {
		return
	}
	p.afterBinding = append(p.afterBinding, func() {
		switch s.value.(type) {
		case *listLiteral, *dictLiteral:
			n.symbol.literal = true
		default:
			n.symbol.computed = true
		}
	})
}

// loadsPrivate reports whether t may lead to a template that changes what it reads. Such a
// change shows in t, which must therefore work on the same copies from its start.
func (t *Template) loadsPrivate(host Host, seen map[string]bool) bool {
	return slices.ContainsFunc(t.loads, func(name value.Value) bool {
		id, isKnown := name.(string)
		if !isKnown || seen[id] {
			return !isKnown
		}
		if seen == nil {
			seen = map[string]bool{}
		}
		seen[id] = true
		loaded, err := host.Load(id) // an error is reported where the tag is reached
		return err == nil && (loaded.private || loaded.loadsPrivate(host, seen))
	})
}

// inspecting fails if an operator would look at an undefined value inside its operands.
func (f *frame) inspecting(operands ...value.Value) error {
	if f.template.lazy {
		for _, v := range operands {
			if err := deep.Defined(v); err != nil {
				return err
			}
		}
	}
	return nil
}

// comparing is inspecting for a comparison, which looks no further into its operands than its answer needs.
func (f *frame) comparing(op string, left, right value.Value) error {
	if !isContainer(right) || (deep.TraitsOf(left)|deep.TraitsOf(right))&trait.HasUndefined == 0 {
		return nil
	}
	switch list, isList := right.(*value.List); {
	case op == "==" || op == "!=":
		mine, _ := py.Len(left)
		if theirs, _ := py.Len(right); mine != theirs {
			return nil
		}
	case isList && (op == "in" || op == "not in"):
		for _, item := range list.Items() {
			if err := value.Defined(item); err != nil { // in any template
				return err
			}
			if err := f.inspecting(left, item); err != nil || value.Equal(left, item) {
				return err
			}
		}
		return nil
	}
	if isContainer(left) {
		return f.inspecting(left, right)
	}
	return f.inspecting(right)
}

// An embedded is a string with tags in it, in a Condition.
type embedded struct{ text expr }

func (e *embedded) eval(f *frame) (value.Value, error) {
	text, err := e.text.eval(f)
	if err != nil {
		return nil, err
	}
	return f.host.(LazyHost).Expand(text)
}

// emit yields v.
func (f *frame) emit(v value.Value) (err error) {
	if !f.template.lazy {
		return f.out.Add(v)
	}
	host, out := f.host.(LazyHost), f.out
	if imported, ok := v.(*module); ok {
		v = imported.text
	}
	if v == nil {
		return nil
	}
	if out.count == 1 {
		if out.first, err = host.Printable(out.first); out.first == nil {
			out.first = ""
		}
	}
	if out.count > 0 && err == nil {
		if v, err = host.Printable(v); v == nil {
			v = ""
		}
	}
	if err != nil {
		return err
	}
	return out.Add(v)
}
