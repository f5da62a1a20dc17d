package templar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Vars are the variables of one place in a run, frozen and not yet templated.
type Vars interface {
	Raw(name string) (value.Value, bool)
	Names() []string
}

// MarkedVars know where their names came from.
type MarkedVars interface {
	Vars
	// MarkedNames is Names, each with its taint and its origin.
	MarkedNames() []value.Value
}

// Lazy is a value.Object that is computed when it is read, such as vault text.
// It may stand anywhere in a raw value. What it resolves to is not templated.
type Lazy interface {
	Resolve() (value.Value, error)
}

// Files reads files as one place in a run does. See plugin.Scope.
type Files interface {
	SearchPath() []string
	FindFile(subfolder, name string) (string, error)
	ReadFile(path string) ([]byte, error)
	LoadVars(path string) (*value.Map, error)
}

// A Scope evaluates templates at one place in a run. It implements
// plugin.Scope, and is for one goroutine at a time.
type Scope struct {
	Files
	*evaluation
	vars        Vars
	collections []string
	native      bool
	// file is the template file being rendered, if any.
	file string
}

// An evaluation is what a Scope shares with those derived from it.
type evaluation struct {
	engine *Engine
	ctx    context.Context
	host   *hosting.Host
	budget jinja.Budget
	// lazy is release.LazyTemplating, which always comes with release.NativeTypes.
	lazy bool
	// depth counts the renders in progress, and resolving lists their variables.
	depth     int
	resolving []resolution
}

type resolution struct {
	scope *Scope
	name  string
	// source tells apart the parts of a lazy variable, of which one may need another.
	source string
	whole  *pending
}

var _ hosting.Scope = (*Scope)(nil)

// Scope returns the scope of one place in a run. collections is the search list
// for the short names of lookups.
func (e *Engine) Scope(ctx context.Context, host *hosting.Host, vars Vars, files Files, collections []string) *Scope {
	both := &struct { // one allocation, since there is a scope for every task
		scope      Scope
		evaluation evaluation
	}{evaluation: evaluation{engine: e, ctx: ctx, host: host, lazy: host.Ansible.Has(release.LazyTemplating)}}
	both.scope = Scope{Files: files, evaluation: &both.evaluation, vars: vars, collections: collections, native: e.options.Native}
	return &both.scope
}

func (s *Scope) withVars(vars Vars) *Scope {
	derived := *s
	derived.vars = vars
	return &derived
}

// Context implements plugin.Scope.
func (s *Scope) Context() context.Context { return s.ctx }

// Host implements plugin.Scope.
func (s *Scope) Host() plugin.Host { return s.host }

// Registry implements hosting.Scope.
func (s *Scope) Registry() *plugin.Registry { return s.engine.registry }

// Attr implements hosting.Scope.
func (s *Scope) Attr(v value.Value, name string) (value.Value, error) { return jinja.Attr(v, name) }

// Item implements hosting.Scope.
func (s *Scope) Item(v, key value.Value) (value.Value, error) { return jinja.Item(v, key) }

// VariableNames implements hosting.Scope.
func (s *Scope) VariableNames() []string { return s.vars.Names() }

// Variable implements plugin.Scope.
func (s *Scope) Variable(name string) (value.Value, error) {
	v, found, err := s.variable(name)
	if found || err != nil {
		return v, err
	}
	return jinja.UndefinedName(name, s.VariableNames), nil
}

// PartialVariable implements hosting.Scope.
func (s *Scope) PartialVariable(name string) (value.Value, error) {
	if s.lazy {
		if v, found := s.lazyVariable(name); found {
			return jinja.Compute(v)
		}
	}
	return s.Variable(name)
}

// variable templates a variable. One that needs something undefined is itself
// undefined, and so can be given a default.
func (s *Scope) variable(name string) (v value.Value, found bool, err error) {
	if s.lazy {
		v, found = s.lazyVariable(name)
		if v, err = s.settled(jinja.Compute(v)); isUndefined(err) {
			return &value.Undefined{Explain: err.Error}, true, nil
		}
		return v, found, err
	}
	raw, found := s.vars.Raw(name)
	if !found {
		if name == "vars" {
			return &mapping{scope: s, raw: true}, true, nil
		}
		return nil, false, nil
	}
	if !needsTemplating(raw) {
		return raw, true, nil
	}
	if v, err = s.resolve(resolution{scope: s, name: name}, raw); err == nil {
		return v, true, nil
	}
	if isUndefined(err) {
		cause := err
		return &value.Undefined{Explain: func() string { return cause.Error() }}, true, nil
	}
	return nil, true, err
}

func (s *Scope) resolve(this resolution, raw value.Value) (value.Value, error) {
	name := this.name
	if first := slices.Index(s.resolving, this); first >= 0 {
		var chain []string
		for _, r := range s.resolving[first:] {
			chain = append(chain, r.name)
		}
		return nil, cycleError(append(chain, name))
	}
	if err := limit.VariableDepth.Check(len(s.resolving) + 1); err != nil {
		return nil, err
	}
	s.resolving = append(s.resolving, this)
	defer func() { s.resolving = s.resolving[:len(s.resolving)-1] }()
	v, err := s.template(raw)
	if err != nil && !isRunaway(err) {
		err = &variableError{name, err}
	}
	return v, err
}

// A cycleError lists variables that each need the next. The last is the first.
type cycleError []string

func (e cycleError) Error() string {
	return fmt.Sprintf("recursive loop detected: the variable '%s' is defined by itself (%s)", e[0], strings.Join(e, " -> "))
}

// A variableError is worded late, since `default` discards most of them.
type variableError struct {
	name string
	err  error
}

func (e *variableError) Error() string { return "variable '" + e.name + "': " + e.err.Error() }
func (e *variableError) Unwrap() error { return e.err }

func isUndefined(err error) bool {
	_, ok := errors.AsType[*value.UndefinedError](err)
	return ok
}

// isRunaway tells the errors whose whole trail would be too long to read.
func isRunaway(err error) bool {
	_, pastLimit := errors.AsType[*limit.Error](err)
	_, cycle := errors.AsType[cycleError](err)
	return pastLimit || cycle
}

func needsTemplating(v value.Value) bool {
	if s, ok := v.(string); ok {
		return deep.IsTemplate(s) || strings.HasPrefix(s, headerPrefix)
	}
	return deep.TraitsOf(v)&(trait.HasTemplate|trait.HasObject|trait.HasTuple|trait.TooDeep) != 0
}

// Template implements plugin.Scope. Keys are left alone, tuples become lists,
// and the parts of v that hold no template are shared with the result.
func (s *Scope) Template(v value.Value) (value.Value, error) {
	if !needsTemplating(v) {
		return v, nil
	}
	return s.settled(s.template(v))
}

// template is Template, but leaves a lazy result unsettled.
func (s *Scope) template(v value.Value) (value.Value, error) {
	if !needsTemplating(v) {
		return v, nil
	}
	switch v := v.(type) {
	case string, value.Text:
		return s.templateText(v)
	case *value.List:
		return s.templateList(v)
	case *value.Map:
		return s.templateMap(v)
	case *mapping:
		return v.readBy(s), nil
	case Lazy:
		return v.Resolve()
	}
	return v, nil
}

func (s *Scope) templateText(text value.Value) (value.Value, error) {
	c, holes := s.compileText(text, jinja.Document)
	if c.plain {
		return text, nil
	}
	result, err := s.render(c, holes, true)
	if s.lazy && err == nil && len(s.resolving) == 0 { // it is about to be settled, where its place is not known
		_, err = settle(result, stored)
		err = c.template.Locate(err)
	}
	return deep.Freeze(taint.MarkOrigin(result, originOfSource(text))), err
}

// originOfSource returns the most secret origin among the parts of text that are
// evaluated, as a vault's are. Rendering makes strings of them.
func originOfSource(text value.Value) trait.Origin {
	t, ok := text.(value.Text)
	if !ok || taint.OriginOf(t) == trait.Public {
		return trait.Public
	}
	origins, highest := taint.OriginOfBytes(t), trait.Public
	for piece, authored := range taint.Pieces(t) {
		if authored && piece != "" {
			highest = max(highest, slices.Max(origins[:len(piece)]))
		}
		origins = origins[len(piece):]
	}
	return highest
}

func (s *Scope) templateList(list *value.List) (value.Value, error) {
	err := deep.CheckDepth(list)
	items := make([]value.Value, list.Len())
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = s.template(list.Items()[i])
	}
	return sealed(value.NewList(items...), list.Frozen(), err)
}

func (s *Scope) templateMap(m *value.Map) (value.Value, error) {
	err := deep.CheckDepth(m)
	result := m.Clone()
	for i := 0; i < m.Len() && err == nil; i++ {
		if key, item := m.At(i); needsTemplating(item) {
			item, err = s.template(item)
			result.Set(key, item)
		}
	}
	return sealed(result, m.Frozen(), err)
}

// sealed freezes a result, unless it may share parts that its caller can change.
func sealed(result value.Value, freeze bool, err error) (value.Value, error) {
	switch {
	case err != nil:
		return nil, err
	case freeze:
		return deep.Freeze(result), nil
	}
	return result, nil
}
