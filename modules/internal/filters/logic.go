package filters

import (
	"errors"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var logicFilters = []plugin.Filter{
	{
		Name: "default", Aliases: []string{"d"}, KeepsTaint: true,
		Doc:       "Replaces an undefined value, and with `boolean` also a false one.",
		Signature: takesUndefined(optional("default_value", ""), optional("boolean", false)),
		Apply:     withDefault,
	},
	{
		Name: "mandatory", Doc: "Fails if the input is undefined.", KeepsTaint: true,
		Signature: takesUndefined(optional("msg", nil)),
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			missing, ok := input.(*value.Undefined)
			switch {
			case !ok:
				return input, nil
			case args.Values[0] != nil:
				return nil, errors.New(value.Str(args.Values[0]))
			}
			return nil, mandatoryError(scope, missing)
		},
	},
	{
		Name: "ternary", Doc: "Chooses a value by the truth of the input.", KeepsTaint: true,
		Signature: takesUndefined(required("true_val"), required("false_val"), optional("none_val", nil)),
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			switch {
			case input == nil && args.Values[2] != nil:
				return args.Values[2], nil
			case value.Truth(input):
				return args.Values[0], nil
			}
			return args.Values[1], value.Defined(input)
		},
	},
	{
		Name: "bool", Doc: "Is true for 1 and for the words yes, on and true. Before 2.20, none stays none.",
		Apply: func(scope plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
			if input == nil && !isNewer(scope) {
				return nil, nil
			}
			if s, ok := value.AsString(input); ok {
				return slices.Contains([]string{"yes", "on", "1", "true"}, strings.ToLower(s)), nil
			}
			return value.Equal(input, 1), nil
		},
	},
	{
		Name: "type_debug", Doc: "Names the input's Python type.", KeepsTaint: true, Signature: takesUndefined(),
		Apply: func(scope plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
			text, ok := input.(value.Text)
			switch unsafe := ok && taint.IsUnsafe(text); {
			case taint.IsMarkup(input):
				return "Markup", nil
			case isNewer(scope):
				return newerTypeName(input), nil
			case unsafe && taint.IsVerbatim(input):
				return "NativeJinjaUnsafeText", nil
			case unsafe:
				return "AnsibleUnsafeText", nil
			case taint.IsVerbatim(input):
				return "NativeJinjaText", nil
			}
			return value.TypeName(input), nil
		},
	},
}

func withDefault(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	missing, replaced := input.(*value.Undefined)
	if flag := args.Values[1]; (replaced && missing.Lenient || !is[bool](flag)) && isNewer(scope) {
		r.want(is[bool](flag), "boolean", "true or false", flag)
		replaced = replaced && !missing.Lenient
	}
	if replaced || r.truth(args.Values[1]) && !value.Truth(input) {
		return args.Values[0], r.err
	}
	return input, r.err
}

var missingName = lazyRegexp(`('[^']*') is undefined|has no attribute ('[^']*')`)

func mandatoryError(scope plugin.Scope, missing *value.Undefined) error {
	why, name := missing.Explain(), ""
	if found := missingName().FindStringSubmatch(why); found != nil {
		name = found[1] + found[2] + " "
	}
	if !isNewer(scope) {
		name += " "
	}
	return failf("Mandatory variable %snot defined. (%s)", name, why)
}

func newerTypeName(v value.Value) string {
	switch u, ok := v.(*value.Undefined); {
	case !ok:
		return value.TypeName(v)
	case u.Lenient:
		return "Undefined"
	case u.Cause != nil:
		return "CapturedExceptionMarker"
	}
	return "UndefinedMarker"
}
