package templar

import (
	"errors"
	"fmt"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Condition implements plugin.Scope.
func (s *Scope) Condition(expression value.Value) (bool, error) {
	if s.host.Ansible.Has(release.StrictConditions) {
		return s.strictCondition(expression)
	}
	if expression == nil || value.Equal(expression, "") {
		return true, nil
	}
	expression, err := s.expand(expression)
	if err != nil {
		return false, err
	}
	if text, _ := value.AsString(expression); text == "" {
		return value.Truth(expression), nil
	}
	if deep.TraitsOf(expression)&trait.HasUnsafe != 0 {
		return false, errUnsafeExpression
	}
	c, holes := s.compileText(expression, jinja.Condition)
	r, err := s.begin(c, true)
	if err != nil {
		return false, err
	}
	defer r.end()
	holds, err := c.template.Decide(r, holes, &r.state)
	r.spent = err == nil
	return holds, err
}

// Evaluate implements hosting.Scope.
func (s *Scope) Evaluate(expression value.Value) (value.Value, error) {
	expression, err := s.expand(expression)
	if _, isText := value.AsString(expression); err != nil || !isText {
		return expression, err
	}
	if deep.TraitsOf(expression)&trait.HasUnsafe != 0 {
		return nil, errUnsafeExpression
	}
	c, holes := s.compileText(expression, jinja.Printed)
	v, err := s.render(c, holes, true)
	if s.lazy {
		v, err = showingUndefined(v, err)
	}
	return s.settled(v, err)
}

// showingUndefined puts a note in the place of each part of v that is undefined, or of all of it.
func showingUndefined(v value.Value, err error) (value.Value, error) {
	if isUndefined(err) {
		v = &value.Undefined{Explain: err.Error}
	} else if err != nil {
		return nil, err
	}
	if v, err = jinja.Unroll(v); err != nil {
		return nil, err
	}
	count := 0
	return deep.Rebuild(v, func(v value.Value) bool { return deep.Defined(v) != nil }, func(leaf value.Value) value.Value {
		undefined, ok := errors.AsType[*value.UndefinedError](value.Defined(leaf))
		if !ok {
			return leaf
		}
		count++
		places := strings.Split(undefined.Error(), "`: ")
		return taint.Unsafe(fmt.Sprintf("<< error %d - %s >>", count, places[len(places)-1]))
	}), nil
}

var errUnsafeExpression = errors.New("the expression is marked as unsafe and cannot be evaluated, " +
	"since it was made from the result of a module or a lookup; write it without {{ }}")

// expand templates an expression that has tags in it. What only looks like the
// start of one, as in `'{{' in text`, is left alone.
func (s *Scope) expand(expression value.Value) (value.Value, error) {
	if _, isText := value.AsString(expression); isText && needsTemplating(expression) {
		if c, holes := s.compileText(expression, jinja.Document); c.err != nil {
			source, _ := jinja.CutHoles(expression)
			if !jinja.HasTag(source, jinja.Options{Syntax: s.engine.syntax, Holes: holes != nil}) {
				return expression, nil
			}
		}
	}
	return s.Template(expression)
}
