package filters

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// passesOn is the signature of a filter that hands its arguments to another filter or a test.
var passesOn = plugin.Signature{Variadic: true, Keywords: true, TakesUndefined: true}

var selectFilters = []plugin.Filter{
	{Name: "map", Doc: "Applies a filter to each item, or takes its `attribute`.", KeepsTaint: true, Signature: passesOn, Apply: mapItems},
	{Name: "select", Doc: "Keeps the items that pass a test.", KeepsTaint: true, Signature: passesOn, Apply: selection{keep: true}.apply},
	{Name: "reject", Doc: "Drops the items that pass a test.", KeepsTaint: true, Signature: passesOn, Apply: selection{}.apply},
	{
		Name: "selectattr", Doc: "Keeps the items whose attribute passes a test.", KeepsTaint: true, Signature: passesOn,
		Apply: selection{keep: true, byAttribute: true}.apply,
	},
	{
		Name: "rejectattr", Doc: "Drops the items whose attribute passes a test.", KeepsTaint: true, Signature: passesOn,
		Apply: selection{byAttribute: true}.apply,
	},
	{
		Name: "attr", Doc: "Gives an attribute, and never a dict's item.", KeepsTaint: true, Signature: takesUndefined(required("name")),
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			var r reader
			name := r.text(args.Values[0], "name")
			found, err := hosting.ScopeOf(scope).Attr(input, name)
			if _, method := found.(py.Callable); isMapping(input) && !method {
				found = value.NewUndefined("'dict object' has no attribute " + value.Repr(name))
			}
			return found, cmp.Or(r.err, err)
		},
	},
	{
		Name: "extract", Doc: "Gives the item of `container` that the input names.", KeepsTaint: true,
		Signature: takesUndefined(required("container"), optional("morekeys", nil)),
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			var r reader
			path := []value.Value{input}
			if more := args.Values[1]; isList(more) {
				path = append(path, r.items(more)...)
			} else if more != nil {
				path = append(path, more)
			}
			found := r.follow(scope, args.Values[0], path, nil)
			return found, r.err
		},
	},
}

// parseAttribute splits an attribute such as "ports.0.name" into keys.
func parseAttribute(attribute value.Value) (path []value.Value) {
	text, ok := value.AsString(attribute)
	if !ok {
		if attribute != nil {
			path = append(path, attribute)
		}
		return path
	}
	for part := range strings.SplitSeq(text, ".") {
		var key value.Value = part
		if isDigits(part) {
			if index, err := strconv.Atoi(part); err == nil {
				key = index
			}
		}
		path = append(path, key)
	}
	return path
}

func isDigits(text string) bool { return text != "" && strings.TrimLeft(text, "0123456789") == "" }

// follow looks up each key in turn. fallback, unless nil, replaces what is missing.
func (r *reader) follow(scope plugin.Scope, v value.Value, path []value.Value, fallback value.Value) value.Value {
	for _, key := range path {
		item, err := hosting.ScopeOf(scope).Item(v, key)
		if r.check(err); fallback != nil && isUndefined(item) {
			item = fallback
		}
		v = item
	}
	return v
}

func mapItems(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	if !r.truth(input) {
		return value.NewList(), r.err
	}
	change, err := mapping(scope, args)
	if err != nil {
		return nil, err
	}
	items, size := r.items(input), 0
	mapped := make([]value.Value, len(items))
	for i := 0; i < len(items) && r.err == nil; i++ {
		mapped[i], err = change(items[i])
		r.check(cmp.Or(err, context.Cause(scope.Context())))
		size += shallowSize(mapped[i])
		r.fits(size, 0, 0)
	}
	return value.NewList(mapped...), r.err
}

// valueSize is the number of bytes that an item takes in a list.
const valueSize = 16

// shallowSize is about the number of bytes that v takes, without the values in it.
func shallowSize(v value.Value) int {
	if container, ok := v.(interface{ Len() int }); ok {
		return container.Len() * valueSize
	}
	text, _ := value.AsString(v)
	return len(text)
}

// mapping returns what map does to each item.
func mapping(scope plugin.Scope, args plugin.Arguments) (func(value.Value) (value.Value, error), error) {
	if len(args.Rest) > 0 {
		var r reader
		name := r.text(args.Rest[0], "the filter's name")
		filter, err := hosting.ScopeOf(scope).Filter(name)
		return func(item value.Value) (value.Value, error) {
			result, err := binding.CallFilter(filter, scope, item, args.Rest[1:], args.Keywords)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			return result, nil
		}, cmp.Or(r.err, err)
	}
	if args.Keywords.Without("default").Len() != 1 || !args.Keywords.Has("attribute") {
		return nil, errors.New("takes the name of a filter, or attribute and an optional default")
	}
	path, fallback := parseAttribute(args.Keywords.Dig("attribute")), args.Keywords.Dig("default")
	return func(item value.Value) (value.Value, error) {
		var r reader
		found := r.follow(scope, item, path, fallback)
		return found, r.err
	}, nil
}

type selection struct{ keep, byAttribute bool }

func (s selection) apply(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	if !r.truth(input) {
		return value.NewList(), r.err
	}
	var path []value.Value
	if s.byAttribute {
		if len(args.Rest) == 0 {
			return nil, errors.New("missing the name of an attribute")
		}
		path, args.Rest = parseAttribute(args.Rest[0]), args.Rest[1:]
	}
	passes := r.truth
	if len(args.Rest) > 0 {
		test, err := hosting.ScopeOf(scope).Test(r.text(args.Rest[0], "the test's name"))
		r.check(err)
		passes = func(v value.Value) bool {
			passed, err := binding.CallTest(test, scope, v, args.Rest[1:], args.Keywords)
			r.check(err)
			return passed
		}
	}
	kept := value.NewList()
	for _, item := range r.items(input) {
		if r.check(context.Cause(scope.Context())); r.err != nil {
			break
		}
		if passes(r.follow(scope, item, path, nil)) == s.keep {
			kept.Append(item)
		}
	}
	return kept, r.err
}
