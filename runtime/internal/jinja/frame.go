package jinja

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A render is what a template shares with its blocks and with those it extends.
// Jinja calls it the context.
type render struct {
	host  Host
	holes []value.Value
	// assigned holds what the top level has set, and inherited the locals of the
	// templates that led here. Both hide the host's variables.
	assigned, inherited *value.Map
	// isolated hides the host's variables altogether.
	isolated bool
	// private and lends are the Template's, for any template that led here.
	private, lends bool
	// overrides lists the definitions of each block, most derived first.
	overrides map[string][]*block
	extended  *Template
	// copies holds the private copies of variables in a lazy template, which makes one
	// of each and shares it with the templates that it includes.
	copies *value.Map
	// first is the first frame, to save an allocation.
	first frame
}

// A frame is one activation of a scope that owns slots.
type frame struct {
	*render
	template *Template
	parent   *frame
	slots    []value.Value
	out      *Output
	// few holds the slots of a small frame, to save an allocation.
	few [2]value.Value
}

func (r *render) frame(t *Template, owner *scope, parent *frame, out *Output) *frame {
	f := &r.first
	if f.render != nil {
		f = new(frame)
	}
	f.render, f.template, f.parent, f.out = r, t, parent, out
	if owner.size <= len(f.few) {
		f.slots = f.few[:owner.size]
	} else {
		f.slots = make([]value.Value, owner.size)
	}
	for i := range f.slots {
		f.slots[i] = unset{}
	}
	return f
}

// run renders t, and then each template that it extends.
func (r *render) run(t *Template, out *Output) error {
	r.adopt(t)
	for depth := 1; t != nil; depth++ {
		if err := limit.IncludeDepth.Check(depth); err != nil {
			return t.locate(span{}, err)
		}
		if err := r.frame(t, t.root, nil, out).runIn(t.root, t.body); err != nil {
			return err
		}
		t, r.extended = r.extended, nil
	}
	return nil
}

// adopt makes t part of the render, with its blocks as the least derived.
func (r *render) adopt(t *Template) {
	r.private, r.lends = r.private || t.private, r.lends || t.lends
	for id, b := range t.blocks {
		if r.overrides == nil {
			r.overrides = map[string][]*block{}
		}
		r.overrides[id] = append(slices.Clip(r.overrides[id]), b)
	}
}

// enter gives the symbols of s their first values.
func (f *frame) enter(s *scope) error {
	for _, sym := range s.symbols {
		switch sym.origin {
		case fromVariable:
			v, err := f.variable(sym)
			if err != nil {
				return f.template.locate(sym.at, err)
			}
			f.slots[sym.slot] = v
		case fromOuter:
			f.slots[sym.slot] = *sym.outer.slot(f)
		case fromNowhere:
			f.slots[sym.slot] = unset{}
		case fromCaller:
		}
	}
	return nil
}

func (f *frame) runIn(s *scope, b body) error {
	if err := f.enter(s); err != nil {
		return err
	}
	return b.run(f)
}

// capture runs do, and returns what it yields as one value.
func (f *frame) capture(do func() error) (value.Value, error) {
	return f.captureWith(f.host.Join, do)
}

func (f *frame) captureWith(join func(*Output) (value.Value, error), do func() error) (value.Value, error) {
	outer, captured := f.out, &Output{}
	f.out = captured
	err := do()
	if f.out = outer; err != nil {
		return nil, err
	}
	return f.made(join(captured))
}

func (f *frame) variable(sym *symbol) (value.Value, error) {
	r := f.render
	if sym.id == "self" {
		return &templateReference{r}, nil
	}
	if v, ok := r.assigned.Get(sym.id); ok {
		return v, nil
	}
	var err error
	v, found := r.inherited.Get(sym.id)
	if found && f.template.lazy && r.private { // a change is to show in the template that led here
		v, err = Compute(v)
		return r.own(v), err
	}
	if found {
		v, err = r.host.Inherit(v)
	} else if !r.isolated {
		v, found, err = r.host.Variable(sym.id)
	}
	switch {
	case err != nil:
		return nil, err
	case found && (r.private || sym.private):
		return f.privateCopy(sym.id, v)
	case found:
		return v, nil
	}
	if v, ok := r.host.Global(sym.id); ok {
		return v, nil
	}
	if v, ok := globals[sym.id]; ok {
		return v, nil
	}
	return unset{}, nil
}

func (f *frame) privateCopy(id string, v value.Value) (value.Value, error) {
	if !f.template.lazy {
		return f.made(deep.Copy(v), nil)
	}
	if known, ok := f.copies.Get(id); ok {
		return known, nil
	}
	v, err := Compute(v)
	if v, err = f.made(deep.Copy(v), err); err != nil {
		return nil, err
	}
	f.privateCopies().Set(id, v)
	return v, nil
}

func (r *render) privateCopies() *value.Map {
	if r.copies == nil {
		r.copies = value.NewMap(4)
	}
	return r.copies
}

// own makes a value that came from outside changeable, if the render may change
// it. Parts that are changeable already keep their identity.
func (r *render) own(v value.Value) value.Value {
	if !r.private || !isContainer(v) || deep.CheckDepth(v) != nil {
		return v
	}
	return thaw(v, map[value.Value]bool{})
}

// ownPart is own for what an object has under key. A namespace may have been filled by
// a template that changes nothing, and keeps the copy so that a change shows in it.
func (r *render) ownPart(object, key, v value.Value) value.Value {
	owned := r.own(v)
	if ns, ok := object.(*namespace); ok && r.private && IsFrozen(v) {
		ns.fields.Set(key, owned)
	}
	return owned
}

// keep is own for a filter's result. Where nothing can change that, it is frozen at
// once, so that it is walked only this once for its size and its traits.
func (f *frame) keep(v value.Value) value.Value {
	if !f.private && !f.lends && !f.template.lazy && isContainer(v) {
		deep.FreezeData(v)
	}
	return f.own(v)
}

func thaw(v value.Value, seen map[value.Value]bool) value.Value {
	if IsFrozen(v) {
		return deep.Copy(v)
	}
	if !isContainer(v) || seen[v] {
		return v
	}
	seen[v] = true
	switch c := v.(type) {
	case *value.List: // a new list may still share its array with another
		c.SetItems(mapItems(c, func(item value.Value) value.Value { return thaw(item, seen) }).Items())
	case *value.Map:
		for key, item := range c.All() {
			if isContainer(item) {
				c.Set(key, thaw(item, seen))
			}
		}
	}
	return v
}

// IsFrozen reports whether v is a list or a dict that may not be changed.
func IsFrozen(v value.Value) bool {
	container, ok := v.(interface{ Frozen() bool })
	return ok && container.Frozen()
}

func isContainer(v value.Value) bool {
	switch v.(type) {
	case *value.List, *value.Map:
		return true
	}
	return false
}
