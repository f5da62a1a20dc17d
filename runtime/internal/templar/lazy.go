package templar

import (
	"errors"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// This file is release.LazyTemplating: how variables are computed, and how what is
// undefined or has failed travels as a value. settle.go is where it arrives.

// A pending is a variable, or a part of one, that needs templating. It implements
// jinja.Pending, and computes each of its parts at most once.
type pending struct {
	scope *Scope
	// name is the variable's, and whole is its pending.
	name  string
	whole *pending
	// raw is replaced by the value once that is done.
	raw   value.Value
	done  bool
	parts map[value.Value]*pending
}

// part returns item, which is at key in p, or the pending for it.
func (p *pending) part(key, item value.Value) value.Value {
	if p.done || !needsTemplating(item) {
		return item
	}
	if text, ok := value.AsString(key); ok {
		key = text
	}
	if p.parts[key] == nil {
		if p.parts == nil {
			p.parts = map[value.Value]*pending{}
		}
		p.parts[key] = &pending{scope: p.scope, name: p.name, whole: p.whole, raw: item}
	}
	return p.parts[key]
}

// Part implements jinja.Pending.
func (p *pending) Part(key value.Value) (value.Value, bool) {
	switch raw := p.raw.(type) {
	case *value.Map:
		if name, isText := value.AsString(key); isText {
			item, found := raw.Get(name)
			return p.part(name, item), found
		}
	case *value.List:
		if i, isInt := key.(int); isInt && 0 <= i && i < raw.Len() {
			return p.part(i, raw.Items()[i]), true
		}
	}
	return nil, false
}

// Compute implements jinja.Pending. A part that fails is undefined, and leaves the others whole.
func (p *pending) Compute() (v value.Value, err error) {
	if p.done {
		return p.raw, nil
	}
	if err := deep.CheckDepth(p.raw); err != nil {
		return nil, err
	}
	switch raw := p.raw.(type) {
	case *value.List:
		items := make([]value.Value, raw.Len())
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = jinja.Compute(p.part(i, raw.Items()[i]))
		}
		v, err = sealed(deep.Refill(raw, items), raw.Frozen(), err)
	case *value.Map:
		m := raw.Clone()
		for i := 0; i < raw.Len() && err == nil; i++ {
			if key, item := raw.At(i); needsTemplating(item) {
				item, err = jinja.Compute(p.part(key, item))
				m.Set(key, item)
			}
		}
		v, err = sealed(m, raw.Frozen(), err)
	default:
		source, _ := value.AsString(raw)
		if v, err = p.scope.resolve(resolution{p.scope, p.name, source, p.whole}, raw); err != nil {
			v, err = p.scope.postpone(err)
		}
	}
	// While another part is under way, it stands in this one as a failure that will not last.
	if err == nil && (!p.scope.isResolving(p.whole) || deep.Defined(v) == nil) {
		p.raw, p.done, p.parts = v, true, nil
	}
	return v, err
}

func (s *Scope) isResolving(whole *pending) bool {
	return slices.ContainsFunc(s.resolving, func(r resolution) bool { return r.whole == whole })
}

// lazyVariable returns a variable, or a pending for it.
func (s *Scope) lazyVariable(name string) (v value.Value, found bool) {
	raw, found := s.vars.Raw(name)
	switch {
	case name == "omit":
		return omitted{}, true
	case name == "vars" && !found:
		return &mapping{scope: s}, true
	case !needsTemplating(raw):
		return raw, found
	}
	for _, r := range s.resolving { // a part that reads its own variable shares what is known of the others
		if r.scope == s && r.name == name {
			return r.whole, true
		}
	}
	p := &pending{scope: s, name: name, raw: raw}
	p.whole = p
	return p, true
}

// lazyVariable is the scope's, with one pending for all of the render.
func (r *render) lazyVariable(name string) (value.Value, bool) {
	for _, p := range r.pending {
		if p.name == name {
			return p, true
		}
	}
	v, found := r.scope.lazyVariable(name)
	if p, ok := v.(*pending); ok {
		r.pending = append(r.pending, p)
	}
	return v, found
}

// postpone returns err as an undefined value, unless it must end the run.
func (s *Scope) postpone(err error) (value.Value, error) {
	if _, pastLimit := errors.AsType[*limit.Error](err); pastLimit || s.ctx.Err() != nil {
		return nil, err
	}
	if isUndefined(err) {
		return &value.Undefined{Explain: err.Error}, nil
	}
	return &value.Undefined{Explain: err.Error, Cause: err}, nil
}

// Defer implements jinja.LazyHost.
func (r *render) Defer(err error) (value.Value, error) { return r.scope.postpone(err) }

// Expand implements jinja.LazyHost.
func (r *render) Expand(text value.Value) (value.Value, error) {
	v, err := r.scope.templateText(text)
	if err != nil {
		return r.Defer(err)
	}
	return v, nil
}

// seesUndefined reports whether a filter or a test is called with an undefined argument.
// Any other gives that argument back, and so does each for one that stands for a failure.
func seesUndefined(name string, signature *plugin.Signature, input value.Value) bool {
	short, isBuiltin := strings.CutPrefix(name, "ansible.builtin.")
	if u, ok := input.(*value.Undefined); ok && u.Cause != nil {
		return short == "type_debug"
	}
	switch short {
	case "default", "mandatory", "ternary", "type_debug", "defined", "undefined":
		return true
	}
	return signature.TakesUndefined && !isBuiltin
}

// passedOn returns the undefined value that a filter gives without being called, or nil.
func passedOn(filter *plugin.Filter, input value.Value, positional []value.Value, keywords *value.Map) value.Value {
	if seesUndefined(filter.Name, &filter.Signature, input) {
		return nil
	}
	if undefined := jinja.FirstUndefined(input, positional, keywords); undefined != nil || picksOnly(filter.Name) {
		return undefined
	}
	if deep.TraitsOf(input)&trait.HasUndefined == 0 && len(positional)+keywords.Len() == 0 {
		return nil
	}
	depth, name := limit.DataDepth.Max(), strings.TrimPrefix(filter.Name, "ansible.builtin.")
	if _, isMap := input.(*value.Map); isMap && slices.Contains(readersOfKeys, name) {
		input = nil
	}
	switch name {
	case "map", "select", "reject", "selectattr", "rejectattr": // each item is a call of its own
		return nil
	case "list", "reverse", "random", "batch", "slice", "flatten", "shuffle", "zip", "zip_longest", "product", "groupby",
		"combine", "items", "dictsort", "dict2items", "items2dict", "rekey_on_member", "subelements":
		depth = 1
	default:
		at := slices.IndexFunc(filter.Params, func(p plugin.Param) bool { return p.Name == "attribute" })
		if keywords.Has("attribute") || 0 <= at && at < len(positional) {
			depth = 1
		}
	}
	return undefinedWithin(depth+1, value.NewList(append([]value.Value{input, keywords}, positional...)...))
}

// readersOfKeys are the filters that take a dict as the list of its keys.
var readersOfKeys = []string{"list", "reverse", "random", "sort", "join", "unique", "min", "max", "union", "intersect", "difference", "symmetric_difference"}

// undefinedWithin returns the first undefined value that lies at most depth levels into v, or nil.
func undefinedWithin(depth int, v value.Value) value.Value {
	if value.Defined(v) != nil {
		return v
	}
	if depth == 0 || deep.TraitsOf(v)&(trait.HasUndefined|trait.TooDeep) != trait.HasUndefined {
		return nil
	}
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items() {
			if undefined := undefinedWithin(depth-1, item); undefined != nil {
				return undefined
			}
		}
	case *value.Map:
		for _, item := range v.All() {
			if undefined := undefinedWithin(depth-1, item); undefined != nil {
				return undefined
			}
		}
	}
	return nil
}

// testable fails for the undefined arguments that a test does not take.
func testable(test *plugin.Test, input value.Value, positional []value.Value, keywords *value.Map) error {
	if seesUndefined(test.Name, &test.Signature, input) {
		return nil
	}
	if undefined := jinja.FirstUndefined(input, positional, keywords); undefined != nil || len(positional) == 0 {
		return value.Defined(undefined)
	}
	for _, v := range append([]value.Value{input}, positional...) {
		if _, isList := v.(*value.List); isList { // of a dict, most tests read the keys
			if err := deep.Defined(v); err != nil {
				return err
			}
		}
	}
	return nil
}
