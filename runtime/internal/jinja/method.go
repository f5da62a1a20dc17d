package jinja

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A method is a Python method of a built-in type, or a global function.
type method struct {
	// parameters are named as in Python, with ? after those that are optional.
	parameters []string
	required   int
	// byName lets the arguments be given as keywords.
	byName bool
	// open leaves the arguments to do, as they came.
	open bool
	// property is called when it is read.
	property bool
	// changes says that the receiver is changed in place.
	changes bool
	// derives gives the result the taint of the receiver and the arguments.
	derives bool
	do      func(c *invocation) value.Value
}

// takes declares a method whose parameters are given by position only.
func takes(parameters string, do func(c *invocation) value.Value) *method {
	m := &method{do: do}
	for parameter := range strings.FieldsSeq(parameters) {
		id, optional := strings.CutSuffix(parameter, "?")
		if m.parameters = append(m.parameters, id); !optional {
			m.required++
		}
	}
	return m
}

func takesAnything(do func(c *invocation) value.Value) *method { return &method{open: true, do: do} }
func property(do func(c *invocation) value.Value) *method      { return &method{property: true, do: do} }

func (m *method) named() *method    { m.byName = true; return m }
func (m *method) changing() *method { m.changes = true; return m }
func (m *method) deriving() *method { m.derives = true; return m }

type methodTable map[string]*method

// The tables are filled by init, since their methods refer back to them.
var stringMethods, bytesMethods, listMethods, tupleMethods, dictMethods, mappingMethods, intMethods, floatMethods methodTable

func init() {
	stringMethods = newStringMethods()
	bytesMethods = newBytesMethods(stringMethods)
	tupleMethods, listMethods = newSequenceMethods()
	mappingMethods, dictMethods = newDictMethods()
	intMethods, floatMethods = newNumberMethods()
}

func methodsOf(v value.Value) methodTable {
	switch v := v.(type) {
	case *value.Map:
		return dictMethods
	case string, value.Text:
		return stringMethods
	case *value.List:
		if v.IsTuple() {
			return tupleMethods
		}
		return listMethods
	case bool, int, *big.Int:
		return intMethods
	case float64:
		return floatMethods
	case value.Bytes:
		return bytesMethods
	case *integerRange:
		return tupleMethods
	case value.Mapping:
		return mappingMethods
	}
	return nil
}

// changesInPlace reports whether a method of that name changes a list or a dict.
func changesInPlace(name string) bool {
	m := cmp.Or(listMethods[name], dictMethods[name])
	return m != nil && m.changes
}

// A boundMethod is a method with its receiver.
type boundMethod struct {
	method *method
	name   string
	self   value.Value
}

// TypeName implements value.Object.
func (*boundMethod) TypeName() string { return "builtin_function_or_method" }

// Repr implements value.Object.
func (b *boundMethod) Repr() string {
	if b.self == nil {
		return "<function " + b.name + ">"
	}
	return fmt.Sprintf("<built-in method %s of %s object>", b.name, value.TypeName(b.self))
}

// Call implements py.Callable.
func (b *boundMethod) Call(positional []value.Value, keywords *value.Map) (value.Value, error) {
	c := &invocation{method: b.method, self: b.self, args: positional, keywords: keywords}
	if c.bind(); b.method.changes && IsFrozen(b.self) {
		c.failf("this %s is shared, and cannot be changed in place", value.TypeName(b.self))
	}
	var result value.Value
	if c.err == nil {
		result = b.method.do(c)
	}
	switch {
	case c.err != nil:
		return nil, fmt.Errorf("%s(): %w", b.name, c.err)
	case b.method.derives:
		return taint.Trace(func(self value.Value) (value.Value, error) {
			again := *c
			again.self = self
			result := b.method.do(&again)
			return result, again.err
		}, result, b.self, c.args...), nil
	}
	return result, nil
}

// An invocation is one call of a method. It remembers the first fault, and its
// readers then return zero values, so a method need not check each of them.
type invocation struct {
	method   *method
	self     value.Value
	args     []value.Value // unset where an optional one was left out
	keywords *value.Map
	err      error
}

func (c *invocation) bind() {
	m := c.method
	switch {
	case m.open:
		return
	case len(c.args) > len(m.parameters):
		c.failf("got %d arguments, want at most %d", len(c.args), len(m.parameters))
	case c.keywords.Len() > 0 && !m.byName:
		c.failf("takes no named arguments")
	}
	for key, v := range c.keywords.All() {
		id := value.Str(key)
		switch i := slices.Index(m.parameters, id); {
		case i < 0:
			c.failf("has no argument '%s'%s", id, spell.Hint(id, m.parameters))
		case c.has(i):
			c.failf("got the argument '%s' twice", id)
		default:
			for c.args = slices.Clone(c.args); len(c.args) <= i; {
				c.args = append(c.args, unset{})
			}
			c.args[i] = v
		}
	}
	for i := range m.required {
		if !c.has(i) {
			c.failf("missing the argument '%s'", m.parameters[i])
		}
	}
}

func (c *invocation) check(err error) bool {
	c.err = cmp.Or(c.err, err)
	return c.err == nil
}

// failf returns nil, for a method to return in turn.
func (c *invocation) failf(format string, args ...any) value.Value {
	c.check(fmt.Errorf(format, args...))
	return nil
}

// lacks is failf for Python's KeyError and IndexError.
func (c *invocation) lacks(format string, args ...any) value.Value {
	c.check(py.Unexpectedf(format, args...))
	return nil
}

// checked passes on a result, and notes its error.
func (c *invocation) checked(v value.Value, err error) value.Value {
	c.check(err)
	return v
}

func (c *invocation) has(i int) bool { return i < len(c.args) && c.args[i] != (unset{}) }

// arg returns an argument, or None for one that was left out.
func (c *invocation) arg(i int) value.Value {
	if c.has(i) {
		return c.args[i]
	}
	return nil
}

func (c *invocation) mistyped(i int, want string) {
	c.check(present(c.arg(i)))
	c.failf("'%s' must be %s, not %s", c.method.parameters[i], want, value.TypeName(c.arg(i)))
}

func (c *invocation) text(i int, fallback string) string {
	if !c.has(i) {
		return fallback
	}
	s, ok := value.AsString(c.args[i])
	if !ok {
		c.mistyped(i, "a string")
	}
	return s
}

func (c *invocation) integer(i, fallback int) int {
	if !c.has(i) {
		return fallback
	}
	n, ok := value.AsInt(c.args[i])
	if !ok {
		c.mistyped(i, "an integer")
	}
	return n
}

func (c *invocation) flag(i int) bool {
	return c.check(value.Defined(c.arg(i))) && value.Truth(c.arg(i))
}

func (c *invocation) items(v value.Value) []value.Value {
	items, err := py.Iterate(v)
	c.check(err)
	return items
}
