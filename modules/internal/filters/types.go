package filters

import (
	"math"
	"math/big"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var typeTests = []plugin.Test{
	property("defined", "The variable exists.", func(v value.Value) bool { return !isUndefined(v) }),
	property("undefined", "The variable does not exist.", isUndefined),
	property("none", "The input is none.", func(v value.Value) bool { return v == nil }),
	property("true", "The input is the boolean true.", func(v value.Value) bool { return v == true }),
	property("false", "The input is the boolean false.", func(v value.Value) bool { return v == false }),
	property("boolean", "The input is true or false.", is[bool]),
	property("integer", "The input is an integer, and not a boolean.", func(v value.Value) bool { return is[int](v) || is[*big.Int](v) }),
	property("float", "The input is a float.", is[float64]),
	property("number", "The input is an integer, a float or a boolean.", func(v value.Value) bool {
		_, ok := value.AsFloat(v)
		return ok
	}),
	property("escaped", "The input came from escape or safe.", taint.IsMarkup),
	property("vault_encrypted", "The input is the value of a !vault variable.", taint.IsDecrypted),
	property("string", "The input is text.", isText),
	property("mapping", "The input is a dict.", isMapping),
	property("sequence", "The input has a length and items, as text and dicts do too.", func(v value.Value) bool {
		return isSequence(v) || isText(v) || isMapping(v) || is[value.Bytes](v)
	}),
	property("callable", "The input can be called.", func(v value.Value) bool { return is[py.Callable](v) || isUndefined(v) }),
	{
		Name: "iterable", Doc: "A loop can walk the input.",
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (bool, error) {
			return isIterable(input), nil
		},
	},
	{
		Name: "nan", Aliases: []string{"isnan"}, Doc: "The input is the float that is not a number.",
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (bool, error) { return isNaN(input), nil },
	},
	{Name: "lower", Doc: "The input is in lower case.", Apply: textPredicate("islower")},
	{Name: "upper", Doc: "The input is in upper case.", Apply: textPredicate("isupper")},
	{
		Name: "filter", Doc: "There is a filter of this name.",
		Apply: func(scope plugin.Scope, input value.Value, _ plugin.Arguments) (bool, error) {
			_, err := hosting.ScopeOf(scope).Filter(value.Str(input))
			return err == nil, nil
		},
	},
	{
		Name: "test", Doc: "There is a test of this name.",
		Apply: func(scope plugin.Scope, input value.Value, _ plugin.Arguments) (bool, error) {
			_, err := hosting.ScopeOf(scope).Test(value.Str(input))
			return err == nil, nil
		},
	},
}

// property declares a test that any value can take, even an undefined one.
func property(name, doc string, holds func(value.Value) bool) plugin.Test {
	return plugin.Test{
		Name: name, Doc: doc, Signature: takesUndefined(),
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (bool, error) { return holds(input), nil },
	}
}

func is[T any](v value.Value) bool {
	_, ok := v.(T)
	return ok
}

func isNaN(v value.Value) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

func textPredicate(method string) testFunc {
	return func(scope plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
		result, err := textMethod(method)(scope, input, args)
		return value.Truth(result), err
	}
}
