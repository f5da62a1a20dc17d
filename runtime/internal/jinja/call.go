package jinja

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// arguments are those of a call, a filter or a test, as written.
type arguments struct {
	positional                   []expr
	names                        []value.Value
	keywords                     []expr
	morePositional, moreKeywords expr // after * and **
}

func (a *arguments) evaluate(f *frame) (positional []value.Value, keywords *value.Map, err error) {
	if positional, err = f.evalAll(a.positional); err != nil {
		return nil, nil, err
	}
	for i := 0; f.template.lazy && i < len(positional); i++ {
		if positional[i], err = f.detach(a.positional[i], positional[i]); err != nil {
			return nil, nil, err
		}
	}
	if a.morePositional != nil {
		more, err := f.iterate(a.morePositional)
		if err != nil {
			return nil, nil, err
		}
		positional = append(positional, more...)
	}
	if a.names == nil && a.moreKeywords == nil {
		return positional, nil, nil
	}
	keywords = value.NewMap(len(a.names))
	for i, id := range a.names {
		v, err := a.keywords[i].eval(f)
		if err == nil && f.template.lazy {
			v, err = f.detach(a.keywords[i], v)
		}
		if err != nil {
			return nil, nil, err
		}
		keywords.Set(id, v)
	}
	if a.moreKeywords != nil {
		err = a.spread(f, keywords)
	}
	return positional, keywords, err
}

// spread adds the ** argument to keywords.
func (a *arguments) spread(f *frame, keywords *value.Map) error {
	v, err := f.defined(a.moreKeywords)
	if err == nil {
		v, err = Unroll(v)
	}
	more, ok := v.(*value.Map)
	if !ok {
		return cmp.Or(err, fmt.Errorf("the argument after ** must be a mapping, not %s", value.TypeName(v)))
	}
	for key, item := range more.All() {
		id, ok := value.AsString(key)
		switch {
		case !ok:
			return fmt.Errorf("the keys after ** must be strings, not %s", value.TypeName(key))
		case keywords.Has(id):
			return fmt.Errorf("got the argument '%s' twice", id)
		}
		keywords.Set(key, item)
	}
	return nil
}

func (f *frame) iterate(e expr) ([]value.Value, error) {
	v, err := e.eval(f)
	if err != nil {
		return nil, err
	}
	return py.Iterate(v)
}

type call struct {
	callee expr
	arguments
}

func (e *call) eval(f *frame) (value.Value, error) {
	callee, err := e.callee.eval(f)
	if err != nil {
		return nil, err
	}
	positional, keywords, err := e.evaluate(f)
	if err = cmp.Or(err, f.host.Budget().Step()); err != nil {
		return nil, err
	}
	if f.template.lazy {
		return f.callLazily(callee, positional, keywords)
	}
	return f.call(callee, positional, keywords)
}

func (f *frame) call(callee value.Value, positional []value.Value, keywords *value.Map) (value.Value, error) {
	function, ok := callee.(py.Callable)
	if !ok {
		return nil, cmp.Or(present(callee), fmt.Errorf("'%s' object is not callable", value.TypeName(callee)))
	}
	m, isMethod := callee.(*boundMethod)
	if isMethod {
		result, err := m.callIn(f, positional, keywords)
		if _, isBytes := result.(value.Bytes); err != nil || isBytes {
			f.loseOrigins(isBytes, m.self, value.NewList(positional...), keywords)
		}
		return result, err
	}
	result, err := f.made(function.Call(positional, keywords))
	if err != nil {
		return nil, err
	}
	return f.own(result), nil
}

// loseOrigins tells a SecretKeeper of values, if there is a secret in them.
func (f *frame) loseOrigins(asBytes bool, values ...value.Value) {
	if keeper, ok := f.host.(SecretKeeper); ok && taint.OriginOf(value.NewList(values...)) == trait.Secret {
		keeper.LoseOrigins(asBytes, values...)
	}
}

// callIn is Call, paid for from the render's budget.
func (b *boundMethod) callIn(f *frame, positional []value.Value, keywords *value.Map) (value.Value, error) {
	budget := f.host.Budget()
	err := cmp.Or(budget.Read(positional...), budget.Read(keywords))
	_, isMap := b.self.(*value.Map)
	if err == nil && !isMap && !slices.Contains(quickOnLists, b.name) {
		err = budget.Read(b.self)
	}
	if text, ok := value.AsString(b.self); ok && strings.Contains(b.name, "split") {
		err = cmp.Or(err, budget.ExpectPieces(text, PieceSize))
	}
	if err != nil {
		return nil, err
	}
	result, err := b.Call(positional, keywords)
	switch {
	case err != nil:
		return nil, err
	case b.name == "extend" || b.name == "update":
		return result, budget.Made(value.NewList(positional...))
	case !isContainer(b.self):
		return f.made(f.own(result), nil)
	case slices.Contains(copiers, b.name):
		return f.made(result, nil)
	}
	return result, nil // it is part of what the render owns
}

var (
	// quickOnLists are the methods of a list that look at none of its items.
	quickOnLists = []string{"append", "extend", "insert", "pop", "clear", "__len__", "__getitem__", "__setitem__", "__delitem__"}
	// copiers are the methods of a list or a dict whose result is new.
	copiers = []string{"copy", "keys", "values", "items", "fromkeys"}
)

// An application is the use of a filter or a test.
type application struct {
	kind   UseKind
	name   string
	filter Filter
	input  expr
	arguments
}

func (e *application) eval(f *frame) (value.Value, error) {
	input, err := e.input.eval(f)
	if err == nil && f.template.lazy {
		input, err = f.detach(e.input, input)
	}
	if err != nil {
		return nil, err
	}
	positional, keywords, err := e.evaluate(f)
	if err = cmp.Or(err, f.host.Budget().Step()); err != nil {
		return nil, err
	}
	result, err := e.filter.Call(f.host, input, positional, keywords)
	if err == nil {
		return f.keep(result), nil
	}
	if err = fmt.Errorf("%s '%s': %w", e.kind, e.name, err); f.template.lazy {
		return f.host.(LazyHost).Defer(err)
	}
	return nil, err
}
