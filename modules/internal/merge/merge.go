// Package merge lays one dict over another, as the combine filter does.
package merge

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Rule says what happens to a key that both dicts have.
type Rule struct {
	// Recursive merges two dicts, where otherwise the later one wins.
	Recursive bool
	// Lists says what becomes of two lists. The ways that end in _rp first
	// drop from the earlier list what the later one has.
	Lists string
}

// RuleOf reads a filter's keyword arguments, which may be nil.
func RuleOf(keywords *value.Map) (Rule, error) {
	rule := Rule{Lists: "replace"}
	for key, v := range keywords.All() {
		switch value.Str(key) {
		case "recursive":
			rule.Recursive = value.Truth(v)
		case "list_merge":
			rule.Lists = value.Str(v)
		default:
			return rule, errors.New("'recursive' and 'list_merge' are the only valid keyword arguments")
		}
	}
	return rule, nil
}

var listWays = []string{"replace", "keep", "append", "prepend", "append_rp", "prepend_rp"}

// Validate returns an error for an unknown way to merge lists.
func (r Rule) Validate() error {
	if !slices.Contains(listWays, r.Lists) {
		return fmt.Errorf("'list_merge' argument can only be equal to one of %s", strings.Join(listWays, ", "))
	}
	return nil
}

// Merge returns a new dict, which shares what it does not change.
// Equal dicts merge to the same, even where lists would be appended.
func (r Rule) Merge(base, over *value.Map) *value.Map {
	if base.Len() == 0 || value.Equal(base, over) {
		return over.Clone()
	}
	merged := base.Clone()
	for key, later := range over.All() {
		earlier, _ := base.Lookup(key)
		merged.Set(key, r.values(earlier, later))
	}
	return merged
}

func (r Rule) values(earlier, later value.Value) value.Value {
	switch a := earlier.(type) {
	case *value.Map:
		if b, ok := later.(*value.Map); ok && r.Recursive {
			return r.Merge(a, b)
		}
	case *value.List:
		if b, ok := later.(*value.List); ok && !a.IsTuple() && !b.IsTuple() {
			return r.lists(a, b)
		}
	}
	return later
}

func (r Rule) lists(earlier, later *value.List) *value.List {
	way, dropRepeats := strings.CutSuffix(r.Lists, "_rp")
	kept := earlier.Items()
	if dropRepeats {
		kept = slices.DeleteFunc(slices.Clone(kept), func(item value.Value) bool {
			repeated, _ := py.Contains(later, item)
			return repeated
		})
	}
	switch way {
	case "keep":
		return earlier
	case "append":
		return value.NewList(slices.Concat(kept, later.Items())...)
	case "prepend":
		return value.NewList(slices.Concat(later.Items(), kept)...)
	}
	return later
}
