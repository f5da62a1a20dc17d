package lookups

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// overTerms declares a lookup that only rearranges its terms.
func overTerms(name, doc string, arrange func(terms []value.Value) ([]value.Value, error)) *plugin.Lookup {
	return &plugin.Lookup{
		Name:   name,
		Doc:    doc,
		Relays: true,
		Run: func(_ plugin.Scope, terms []value.Value, _ *value.Map) ([]value.Value, error) {
			return arrange(terms)
		},
	}
}

// overCombinations is overTerms for a lookup that has a row for each combination of the terms' members.
func overCombinations(name, doc string, combine func(terms []value.Value) ([]value.Value, error)) *plugin.Lookup {
	lookup := overTerms(name, doc, combine)
	lookup.Run = func(scope plugin.Scope, terms []value.Value, _ *value.Map) ([]value.Value, error) {
		rows := 1
		for _, term := range terms {
			rows = min(rows*len(members(term)), limit.SequenceLength.Max())
		}
		if err := reserve(scope, rows, len(terms)); err != nil {
			return nil, err
		}
		return combine(terms)
	}
	return lookup
}

// ofIterables completes a lookup whose newer form walks each term, even text, and takes no other value for a list of one.
func ofIterables(lookup *plugin.Lookup) *plugin.Lookup {
	run := lookup.Run
	lookup.Run = func(scope plugin.Scope, terms []value.Value, options *value.Map) ([]value.Value, error) {
		if isNewer(scope) {
			terms = slices.Clone(terms)
			for i, term := range terms {
				items, err := py.Iterate(term)
				if err != nil {
					return nil, err
				}
				terms[i] = value.NewList(items...)
			}
		}
		return run(scope, terms, options)
	}
	return lookup
}

var (
	listLookup = overTerms("ansible.builtin.list", "Returns its terms.",
		func(terms []value.Value) ([]value.Value, error) { return terms, nil })
	itemsLookup = overTerms("ansible.builtin.items", "Returns its terms, with one level of lists flattened.",
		func(terms []value.Value) ([]value.Value, error) { return flatten(terms), nil })
	flattenedLookup = overTerms("community.general.flattened", "Returns its terms, with all lists flattened.",
		func(terms []value.Value) ([]value.Value, error) { return flattenDeeply(terms), nil })
	indexedItemsLookup = overTerms("ansible.builtin.indexed_items", "Pairs each item with its index.", indexedItems)
	dictLookup         = overTerms("ansible.builtin.dict", "Returns the key and value of each entry of mappings.", dictEntries)
	nestedLookup       = ofIterables(overCombinations("ansible.builtin.nested", "Returns every combination of the items of lists, flattened.", nested))
	cartesianLookup    = overCombinations("community.general.cartesian", "Returns every combination of the items of lists.", product)
	togetherLookup     = ofIterables(overTerms("ansible.builtin.together", "Zips lists, filling the shorter ones with None.", together))
	subelementsLookup  = overTerms("ansible.builtin.subelements", "Pairs each mapping of a list with each item of a list inside it.", subelements)
)

// asList returns a list's items, and anything else as the only item.
func asList(v value.Value) []value.Value {
	if list, ok := v.(*value.List); ok {
		return list.Items()
	}
	return []value.Value{v}
}

func flatten(terms []value.Value) []value.Value {
	var items []value.Value
	for _, term := range terms {
		items = append(items, asList(term)...)
	}
	return items
}

// flattenDeeply ends each list at the text None or null, as Ansible does.
func flattenDeeply(terms []value.Value) []value.Value {
	var items []value.Value
	for _, term := range terms {
		if word, _ := value.AsString(term); word == "None" || word == "null" {
			break
		}
		if list, ok := term.(*value.List); ok && !list.IsTuple() {
			items = append(items, flattenDeeply(list.Items())...)
		} else {
			items = append(items, term)
		}
	}
	return items
}

func indexedItems(terms []value.Value) ([]value.Value, error) {
	items := flatten(terms)
	for i, item := range items {
		items[i] = value.NewTuple(i, item)
	}
	return items, nil
}

func dictEntries(terms []value.Value) ([]value.Value, error) {
	var entries []value.Value
	for _, term := range terms {
		mapping, ok := term.(*value.Map)
		if !ok {
			return nil, fmt.Errorf("with_dict expects a dict, got %s", value.TypeName(term))
		}
		for key, v := range mapping.All() {
			entries = append(entries, value.MapOf("key", key, "value", v))
		}
	}
	return entries, nil
}

// members returns what a term contributes to a combination. Text is one item.
func members(term value.Value) []value.Value {
	if text, ok := value.AsString(term); ok {
		return []value.Value{strings.TrimSpace(text)}
	}
	if items, err := py.Iterate(term); err == nil {
		return items
	}
	return []value.Value{term}
}

// product returns every combination of the terms' members, flattened.
func product(terms []value.Value) ([]value.Value, error) {
	if len(terms) == 0 {
		return nil, errors.New("with_nested requires at least one element in the nested list")
	}
	rows := []value.Value{value.NewList()}
	for _, term := range terms {
		items := members(term)
		if err := limit.SequenceLength.Check(len(rows) * len(items)); err != nil {
			return nil, err
		}
		longer := make([]value.Value, 0, len(rows)*len(items))
		for _, row := range rows {
			for _, item := range items {
				longer = append(longer, value.NewList(flatten([]value.Value{row, item})...))
			}
		}
		rows = longer
	}
	return rows, nil
}

// nested flattens each combination one level further than cartesian. With one
// list there is nothing to combine, and each item is taken apart itself.
func nested(terms []value.Value) (rows []value.Value, err error) {
	if len(terms) == 1 {
		rows = slices.Clone(members(terms[0]))
	} else if rows, err = product(terms); err != nil {
		return nil, err
	}
	for i, row := range rows {
		items, err := py.Iterate(row)
		if err != nil {
			return nil, err
		}
		rows[i] = value.NewList(flatten(items)...)
	}
	return rows, nil
}

func together(terms []value.Value) ([]value.Value, error) {
	if len(terms) == 0 {
		return nil, errors.New("with_together requires at least one element in each list")
	}
	columns, longest := make([][]value.Value, len(terms)), 0
	for i, term := range terms {
		columns[i] = members(term)
		longest = max(longest, len(columns[i]))
	}
	rows := make([]value.Value, longest)
	for i := range rows {
		row := make([]value.Value, len(columns))
		for j, column := range columns {
			if i < len(column) {
				row[j] = column[i]
			}
		}
		rows[i] = value.NewList(flatten(row)...)
	}
	return rows, nil
}

func subelements(terms []value.Value) ([]value.Value, error) {
	errTerms := errors.New("subelements lookup expects a list of two or three items: a list or a dict, a dotted key, and optionally {'skip_missing': true}")
	if len(terms) != 2 && len(terms) != 3 {
		return nil, errTerms
	}
	key, ok := value.AsString(terms[1])
	var flags *value.Map
	if ok && len(terms) == 3 {
		flags, ok = terms[2].(*value.Map)
	}
	if !ok {
		return nil, errTerms
	}
	skipMissing, _ := binding.Boolean(flags.Dig("skip_missing"))
	path := strings.Split(key, ".")
	var pairs []value.Value
	for _, element := range elementsOf(terms[0]) {
		parent, ok := element.(*value.Map)
		if !ok {
			return nil, fmt.Errorf("subelements lookup expects a dictionary, got %s", value.TypeName(element))
		}
		present := parent.Map(path[:len(path)-1]...).Has(path[len(path)-1])
		children, isList := parent.Dig(path...).(*value.List)
		switch {
		case parent.Bool("skipped"), !present && skipMissing:
			continue
		case !present:
			return nil, fmt.Errorf("could not find '%s' key in iterated item", key)
		case !isList:
			return nil, fmt.Errorf("the key %s should point to a list, got %s", key, value.TypeName(parent.Dig(path...)))
		}
		rest := parent.Without(path...)
		for _, child := range children.Items() {
			pairs = append(pairs, value.NewTuple(rest, child))
		}
	}
	return pairs, nil
}

// elementsOf returns a list's items or a mapping's values. The result of a
// skipped task has none.
func elementsOf(v value.Value) (elements []value.Value) {
	mapping, ok := v.(*value.Map)
	if !ok {
		return asList(v)
	}
	if !mapping.Bool("skipped") {
		for _, element := range mapping.All() {
			elements = append(elements, element)
		}
	}
	return elements
}
