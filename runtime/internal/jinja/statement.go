package jinja

import (
	"cmp"
	"fmt"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A statement is a node that has an effect.
type statement interface {
	run(f *frame) error
}

type located struct {
	at span
	statement
}

type body []located

func (b body) run(f *frame) error {
	for _, s := range b {
		if err := s.run(f); err != nil {
			return f.template.locate(s.at, err)
		}
	}
	return nil
}

// A yield adds a value to the output as it is.
type yield struct{ value expr }

func (s *yield) run(f *frame) error {
	v, err := f.defined(s.value)
	if err != nil {
		return err
	}
	return f.emit(v)
}

// printing is a {{ }} or a print tag.
type printing struct{ values []expr }

func (s *printing) run(f *frame) error {
	if f.out.discards {
		return nil
	}
	for _, e := range s.values {
		v, err := e.eval(f)
		if err != nil {
			return err
		}
		if v, err = f.made(f.host.Finalize(v)); err != nil {
			return err
		}
		if err := f.emit(v); err != nil {
			return err
		}
	}
	return nil
}

type do struct{ effect expr }

func (s *do) run(f *frame) error {
	_, err := s.effect.eval(f)
	return err
}

type ifStatement struct {
	branches  []branch
	otherwise body
}

type branch struct {
	at   span
	test expr
	body body
}

func (s *ifStatement) run(f *frame) error {
	for _, b := range s.branches {
		holds, err := f.truth(b.test)
		if err != nil {
			return f.template.locate(b.at, err)
		}
		if holds {
			return b.body.run(f)
		}
	}
	return s.otherwise.run(f)
}

type with struct {
	scope    *scope
	bindings []assignment
	body     body
}

func (s *with) run(f *frame) error {
	for i := range s.bindings {
		if err := s.bindings[i].run(f); err != nil {
			return err
		}
	}
	return f.runIn(s.scope, s.body)
}

// captured is the body of a set or a filter tag.
type captured struct {
	scope *scope
	body  body
	// indented says that it goes to indent, which takes nothing but text, so the
	// host may not read it as another type.
	indented bool
}

func (e *captured) eval(f *frame) (value.Value, error) {
	run := func() error { return f.runIn(e.scope, e.body) }
	if e.indented {
		return f.captureWith((*Output).Text, run)
	}
	return f.capture(run)
}

type assignment struct {
	target target
	value  expr
}

func (s *assignment) run(f *frame) error {
	v, err := s.value.eval(f)
	if err != nil {
		return err
	}
	return s.target.assign(f, v)
}

// A target is a node that can be given a value.
type target interface {
	assign(f *frame, v value.Value) error
}

type unpacking []target

func (t unpacking) assign(f *frame, v value.Value) error {
	items, err := py.Iterate(v)
	if err != nil {
		return fmt.Errorf("cannot unpack: %w", err)
	}
	switch {
	case len(items) > len(t):
		return fmt.Errorf("too many values to unpack (expected %d)", len(t))
	case len(items) < len(t):
		return fmt.Errorf("not enough values to unpack (expected %d, got %d)", len(t), len(items))
	}
	for i, item := range items {
		if err := t[i].assign(f, item); err != nil {
			return err
		}
	}
	return nil
}

type namespaceField struct {
	namespace *name
	name      string
}

func (t *namespaceField) assign(f *frame, v value.Value) error {
	object, err := f.defined(t.namespace)
	ns, ok := object.(*namespace)
	if !ok {
		return cmp.Or(err, fmt.Errorf("cannot assign an attribute of '%s', which is a %s and not a namespace", t.namespace.id, value.TypeName(object)))
	}
	ns.fields.Set(t.name, v)
	return nil
}
