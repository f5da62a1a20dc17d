package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// locals are the names that a template hands to one it includes or imports.
type locals struct{ names []*name }

// derive returns the render for another template. With nil locals, it sees no
// variables at all.
func (f *frame) derive(l *locals) (*render, error) {
	r := &render{host: f.host, private: f.private, lends: f.lends, isolated: f.isolated || l == nil}
	if l == nil {
		return r, nil
	}
	shares := f.template.lazy && f.private
	if shares {
		r.copies = f.privateCopies()
	}
	r.inherited = f.inherited.Clone()
	r.inherited.Update(f.assigned)
	for _, n := range l.names {
		v := *n.slot(f)
		if v == (unset{}) {
			continue
		}
		if shares {
			var err error
			if v, err = f.detach(n, v); err != nil {
				return nil, err
			}
		}
		r.inherited.Set(n.id, v)
	}
	return r, nil
}

func (r *render) runNested(t *Template, out *Output) error {
	budget := r.host.Budget()
	return budget.nest(&budget.includes, limit.IncludeDepth, func() error { return r.run(t, out) })
}

// load returns the template that e names, or the first that exists of a list.
func (f *frame) load(e expr) (*Template, error) {
	v, err := f.defined(e)
	if err != nil {
		return nil, err
	}
	candidates := []value.Value{v}
	if list, ok := v.(*value.List); ok {
		candidates = list.Items()
	}
	var names []string
	absent := &NotFound{}
	for _, candidate := range candidates {
		id, ok := value.AsString(candidate)
		if !ok {
			if present(candidate) != nil {
				continue
			}
			return nil, fmt.Errorf("a template's name must be a string, not %s", value.TypeName(candidate))
		}
		f.loseOrigins(false, candidate)
		if t, err := f.host.Load(id); !errors.As(err, &absent) {
			return t, err
		}
		names = append(names, id)
	}
	return nil, &NotFound{Name: strings.Join(names, "' or '"), Folders: absent.Folders}
}

type include struct {
	name          expr
	ignoreMissing bool
	locals        *locals
}

func (s *include) run(f *frame) error {
	t, err := f.load(s.name)
	if absent := (*NotFound)(nil); s.ignoreMissing && errors.As(err, &absent) {
		return nil
	}
	if err != nil {
		return err
	}
	r, err := f.derive(s.locals)
	if err != nil {
		return err
	}
	return r.runNested(t, f.out)
}

// importing renders a template, and has its module as value.
type importing struct {
	name   expr
	locals *locals
}

func (e *importing) eval(f *frame) (value.Value, error) {
	t, err := f.load(e.name)
	if err != nil {
		return nil, err
	}
	r, err := f.derive(e.locals)
	if err != nil {
		return nil, err
	}
	out := &Output{}
	if err := r.runNested(t, out); err != nil {
		return nil, err
	}
	text, err := out.Text()
	return &module{file: t.file, exports: r.assigned, text: text}, err
}

type fromImport struct {
	module  *importing
	names   []string
	targets []*name
}

func (s *fromImport) run(f *frame) error {
	m, err := s.module.eval(f)
	if err != nil {
		return err
	}
	for i, id := range s.names {
		v, err := Attr(m, id)
		if err = cmp.Or(err, s.targets[i].assign(f, v)); err != nil {
			return err
		}
	}
	return nil
}

// A module is an imported template: what it set, and what it printed.
type module struct {
	file    string
	exports *value.Map
	text    value.Value
}

// TypeName implements value.Object.
func (*module) TypeName() string { return "TemplateModule" }

// Repr implements value.Object.
func (m *module) Repr() string { return "<TemplateModule '" + m.file + "'>" }

func (m *module) String() string { return value.Str(m.text) }

// Held implements deep.Holder.
func (m *module) Held() []value.Value { return []value.Value{m.text} }

// Attr implements py.HasAttrs.
func (m *module) Attr(name string) (value.Value, bool) {
	v, ok := m.exports.Get(name)
	return v, ok && !strings.HasPrefix(name, "_")
}

type extends struct{ name expr }

func (s *extends) run(f *frame) error {
	if f.extended != nil {
		return errors.New("the template extends another already")
	}
	t, err := f.load(s.name)
	if err != nil {
		return err
	}
	f.extended, f.out = t, &Output{discards: true}
	f.adopt(t)
	return nil
}

type block struct {
	name     string
	template *Template
	required bool
	scope    *scope
	super    *symbol
	body     body
}

// A blockStatement is the place where the most derived block of a name is shown.
type blockStatement struct {
	block  *block
	locals *locals // for a scoped block
}

func (s *blockStatement) run(f *frame) error {
	if f.out.discards {
		return nil
	}
	r, definitions := f.render, f.overrides[s.block.name]
	if s.block.required && len(definitions) == 1 {
		return fmt.Errorf("the required block '%s' is not defined", s.block.name)
	}
	if s.locals != nil {
		var err error
		if r, err = f.derive(s.locals); err != nil {
			return err
		}
		r.overrides, r.holes = f.overrides, f.holes
	}
	return (&blockReference{r, definitions}).show(f.out)
}

// A blockReference is super, or an attribute of self.
type blockReference struct {
	render      *render
	definitions []*block // its own, then those that it overrides
}

func (b *blockReference) show(out *Output) error {
	own := b.definitions[0]
	f := b.render.frame(own.template, own.scope, nil, out)
	f.slots[own.super.slot], _ = b.Attr("super")
	budget := f.host.Budget()
	return budget.nest(&budget.calls, limit.MacroDepth, func() error { return f.runIn(own.scope, own.body) })
}

// TypeName implements value.Object.
func (*blockReference) TypeName() string { return "BlockReference" }

// Repr implements value.Object.
func (b *blockReference) Repr() string { return "<BlockReference '" + b.definitions[0].name + "'>" }

// Attr implements py.HasAttrs.
func (b *blockReference) Attr(name string) (value.Value, bool) {
	switch {
	case name != "super":
		return nil, false
	case len(b.definitions) == 1:
		return value.NewUndefined("there is no parent block called '" + b.definitions[0].name + "'"), true
	}
	return &blockReference{b.render, b.definitions[1:]}, true
}

// Call implements py.Callable.
func (b *blockReference) Call(positional []value.Value, keywords *value.Map) (value.Value, error) {
	if len(positional)+keywords.Len() > 0 {
		return nil, errors.New("a block takes no arguments")
	}
	var out Output
	if err := b.show(&out); err != nil {
		return nil, err
	}
	return b.render.host.Join(&out)
}

// A templateReference is self, whose attributes are the blocks.
type templateReference struct{ render *render }

// TypeName implements value.Object.
func (*templateReference) TypeName() string { return "TemplateReference" }

// Repr implements value.Object.
func (*templateReference) Repr() string { return "<TemplateReference>" }

// Attr implements py.HasAttrs.
func (t *templateReference) Attr(name string) (value.Value, bool) {
	definitions, ok := t.render.overrides[name]
	return &blockReference{t.render, definitions}, ok
}
