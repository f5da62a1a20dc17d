package filters

import (
	"errors"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var (
	caseSensitive = optional("case_sensitive", false)
	byAttribute   = optional("attribute", nil)
)

var sortFilters = []plugin.Filter{
	{
		Name: "sort", Doc: "Sorts, by the items or by attributes with commas between them.", KeepsTaint: true,
		Signature: takes(optional("reverse", false), caseSensitive, byAttribute), Apply: sortItems,
	},
	{
		Name: "dictsort", Doc: "Lists a dict's pairs, sorted by key or by value.", KeepsTaint: true,
		Signature: takes(caseSensitive, optional("by", "key"), optional("reverse", false)), Apply: dictsort,
	},
	{
		Name: "groupby", Doc: "Lists pairs of `grouper` and `list`, sorted by an attribute.", KeepsTaint: true,
		Signature: takes(required("attribute"), optional("default", nil), caseSensitive), Apply: groupBy,
	},
	{Name: "min", Doc: "Gives the smallest item.", KeepsTaint: true, Signature: takes(caseSensitive, byAttribute), Apply: extreme(-1)},
	{Name: "max", Doc: "Gives the largest item.", KeepsTaint: true, Signature: takes(caseSensitive, byAttribute), Apply: extreme(+1)},
}

// A keyed is an item with what it is compared by.
type keyed struct{ key, item value.Value }

func keyAll(items []value.Value, key func(item value.Value) value.Value) []keyed {
	all := make([]keyed, len(items))
	for i, item := range items {
		all[i] = keyed{key(item), item}
	}
	return all
}

// keyFunc returns the attribute of an item, in lower case unless caseSensitive.
func (r *reader) keyFunc(scope plugin.Scope, attribute, fallback, caseSensitive value.Value) func(value.Value) value.Value {
	path, fold := parseAttribute(attribute), !value.Truth(caseSensitive)
	return func(item value.Value) value.Value {
		if r.err != nil {
			return nil
		}
		key := r.follow(scope, item, path, fallback)
		text, isText := value.AsString(key)
		r.keyBytes += len(path)*valueSize + len(text)
		if r.check(limit.DataSize.Check(r.keyBytes)); isText && fold {
			return strings.ToLower(text)
		}
		return key
	}
}

func (r *reader) compare(a, b value.Value) int {
	if r.err != nil {
		return 0
	}
	order, err := py.Compare(a, b)
	r.check(err)
	return order
}

// sorted orders all in place, and returns its items.
func (r *reader) sorted(all []keyed, reverse bool) []value.Value {
	slices.SortStableFunc(all, func(a, b keyed) int {
		if reverse {
			a, b = b, a
		}
		return r.compare(a.key, b.key)
	})
	items := make([]value.Value, len(all))
	for i := range all {
		items[i] = all[i].item
	}
	return items
}

func sortItems(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	attributes := args.Values[2:]
	if text, ok := value.AsString(attributes[0]); ok {
		attributes = value.Strings(strings.Split(text, ",")).Items()
	}
	var keys []func(value.Value) value.Value
	for _, attribute := range attributes {
		keys = append(keys, r.keyFunc(scope, attribute, nil, args.Values[1]))
	}
	// Even a single key goes in a list, where equal values need no order.
	all := keyAll(r.items(input), func(item value.Value) value.Value {
		if r.err != nil {
			return nil
		}
		parts := make([]value.Value, len(keys))
		for i, key := range keys {
			parts[i] = key(item)
		}
		return value.NewList(parts...)
	})
	items := r.sorted(all, value.Truth(args.Values[0]))
	return value.NewList(items...), r.err
}

func dictsort(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	position := slices.Index([]string{"key", "value"}, value.Str(args.Values[1]))
	if position < 0 {
		return nil, errors.New("by must be key or value")
	}
	var r reader
	all := keyAll(pairsOf(r.dict(input, theInput)), r.keyFunc(scope, position, nil, args.Values[0]))
	items := r.sorted(all, value.Truth(args.Values[2]))
	return value.NewList(items...), r.err
}

func groupBy(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	fallback := args.Values[1]
	if hosting.Of(scope).Ansible.Has(release.LazyTemplating) {
		fallback = nil // a missing attribute is passed on before the default applies
	}
	all := keyAll(r.items(input), r.keyFunc(scope, args.Values[0], fallback, args.Values[2]))
	grouper := r.keyFunc(scope, args.Values[0], fallback, true)
	groups := value.NewList()
	var members *value.List
	for i, item := range r.sorted(all, false) {
		if i == 0 || !value.Equal(all[i-1].key, all[i].key) {
			members = value.NewList()
			groups.Append(py.NewGroup(grouper(item), members))
		}
		members.Append(item)
	}
	return groups, r.err
}

// extreme finds the first item that no other lies beyond in the given direction.
func extreme(direction int) filterFunc {
	return func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
		var r reader
		all := keyAll(r.items(input), r.keyFunc(scope, args.Values[1], nil, args.Values[0]))
		if len(all) == 0 {
			return value.NewUndefined("No aggregated item, sequence was empty."), r.err
		}
		best := slices.MaxFunc(all, func(a, b keyed) int { return direction * r.compare(a.key, b.key) })
		return best.item, r.err
	}
}
