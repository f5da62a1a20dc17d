package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

type attribute struct {
	object expr
	name   string
}

func (e *attribute) eval(f *frame) (value.Value, error) {
	if f.template.lazy {
		return f.evalPath(e)
	}
	object, err := e.object.eval(f)
	if err != nil {
		return nil, err
	}
	v, err := Attr(object, e.name)
	if isContainer(object) {
		return v, err
	}
	return f.ownPart(object, e.name, v), err
}

type subscript struct{ object, key expr }

func (e *subscript) eval(f *frame) (value.Value, error) {
	if f.template.lazy {
		return f.evalPath(e)
	}
	object, err := e.object.eval(f)
	if err != nil {
		return nil, err
	}
	key, err := e.key.eval(f)
	if err != nil {
		return nil, err
	}
	v, err := Item(object, key)
	if isContainer(object) {
		return v, err
	}
	return f.ownPart(object, key, v), err
}

// Attr is object.name: an attribute, or else an item. What is missing is undefined.
func Attr(object value.Value, name string) (value.Value, error) {
	if v, ok, err := attributeOf(object, name); ok || err != nil {
		return v, err
	}
	if m, ok := object.(*value.Map); ok { // spares boxing the name
		if v, ok := m.Get(name); ok {
			return v, nil
		}
	} else if v, ok, err := itemOf(object, name); ok || err != nil {
		return v, err
	}
	return missing(object, name), nil
}

// Item is object[key]: an item, or else an attribute. What is missing is undefined.
func Item(object, key value.Value) (value.Value, error) {
	if v, ok, err := itemOf(object, key); ok || err != nil {
		return v, err
	}
	if name, ok := value.AsString(key); ok {
		if v, ok, err := attributeOf(object, name); ok || err != nil {
			return v, err
		}
	}
	return missing(object, key), nil
}

func attributeOf(object value.Value, name string) (value.Value, bool, error) {
	switch o := object.(type) {
	case *value.Undefined:
		return chain(o)
	case *value.List:
		if v, ok := py.Field(o, name); ok {
			return v, true, nil
		}
	case *loop:
		return o.attribute(name)
	case py.HasAttrs:
		if v, ok := o.Attr(name); ok {
			return v, true, nil
		}
	}
	m := methodsOf(object)[name]
	if m == nil {
		return nil, false, nil
	}
	bound := &boundMethod{method: m, name: name, self: object}
	if m.property {
		v, err := bound.Call(nil, nil)
		return v, true, err
	}
	return bound, true, nil
}

// chain lets a.b.c be undefined for the reason that a is.
func chain(u *value.Undefined) (value.Value, bool, error) {
	if u.Lenient {
		return nil, false, u.Err()
	}
	return u, true, nil
}

func itemOf(object, key value.Value) (value.Value, bool, error) {
	switch o := object.(type) {
	case *value.Undefined:
		return chain(o)
	case *value.Map:
		v, ok := o.Lookup(key)
		return v, ok, value.Defined(key)
	case value.Mapping:
		if err := value.Defined(key); err != nil {
			return nil, false, err
		}
		return o.Lookup(key)
	}
	index, ok := value.AsInt(key)
	if !ok {
		return nil, false, nil
	}
	s, ok, err := sequenceOf(object)
	if !ok {
		return nil, false, err
	}
	if index < 0 {
		index += s.length
	}
	if index < 0 || index >= s.length {
		return nil, false, nil
	}
	return s.item(object, index), true, nil
}

// missing returns the undefined value of object[key]. An undefined key explains itself.
func missing(object, key value.Value) value.Value {
	if u, ok := key.(*value.Undefined); ok && !u.Lenient {
		return u
	}
	return &value.Undefined{Explain: func() string {
		owner := value.TypeName(object) + " object"
		if object == nil {
			owner = "None"
		}
		name, ok := value.AsString(key)
		if taint.OriginOf(key) == trait.Secret {
			return fmt.Sprintf("'%s' has no attribute by that name, which is secret", owner)
		}
		if !ok {
			return fmt.Sprintf("%s has no element %s", owner, describeKey(key))
		}
		return fmt.Sprintf("'%s' has no attribute %s%s", owner, describeKey(key), spell.Hint(name, namesIn(object)))
	}}
}

// describeKey shows a key in a message, unless it is more than a name or a number.
func describeKey(key value.Value) string {
	const longest = 100
	if text := value.Repr(key); !isContainer(key) && len(text) <= longest {
		return text
	}
	return "of that " + value.TypeName(key)
}

func namesIn(object value.Value) []string {
	var keys []value.Value
	switch o := object.(type) {
	case *value.Map:
		keys = o.Keys()
	case *namespace:
		keys = o.fields.Keys()
	case *module:
		keys = o.exports.Keys()
	case value.Mapping:
		keys, _ = o.Items()
	}
	var names []string
	for _, key := range keys {
		names = append(names, value.Str(key))
	}
	if names == nil {
		for name := range methodsOf(object) {
			names = append(names, name)
		}
	}
	return names
}

// A sequence is a value that can be indexed by position, made ready for that.
type sequence struct {
	length int
	items  []value.Value // of a list, or of an object that acts as one
}

func sequenceOf(object value.Value) (s sequence, ok bool, err error) {
	switch o := object.(type) {
	case *value.List:
		return sequence{o.Len(), o.Items()}, true, nil
	case string, value.Text, value.Bytes, *integerRange:
		s.length, err = py.Len(o)
		return s, true, err
	case *dictView, value.Mapping:
	case value.Iterable:
		s.items, err = o.Items()
		s.length = len(s.items)
		return s, err == nil, err
	}
	return s, false, nil
}

func (s sequence) item(object value.Value, index int) value.Value {
	switch o := object.(type) {
	case string, value.Text:
		return substring(object, index, 1)
	case value.Bytes:
		return int(o[index])
	case *integerRange:
		return o.start + index*o.step
	}
	return s.items[index]
}

func (s sequence) slice(object value.Value, r integerRange) value.Value {
	switch o := object.(type) {
	case string, value.Text:
		if r.step == 1 {
			return substring(object, r.start, r.Len())
		}
		return taint.Derive(string(pick([]rune(value.Str(o)), r)), o)
	case value.Bytes:
		return value.Bytes(pick([]byte(o), r))
	case *integerRange:
		step := cmp.Or(o.step*r.step, r.step) // not zero, even on overflow
		return &integerRange{o.start + r.start*o.step, o.start + r.stop*o.step, step}
	case *value.List:
		if !o.IsTuple() {
			return value.NewList(pick(s.items, r)...)
		}
	}
	return value.NewTuple(pick(s.items, r)...)
}

func pick[T any](items []T, r integerRange) []T {
	picked := make([]T, r.Len())
	for i := range picked {
		picked[i] = items[r.start+i*r.step]
	}
	return picked
}

// substring returns count characters of a string or a Text, each with its taint.
func substring(text value.Value, first, count int) value.Value {
	s := value.Str(text)
	start := byteOffset(s, first)
	end := start + byteOffset(s[start:], count)
	if t, ok := text.(value.Text); ok {
		return taint.Cut(t, start, end)
	}
	return s[start:end]
}

// byteOffset returns where the character at index starts, or len(s).
func byteOffset(s string, index int) int {
	for offset := range s {
		if index == 0 {
			return offset
		}
		index--
	}
	return len(s)
}

type slicing struct {
	object expr
	bounds [3]expr // start, stop and step; nil when left out
}

func (e *slicing) eval(f *frame) (value.Value, error) {
	object, err := e.object.eval(f)
	if err != nil {
		return nil, err
	}
	var bounds [3]value.Value
	for i, bound := range e.bounds {
		if bound == nil {
			continue
		}
		if bounds[i], err = bound.eval(f); err != nil {
			return nil, err
		}
	}
	if u, ok := object.(*value.Undefined); ok {
		v, _, err := chain(u)
		return v, err
	}
	s, ok, err := sequenceOf(object)
	if !ok {
		return nil, cmp.Or(err, fmt.Errorf("'%s' object cannot be sliced", value.TypeName(object)))
	}
	r, err := sliceIndexes(bounds[0], bounds[1], bounds[2], s.length)
	if err != nil {
		return nil, err
	}
	return f.made(s.slice(object, r), nil)
}

// sliceIndexes is Python's slice(start, stop, step).indices(length).
func sliceIndexes(start, stop, step value.Value, length int) (r integerRange, err error) {
	if r.step, err = sliceBound(step, 1); err != nil {
		return r, err
	}
	if r.step == 0 {
		return r, errors.New("slice step cannot be zero")
	}
	lowest, highest := 0, length
	from, to := math.MinInt, math.MaxInt
	if r.step < 0 {
		lowest, highest, from, to = -1, length-1, to, from
	}
	clamp := func(bound value.Value, fallback int) int {
		n, boundErr := sliceBound(bound, fallback)
		if err = cmp.Or(err, boundErr); n < 0 {
			n += length
		}
		return min(max(n, lowest), highest)
	}
	r.start, r.stop = clamp(start, from), clamp(stop, to)
	return r, err
}

func sliceBound(v value.Value, fallback int) (int, error) {
	if n, ok := value.AsInt(v); ok {
		return n, nil
	}
	switch v := v.(type) {
	case nil:
		return fallback, nil
	case *big.Int:
		return v.Sign() * math.MaxInt, nil
	}
	return 0, cmp.Or(present(v), fmt.Errorf("slice indices must be integers or None, not %s", value.TypeName(v)))
}
