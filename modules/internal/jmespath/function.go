package jmespath

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

type (
	arguments = []value.Value
	body      = func(s *search, args arguments) value.Value
)

// A function's parameters are written as the types that each accepts, with |
// between them. "..." repeats the last.
type function struct {
	parameters string
	body       body
}

var functions = map[string]function{
	"abs":         {"number", absolute},
	"avg":         {"numbers", average},
	"ceil":        {"number", rounded(math.Ceil)},
	"contains":    {"array|string any", contains},
	"ends_with":   {"string string", affix(strings.HasSuffix)},
	"floor":       {"number", rounded(math.Floor)},
	"join":        {"string strings", join},
	"keys":        {"object", func(s *search, args arguments) value.Value { return value.NewList(s.asObject(args[0]).Keys()...) }},
	"length":      {"string|array|object", func(s *search, args arguments) value.Value { return s.must(py.Len(args[0])) }},
	"map":         {"expression array", mapItems},
	"max":         {"numbers|strings", extreme(-1)},
	"max_by":      {"array expression", extreme(-1)},
	"merge":       {"object ...", mergeObjects},
	"min":         {"numbers|strings", extreme(+1)},
	"min_by":      {"array expression", extreme(+1)},
	"not_null":    {"any ...", notNull},
	"reverse":     {"array|string", reverse},
	"sort":        {"numbers|strings", sorted(+1)},
	"sort_by":     {"array expression", sorted(+1)},
	"starts_with": {"string string", affix(strings.HasPrefix)},
	"sum":         {"numbers", sum},
	"to_array":    {"any", toArray},
	"to_number":   {"any", toNumber},
	"to_string":   {"any", toString},
	"type":        {"any", func(_ *search, args arguments) value.Value { return typeOf(args[0]) }},
	"values":      {"object", func(s *search, args arguments) value.Value { return objectValues(s, args[0]) }},
}

func call(name string, operands []node) node {
	f, known := functions[name]
	parameters, variadic := strings.CutSuffix(f.parameters, " ...")
	wanted := strings.Fields(parameters)
	return func(s *search, current value.Value) value.Value {
		args := s.evalAll(operands, current)
		if !known {
			s.check(fmt.Errorf("JMESPath has no function %s()", name))
		} else if len(args) < len(wanted) || len(args) > len(wanted) && !variadic {
			s.check(fmt.Errorf("%s() got %d arguments, want %d", name, len(args), len(wanted)))
		}
		for i := 0; i < len(args) && s.err == nil; i++ {
			if types := wanted[min(i, len(wanted)-1)]; !accepts(types, args[i]) {
				s.check(fmt.Errorf("%s() got %s as argument %d, want %s", name, typeOf(args[i]), i+1, strings.ReplaceAll(types, "|", " or ")))
			}
		}
		if s.err != nil {
			return nil
		}
		return f.body(s, args)
	}
}

// accepts reports whether v has one of the types. A plural is an array of that type.
func accepts(types string, v value.Value) bool {
	for wanted := range strings.SplitSeq(types, "|") {
		if singular, plural := strings.CutSuffix(wanted, "s"); plural {
			if items, ok := asArray(v); ok && !slices.ContainsFunc(items, func(item value.Value) bool { return typeOf(item) != singular }) {
				return true
			}
		} else if got := typeOf(v); got == wanted || wanted == "any" && got != "expression" {
			return true
		}
	}
	return false
}

func (s *search) must(v value.Value, err error) value.Value {
	s.check(err)
	return v
}

func itemsOf(array value.Value) []value.Value {
	items, _ := asArray(array)
	return items
}

func absolute(s *search, args arguments) value.Value {
	if s.compare(args[0], 0) < 0 {
		return s.must(py.Operate("-", 0, args[0]))
	}
	return args[0]
}

func rounded(round func(float64) float64) body {
	return func(_ *search, args arguments) value.Value {
		f, ok := args[0].(float64)
		if !ok || math.IsNaN(f) || math.IsInf(f, 0) {
			return args[0]
		}
		n, _ := big.NewFloat(round(f)).Int(nil)
		return value.Integer(n)
	}
}

func sum(s *search, args arguments) value.Value {
	total := value.Value(0)
	for _, item := range itemsOf(args[0]) {
		total = s.must(py.Operate("+", total, item))
	}
	return total
}

func average(s *search, args arguments) value.Value {
	if count := len(itemsOf(args[0])); count > 0 {
		return s.must(py.Operate("/", sum(s, args), count))
	}
	return nil
}

func contains(s *search, args arguments) value.Value { return s.must(py.Contains(args[0], args[1])) }

func affix(has func(text, part string) bool) body {
	return func(_ *search, args arguments) value.Value { return has(value.Str(args[0]), value.Str(args[1])) }
}

func join(s *search, args arguments) value.Value {
	var out taint.TextBuilder
	for i, item := range itemsOf(args[1]) {
		if i > 0 {
			out.Write(args[0])
		}
		out.Write(item)
		if s.check(limit.RenderedBytes.Check(out.Len())); s.err != nil {
			break
		}
	}
	return out.Value()
}

func mapItems(s *search, args arguments) value.Value {
	each, _ := args[0].(node)
	results := value.NewList()
	for _, item := range itemsOf(args[1]) {
		results.Append(s.eval(each, item))
	}
	return results
}

// sorted orders an array by its items, or by the expression that is the second argument.
func sorted(direction int) body {
	return func(s *search, args arguments) value.Value {
		items, keys := itemsOf(args[0]), args[0]
		if len(args) > 1 {
			keys = mapItems(s, arguments{args[1], args[0]})
		}
		if !accepts("numbers|strings", keys) {
			s.check(errors.New("the keys to order by must be all numbers or all strings"))
		}
		order := make([]int, len(items))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(i, j int) int { return direction * s.compare(itemsOf(keys)[i], itemsOf(keys)[j]) })
		result := value.NewList()
		for _, i := range order {
			result.Append(items[i])
		}
		return result
	}
}

func extreme(direction int) body {
	return func(s *search, args arguments) value.Value { return index(0)(s, sorted(direction)(s, args)) }
}

func mergeObjects(s *search, args arguments) value.Value {
	merged := value.NewMap(0)
	for _, object := range args {
		merged.Update(s.asObject(object))
	}
	return merged
}

func notNull(_ *search, args arguments) value.Value {
	for _, argument := range args {
		if argument != nil {
			return argument
		}
	}
	return nil
}

func reverse(s *search, args arguments) value.Value {
	text, ok := value.AsString(args[0])
	if !ok {
		return slice(nil, nil, new(-1))(s, args[0])
	}
	characters := []rune(text)
	slices.Reverse(characters)
	return taint.Derive(string(characters), args[0])
}

func toArray(_ *search, args arguments) value.Value {
	if typeOf(args[0]) == "array" {
		return args[0]
	}
	return value.NewList(args[0])
}

func toNumber(_ *search, args arguments) value.Value {
	if typeOf(args[0]) == "number" {
		return args[0]
	}
	text, _ := value.AsString(args[0])
	text = strings.TrimSpace(text)
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		return f
	}
	return nil
}

func toString(s *search, args arguments) value.Value {
	if typeOf(args[0]) == "string" {
		return args[0]
	}
	return taint.Derive(s.must(codec.DumpJSON(args[0], codec.JSONStyle{ItemSeparator: ",", KeySeparator: ":"})), args[0])
}
