package filters

import (
	"errors"
	"math/big"
	"slices"

	"github.com/playbook-operator/playbook-operator/modules/internal/pyrandom"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var randomFilters = []plugin.Filter{
	{
		Name: "random", Doc: "Picks an item, or a number below the input. A seed gives Python's answer.", KeepsTaint: true, Volatile: true,
		Signature: takes(optional("start", nil), optional("step", nil), optional("seed", nil)), Apply: pick,
	},
	{
		Name: "shuffle", Doc: "Puts items in random order. A seed gives Python's answer.", KeepsTaint: true, Volatile: true,
		Signature: takes(optional("seed", nil)), Apply: shuffle,
	},
}

func pick(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	random, err := pyrandom.New(args.Values[2], scope.Host().Random())
	if err != nil {
		return nil, err
	}
	start, step := args.Values[0], args.Values[1]
	if end, ok := value.AsBigInt(input); ok {
		return pickNumber(random, start, end, step)
	}
	var r reader
	r.require(isIterable(input) && !isMapping(input), "random can only be used on sequences and integers", input)
	switch items := r.items(input); {
	case r.err != nil:
		return nil, r.err
	case value.Truth(start) || value.Truth(step):
		return nil, errors.New("start and step can only be used with integer values")
	case len(items) == 0:
		return nil, failf("Cannot choose from an empty sequence")
	default:
		return items[random.Below(len(items))], nil
	}
}

// pickNumber is Python's randrange.
func pickNumber(random *pyrandom.Source, start value.Value, end *big.Int, step value.Value) (value.Value, error) {
	var r reader
	bound := func(v value.Value, what string, unset int64) *big.Int {
		if !value.Truth(v) {
			return big.NewInt(unset)
		}
		n, ok := value.AsBigInt(v)
		r.want(ok, what, "an integer", v)
		return n
	}
	first, stride := bound(start, "start", 0), bound(step, "step", 1)
	if r.err != nil {
		return nil, r.err
	}
	count := new(big.Int).Sub(end, first)
	count.Add(count, stride).Sub(count, big.NewInt(int64(stride.Sign()))).Quo(count, stride)
	if count.Sign() <= 0 {
		return nil, errors.New("cannot choose from an empty range")
	}
	n := random.BigBelow(count)
	return value.Integer(n.Mul(n, stride).Add(n, first)), nil
}

func shuffle(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	if !isIterable(input) {
		return input, nil
	}
	seed := args.Values[0]
	if !value.Truth(seed) {
		seed = nil
	}
	random, err := pyrandom.New(seed, scope.Host().Random())
	r := reader{err: err}
	items := slices.Clone(r.items(input))
	if r.err != nil {
		return nil, r.err
	}
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return value.NewList(items...), nil
}
