package filters

import (
	"errors"
	"fmt"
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
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			var r reader
			if isUndefined(input) || r.truth(args.Values[1]) && !value.Truth(input) {
				return args.Values[0], nil
			}
			return input, r.err
		},
	},
	{
		Name: "mandatory", Doc: "Fails if the input is undefined.", KeepsTaint: true,
		Signature: takesUndefined(optional("msg", nil)),
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			missing, ok := input.(*value.Undefined)
			switch {
			case !ok:
				return input, nil
			case args.Values[0] != nil:
				return nil, errors.New(value.Str(args.Values[0]))
			}
			return nil, fmt.Errorf("a mandatory variable is not defined: %s", missing.Explain())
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
		Name: "bool", Doc: "Is true for 1 and for the words yes, on and true; none stays none.",
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
			if input == nil {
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
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
			text, ok := input.(value.Text)
			switch unsafe := ok && taint.IsUnsafe(text); {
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
