package plugin

import "github.com/playbook-operator/playbook-operator/runtime/value"

// A Filter is a function that templates call as `input | name(arguments)`.
type Filter struct {
	// Name, Aliases, Doc and Needs are as for a Module.
	Name    string
	Aliases []string
	Doc     string
	Needs   string
	Signature
	// KeepsTaint promises that any text in the result is a constant, or is an input's
	// own value. Otherwise the result gets the taint of all the inputs.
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
