package py

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Iterate returns what a Python loop over v would see, for reading only.
func Iterate(v value.Value) ([]value.Value, error) {
	switch c := v.(type) {
	case *value.List:
		return c.Items(), nil
	case *value.Map:
		return c.Keys(), nil
	case string, value.Text:
		s, _ := value.AsString(v)
		count := utf8.RuneCountInString(s)
		if err := limit.SequenceLength.Check(count); err != nil {
			return nil, err
		}
		characters := make([]value.Value, 0, count)
		for _, r := range s {
			characters = append(characters, string(r))
		}
		return Iterate(taint.Derive(value.NewList(characters...), v))
	case value.Bytes:
		if err := limit.SequenceLength.Check(len(c)); err != nil {
			return nil, err
		}
		octets := make([]value.Value, len(c))
		for i := range octets {
			octets[i] = int(c[i])
		}
		return octets, nil
	case *value.Undefined:
		return nil, value.Defined(c)
	case value.Iterable:
		return c.Items()
	}
	return nil, fmt.Errorf("'%s' object is not iterable", value.TypeName(v))
}

// Len is Python's len.
func Len(v value.Value) (int, error) {
	if s, ok := value.AsString(v); ok {
		return utf8.RuneCountInString(s), nil
	}
	switch c := v.(type) {
	case interface{ Len() int }:
		return c.Len(), nil
	case value.Bytes:
		return len(c), nil
	case value.Iterable, *value.Undefined:
		items, err := Iterate(c)
		return len(items), err
	}
	return 0, fmt.Errorf("object of type '%s' has no len()", value.TypeName(v))
}

// Contains is Python's `item in container`.
func Contains(container, item value.Value) (bool, error) {
	if s, ok := value.AsString(container); ok {
		part, ok := value.AsString(item)
		if !ok {
			return false, cmp.Or(value.Defined(item), fmt.Errorf("'in <string>' requires string as left operand, not %s", value.TypeName(item)))
		}
		return strings.Contains(s, part), nil
	}
	switch c := container.(type) {
	case *value.Map:
		_, found := c.Lookup(item)
		return found, CheckKey(item)
	case interface {
		Contains(item value.Value) (bool, error)
	}:
		return c.Contains(item)
	case value.Bytes:
		if part, ok := item.(value.Bytes); ok {
			return strings.Contains(string(c), string(part)), nil
		}
	}
	items, err := Iterate(container)
	if err != nil || len(items) == 0 {
		return false, err
	}
	return slices.ContainsFunc(items, func(other value.Value) bool { return value.Equal(item, other) }), value.Defined(item)
}

// CheckKey returns an error for a value that Python would not take as a dict key.
func CheckKey(key value.Value) error {
	switch k := key.(type) {
	case *value.List:
		if k.IsTuple() {
			if err := deep.CheckDepth(k); err != nil {
				return err
			}
			for _, item := range k.Items() {
				if err := CheckKey(item); err != nil {
					return err
				}
			}
			return nil
		}
	case *value.Map:
	default:
		return value.Defined(key)
	}
	return fmt.Errorf("unhashable type: '%s'", value.TypeName(key))
}
