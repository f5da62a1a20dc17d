// Package jmespath evaluates JMESPath queries on playbook values, as Python's
// jmespath library does.
//
// go-jmespath works only on Go's unordered maps and float64, so it would shuffle
// keys, turn integers to floats and lose taint. It also refuses what playbooks
// commonly write: text in backticks without quotes, and < between texts.
package jmespath

import (
	"cmp"
	"fmt"
	"math/big"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Search applies query, which must be text, to data. What it selects keeps its
// taint, and text that the query itself supplies gets the query's.
func Search(query, data value.Value) (value.Value, error) {
	source, ok := value.AsString(query)
	if !ok {
		return nil, fmt.Errorf("the query must be text, not %s", value.TypeName(query))
	}
	root, err := parse(source)
	if err != nil {
		return nil, err
	}
	s := &search{query: query}
	result := s.eval(root, data)
	return result, s.err
}

// A search is one evaluation. After its first error, everything evaluates to null.
type search struct {
	query value.Value
	steps int
	err   error
}

// A node is a compiled expression.
type node func(s *search, current value.Value) value.Value

func (s *search) check(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *search) eval(n node, current value.Value) value.Value {
	s.steps++
	if s.check(cmp.Or(limit.TemplateSteps.Check(s.steps), value.Defined(current))); s.err != nil {
		return nil
	}
	return n(s, current)
}

func asArray(v value.Value) ([]value.Value, bool) {
	l, ok := v.(*value.List)
	return l.Items(), ok && !l.IsTuple()
}

// asObject returns nil for what is not an object.
func (s *search) asObject(v value.Value) *value.Map {
	lazy, ok := v.(value.Mapping)
	if !ok {
		m, _ := v.(*value.Map)
		return m
	}
	keys, err := lazy.Items()
	s.check(err)
	m := value.NewMap(len(keys))
	for _, key := range keys {
		m.Set(key, s.member(lazy, key))
	}
	return m
}

func (s *search) member(object, key value.Value) (item value.Value) {
	switch object := object.(type) {
	case *value.Map:
		item, _ = object.Lookup(key)
	case value.Mapping:
		var err error
		item, _, err = object.Lookup(key)
		s.check(err)
	}
	return item
}

// isTrue differs from Python's truth in that every number is true.
func isTrue(v value.Value) bool { return typeOf(v) == "number" || value.Truth(v) }

func equal(a, b value.Value) bool { return typeOf(a) == typeOf(b) && value.Equal(a, b) }

func typeOf(v value.Value) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case int, *big.Int, float64:
		return "number"
	case string, value.Text:
		return "string"
	case *value.Map, value.Mapping:
		return "object"
	case node:
		return "expression"
	}
	if _, ok := asArray(v); ok {
		return "array"
	}
	return value.TypeName(v)
}
