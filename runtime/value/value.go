// Package value is the data that playbooks compute with. It follows Python,
// because playbooks hash printed values and branch on their types.
//
// A Value is one of:
//
//	nil              None
//	bool
//	int, *big.Int    an integer; *big.Int only when it does not fit in int
//	float64
//	string           text that the playbook's author wrote, which may be evaluated
//	Text             text from anywhere else, which never is, and text that may be secret
//	Bytes
//	*List            a list or a tuple
//	*Map             a dict, in insertion order
//	*Undefined
//	Object           anything else, such as a date or a range
//
// Read text with AsString, which accepts both of its types.
//
// The runtime freezes the lists and maps that it is given, and shares them between
// runs without copying. So never change one that you were given: use Clone or With.
// For the same reason, make a new one for each result.
package value

import (
	"fmt"
	"math/big"
)

// Value is any of the types that the package comment lists.
type Value = any

// Bytes is Python's bytes.
type Bytes string

// An Object is a value of a type that this package does not know. What it can
// do is told by the optional interfaces below.
type Object interface {
	// TypeName is the name of the Python type.
	TypeName() string
	// Repr is Python's repr. Str uses it too, unless the Object is a fmt.Stringer.
	Repr() string
}

// Iterable is an Object that loops can walk, such as a range.
type Iterable interface {
	Object
	Items() ([]Value, error)
}

// Mapping is an Object that behaves as a dict whose values are computed on
// demand, such as hostvars. Its Items are its keys.
type Mapping interface {
	Iterable
	Lookup(key Value) (Value, bool, error)
}

// TypeName returns the name of v's Python type.
func TypeName(v Value) string {
	switch v := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int, *big.Int:
		return "int"
	case float64:
		return "float"
	case string, Text:
		return "str"
	case Bytes:
		return "bytes"
	case *List:
		if v.IsTuple() {
			return "tuple"
		}
		return "list"
	case *Map:
		return "dict"
	case *Undefined:
		return "AnsibleUndefined"
	case Object:
		return v.TypeName()
	}
	return fmt.Sprintf("%T", v)
}

// Truth is Python's bool(v). An Undefined is false here; callers that must
// reject one use Defined first.
func Truth(v Value) bool {
	switch v := v.(type) {
	case nil, *Undefined:
		return false
	case bool:
		return v
	case int:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case Text:
		return v.String() != ""
	case Bytes:
		return v != ""
	case *List:
		return v.Len() > 0
	case *Map:
		return v.Len() > 0
	case interface{ Truth() bool }:
		return v.Truth()
	case Iterable:
		items, err := v.Items()
		return err != nil || len(items) > 0
	}
	return true
}

// AsInt returns v as an int when it is an int or, as in Python, a bool.
func AsInt(v Value) (int, bool) {
	switch v := v.(type) {
	case int:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// AsFloat returns any number as a float64.
func AsFloat(v Value) (float64, bool) {
	switch v := v.(type) {
	case float64:
		return v, true
	case *big.Int:
		f, _ := new(big.Float).SetInt(v).Float64()
		return f, true
	}
	n, ok := AsInt(v)
	return float64(n), ok
}

// AsBigInt returns any integer as a *big.Int, which must not be changed.
func AsBigInt(v Value) (*big.Int, bool) {
	if n, ok := v.(*big.Int); ok {
		return n, true
	}
	n, ok := AsInt(v)
	if !ok {
		return nil, false
	}
	return big.NewInt(int64(n)), true
}

// Integer returns n as a Value: an int when it fits.
func Integer(n *big.Int) Value {
	if n.IsInt64() {
		return int(n.Int64())
	}
	return n
}

// Entries computes all the values of a Mapping.
func Entries(mapping Mapping) (*Map, error) {
	keys, err := mapping.Items()
	if err != nil {
		return nil, err
	}
	m := NewMap(len(keys))
	for _, key := range keys {
		v, _, err := mapping.Lookup(key)
		if err != nil {
			return nil, err
		}
		m.Set(key, v)
	}
	return m, nil
}
