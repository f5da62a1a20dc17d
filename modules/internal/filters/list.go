package filters

import (
	"errors"
	"math"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var listFilters = []plugin.Filter{
	{
		Name: "length", Aliases: []string{"count"}, Doc: "Counts items or characters.",
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
			return py.Len(input)
		},
	},
	{
		Name: "list", Doc: "Makes a list of the items, keys or characters.", KeepsTaint: true,
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
			items, err := py.Iterate(input)
			return listOf(items), err
		},
	},
	{Name: "first", Doc: "Gives the first item.", KeepsTaint: true, Apply: endItem("first", func(int) int { return 0 })},
	{Name: "last", Doc: "Gives the last item.", KeepsTaint: true, Apply: endItem("last", func(length int) int { return length - 1 })},
	{Name: "reverse", Doc: "Reverses a list or text.", KeepsTaint: true, Apply: reverse},
	{
		Name: "flatten", Doc: "Puts the items of inner lists in their place, and drops nulls.", KeepsTaint: true,
		Signature: takes(optional("levels", nil), optional("skip_nulls", true)),
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			f, levels := flattener{skipNulls: value.Truth(args.Values[1])}, math.Inf(1)
			if args.Values[0] != nil {
				levels = f.number(args.Values[0], "levels")
			}
			f.check(deep.CheckDepth(input))
			f.add(f.items(input), levels)
			return value.NewList(f.flat...), f.err
		},
	},
	{
		Name: "batch", Doc: "Cuts a list into lists of `linecount` items.", KeepsTaint: true,
		Signature: takes(required("linecount"), optional("fill_with", nil)), Apply: batch,
	},
	{
		Name: "slice", Doc: "Cuts a list into `slices` lists.", KeepsTaint: true,
		Signature: takes(required("slices"), optional("fill_with", nil)), Apply: slice,
	},
}

// listOf returns a new list that does not share its storage with items.
func listOf(items []value.Value) *value.List { return value.NewList(slices.Clone(items)...) }

func endItem(which string, index func(length int) int) filterFunc {
	return func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
		items, err := py.Iterate(input)
		if len(items) == 0 {
			return value.NewUndefined("No " + which + " item, sequence was empty."), err
		}
		return items[index(len(items))], nil
	}
}

func reverse(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
	if text, ok := value.AsString(input); ok {
		characters := []rune(text)
		slices.Reverse(characters)
		return taint.Derive(string(characters), input), nil
	}
	items, err := py.Iterate(input)
	items = slices.Clone(items)
	slices.Reverse(items)
	return value.NewList(items...), err
}

type flattener struct {
	reader
	skipNulls bool
	flat      []value.Value
	visited   int
}

func (f *flattener) add(items []value.Value, levels float64) {
	f.visited += len(items)
	f.check(limit.SequenceLength.Check(f.visited))
	for _, item := range items {
		if f.skipNulls {
			f.check(value.Defined(item))
		}
		switch text, _ := value.AsString(item); {
		case f.err != nil:
			return
		case f.skipNulls && (item == nil || text == "None" || text == "null"):
		case levels >= 1 && isSequence(item):
			f.add(f.items(item), levels-1)
		default:
			f.flat = append(f.flat, item)
		}
	}
}

func batch(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	items, size, filler := r.items(input), r.integer(args.Values[0], "linecount"), args.Values[1]
	if filler != nil {
		r.check(limit.SequenceLength.Check(size))
	}
	batches := value.NewList()
	if r.err != nil || len(items) == 0 {
		return batches, r.err
	}
	if size == 0 { // Jinja finds the first batch full at once, and no later one
		batches.Append(value.NewList())
	}
	if size <= 0 {
		size = len(items)
	}
	for chunk := range slices.Chunk(items, size) {
		row := listOf(chunk)
		for filler != nil && row.Len() < size {
			row.Append(filler)
		}
		batches.Append(row)
	}
	return batches, nil
}

func slice(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	items, count, filler := r.items(input), r.integer(args.Values[0], "slices"), args.Values[1]
	if count == 0 {
		r.check(errors.New("slices must not be zero"))
	}
	if r.check(limit.SequenceLength.Check(count)); r.err != nil {
		return nil, r.err
	}
	columns, shortest, longer := value.NewList(), len(items)/count, len(items)%count
	for i := range count {
		size := shortest
		if i < longer {
			size++
		}
		column := listOf(items[:size])
		if items = items[size:]; filler != nil && i >= longer {
			column.Append(filler)
		}
		columns.Append(column)
	}
	return columns, nil
}
