package plugin

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Filter is a function that templates call as `input | name(arguments)`.
type Filter struct {
	// Name, Aliases, Doc and Needs are as for a Module.
	Name    string
	Aliases []string
	Doc     string
	Needs   string
	Signature
	// KeepsTaint promises that any text in the result is a constant, or is an
	// input's own value, or got its taint from value.Derive or a TextBuilder.
	// Otherwise the result gets the taint of all the inputs.
	KeepsTaint bool
	// StaysText keeps a template that ends in this filter from being read back
	// as a list or a dict, as to_json needs.
	StaysText bool
	// Volatile says that the same inputs can give another result, or that Apply has
	// effects. Otherwise it may be called twice for an input that is partly secret.
	Volatile bool
	Apply    func(scope Scope, input value.Value, args Arguments) (value.Value, error)
}

// A Test is a function that templates call as `input is name(arguments)`.
type Test struct {
	// Name, Aliases, Doc and Needs are as for a Module.
	Name    string
	Aliases []string
	Doc     string
	Needs   string
	Signature
	Apply func(scope Scope, input value.Value, args Arguments) (bool, error)
}

// A Signature declares what a filter or a test takes after its input.
type Signature struct {
	// Params may be given by position or by name.
	Params []Param
	// Variadic and Keywords accept further arguments, by position and by name.
	Variadic bool
	Keywords bool
	// TakesUndefined lets the input and the arguments be *value.Undefined.
	// Otherwise that is an error before the function is called.
	TakesUndefined bool
}

// A Param is one parameter. Default is used when it is not Required.
type Param struct {
	Name     string
	Default  value.Value
	Required bool
}

// Arguments are bound to a Signature.
type Arguments struct {
	// Values has one value for each of Params, in order.
	Values []value.Value
	// Rest and Keywords hold what Variadic and Keywords accepted.
	Rest     []value.Value
	Keywords *value.Map
}

// Call binds the arguments, applies the filter and carries taint across it.
// keywords may be nil.
func (f *Filter) Call(scope Scope, input value.Value, positional []value.Value, keywords *value.Map) (value.Value, error) {
	args, err := f.bind(input, positional, keywords)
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
		result = value.MarkOrigin(value.Derive(result, input, value.NewList(positional...), keywords), value.Outside)
	case f.Volatile:
		result = value.Derive(result, input, value.NewList(positional...), keywords)
	case len(positional) == 0 && keywords == nil:
		result = value.Trace(again, result, input)
	default:
		result = value.Trace(again, result, input, value.NewList(positional...), keywords)
	}
	if f.StaysText {
		return value.Verbatim(result), nil
	}
	return result, nil
}

// Call binds the arguments and applies the test. keywords may be nil.
func (t *Test) Call(scope Scope, input value.Value, positional []value.Value, keywords *value.Map) (bool, error) {
	args, err := t.bind(input, positional, keywords)
	if err != nil {
		return false, err
	}
	return t.Apply(scope, input, args)
}

func (s *Signature) bind(input value.Value, positional []value.Value, keywords *value.Map) (Arguments, error) {
	if !s.TakesUndefined {
		err := value.Defined(input)
		for _, argument := range positional {
			err = cmp.Or(err, value.Defined(argument))
		}
		for _, argument := range keywords.All() {
			err = cmp.Or(err, value.Defined(argument))
		}
		if err != nil {
			return Arguments{}, err
		}
	}
	count := len(s.Params)
	if len(positional) > count && !s.Variadic {
		return Arguments{}, fmt.Errorf("got %d arguments, want at most %d", len(positional), count)
	}
	if len(positional) >= count && keywords.Len() == 0 {
		return Arguments{Values: positional[:count:count], Rest: positional[count:]}, nil
	}
	args := Arguments{Values: make([]value.Value, count)}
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
		switch i := slices.IndexFunc(s.Params, func(p Param) bool { return p.Name == name }); {
		case i >= given:
		case i >= 0:
			return args, fmt.Errorf("got the argument '%s' twice", name)
		case !s.Keywords:
			return args, fmt.Errorf("has no argument '%s'%s", name, spell.Hint(name, s.paramNames()))
		case args.Keywords == nil:
			args.Keywords = value.MapOf(key, v)
		default:
			args.Keywords.Set(key, v)
		}
	}
	return args, nil
}

func (s *Signature) paramNames() []string {
	names := make([]string, len(s.Params))
	for i, p := range s.Params {
		names[i] = p.Name
	}
	return names
}
