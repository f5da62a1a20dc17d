package binding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// CallFilter binds the arguments, applies the filter and carries taint across it.
// keywords may be nil.
func CallFilter(f *plugin.Filter, scope plugin.Scope, input value.Value, positional []value.Value, keywords *value.Map) (value.Value, error) {
	args, err := bindSignature(&f.Signature, input, positional, keywords)
	if err != nil {
		return nil, err
	}
	again := func(input value.Value) (value.Value, error) { return f.Apply(scope, input, args) }
	result, err := again(input)
	switch {
	case err != nil:
		return nil, err
	case f.KeepsTaint:
	case f.Needs != "": // a guest may read anything, and quote it
		result = taint.MarkOrigin(taint.Derive(result, input, value.NewList(positional...), keywords), trait.Outside)
	case f.Volatile:
		result = taint.Derive(result, input, value.NewList(positional...), keywords)
	case len(positional) == 0 && keywords == nil:
		result = taint.Trace(again, result, input)
	default:
		result = taint.Trace(again, result, input, value.NewList(positional...), keywords)
	}
	if f.StaysText {
		return taint.Verbatim(result), nil
	}
	return result, nil
}

// CallTest binds the arguments and applies the test. keywords may be nil.
func CallTest(t *plugin.Test, scope plugin.Scope, input value.Value, positional []value.Value, keywords *value.Map) (bool, error) {
	args, err := bindSignature(&t.Signature, input, positional, keywords)
	if err != nil {
		return false, err
	}
	return t.Apply(scope, input, args)
}

func bindSignature(s *plugin.Signature, input value.Value, positional []value.Value, keywords *value.Map) (plugin.Arguments, error) {
	if !s.TakesUndefined {
		err := value.Defined(input)
		for _, argument := range positional {
			err = cmp.Or(err, value.Defined(argument))
		}
		for _, argument := range keywords.All() {
			err = cmp.Or(err, value.Defined(argument))
		}
		if err != nil {
			return plugin.Arguments{}, err
		}
	}
	count := len(s.Params)
	if len(positional) > count && !s.Variadic {
		return plugin.Arguments{}, fmt.Errorf("got %d arguments, want at most %d", len(positional), count)
	}
	if len(positional) >= count && keywords.Len() == 0 {
		return plugin.Arguments{Values: positional[:count:count], Rest: positional[count:]}, nil
	}
	args := plugin.Arguments{Values: make([]value.Value, count)}
	given := copy(args.Values, positional)
	args.Rest = positional[given:]
	for i := given; i < count; i++ {
		v, ok := keywords.Get(s.Params[i].Name)
		if !ok {
			if s.Params[i].Required {
				return args, fmt.Errorf("missing the argument '%s'", s.Params[i].Name)
			}
			v = s.Params[i].Default
		}
		args.Values[i] = v
	}
	for key, v := range keywords.All() {
		name := value.Str(key)
		switch i := slices.IndexFunc(s.Params, func(p plugin.Param) bool { return p.Name == name }); {
		case i >= given:
		case i >= 0:
			return args, fmt.Errorf("got the argument '%s' twice", name)
		case !s.Keywords:
			return args, fmt.Errorf("has no argument '%s'%s", name, spell.Hint(name, paramNames(s)))
		case args.Keywords == nil:
			args.Keywords = value.MapOf(key, v)
		default:
			args.Keywords.Set(key, v)
		}
	}
	return args, nil
}

func paramNames(s *plugin.Signature) []string {
	names := make([]string, len(s.Params))
	for i, p := range s.Params {
		names[i] = p.Name
	}
	return names
}
