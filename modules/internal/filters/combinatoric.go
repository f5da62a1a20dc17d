package filters

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var combinatoricFilters = []plugin.Filter{
	{
		Name: "zip", Doc: "Pairs the items of lists, up to the end of the shortest.", KeepsTaint: true,
		Signature: plugin.Signature{Variadic: true, Keywords: true},
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			var r reader
			columns, strict := r.columns(input, args, "strict")
			length := len(slices.MinFunc(columns, byLength))
			if value.Truth(strict) && length != len(slices.MaxFunc(columns, byLength)) {
				r.check(errors.New("the lists differ in length"))
			}
			rows := r.zip(columns, length, nil)
			return rows, r.err
		},
	},
	{
		Name: "zip_longest", Doc: "Pairs the items of lists, padding the short ones with `fillvalue`.", KeepsTaint: true,
		Signature: plugin.Signature{Variadic: true, Keywords: true},
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			var r reader
			columns, filler := r.columns(input, args, "fillvalue")
			rows := r.zip(columns, len(slices.MaxFunc(columns, byLength)), filler)
			return rows, r.err
		},
	},
	{
		Name: "product", Doc: "Gives the Cartesian product of lists, each taken `repeat` times.", KeepsTaint: true,
		Signature: plugin.Signature{Variadic: true, Keywords: true}, Apply: product,
	},
	{
		Name: "permutations", Doc: "Lists the arrangements of `r` items.", KeepsTaint: true, Signature: takes(optional("r", nil)),
		Apply: choices(true),
	},
	{
		Name: "combinations", Doc: "Lists the choices of `r` items.", KeepsTaint: true, Signature: takes(required("r")),
		Apply: choices(false),
	},
}

func byLength(a, b []value.Value) int { return len(a) - len(b) }

// columns returns the items of the input and of each argument, and the only keyword's value.
func (r *reader) columns(input value.Value, args plugin.Arguments, keyword string) ([][]value.Value, value.Value) {
	if args.Keywords.Without(keyword).Len() > 0 {
		r.check(fmt.Errorf("takes only '%s' by name", keyword))
	}
	columns := [][]value.Value{r.items(input)}
	for _, argument := range args.Rest {
		columns = append(columns, r.items(argument))
	}
	return columns, args.Keywords.Dig(keyword)
}

// fitsTable checks the size of a list of tuples before it is built.
func (r *reader) fitsTable(rows float64, width int) bool {
	r.check(limit.SequenceLength.Check(int(min(rows, math.MaxInt32))))
	r.fits(0, int(min(rows, math.MaxInt32)), min(width, math.MaxInt32)*valueSize)
	return r.err == nil
}

// reserveTable waits for the memory of a table that fits, and may be far larger than its input.
func reserveTable(scope plugin.Scope, rows float64, width int) error {
	const rowSize = 64
	return limit.ShareOf(scope.Context()).Reserve(scope.Context(), int(rows)*(rowSize+width*valueSize))
}

func (r *reader) zip(columns [][]value.Value, length int, filler value.Value) *value.List {
	rows := value.NewList()
	if !r.fitsTable(float64(length), len(columns)) {
		return rows
	}
	for i := range length {
		row := make([]value.Value, len(columns))
		for j, column := range columns {
			if row[j] = filler; i < len(column) {
				row[j] = column[i]
			}
		}
		rows.Append(value.NewTuple(row...))
	}
	return rows
}

func product(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	columns, given := r.columns(input, args, "repeat")
	repeat, count := r.integerOr(given, "repeat", 1), 1.0
	if repeat < 0 {
		r.check(errors.New("repeat must not be negative"))
	}
	for _, column := range columns {
		count = min(count*float64(len(column)), math.MaxInt32)
	}
	count = math.Pow(count, float64(repeat))
	if !r.fitsTable(float64(repeat), len(columns)) || !r.fitsTable(count, repeat*len(columns)) {
		return nil, r.err
	}
	if err := reserveTable(scope, count, repeat*len(columns)); err != nil {
		return nil, err
	}
	columns = slices.Repeat(columns, repeat)
	rows := make([]value.Value, int(count))
	for i := range rows {
		row, rest := make([]value.Value, len(columns)), i
		for j, column := range slices.Backward(columns) {
			row[j], rest = column[rest%len(column)], rest/len(column)
		}
		rows[i] = value.NewTuple(row...)
	}
	return value.NewList(rows...), nil
}

// choices lists the ways to pick r items, in every order or in one.
func choices(ordered bool) filterFunc {
	return func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
		var r reader
		c := chooser{items: r.items(input), ordered: ordered, rows: value.NewList()}
		if c.size = r.integerOr(args.Values[0], "r", len(c.items)); c.size < 0 {
			r.check(errors.New("r must not be negative"))
		}
		if r.err == nil && c.size <= len(c.items) && r.fitsTable(c.count(), c.size) {
			if err := reserveTable(scope, c.count(), c.size); err != nil {
				return nil, err
			}
			c.extend(nil)
		}
		return c.rows, r.err
	}
}

type chooser struct {
	items   []value.Value
	size    int
	ordered bool
	rows    *value.List
}

func (c *chooser) count() float64 {
	count := 1.0
	for i := range c.size {
		if count *= float64(len(c.items) - i); !c.ordered {
			count /= float64(i + 1)
		}
	}
	return count
}

// extend adds every row that starts with the items at the chosen indexes.
func (c *chooser) extend(chosen []int) {
	if len(chosen) == c.size {
		row := make([]value.Value, c.size)
		for i, index := range chosen {
			row[i] = c.items[index]
		}
		c.rows.Append(value.NewTuple(row...))
		return
	}
	first, end := 0, len(c.items)
	if !c.ordered {
		if end -= c.size - len(chosen) - 1; len(chosen) > 0 {
			first = chosen[len(chosen)-1] + 1
		}
	}
	for next := first; next < end; next++ {
		if !c.ordered || !slices.Contains(chosen, next) {
			c.extend(append(chosen, next))
		}
	}
}
