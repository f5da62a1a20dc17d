package templar

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Mapping returns vars as a dict whose values are templated, among themselves,
// when they are read. It serves hostvars.
func (s *Scope) Mapping(vars Vars) value.Value { return &mapping{scope: s.withVars(vars)} }

// A mapping shows a scope's variables as a dict.
type mapping struct {
	scope *Scope
	// raw leaves the values untemplated, as Ansible's vars does.
	raw bool
}

// readBy returns m as part of the reader's evaluation, so that the limits hold
// for variables that reach one another through it.
func (m *mapping) readBy(reader *Scope) *mapping {
	scope := *m.scope
	scope.evaluation = reader.evaluation
	return &mapping{scope: &scope, raw: m.raw}
}

// TypeName implements value.Object.
func (*mapping) TypeName() string { return "dict" }

// Repr implements value.Object.
func (m *mapping) Repr() string {
	entries, err := jinja.Unroll(m)
	if err != nil {
		return "{...}"
	}
	return value.Repr(entries)
}

// Held implements deep.Holder. What is inside is not known without evaluating
// it, so whatever is computed from the whole counts as data.
func (*mapping) Held() []value.Value { return someData }

var someData = []value.Value{taint.Data("")}

// Items implements value.Iterable. It leaves out the variables that hold all others.
func (m *mapping) Items() ([]value.Value, error) {
	if vars, ok := m.scope.vars.(MarkedVars); ok {
		return vars.MarkedNames(), nil
	}
	names := slices.DeleteFunc(slices.Clone(m.scope.vars.Names()), func(name string) bool { return name == "hostvars" || name == "vars" })
	return taint.MarkData(value.Strings(names)).(*value.List).Items(), nil // a resource names some
}

// Contains answers `in` without evaluating anything.
func (m *mapping) Contains(key value.Value) (bool, error) {
	_, _, found := m.find(key)
	return found, py.CheckKey(key)
}

func (m *mapping) find(key value.Value) (name string, raw value.Value, found bool) {
	if name, found = value.AsString(key); found {
		raw, found = m.scope.vars.Raw(name)
	}
	return name, raw, found
}

// Lookup implements value.Mapping. In classic templating, a variable that needs
// something undefined comes as it was written.
func (m *mapping) Lookup(key value.Value) (value.Value, bool, error) {
	name, raw, found := m.find(key)
	if m.scope.lazy && needsTemplating(raw) {
		v, _ := m.scope.lazyVariable(name)
		v, err := jinja.Compute(v)
		return v, true, err
	}
	if !found || !needsTemplating(raw) || m.raw && deep.TraitsOf(raw)&trait.HasObject == 0 {
		return raw, found, nil
	}
	v, err := m.scope.resolve(resolution{scope: m.scope, name: name}, raw)
	if isUndefined(err) {
		return raw, true, nil
	}
	return v, true, err
}
