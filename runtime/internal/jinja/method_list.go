package jinja

import (
	"maps"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// containerMethods returns the only dunder methods that templates can reach on
// a value that cannot be changed.
func containerMethods() methodTable {
	return methodTable{
		"__len__":      takes("", func(c *invocation) value.Value { return c.checked(py.Len(c.self)) }),
		"__contains__": takes("item", func(c *invocation) value.Value { return c.checked(py.Contains(c.self, c.args[0])) }),
		"__getitem__": takes("key", func(c *invocation) value.Value {
			v, found, err := itemOf(c.self, c.args[0])
			if c.check(err) && !found {
				return c.noSuchKey()
			}
			return v
		}),
	}
}

func (c *invocation) noSuchKey() value.Value {
	return c.lacks("the %s has no key %s", value.TypeName(c.self), describeKey(c.args[0]))
}

func newSequenceMethods() (ofTuple, ofList methodTable) {
	ofTuple = containerMethods()
	ofTuple["count"] = takes("value", countItems)
	ofTuple["index"] = takes("value start? stop?", indexOfItem)
	ofList = methodTable{
		"copy": takes("", func(c *invocation) value.Value { return c.list().Clone() }),
		"pop":  takes("index?", popItem).changing(),

		"append":  listEditor("object", func(c *invocation, items []value.Value) []value.Value { return append(items, c.args[0]) }),
		"extend":  listEditor("iterable", func(c *invocation, items []value.Value) []value.Value { return append(items, c.items(c.args[0])...) }),
		"clear":   listEditor("", func(*invocation, []value.Value) []value.Value { return nil }),
		"insert":  listEditor("index object", insertItem),
		"remove":  listEditor("value", removeItem),
		"reverse": listEditor("", func(_ *invocation, items []value.Value) []value.Value { slices.Reverse(items); return items }),
		"sort":    listEditor("key? reverse?", sortItems).named(),

		"__delitem__": takes("index", func(c *invocation) value.Value { popItem(c); return nil }).changing(),
		"__setitem__": listEditor("index value", func(c *invocation, items []value.Value) []value.Value {
			if i, ok := c.position(); ok {
				items[i] = c.args[1]
			}
			return items
		}),
	}
	maps.Copy(ofList, ofTuple)
	return ofTuple, ofList
}

func (c *invocation) list() *value.List {
	list, _ := c.self.(*value.List)
	return list
}

// listEditor makes a method that replaces a list's items and returns None.
func listEditor(parameters string, edit func(c *invocation, items []value.Value) []value.Value) *method {
	return takes(parameters, func(c *invocation) value.Value {
		if items := edit(c, c.list().Items()); c.check(limit.SequenceLength.Check(len(items))) {
			c.list().SetItems(items)
		}
		return nil
	}).changing()
}

// position reads the first argument as the index of an item. It defaults to the last.
func (c *invocation) position() (int, bool) {
	i, length := c.integer(0, -1), c.list().Len()
	if i < 0 {
		i += length
	}
	if i < 0 || i >= length {
		c.lacks("index out of range for a list of %d", length)
	}
	return i, c.err == nil
}

func (c *invocation) isWanted(item value.Value) bool {
	return c.check(value.Defined(c.args[0])) && value.Equal(item, c.args[0])
}

func countItems(c *invocation) value.Value {
	count := 0
	for _, item := range c.items(c.self) {
		if c.isWanted(item) {
			count++
		}
	}
	return count
}

func indexOfItem(c *invocation) value.Value {
	items := c.items(c.self)
	r, err := sliceIndexes(c.arg(1), c.arg(2), nil, len(items))
	for i := r.start; c.check(err) && i < r.stop; i++ {
		if c.isWanted(items[i]) {
			return i
		}
	}
	return c.failf("the value is not in the %s", value.TypeName(c.self))
}

func popItem(c *invocation) value.Value {
	i, ok := c.position()
	if !ok {
		return nil
	}
	items := c.list().Items()
	item := items[i]
	c.list().SetItems(slices.Delete(items, i, i+1))
	return item
}

func insertItem(c *invocation, items []value.Value) []value.Value {
	r, err := sliceIndexes(c.integer(0, 0), nil, nil, len(items))
	c.check(err)
	return slices.Insert(items, r.start, c.args[1])
}

func removeItem(c *invocation, items []value.Value) []value.Value {
	i, ok := indexOfItem(c).(int)
	if !ok {
		return items
	}
	return slices.Delete(items, i, i+1)
}

func sortItems(c *invocation, items []value.Value) []value.Value {
	type keyed struct{ key, item value.Value }
	keyOf, ok := c.arg(0).(py.Callable)
	if !ok && c.arg(0) != nil {
		c.mistyped(0, "a function")
	}
	pairs := make([]keyed, len(items))
	for i, item := range items {
		if pairs[i] = (keyed{item, item}); ok && c.err == nil {
			pairs[i].key = c.checked(keyOf.Call([]value.Value{item}, nil))
		}
	}
	reverse := c.flag(1)
	slices.SortStableFunc(pairs, func(a, b keyed) int {
		order, err := py.Compare(a.key, b.key)
		if c.check(err); reverse {
			return -order
		}
		return order
	})
	for i, pair := range pairs {
		items[i] = pair.item
	}
	return items
}
