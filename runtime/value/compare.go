package value

import (
	"cmp"
	"math"
	"math/big"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

// Equal is Python's ==. Taint and the order of a map's keys do not count.
func Equal(a, b Value) bool { return equal(a, b, 0) }

func equal(a, b Value, depth int) bool {
	if s, ok := AsString(a); ok {
		t, ok := AsString(b)
		return ok && s == t
	}
	switch a := a.(type) {
	case nil:
		return b == nil
	case *List:
		b, ok := b.(*List)
		return ok && (a == b || depth <= limit.DataDepth.Max() && equalLists(a, b, depth+1))
	case *Map:
		if lazy, ok := b.(Mapping); ok {
			return equal(lazy, a, depth)
		}
		b, ok := b.(*Map)
		return ok && (a == b || depth <= limit.DataDepth.Max() && equalMaps(a, b, depth+1))
	case Mapping:
		return a == b || equalsMapping(a, b, depth)
	case interface {
		Compare(other Value) (order int, ok bool)
	}:
		order, ok := a.Compare(b)
		return ok && order == 0
	case interface{ Equal(other Value) bool }:
		return a.Equal(b)
	case bool, int, float64, *big.Int:
		order, ok := CompareNumbers(a, b)
		return ok && order == 0 && !isNaN(a) && !isNaN(b)
	}
	return a == b
}

func equalLists(a, b *List, depth int) bool {
	if a.Len() != b.Len() || a.IsTuple() != b.IsTuple() {
		return false
	}
	for i, item := range a.Items() {
		if !equal(item, b.Items()[i], depth) {
			return false
		}
	}
	return true
}

func equalMaps(a, b *Map, depth int) bool {
	if a.Len() != b.Len() {
		return false
	}
	for key, item := range a.All() {
		if other, ok := b.Lookup(key); !ok || !equal(item, other, depth) {
			return false
		}
	}
	return true
}

// equalsMapping computes a's values only if b is a dict too. One that fails equals nothing.
func equalsMapping(a Mapping, b Value, depth int) bool {
	switch b.(type) {
	case *Map, Mapping:
		entries, err := Entries(a)
		return err == nil && equal(b, entries, depth)
	}
	return false
}

// CompareNumbers orders two numbers exactly, whatever their types, and reports whether both are numbers.
func CompareNumbers(a, b Value) (int, bool) {
	if x, ok := AsInt(a); ok {
		if y, ok := AsInt(b); ok {
			return cmp.Compare(x, y), true
		}
	}
	x, xOK := AsFloat(a)
	y, yOK := AsFloat(b)
	if !xOK || !yOK {
		return 0, false
	}
	if x != y || math.Abs(x) < 1<<53 {
		return cmp.Compare(x, y), true
	}
	return exact(a).Cmp(exact(b)), true
}

func exact(number Value) *big.Float {
	if n, ok := AsBigInt(number); ok {
		return new(big.Float).SetInt(n)
	}
	f, _ := AsFloat(number)
	return big.NewFloat(f)
}

func isNaN(v Value) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}
