package filters

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var setFilters = []plugin.Filter{
	{
		Name: "unique", Doc: "Drops repeated items, keeping the first of each.", KeepsTaint: true,
		Signature: takes(optional("case_sensitive", nil), byAttribute), Apply: unique,
	},
	{
		Name: "union", Doc: "Lists what is in either list.", KeepsTaint: true, Signature: takes(required("b")),
		Apply: setOperation(func(_, _ bool) bool { return true }, (*intSet).union),
	},
	{
		Name: "intersect", Doc: "Lists what is in both lists.", KeepsTaint: true, Signature: takes(required("b")),
		Apply: setOperation(func(inA, inB bool) bool { return inA && inB }, (*intSet).intersection),
	},
	{
		Name: "difference", Doc: "Lists what is only in the first list.", KeepsTaint: true, Signature: takes(required("b")),
		Apply: setOperation(func(_, inB bool) bool { return !inB }, (*intSet).difference),
	},
	{
		Name: "symmetric_difference", Doc: "Lists what is in just one of two lists.", KeepsTaint: true, Signature: takes(required("b")),
		Apply: setOperation(func(inA, inB bool) bool { return inA != inB }, (*intSet).symmetricDifference),
	},
}

// A set holds values of any type, dicts included, by their fingerprints.
type set map[uint64][]value.Value

func (r *reader) set(items []value.Value) set {
	s := make(set, len(items))
	for _, item := range r.comparable(items) {
		s.add(item)
	}
	return s
}

// comparable returns items, or nothing if they cannot be put in a set.
func (r *reader) comparable(items []value.Value) []value.Value {
	all := value.NewList(items...)
	if r.check(cmp.Or(deep.CheckDepth(all), deep.Defined(all))); r.err != nil {
		return nil
	}
	return items
}

func (s set) has(v value.Value) bool {
	return slices.ContainsFunc(s[fingerprint(v)], func(other value.Value) bool { return value.Equal(v, other) })
}

// add reports whether v is new.
func (s set) add(v value.Value) bool {
	if s.has(v) {
		return false
	}
	key := fingerprint(v)
	s[key] = append(s[key], v)
	return true
}

var fingerprintSeed = maphash.MakeSeed()

// fingerprint is the same for equal values.
func fingerprint(v value.Value) (sum uint64) {
	switch v := v.(type) {
	case string, value.Text, value.Bytes:
		return maphash.String(fingerprintSeed, asText(v))
	case *value.List:
		for _, item := range v.Items() {
			sum = maphash.Comparable(fingerprintSeed, [2]uint64{sum, fingerprint(item)})
		}
		return sum
	case *value.Map:
		for key, item := range v.All() {
			sum += maphash.Comparable(fingerprintSeed, [2]uint64{fingerprint(key), fingerprint(item)})
		}
		return sum
	}
	number, _ := value.AsFloat(v)
	return maphash.Comparable(fingerprintSeed, number)
}

func unique(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	all := keyAll(r.comparable(r.items(input)), r.keyFunc(scope, args.Values[1], nil, args.Values[0]))
	// Among lists or dicts, Ansible can only compare whole items exactly.
	if i := slices.IndexFunc(all, func(k keyed) bool { return py.CheckKey(k.key) != nil }); i >= 0 {
		if args.Values[0] == false || value.Truth(args.Values[1]) {
			r.check(py.CheckKey(all[i].key))
		}
		all = keyAll(r.items(input), func(item value.Value) value.Value { return item })
	}
	seen, kept := set{}, value.NewList()
	for _, k := range all {
		if seen.add(k.key) {
			kept.Append(k.item)
		}
	}
	return kept, r.err
}

// setOperation keeps the items in the order given. Python's order is random
// wherever there is text, so no playbook can depend on it; for integers it is
// not, and ofIntegers reproduces it.
func setOperation(keep func(inA, inB bool) bool, ofIntegers func(a, b *intSet) *intSet) filterFunc {
	return func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
		var r reader
		a, b := r.items(input), r.items(args.Values[0])
		if r.check(limit.SequenceLength.Check(len(a) + len(b))); r.err != nil {
			return nil, r.err
		}
		if x, ok := intSetOf(a); ok {
			if y, ok := intSetOf(b); ok {
				return ofIntegers(x, y).list(), nil
			}
		}
		inA, inB, seen, kept := r.set(a), r.set(b), set{}, value.NewList()
		for _, item := range r.comparable(slices.Concat(a, b)) {
			if keep(inA.has(item), inB.has(item)) && seen.add(item) {
				kept.Append(item)
			}
		}
		return kept, r.err
	}
}
