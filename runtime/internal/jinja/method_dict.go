package jinja

import (
	"maps"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func newDictMethods() (ofMapping, ofDict methodTable) {
	ofMapping = containerMethods()
	ofMapping["get"] = takes("key default?", func(c *invocation) value.Value {
		if v, found, err := itemOf(c.self, c.key()); c.check(err) && found {
			return v
		}
		return c.arg(1)
	})
	ofMapping["keys"] = takes("", func(c *invocation) value.Value { return &dictView{"dict_keys", c.items(c.self)} })
	ofMapping["values"] = viewer("dict_values", func(_, v value.Value) value.Value { return v })
	ofMapping["items"] = viewer("dict_items", func(key, v value.Value) value.Value { return value.NewTuple(key, v) })
	ofMapping["copy"] = takes("", func(c *invocation) value.Value { return c.dict().Clone() })

	ofDict = methodTable{
		"fromkeys":   takes("iterable value?", fromKeys),
		"update":     takesAnything(func(c *invocation) value.Value { c.fill(c.dict()); return nil }).changing(),
		"pop":        takes("key default?", popKey).changing(),
		"popitem":    takes("", popLastEntry).changing(),
		"setdefault": takes("key default?", setDefault).changing(),
		"clear":      takes("", func(c *invocation) value.Value { *c.dict() = value.Map{}; return nil }).changing(),

		"__setitem__": takes("key value", func(c *invocation) value.Value { c.set(c.dict(), c.args[0], c.args[1]); return nil }).changing(),
		"__delitem__": takes("key", func(c *invocation) value.Value { popKey(c); return nil }).changing(),
	}
	maps.Copy(ofDict, ofMapping)
	return ofMapping, ofDict
}

// dict returns the receiver, or all the entries of one that is a value.Mapping.
func (c *invocation) dict() *value.Map {
	m, _ := c.checked(Unroll(c.self)).(*value.Map)
	return m
}

func (c *invocation) key() value.Value {
	c.check(py.CheckKey(c.args[0]))
	return c.args[0]
}

func (c *invocation) set(m *value.Map, key, v value.Value) {
	if c.check(py.CheckKey(key)) && c.check(limit.SequenceLength.Check(m.Len())) {
		m.Set(key, v)
	}
}

// fill sets the entries that the arguments of dict() or update() give.
func (c *invocation) fill(m *value.Map) *value.Map {
	if len(c.args) > 1 {
		c.failf("got %d arguments, want at most 1", len(c.args))
	}
	if len(c.args) == 1 {
		source := c.checked(Unroll(c.args[0]))
		if other, ok := source.(*value.Map); ok {
			m.Update(other)
		} else {
			c.fillFromPairs(m, c.items(source))
		}
	}
	m.Update(c.keywords)
	return m
}

func (c *invocation) fillFromPairs(m *value.Map, pairs []value.Value) {
	for i, item := range pairs {
		pair := c.items(item)
		if len(pair) != 2 {
			c.failf("item %d has length %d, want a key and a value", i, len(pair))
			return
		}
		c.set(m, pair[0], pair[1])
	}
}

func fromKeys(c *invocation) value.Value {
	m := value.NewMap(0)
	for _, key := range c.items(c.args[0]) {
		c.set(m, key, c.arg(1))
	}
	return m
}

func popKey(c *invocation) value.Value {
	v, found := c.dict().Lookup(c.key())
	switch {
	case found:
		c.dict().Delete(c.args[0])
		return v
	case c.has(1):
		return c.args[1]
	}
	return c.noSuchKey()
}

func popLastEntry(c *invocation) value.Value {
	m := c.dict()
	if m.Len() == 0 {
		return c.lacks("the dict is empty")
	}
	key, v := m.At(m.Len() - 1)
	m.Delete(key)
	return value.NewTuple(key, v)
}

func setDefault(c *invocation) value.Value {
	if v, found := c.dict().Lookup(c.key()); found {
		return v
	}
	c.set(c.dict(), c.args[0], c.arg(1))
	return c.arg(1)
}

func viewer(typeName string, item func(key, v value.Value) value.Value) *method {
	return takes("", func(c *invocation) value.Value {
		m := c.dict()
		view := &dictView{typeName, make([]value.Value, 0, m.Len())}
		for key, v := range m.All() {
			view.items = append(view.items, item(key, v))
		}
		return view
	})
}

// A dictView is what keys, values and items return.
type dictView struct {
	typeName string
	items    []value.Value
}

// TypeName implements value.Object.
func (v *dictView) TypeName() string { return v.typeName }

// Repr implements value.Object.
func (v *dictView) Repr() string {
	if deep.CheckDepth(v) != nil {
		return "..."
	}
	return v.typeName + "(" + value.Repr(value.NewList(v.items...)) + ")"
}

// Items implements value.Iterable.
func (v *dictView) Items() ([]value.Value, error) { return v.items, nil }

// Held implements deep.Holder.
func (v *dictView) Held() []value.Value { return v.items }

func (v *dictView) isSet() bool { return v.typeName != "dict_values" }

// Equal compares keys or items as sets.
func (v *dictView) Equal(other value.Value) bool {
	o, ok := other.(*dictView)
	return ok && v.isSet() && o.isSet() && len(v.items) == len(o.items) && deep.CheckDepth(v) == nil && len(without(v.items, o.items)) == 0
}

// Operate implements py.Operand. A difference, which in Python is a set, is a list.
func (v *dictView) Operate(op string, other value.Value, reversed bool) (value.Value, bool, error) {
	if op != "-" || !v.isSet() {
		return nil, false, nil
	}
	left := v.items
	right, err := py.Iterate(other)
	if reversed {
		left, right = right, left
	}
	return value.NewList(without(left, right)...), true, err
}

func without(items, unwanted []value.Value) []value.Value {
	index := value.NewMap(len(unwanted))
	for _, item := range unwanted {
		index.Set(item, nil)
	}
	return slices.DeleteFunc(slices.Clone(items), func(item value.Value) bool {
		_, found := index.Lookup(item)
		return found
	})
}

// Unroll turns a range or a view of a dict into a list, and a value.Mapping into
// a dict. Other values are returned as they are.
func Unroll(v value.Value) (value.Value, error) { return unroll(v, 0) }

func unroll(v value.Value, depth int) (value.Value, error) {
	switch o := v.(type) {
	case *integerRange, *dictView:
		items, err := py.Iterate(o)
		return value.NewList(slices.Clone(items)...), err
	case value.Mapping:
		if err := limit.DataDepth.Check(depth); err != nil {
			return nil, err
		}
		keys, err := o.Items()
		m := value.NewMap(len(keys))
		for i := 0; i < len(keys) && err == nil; i++ {
			var item value.Value
			if item, _, err = o.Lookup(keys[i]); err == nil {
				item, err = unroll(item, depth+1)
			}
			m.Set(keys[i], item)
		}
		return m, err
	}
	return v, nil
}
