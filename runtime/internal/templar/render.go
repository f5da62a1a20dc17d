package templar

import (
	"cmp"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A render is one use of a template. It implements jinja.Host.
type render struct {
	scope  *Scope
	syntax *jinja.Syntax
	// convert reads text back as a list, a dict or a boolean.
	convert bool
	// unsafe is set once the template has read unsafe text, and readBack if that may be a resource's.
	unsafe, readBack bool
	// secretBytes is set once it has turned a secret into bytes, which have no origin.
	secretBytes bool
	state       jinja.State
	// spent says that nothing refers to the render once it has ended.
	spent bool
	// pending holds the lazy variables that it has mentioned.
	pending []*pending
	// Of all that tally counts, only result outlasts the render.
	tally  limit.Tally
	result value.Value
}

// begin starts a render of c. Unless it fails, end must follow.
func (s *Scope) begin(c *compiled, convert bool) (*render, error) {
	if s.depth == 0 {
		s.budget = jinja.NewBudget(s.ctx)
	}
	if err := cmp.Or(c.err, s.budget.Step(), limit.IncludeDepth.Check(s.depth)); err != nil {
		return nil, err
	}
	if c.warning != nil {
		s.host.Log().Warn("a setting in a #jinja2: header is ignored", "cause", c.warning.Error())
	}
	s.depth++
	r := spentRenders.Get().(*render)
	r.scope, r.syntax, r.convert, r.tally = s, c.syntax, convert, s.budget.Tally()
	return r, nil
}

// Most renders yield one short value, and are many times its size.
var spentRenders = sync.Pool{New: func() any { return new(render) }}

func (r *render) end() {
	r.scope.depth--
	if r.tally.Due() {
		r.tally.Keep(deep.Footprint(r.tally.Made(), r.result))
	}
	if r.spent && !r.scope.lazy {
		*r = render{}
		spentRenders.Put(r)
	}
}

// finish freezes the result, and counts the part of it that no operation has,
// such as text that was printed, or a copy that was made to taint it.
func (r *render) finish(result value.Value) (value.Value, error) {
	_, passedOn := r.state.Only()
	if _, isText := value.AsString(result); isText && passedOn || jinja.IsFrozen(result) {
		r.result = result
		return result, deep.CheckDepth(result)
	}
	bytes, err := deep.Weigh(result)
	r.result = deep.Freeze(result)
	return r.result, cmp.Or(err, r.scope.budget.Hold(bytes-r.tally.Made()))
}

// render returns the value of a template, frozen.
func (s *Scope) render(c *compiled, holes []value.Value, convert bool) (value.Value, error) {
	if convert && c.lone != "" {
		if v, ok := s.lone(c); ok {
			return v, nil
		}
	}
	r, err := s.begin(c, convert)
	if err != nil {
		return nil, err
	}
	defer r.end()
	if err := c.template.Render(r, holes, &r.state); err != nil {
		return nil, err
	}
	result, err := r.Join(&r.state.Output)
	if err != nil {
		return nil, err
	}
	if text, ok := value.AsString(result); ok && trailingNewlines(text) < c.newlines {
		var b taint.TextBuilder
		b.Grow(len(text) + c.newlines)
		b.Write(result)
		newline := c.syntax.Newline
		if s.lazy { // where a header does not bear on these
			newline = c.outerNewline
		}
		b.WriteAuthored(strings.Repeat(newline, c.newlines-trailingNewlines(text)))
		result = b.Exact()
	}
	if r.unsafe && r.readBack {
		result = taint.Inert(result)
	} else if r.unsafe {
		result = taint.Own(result)
	}
	if s.lazy && convert {
		result = taint.Disarm(result) // so that there is no second pass
	}
	if r.secretBytes {
		result = taint.MarkOrigin(result, trait.Secret)
	}
	result, err = r.finish(result)
	r.spent = err == nil && deep.TraitsOf(result)&(trait.HasObject|trait.HasUndefined) == 0
	return result, err
}

// LoseOrigins implements jinja.SecretKeeper.
func (r *render) LoseOrigins(asBytes bool, values ...value.Value) {
	r.scope.host.Secrets.AddFrom(values...)
	r.secretBytes = r.secretBytes || asBytes
}

// Budget implements jinja.Host.
func (r *render) Budget() *jinja.Budget { return &r.scope.budget }

// Variable implements jinja.Host.
func (r *render) Variable(name string) (value.Value, bool, error) {
	if r.scope.lazy {
		v, found := r.lazyVariable(name)
		return v, found, nil
	}
	v, found, err := r.scope.variable(name)
	traits := deep.TraitsOf(v)
	r.unsafe, r.readBack = r.unsafe || traits&trait.HasUnsafe != 0, r.readBack || traits&trait.HasReadBack != 0
	return v, found, err
}

// VariableNames implements jinja.Host.
func (r *render) VariableNames() []string { return r.scope.VariableNames() }

// Inherit implements jinja.Host. An included template takes the locals for
// variables, so they are templated, unless there is no second pass.
func (r *render) Inherit(local value.Value) (value.Value, error) {
	if r.scope.lazy {
		return local, nil
	}
	v, err := r.scope.Template(local)
	if isUndefined(err) {
		return &value.Undefined{Explain: err.Error}, nil
	}
	return v, err
}
