package filters

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var comparisonTests = []plugin.Test{
	{Name: "eq", Aliases: []string{"==", "equalto"}, Doc: "The input equals the argument.", Signature: takesOther, Apply: equal.test},
	{Name: "ne", Aliases: []string{"!="}, Doc: "The input differs from the argument.", Signature: takesOther, Apply: unequal.test},
	{Name: "lt", Aliases: []string{"<", "lessthan"}, Doc: "The input is less than the argument.", Signature: takesOther, Apply: less.test},
	{Name: "le", Aliases: []string{"<="}, Doc: "The input is at most the argument.", Signature: takesOther, Apply: atMost.test},
	{Name: "gt", Aliases: []string{">", "greaterthan"}, Doc: "The input is greater than the argument.", Signature: takesOther, Apply: greater.test},
	{Name: "ge", Aliases: []string{">="}, Doc: "The input is at least the argument.", Signature: takesOther, Apply: atLeast.test},
	{Name: "sameas", Doc: "The input is the very same object.", Signature: takesUndefined(required("other")), Apply: comparison(same).test},
	{
		Name: "in", Doc: "The input is in a list, a dict or text.", Signature: takesUndefined(required("seq")),
		Apply: comparison(func(item, container value.Value) (bool, error) { return py.Contains(container, item) }).test,
	},
	{Name: "contains", Doc: "The input holds the argument.", Signature: takesUndefined(required("value")), Apply: comparison(py.Contains).test},
	{Name: "subset", Aliases: []string{"issubset"}, Doc: "Every item is in the argument.", Signature: takes(required("b")), Apply: comparison(subset).test},
	{
		Name: "superset", Aliases: []string{"issuperset"}, Doc: "The input holds every item of the argument.", Signature: takes(required("b")),
		Apply: comparison(func(a, b value.Value) (bool, error) { return subset(b, a) }).test,
	},
	{Name: "odd", Doc: "The input is odd.", Apply: hasParity(1)},
	{Name: "even", Doc: "The input is even.", Apply: hasParity(0)},
	{
		Name: "divisibleby", Doc: "The input is a multiple of the argument.", Signature: takes(required("num")),
		Apply: comparison(func(a, b value.Value) (bool, error) { return leaves(a, b, 0) }).test,
	},
	{Name: "any", Doc: "Some item is true.", Apply: quantified(true)},
	{Name: "all", Doc: "Every item is true.", Apply: quantified(false)},
	{Name: "truthy", Doc: "The input counts as true; `convert_bool` reads words such as no.", Signature: takesConvertBool, Apply: truthy},
	{Name: "falsy", Doc: "The input counts as false; `convert_bool` reads words such as no.", Signature: takesConvertBool, Apply: not(truthy)},
}

var (
	takesOther       = takes(required("other"))
	takesConvertBool = takes(optional("convert_bool", false))
)

// A comparison is a test of the input against one argument.
type comparison func(a, b value.Value) (bool, error)

func (c comparison) test(_ plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
	return c(input, args.Values[0])
}

var (
	equal   = comparison(func(a, b value.Value) (bool, error) { return value.Equal(a, b), nil })
	unequal = comparison(func(a, b value.Value) (bool, error) { return !value.Equal(a, b), nil })
	less    = ordered(func(order int) bool { return order < 0 })
	atMost  = ordered(func(order int) bool { return order <= 0 })
	greater = ordered(func(order int) bool { return order > 0 })
	atLeast = ordered(func(order int) bool { return order >= 0 })
)

func ordered(holds func(order int) bool) comparison {
	return func(a, b value.Value) (bool, error) {
		order, err := py.Compare(a, b)
		return holds(order) && !isNaN(a) && !isNaN(b), err
	}
}

// same is Python's `is`. Equal scalars of one type count as one object.
func same(a, b value.Value) (bool, error) {
	switch a.(type) {
	case *value.List, *value.Map:
		return a == b, nil
	}
	return value.TypeName(a) == value.TypeName(b) && value.Equal(a, b), nil
}

func subset(a, b value.Value) (bool, error) {
	var r reader
	part, whole := r.items(a), r.items(b)
	for _, item := range slices.Concat(part, whole) {
		r.check(py.CheckKey(item))
	}
	members := r.set(whole)
	return r.err == nil && !slices.ContainsFunc(part, func(item value.Value) bool { return !members.has(item) }), r.err
}

func leaves(dividend, divisor value.Value, remainder int) (bool, error) {
	rest, err := py.Operate("%", dividend, divisor)
	return value.Equal(rest, remainder), err
}

func hasParity(remainder int) testFunc {
	return func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (bool, error) {
		return leaves(input, 2, remainder)
	}
}

// quantified stops at the first item whose truth is decisive.
func quantified(decisive bool) testFunc {
	return func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (bool, error) {
		var r reader
		found := slices.ContainsFunc(r.items(input), func(item value.Value) bool { return r.truth(item) == decisive })
		return found == decisive, r.err
	}
}

func truthy(_ plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
	if meant, ok := binding.Boolean(input); ok && value.Truth(args.Values[0]) {
		return meant, nil
	}
	return value.Truth(input), nil
}

func not(test testFunc) testFunc {
	return func(scope plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
		passed, err := test(scope, input, args)
		return !passed, err
	}
}
