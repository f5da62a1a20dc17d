package templar

import (
	"errors"
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// omitted is omit inside a template under release.LazyTemplating. Outside one, it is Omit.
type omitted struct{}

// TypeName implements value.Object.
func (omitted) TypeName() string { return "_OmitType" }

// Repr implements value.Object.
func (omitted) Repr() string { return "<<Omit>>" }

func omitAsText(v value.Value) value.Value {
	hasObject := func(v value.Value) bool { return deep.TraitsOf(v)&(trait.HasObject|trait.TooDeep) == trait.HasObject }
	return deep.Rebuild(v, hasObject, func(leaf value.Value) value.Value {
		if leaf == (omitted{}) {
			return Omit
		}
		return leaf
	})
}

// lazyOptions returns a template's keywords as a lookup gets them. They are not templated
// again. omit leaves one out, except as the default, which the lookup may give back.
func lazyOptions(keywords *value.Map) *value.Map {
	options := value.NewMap(keywords.Len())
	for name, v := range keywords.All() {
		if v != (omitted{}) {
			options.Set(name, taint.Disarm(v))
		} else if name == "default" {
			options.Set(name, Omit)
		}
	}
	return options
}

// withOmitted undoes omitAsText for the values that a lookup found.
func withOmitted(found *value.List) *value.List {
	if !slices.ContainsFunc(found.Items(), IsOmit) {
		return found
	}
	items := slices.Clone(found.Items())
	for i, item := range items {
		if IsOmit(item) {
			items[i] = omitted{}
		}
	}
	return deep.Freeze(value.NewList(items...))
}

// A use is what becomes of a template's value.
type use bool

const (
	printed use = false
	stored  use = true
)

var errNoElse = errors.New("an inline if was false and has no else, and what it gives cannot be stored; add `else ''` or `else omit`")

// settle makes plain data of a value that leaves a template: omit drops out of lists
// and dicts, tuples become lists, and what is undefined is an error at last.
func settle(v value.Value, to use) (value.Value, error) {
	const unsettled = trait.HasUndefined | trait.HasObject | trait.HasTuple | trait.TooDeep
	switch traits := deep.TraitsOf(v); {
	case traits&unsettled == 0:
		return v, nil
	case traits&trait.TooDeep != 0:
		return nil, deep.CheckDepth(v)
	}
	switch v := v.(type) {
	case *value.List:
		if _, named := py.Field(v, "grouper"); named && to == printed {
			return v, deep.Defined(v)
		}
		return settleList(v, to)
	case *value.Map:
		return settleMap(v, to)
	case value.Mapping:
		entries, err := jinja.Unroll(v)
		if err != nil {
			return nil, err
		}
		return settle(entries, to)
	case *value.Undefined:
		if !v.Lenient {
			return nil, v.Err()
		} else if to == stored {
			return nil, errNoElse
		}
	case omitted:
		if to == stored {
			return Omit, nil
		}
		return nil, nil
	case py.Time:
	default:
		if to == stored {
			return nil, unstorable(v)
		}
	}
	return v, nil
}

func unstorable(v value.Value) error {
	cure := "string"
	if _, ok := v.(value.Iterable); ok {
		cure = "list"
	}
	return fmt.Errorf("the type '%s' is unsupported for variable storage; add `| %s`", value.TypeName(v), cure)
}

func settleList(list *value.List, to use) (value.Value, error) {
	items := make([]value.Value, 0, list.Len())
	for _, item := range list.Items() {
		if item == (omitted{}) {
			continue
		}
		item, err := settle(item, to)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return sealed(value.NewList(items...), list.Frozen(), nil)
}

func settleMap(m *value.Map, to use) (value.Value, error) {
	result := value.NewMap(m.Len())
	for key, item := range m.All() {
		if item == (omitted{}) {
			continue
		}
		item, err := settle(item, to)
		if err != nil {
			return nil, err
		}
		result.Set(key, item)
	}
	return sealed(result, m.Frozen(), nil)
}

// settled is settle for what a function of a Scope returns. In classic templating, that is plain already.
func (s *Scope) settled(v value.Value, err error) (value.Value, error) {
	if err != nil || !s.lazy {
		return v, err
	}
	return settle(v, stored)
}

// Printable implements jinja.LazyHost.
func (r *render) Printable(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case string, value.Text, int:
		return v, nil
	case *value.Undefined:
		return "", value.Defined(v)
	}
	return settle(v, printed)
}
