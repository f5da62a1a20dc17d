package jinja

import (
	"cmp"
	"fmt"
	"math"
	"math/big"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An expr is a node that has a value.
type expr interface {
	eval(f *frame) (value.Value, error)
}

// defined evaluates e, and rejects an undefined result.
func (f *frame) defined(e expr) (value.Value, error) {
	v, err := e.eval(f)
	if err != nil {
		return nil, err
	}
	return v, value.Defined(v)
}

func (f *frame) truth(e expr) (bool, error) {
	v, err := f.defined(e)
	return err == nil && value.Truth(v), err
}

func (f *frame) evalAll(exprs []expr) ([]value.Value, error) {
	values := make([]value.Value, len(exprs))
	for i, e := range exprs {
		var err error
		if values[i], err = e.eval(f); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// present is value.Defined for the uses that even a lenient Undefined fails.
func present(v value.Value) error {
	if u, ok := v.(*value.Undefined); ok {
		return u.Err()
	}
	return nil
}

type constant struct{ value value.Value }

func (e *constant) eval(*frame) (value.Value, error) { return e.value, nil }

type listLiteral struct {
	items []expr
	tuple bool
}

func (e *listLiteral) eval(f *frame) (value.Value, error) {
	items, err := f.evalAll(e.items)
	if e.tuple {
		return value.NewTuple(items...), err
	}
	return value.NewList(items...), err
}

type dictLiteral struct{ keys, values []expr }

func (e *dictLiteral) eval(f *frame) (value.Value, error) {
	m := value.NewMap(len(e.keys))
	for i := range e.keys {
		key, err := e.keys[i].eval(f)
		if err != nil {
			return nil, err
		}
		v, err := e.values[i].eval(f)
		if err = cmp.Or(err, py.CheckKey(key)); err != nil {
			return nil, err
		}
		m.Set(key, v)
	}
	return m, nil
}

type inlineIf struct{ test, then, otherwise expr }

var noElse = &value.Undefined{Lenient: true, Explain: func() string { return "an inline if was false and has no else" }}

func (e *inlineIf) eval(f *frame) (value.Value, error) {
	switch holds, err := f.truth(e.test); {
	case err != nil:
		return nil, err
	case holds:
		return e.then.eval(f)
	case e.otherwise == nil:
		return noElse, nil
	}
	return e.otherwise.eval(f)
}

// logical is `or` when it stops at true, and `and` when it stops at false.
type logical struct {
	left, right expr
	stopsAt     bool
}

func (e *logical) eval(f *frame) (value.Value, error) {
	left, err := f.defined(e.left)
	if err != nil || value.Truth(left) == e.stopsAt {
		return left, err
	}
	return e.right.eval(f)
}

type negation struct{ operand expr }

func (e *negation) eval(f *frame) (value.Value, error) {
	holds, err := f.truth(e.operand)
	return !holds, err
}

type sign struct {
	negative bool
	operand  expr
}

func (e *sign) eval(f *frame) (value.Value, error) {
	v, err := e.operand.eval(f)
	if err != nil {
		return nil, err
	}
	factor := 1
	if e.negative {
		factor = -1
	}
	switch v.(type) {
	case bool, int, *big.Int, float64, py.Operand:
		return py.Operate("*", v, factor)
	}
	return nil, cmp.Or(present(v), fmt.Errorf("bad operand type for a sign: '%s'", value.TypeName(v)))
}

type arithmetic struct {
	op          string
	left, right expr
}

func (e *arithmetic) eval(f *frame) (value.Value, error) {
	left, err := e.left.eval(f)
	if err != nil {
		return nil, err
	}
	right, err := e.right.eval(f)
	if err = cmp.Or(err, present(left)); err != nil {
		return nil, err
	}
	leftText, isText := value.AsString(left)
	if isText && e.op == "%" {
		err = deep.Defined(right)
	} else {
		err = present(right)
	}
	if err != nil {
		return nil, err
	}
	if rightText, ok := value.AsString(right); ok && isText && e.op == "+" && leftText != "" && rightText != "" {
		return f.concatenate([]value.Value{left, right})
	}
	budget := f.host.Budget()
	if list, ok := left.(*value.List); ok && e.op == "+" { // templates grow lists so, and it looks at no item
		other, _ := right.(*value.List)
		if err := budget.Expect((list.Len() + other.Len()) * slotSize); err != nil {
			return nil, err
		}
		sum, err := py.Operate(e.op, list, right)
		length, _ := py.Len(sum)
		return sum, cmp.Or(err, budget.take(length*slotSize))
	}
	if err = budget.Read(left, right); err == nil && e.op == "*" {
		err = budget.Expect(2 * repeatedSize(left, right))
	}
	if err != nil {
		return nil, err
	}
	return f.made(py.Operate(e.op, left, right))
}

type concatenation struct{ parts []expr }

func (e *concatenation) eval(f *frame) (value.Value, error) {
	parts := make([]value.Value, 0, 8)
	for _, part := range e.parts {
		v, err := f.defined(part)
		if err != nil {
			return nil, err
		}
		parts = append(parts, v)
	}
	return f.concatenate(parts)
}

func (f *frame) concatenate(parts []value.Value) (value.Value, error) {
	length := 0
	for _, part := range parts {
		text, _ := value.AsString(part)
		length += len(text)
	}
	if err := cmp.Or(f.inspecting(parts...), f.host.Budget().Expect(2*min(length, limit.RenderedBytes.Max()))); err != nil {
		return nil, err
	}
	text, err := join("", parts)
	if f.template.lazy { // where only a string that is written whole can be a template
		text = taint.Disarm(text)
	}
	return f.made(text, err)
}

// join prints the parts with separator between them, keeping track of who wrote
// each character. Unsafe text counts as data beside an author's tag, so that the
// tag still works where the result is the argument of a lookup.
func join(separator value.Value, parts []value.Value) (value.Value, error) {
	var traits trait.Traits
	for _, part := range parts {
		traits |= deep.TraitsOf(part)
	}
	var text taint.TextBuilder
	for i, part := range parts {
		if i > 0 {
			text.Write(separator)
		}
		if traits&trait.HasTemplate != 0 && deep.TraitsOf(part)&trait.HasUnsafe != 0 {
			part = taint.Demote(taint.Printed(part))
		}
		if err := write(&text, part); err != nil {
			return nil, err
		}
	}
	return text.Exact(), nil
}

// A comparison is a chain such as a < b <= c.
type comparison struct {
	first expr
	links []link
}

type link struct {
	op      string
	operand expr
}

func (e *comparison) eval(f *frame) (value.Value, error) {
	left, err := e.first.eval(f)
	if err != nil {
		return nil, err
	}
	for _, l := range e.links {
		right, err := l.operand.eval(f)
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(f.host.Budget().Read(left, scanned(l.op, right)), f.comparing(l.op, left, scanned(l.op, right))); err != nil {
			return nil, err
		}
		if holds, err := compare(l.op, left, right); err != nil || !holds {
			return false, err
		}
		left = right
	}
	return true, nil
}

// scanned returns the right operand, unless op only looks up a key in it.
func scanned(op string, right value.Value) value.Value {
	if _, isMap := right.(*value.Map); isMap && (op == "in" || op == "not in") {
		return nil
	}
	return right
}

func compare(op string, left, right value.Value) (bool, error) {
	switch op {
	case "==", "!=":
		equal := value.Equal(left, right)
		return equal == (op == "=="), cmp.Or(value.Defined(left), value.Defined(right))
	case "in", "not in":
		found, err := py.Contains(right, left)
		return found == (op == "in"), err
	}
	order, err := py.Compare(left, right)
	if err != nil || isNaN(left) || isNaN(right) {
		return false, err
	}
	switch op {
	case "<":
		return order < 0, nil
	case "<=":
		return order <= 0, nil
	case ">":
		return order > 0, nil
	}
	return order >= 0, nil
}

func isNaN(v value.Value) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}
