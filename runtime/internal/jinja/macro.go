package jinja

import (
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A macroDefinition is a macro tag, or the body of a call tag.
type macroDefinition struct {
	name       string
	parameters []macroParameter
	// A macro accepts a caller and further arguments only if it uses them.
	caller, varargs, kwargs *symbol
	scope                   *scope
	body                    body
}

type macroParameter struct {
	*symbol
	fallback expr
}

func (d *macroDefinition) eval(f *frame) (value.Value, error) { return &macro{d, f}, nil }

func (d *macroDefinition) parameterNames() []string {
	names := make([]string, len(d.parameters))
	for i, p := range d.parameters {
		names[i] = p.id
	}
	return names
}

// A macro is a definition with the frame in which it was met.
type macro struct {
	*macroDefinition
	home *frame
}

// TypeName implements value.Object.
func (*macro) TypeName() string { return "Macro" }

// Repr implements value.Object.
func (m *macro) Repr() string { return "<Macro '" + m.name + "'>" }

// Attr implements py.HasAttrs.
func (m *macro) Attr(name string) (value.Value, bool) {
	switch name {
	case "name":
		return m.name, true
	case "arguments":
		return value.NewTuple(value.Strings(m.parameterNames()).Items()...), true
	case "catch_kwargs":
		return m.kwargs.used, true
	case "catch_varargs":
		return m.varargs.used, true
	case "caller":
		return m.caller.used, true
	}
	return nil, false
}

// Call implements py.Callable.
func (m *macro) Call(positional []value.Value, keywords *value.Map) (value.Value, error) {
	f := m.home.frame(m.home.template, m.scope, m.home, nil)
	if err := m.bind(f, positional, keywords); err != nil {
		return nil, err
	}
	budget := f.host.Budget()
	return f.capture(func() error {
		return budget.nest(&budget.calls, limit.MacroDepth, func() error {
			if err := f.enter(m.scope); err != nil {
				return err
			}
			if err := m.applyDefaults(f); err != nil {
				return err
			}
			return m.body.run(f)
		})
	})
}

func (m *macro) bind(f *frame, positional []value.Value, keywords *value.Map) error {
	given := min(len(positional), len(m.parameters))
	for i, v := range positional[:given] {
		f.slots[m.parameters[i].slot] = v
	}
	if m.varargs.used {
		f.slots[m.varargs.slot] = value.NewTuple(positional[given:]...)
	} else if len(positional) > given {
		return fmt.Errorf("macro '%s' got %d arguments, want at most %d", m.name, len(positional), given)
	}
	var others *value.Map
	if m.kwargs.used {
		others = value.NewMap(0)
		f.slots[m.kwargs.slot] = others
	}
	for key, v := range keywords.All() {
		id := value.Str(key)
		switch i := slices.IndexFunc(m.parameters, func(p macroParameter) bool { return p.id == id }); {
		case i >= given:
			f.slots[m.parameters[i].slot] = v
		case id == "caller" && m.caller.used:
			f.slots[m.caller.slot] = v
		case others != nil:
			others.Set(key, v)
		case i >= 0:
			return fmt.Errorf("macro '%s' got the argument '%s' twice", m.name, id)
		default:
			return fmt.Errorf("macro '%s' has no argument '%s'%s", m.name, id, spell.Hint(id, m.parameterNames()))
		}
	}
	return nil
}

func (m *macro) applyDefaults(f *frame) (err error) {
	for _, p := range m.parameters {
		switch {
		case f.slots[p.slot] != (unset{}):
		case p.fallback == nil:
			f.slots[p.slot] = value.NewUndefined("macro '" + m.name + "' was not given its parameter '" + p.id + "'")
		default:
			if f.slots[p.slot], err = p.fallback.eval(f); err != nil {
				return err
			}
		}
	}
	return nil
}
