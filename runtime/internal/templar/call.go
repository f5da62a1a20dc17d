package templar

import (
	"cmp"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Every filter and test is called through this file, so none has to guard itself
// against a value that holds itself or is too large, and all pay for their work.

func (s *Scope) callFilter(filter *plugin.Filter, input value.Value, positional []value.Value, keywords *value.Map) (value.Value, error) {
	if s.lazy {
		if undefined := passedOn(filter, input, positional, keywords); undefined != nil {
			return undefined, nil
		}
		if filter.Needs != "" { // a guest knows omit only as text
			input, positional = omitAsText(input), omitAsText(value.NewList(positional...)).(*value.List).Items()
		}
	}
	if picksOnly(filter.Name) {
		result, err := binding.CallFilter(filter, s, input, positional, keywords)
		return result, s.quoting(err, input, positional, keywords)
	}
	if err := cmp.Or(s.read(input, positional, keywords), s.expect(filter.Name, input)); err != nil {
		return nil, err
	}
	tally := s.budget.Tally()
	result, err := binding.CallFilter(filter, s, input, positional, keywords)
	tally.Keep(0) // the filters that it called made either garbage or parts of its result
	if err != nil {
		return nil, s.quoting(err, input, positional, keywords)
	}
	s.host.Secrets.AddNumbers(result, input)
	return result, s.budget.Made(result)
}

// expect waits for room for a filter whose result may be many times what it is seen to read.
func (s *Scope) expect(filter string, input value.Value) error {
	text, _ := value.AsString(input)
	switch strings.TrimPrefix(filter, "ansible.builtin.") {
	case "from_yaml", "from_yaml_all":
		return s.budget.ExpectPieces(text, 4*jinja.PieceSize)
	case "from_json", "split", "regex_findall":
		return s.budget.ExpectPieces(text, jinja.PieceSize)
	case "list":
		return s.budget.Expect(min(len(text), limit.SequenceLength.Max()) * jinja.PieceSize)
	case "to_json", "to_nice_json", "to_yaml", "to_nice_yaml", "string", "join", "flatten":
		return s.budget.Expect(2 * deep.Footprint(limit.RenderedBytes.Max(), input))
	}
	return nil
}

// quoting returns the error of a call, if any, and sees to the masking of the arguments that it may quote.
func (s *Scope) quoting(err error, input value.Value, positional []value.Value, keywords *value.Map) error {
	if err != nil {
		s.host.Secrets.AddFrom(input, value.NewList(positional...), keywords)
	}
	return err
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
	if s.lazy {
		if err := testable(test, input, positional, keywords); err != nil {
			return false, err
		}
	}
	// Without arguments, a test looks only at what its input is.
	if len(positional)+keywords.Len() > 0 {
		if err := s.read(input, positional, keywords); err != nil {
			return false, err
		}
	}
	holds, err := binding.CallTest(test, s, input, positional, keywords)
	return holds, s.quoting(err, input, positional, keywords)
}

func (s *Scope) read(input value.Value, positional []value.Value, keywords *value.Map) error {
	return cmp.Or(s.budget.Read(input, keywords), s.budget.Read(positional...))
}

// Filter implements hosting.Scope. The filter's calls count as the template's own.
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

// Test implements hosting.Scope, as Filter does.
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
