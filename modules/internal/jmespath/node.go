package jmespath

import (
	"cmp"
	"errors"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func identity(_ *search, current value.Value) value.Value { return current }

func literal(v value.Value) node {
	return func(s *search, _ value.Value) value.Value { return taint.Derive(v, s.query) }
}

func field(name value.Value) node {
	return func(s *search, current value.Value) value.Value { return s.member(current, name) }
}

func pipe(left, right node) node {
	return func(s *search, current value.Value) value.Value { return s.eval(right, s.eval(left, current)) }
}

// ofArray makes a node that gives null for anything but an array.
func ofArray(f func(s *search, items []value.Value) value.Value) node {
	return func(s *search, current value.Value) value.Value {
		if items, ok := asArray(current); ok {
			return f(s, items)
		}
		return nil
	}
}

func index(at int) node {
	return ofArray(func(_ *search, items []value.Value) value.Value {
		if at < -len(items) || at >= len(items) {
			return nil
		}
		return items[(at+len(items))%len(items)]
	})
}

// slice takes Python's bounds, of which any may be nil.
func slice(start, stop, stride *int) node {
	return ofArray(func(s *search, items []value.Value) value.Value {
		step, low, high := *cmp.Or(stride, new(1)), 0, len(items)
		bound := func(given *int, absent int) int {
			if given == nil {
				return absent
			}
			if *given < 0 {
				return max(*given+len(items), low)
			}
			return min(*given, high)
		}
		taken := value.NewList()
		switch {
		case step > 0:
			for i := bound(start, low); i < bound(stop, high); i += step {
				taken.Append(items[i])
			}
		case step < 0:
			low, high = low-1, high-1
			for i := bound(start, high); i > bound(stop, low); i += step {
				taken.Append(items[i])
			}
		default:
			s.check(errors.New("a slice's step must not be zero"))
		}
		return taken
	})
}

// project applies each to the items that pass condition, which may be nil, and drops nulls.
func project(condition, each node) node {
	return ofArray(func(s *search, items []value.Value) value.Value {
		results := value.NewList()
		for _, item := range items {
			if condition != nil && !isTrue(s.eval(condition, item)) {
				continue
			}
			if result := s.eval(each, item); result != nil {
				results.Append(result)
			}
		}
		return results
	})
}

var flatten = ofArray(func(s *search, items []value.Value) value.Value {
	flat := value.NewList()
	for i := 0; i < len(items) && s.err == nil; i++ {
		inner, ok := asArray(items[i])
		if !ok {
			inner = items[i : i+1]
		}
		s.check(limit.SequenceLength.Check(flat.Len() + len(inner)))
		flat.Append(inner...)
	}
	return flat
})

func objectValues(s *search, current value.Value) value.Value {
	object := s.asObject(current)
	if object == nil {
		return nil
	}
	values := value.NewList()
	for _, item := range object.All() {
		values.Append(item)
	}
	return values
}

// multiSelect builds an object of the results, or an array when keys is nil.
func multiSelect(keys []string, parts []node) node {
	return func(s *search, current value.Value) value.Value {
		if current == nil {
			return nil
		}
		results := s.evalAll(parts, current)
		if keys == nil {
			return value.NewList(results...)
		}
		object := value.NewMap(len(keys))
		for i, key := range keys {
			object.Set(taint.Derive(key, s.query), results[i])
		}
		return object
	}
}

func (s *search) evalAll(nodes []node, current value.Value) []value.Value {
	results := make([]value.Value, len(nodes))
	for i, n := range nodes {
		results[i] = s.eval(n, current)
	}
	return results
}

// shortCircuit is || when decisive is true, and && when it is false.
func shortCircuit(decisive bool, left, right node) node {
	return func(s *search, current value.Value) value.Value {
		if result := s.eval(left, current); isTrue(result) == decisive {
			return result
		}
		return s.eval(right, current)
	}
}

func comparison(operator string, left, right node) node {
	return func(s *search, current value.Value) value.Value {
		a, b := s.eval(left, current), s.eval(right, current)
		if operator == "==" || operator == "!=" {
			return equal(a, b) == (operator == "==")
		}
		if !isOrdered(a) || !isOrdered(b) {
			return nil
		}
		return strings.Contains(operator, [...]string{"<", "=", ">"}[s.compare(a, b)+1])
	}
}

func isOrdered(v value.Value) bool { return typeOf(v) == "number" || typeOf(v) == "string" }

func (s *search) compare(a, b value.Value) int {
	order, err := py.Compare(a, b)
	s.check(err)
	return order
}
