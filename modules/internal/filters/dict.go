package filters

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/modules/internal/merge"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var keyAndValueNames = takes(optional("key_name", "key"), optional("value_name", "value"))

var dictFilters = []plugin.Filter{
	{
		Name: "combine", Doc: "Merges dicts, the later over the earlier, by `recursive` and `list_merge`.", KeepsTaint: true,
		Signature: plugin.Signature{Variadic: true, Keywords: true}, Apply: combine,
	},
	{
		Name: "items", Doc: "Lists a dict's pairs.", KeepsTaint: true, Signature: takesUndefined(),
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
			if isUndefined(input) {
				return value.NewList(), nil
			}
			var r reader
			pairs := pairsOf(r.dict(input, theInput))
			return value.NewList(pairs...), r.err
		},
	},
	{Name: "dict2items", Doc: "Turns a dict into a list of `key` and `value` dicts.", KeepsTaint: true, Signature: keyAndValueNames, Apply: dictToItems},
	{Name: "items2dict", Doc: "Turns a list of `key` and `value` dicts into a dict.", KeepsTaint: true, Signature: keyAndValueNames, Apply: itemsToDict},
	{
		Name: "rekey_on_member", Doc: "Makes a dict of dicts, each under its own value for `key`.", KeepsTaint: true,
		Signature: takes(required("key"), optional("duplicates", "error")), Apply: rekey,
	},
	{
		Name: "subelements", Doc: "Pairs each dict with each item of a list inside it.", KeepsTaint: true,
		Signature: takes(required("subelements"), optional("skip_missing", false)), Apply: subelements,
	},
}

func pairsOf(m *value.Map) []value.Value {
	pairs := make([]value.Value, m.Len())
	for i := range pairs {
		key, item := m.At(i)
		pairs[i] = value.NewTuple(key, item)
	}
	return pairs
}

func combine(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	rule, err := merge.RuleOf(args.Keywords)
	if err != nil {
		return nil, err
	}
	f := flattener{skipNulls: true}
	f.add(append([]value.Value{input}, args.Rest...), 1)
	if !isNewer(scope) { // where something undefined may lie deeper
		f.comparable(f.flat)
	}
	if len(f.flat) == 0 {
		return value.NewMap(0), f.err
	}
	// Merging starts from the end: with lists, the order changes the result.
	result := f.flat[len(f.flat)-1]
	for _, base := range slices.Backward(f.flat[:len(f.flat)-1]) {
		for _, operand := range []value.Value{base, result} {
			f.require(isMapping(operand), "failed to combine variables, expected dicts", operand)
		}
		base, over := f.dict(base, "each operand"), f.dict(result, "each operand")
		if f.check(rule.Validate()); f.err == nil {
			result = rule.Merge(base, over)
		}
	}
	return result, f.err
}

func dictToItems(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	r := reader{err: cmp.Or(py.CheckKey(args.Values[0]), py.CheckKey(args.Values[1]))}
	r.require(isMapping(input), "dict2items requires a dictionary", input)
	items := value.NewList()
	for key, item := range r.dict(input, theInput).All() {
		items.Append(value.MapOf(args.Values[0], key, args.Values[1], item))
	}
	return items, r.err
}

// member is container[key], without the attributes that a template would fall back on.
func (r *reader) member(scope plugin.Scope, container, key value.Value) (value.Value, bool) {
	if _, index := value.AsInt(key); index && isSequence(container) {
		item := r.follow(scope, container, []value.Value{key}, nil)
		return item, !isUndefined(item)
	}
	return r.dict(container, "each item").Lookup(key)
}

func itemsToDict(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	result := value.NewMap(0)
	r.require(isSequence(input), "items2dict requires a list", input)
	for _, item := range r.list(input, theInput) {
		r.require(isMapping(item) || isSequence(item), "items2dict requires a list of dictionaries", item)
		key, hasKey := r.member(scope, item, args.Values[0])
		v, hasValue := r.member(scope, item, args.Values[1])
		if !hasKey || !hasValue {
			r.check(fmt.Errorf("items2dict requires each dictionary in the list to contain the keys %s and %s", value.Repr(args.Values[0]), value.Repr(args.Values[1])))
		}
		if r.check(py.CheckKey(key)); r.err != nil {
			break
		}
		result.Set(key, v)
	}
	return result, r.err
}

// elements returns the items of a list or the values of a dict.
func (r *reader) elements(v value.Value) (elements []value.Value) {
	if !isMapping(v) {
		r.want(!isText(v), theInput, "a list or a dict", v)
		return r.items(v)
	}
	for _, item := range r.dict(v, theInput).All() {
		elements = append(elements, item)
	}
	return elements
}

func rekey(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	duplicates := value.Str(args.Values[1])
	if duplicates != "error" && duplicates != "overwrite" {
		return nil, errors.New("duplicates parameter to rekey_on_member has unknown value; use error or overwrite")
	}
	var r reader
	result := value.NewMap(0)
	for _, item := range r.elements(input) {
		r.require(isMapping(item), "List item is not a valid dict", item)
		key, found := r.dict(item, "each item").Lookup(args.Values[0])
		if !found {
			r.check(failf("Key %s was not found in an item", value.Repr(args.Values[0])))
		}
		if r.check(py.CheckKey(key)); r.err != nil {
			break
		}
		if _, taken := result.Lookup(key); taken && duplicates == "error" {
			return nil, fmt.Errorf("the key is not unique: two items have the same %s", value.Repr(args.Values[0]))
		}
		result.Set(key, item)
	}
	return result, r.err
}

func subelements(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	var path []value.Value
	if dotted, ok := value.AsString(args.Values[0]); ok {
		path = value.Strings(strings.Split(dotted, ".")).Items()
	} else {
		path = r.list(args.Values[0], "subelements")
	}
	pairs := value.NewList()
	for _, element := range r.elements(input) {
		inner := element
		for _, key := range path {
			var found bool
			if inner, found = r.member(scope, inner, key); !found {
				if inner = value.NewList(); !value.Truth(args.Values[1]) {
					r.check(fmt.Errorf("could not find %s key in iterated item", value.Repr(key)))
				}
				break
			}
		}
		r.require(isSequence(inner), "the key should point to a list", inner)
		items := r.list(inner, "the subelement")
		if r.check(limit.SequenceLength.Check(pairs.Len() + len(items))); r.err != nil {
			break
		}
		for _, item := range items {
			pairs.Append(value.NewTuple(element, item))
		}
	}
	return pairs, r.err
}
