package templar

import (
	"cmp"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Every filter and test is called through this file, so none has to guard itself
// against a value that holds itself or is too large, and all pay for their work.

func (s *Scope) callFilter(filter *plugin.Filter, input value.Value, positional []value.Value, keywords *value.Map) (value.Value, error) {
	if picksOnly(filter.Name) {
		return filter.Call(s, input, positional, keywords)
	}
	if err := s.read(input, positional, keywords); err != nil {
		return nil, err
	}
	result, err := filter.Call(s, input, positional, keywords)
	if err != nil {
		return nil, err
	}
	return result, s.budget.Made(result)
}

// picksOnly reports whether a filter takes the same time for a list of any length, and makes nothing.
func picksOnly(name string) bool {
	switch strings.TrimPrefix(name, "ansible.builtin.") {
	case "default", "mandatory", "ternary", "length", "first", "last", "extract", "attr", "type_debug":
		return true
	}
	return false
}

func (s *Scope) callTest(test *plugin.Test, input value.Value, positional []value.Value, keywords *value.Map) (bool, error) {
	// Without arguments, a test looks only at what its input is.
	if len(positional)+keywords.Len() > 0 {
		if err := s.read(input, positional, keywords); err != nil {
			return false, err
		}
	}
	return test.Call(s, input, positional, keywords)
}

func (s *Scope) read(input value.Value, positional []value.Value, keywords *value.Map) error {
	return cmp.Or(s.budget.Read(input, keywords), s.budget.Read(positional...))
}

// Filter implements plugin.Scope. The filter's calls count as the template's own.
func (s *Scope) Filter(name string) (*plugin.Filter, error) {
	filter, err := s.Registry().Filters.Find(name)
	if err != nil || s.depth == 0 {
		return filter, err
	}
	counted := *filter
	counted.Signature, counted.KeepsTaint = passesAll, true
	counted.Apply = func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
		return s.callFilter(filter, input, args.Rest, args.Keywords)
	}
	return &counted, nil
}

// Test implements plugin.Scope, as Filter does.
func (s *Scope) Test(name string) (*plugin.Test, error) {
	test, err := s.Registry().Tests.Find(name)
	if err != nil || s.depth == 0 {
		return test, err
	}
	counted := *test
	counted.Signature = passesAll
	counted.Apply = func(_ plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
		return s.callTest(test, input, args.Rest, args.Keywords)
	}
	return &counted, nil
}

var passesAll = plugin.Signature{Variadic: true, Keywords: true, TakesUndefined: true}
