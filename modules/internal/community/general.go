package community

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/modules/internal/jmespath"
	"github.com/playbook-operator/playbook-operator/modules/internal/merge"
	"github.com/playbook-operator/playbook-operator/modules/internal/pyrandom"
	"github.com/playbook-operator/playbook-operator/modules/internal/version"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var generalFilters = []*plugin.Filter{
	{
		Name: "community.general.json_query", Doc: "Selects from data with a JMESPath query.", KeepsTaint: true,
		Signature: plugin.Signature{Params: []plugin.Param{{Name: "expr", Required: true}}},
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			return jmespath.Search(args.Values[0], input)
		},
	},
	{
		Name: "community.general.random_mac", Doc: "Completes a MAC address at random. A seed gives Python's answer.", Volatile: true,
		Signature: plugin.Signature{Params: []plugin.Param{{Name: "seed"}}}, Apply: randomMAC,
	},
	{Name: "community.general.dict", Doc: "Makes a dict of a list of pairs.", KeepsTaint: true, Apply: dictOfPairs},
	{
		Name: "community.general.dict_kv", Doc: "Makes a dict that has the input under `key`.", KeepsTaint: true,
		Signature: plugin.Signature{Params: []plugin.Param{{Name: "key", Required: true}}},
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			return value.MapOf(args.Values[0], input), py.CheckKey(args.Values[0])
		},
	},
	{Name: "community.general.counter", Doc: "Counts how often each item occurs.", KeepsTaint: true, Apply: counter},
	{
		Name: "community.general.groupby_as_dict", Doc: "Makes a dict of dicts, each under its own value for `attribute`.", KeepsTaint: true,
		Signature: plugin.Signature{Params: []plugin.Param{{Name: "attribute", Required: true}}},
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			_, notList := listItems(input)
			rekey, missing := hosting.ScopeOf(scope).Filter("ansible.builtin.rekey_on_member")
			if err := cmp.Or(notList, missing); err != nil {
				return nil, err
			}
			return binding.CallFilter(rekey, scope, input, args.Values, nil)
		},
	},
	{
		Name: "community.general.version_sort", Doc: "Sorts version numbers.", KeepsTaint: true,
		Signature: plugin.Signature{Params: []plugin.Param{{Name: "reverse", Default: false}}}, Apply: sortVersions,
	},
	{
		Name: "community.general.lists_mergeby", Doc: "Merges lists of dicts, matching them by the key that is the last argument.", KeepsTaint: true,
		Signature: plugin.Signature{Variadic: true, Keywords: true}, Apply: mergeLists,
	},
}

func listItems(v value.Value) ([]value.Value, error) {
	l, ok := v.(*value.List)
	if !ok {
		return nil, cmp.Or(value.Defined(v), fmt.Errorf("got %s, want a list", value.TypeName(v)))
	}
	return l.Items(), nil
}

var macPrefix = regexp.MustCompile(`^[0-9a-f]{2}[^:]*(:[0-9a-f]{2}[^:]*){0,4}$`)

func randomMAC(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	address, _ := value.AsString(input)
	if address = strings.ToLower(address); !macPrefix.MatchString(address) {
		return nil, errors.New("the input must be the first one to five bytes of a MAC address, such as 52:54:00")
	}
	random, err := pyrandom.New(args.Values[0], scope.Host().Random())
	if err != nil {
		return nil, err
	}
	const smallest, beyond = 1 << 36, 1 << 40 // the numbers of ten hexadecimal digits
	digits := strconv.FormatInt(int64(smallest+random.Below(beyond-smallest)), 16)
	for i := range 5 - strings.Count(address, ":") {
		address += ":" + digits[2*i:2*i+2]
	}
	return address, nil
}

func dictOfPairs(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
	if m, ok := input.(*value.Map); ok {
		return m.Clone(), nil
	}
	pairs, err := py.Iterate(input)
	result := value.NewMap(len(pairs))
	for _, item := range pairs {
		pair, err := py.Iterate(item)
		if len(pair) != 2 {
			return nil, cmp.Or(err, errors.New("each item must be a pair"))
		}
		if err := py.CheckKey(pair[0]); err != nil {
			return nil, err
		}
		result.Set(pair[0], pair[1])
	}
	return result, err
}

func counter(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
	if _, ok := input.(*value.Map); ok {
		return nil, errors.New("got dict, want a list or text")
	}
	items, err := py.Iterate(input)
	counts := value.NewMap(0)
	for _, item := range items {
		if err := py.CheckKey(item); err != nil {
			return nil, err
		}
		before, _ := counts.Lookup(item)
		count, _ := value.AsInt(before)
		counts.Set(item, count+1)
	}
	return counts, err
}

// sortByKeys sorts pairs of a key and an item, and returns the items.
func sortByKeys(pairs [][2]value.Value, reverse bool) (*value.List, error) {
	var failure error
	slices.SortStableFunc(pairs, func(a, b [2]value.Value) int {
		if reverse {
			a, b = b, a
		}
		order, err := py.Compare(a[0], b[0])
		failure = cmp.Or(failure, err)
		return order
	})
	items := value.NewList()
	for _, pair := range pairs {
		items.Append(pair[1])
	}
	return items, failure
}

func sortVersions(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	items, err := py.Iterate(input)
	if err != nil {
		return nil, err
	}
	pairs := make([][2]value.Value, len(items))
	for i, item := range items {
		text, ok := value.AsString(item)
		if !ok {
			return nil, fmt.Errorf("each version must be text, not %s", value.TypeName(item))
		}
		key, _ := version.Loose(text)
		pairs[i] = [2]value.Value{key, item}
	}
	return sortByKeys(pairs, value.Truth(args.Values[0]))
}

func mergeLists(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	rule, err := merge.RuleOf(args.Keywords)
	if err != nil {
		return nil, err
	}
	if len(args.Rest) == 0 {
		return nil, errors.New("missing the key to merge by")
	}
	last := len(args.Rest) - 1
	var lists []value.Value
	for _, operand := range append([]value.Value{input}, args.Rest[:last]...) {
		items, err := listItems(operand)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(items, func(item value.Value) bool { return value.TypeName(item) != "list" }) {
			items = []value.Value{operand}
		}
		lists = append(lists, items...)
	}
	if len(lists) == 0 {
		return value.NewList(), nil
	}
	result := lists[len(lists)-1]
	for _, earlier := range slices.Backward(lists[:len(lists)-1]) {
		if result, err = mergeByKey(rule, args.Rest[last], earlier, result); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// mergeByKey merges the dicts that have the same value under key, and drops those without it.
func mergeByKey(rule merge.Rule, key, earlier, later value.Value) (value.Value, error) {
	if _, ok := value.AsString(key); !ok {
		return nil, fmt.Errorf("the key to merge by must be text, not %s", value.TypeName(key))
	}
	both, err := py.Operate("+", earlier, later)
	items, _ := listItems(both)
	if err := cmp.Or(err, rule.Validate()); err != nil {
		return nil, err
	}
	merged := value.NewMap(0)
	for _, item := range items {
		entry, ok := item.(*value.Map)
		if !ok {
			return nil, fmt.Errorf("each item must be a dict, not %s", value.TypeName(item))
		}
		if id, ok := entry.Lookup(key); ok {
			if err := py.CheckKey(id); err != nil {
				return nil, err
			}
			before, _ := merged.Lookup(id)
			base, _ := before.(*value.Map)
			merged.Set(id, rule.Merge(base, entry))
		}
	}
	var pairs [][2]value.Value
	for id, entry := range merged.All() {
		pairs = append(pairs, [2]value.Value{id, entry})
	}
	return sortByKeys(pairs, false)
}
