// Package py does what Python does with values: its operators, its formatting of
// text, and its dates and durations.
package py

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// HasAttrs is an Object with attributes or methods.
type HasAttrs interface {
	value.Object
	Attr(name string) (value.Value, bool)
}

// Callable is an Object that templates can call. keywords may be nil.
type Callable interface {
	value.Object
	Call(positional []value.Value, keywords *value.Map) (value.Value, error)
}

// Operand is an Object that takes part in arithmetic. op is the operator as
// written, and reversed says that the Object is on its right. ok is false when
// the operation does not apply to other.
type Operand interface {
	value.Object
	Operate(op string, other value.Value, reversed bool) (result value.Value, ok bool, err error)
}

// Func is a Callable made from a Go function.
type Func struct {
	Name string
	Do   func(positional []value.Value, keywords *value.Map) (value.Value, error)
}

// TypeName implements Object.
func (*Func) TypeName() string { return "builtin_function_or_method" }

// Repr implements Object.
func (f *Func) Repr() string { return "<built-in method " + f.Name + ">" }

// Call implements Callable.
func (f *Func) Call(positional []value.Value, keywords *value.Map) (value.Value, error) {
	return f.Do(positional, keywords)
}

// Compare orders a and b as Python's < does, and fails where it does.
func Compare(a, b value.Value) (int, error) {
	if order, ok := value.CompareNumbers(a, b); ok {
		return order, nil
	}
	if s, ok := value.AsString(a); ok {
		if t, ok := value.AsString(b); ok {
			return strings.Compare(s, t), nil
		}
	}
	if err := cmp.Or(value.Defined(a), value.Defined(b), deep.CheckDepth(a)); err != nil {
		return 0, err
	}
	switch a := a.(type) {
	case value.Bytes:
		if b, ok := b.(value.Bytes); ok {
			return cmp.Compare(a, b), nil
		}
	case *value.List:
		if b, ok := b.(*value.List); ok && a.IsTuple() == b.IsTuple() {
			for i := range min(a.Len(), b.Len()) {
				if !value.Equal(a.Items()[i], b.Items()[i]) {
					return Compare(a.Items()[i], b.Items()[i])
				}
			}
			return cmp.Compare(a.Len(), b.Len()), nil
		}
	case Ordered:
		if order, ok := a.Compare(b); ok {
			return order, nil
		}
	}
	return 0, fmt.Errorf("cannot order '%s' and '%s'", value.TypeName(a), value.TypeName(b))
}

// NewGroup returns the named tuple that Jinja's groupby yields.
func NewGroup(grouper value.Value, list *value.List) *value.List {
	return (*value.List)(layout.NewList(layout.ListParts{Items: []value.Value{grouper, list}, Tuple: true, Group: true}))
}

// Field returns an item of a named tuple.
func Field(l *value.List, name string) (value.Value, bool) {
	if i := slices.Index([]string{"grouper", "list"}, name); i >= 0 && l != nil && (*layout.List)(l).Parts().Group {
		return l.Items()[i], true
	}
	return nil, false
}

// Ordered is an Object that can be compared. ok is false when other is of a
// type that it cannot be compared with.
type Ordered interface {
	value.Object
	Compare(other value.Value) (order int, ok bool)
}
