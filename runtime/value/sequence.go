package value

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/runtime/limit"
)

// Iterate returns what a Python loop over v would see, for reading only.
func Iterate(v Value) ([]Value, error) {
	switch c := v.(type) {
	case *List:
		return c.Items(), nil
	case *Map:
		return c.Keys(), nil
	case string, Text:
		s, _ := AsString(v)
		count := utf8.RuneCountInString(s)
		if err := limit.SequenceLength.Check(count); err != nil {
			return nil, err
		}
		characters := make([]Value, 0, count)
		for _, r := range s {
			characters = append(characters, string(r))
		}
		return Iterate(Derive(NewList(characters...), v))
	case Bytes:
		if err := limit.SequenceLength.Check(len(c)); err != nil {
			return nil, err
		}
		octets := make([]Value, len(c))
		for i := range octets {
			octets[i] = int(c[i])
		}
		return octets, nil
	case *Undefined:
		return nil, Defined(c)
	case Iterable:
		return c.Items()
	}
	return nil, fmt.Errorf("'%s' object is not iterable", TypeName(v))
}

// Len is Python's len.
func Len(v Value) (int, error) {
	if s, ok := AsString(v); ok {
		return utf8.RuneCountInString(s), nil
	}
	switch c := v.(type) {
	case interface{ Len() int }:
		return c.Len(), nil
	case Bytes:
		return len(c), nil
	case Iterable, *Undefined:
		items, err := Iterate(c)
		return len(items), err
	}
	return 0, fmt.Errorf("object of type '%s' has no len()", TypeName(v))
}

// Contains is Python's `item in container`.
func Contains(container, item Value) (bool, error) {
	if s, ok := AsString(container); ok {
		part, ok := AsString(item)
		if !ok {
			return false, cmp.Or(Defined(item), fmt.Errorf("'in <string>' requires string as left operand, not %s", TypeName(item)))
		}
		return strings.Contains(s, part), nil
	}
	switch c := container.(type) {
	case *Map:
		_, found := c.Lookup(item)
		return found, CheckKey(item)
	case interface {
		Contains(item Value) (bool, error)
	}:
		return c.Contains(item)
	case Bytes:
		if part, ok := item.(Bytes); ok {
			return strings.Contains(string(c), string(part)), nil
		}
	}
	items, err := Iterate(container)
	if err != nil || len(items) == 0 {
		return false, err
	}
	return slices.ContainsFunc(items, func(other Value) bool { return Equal(item, other) }), Defined(item)
}

// CheckKey returns an error for a value that Python would not take as a dict key.
func CheckKey(key Value) error {
	switch k := key.(type) {
	case *List:
		if k.IsTuple() {
			if err := CheckDepth(k); err != nil {
				return err
			}
			for _, item := range k.items {
				if err := CheckKey(item); err != nil {
					return err
				}
			}
			return nil
		}
	case *Map:
	default:
		return Defined(key)
	}
	return fmt.Errorf("unhashable type: '%s'", TypeName(key))
}
