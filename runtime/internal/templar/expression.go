package templar

import (
	"errors"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Condition implements plugin.Scope.
func (s *Scope) Condition(expression value.Value) (bool, error) {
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
	c, holes := s.engine.compileText(expression, jinja.Condition)
	r, err := s.begin(c, true)
	if err != nil {
		return false, err
	}
	defer r.end()
	return c.template.Decide(r, holes)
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
	c, holes := s.engine.compileText(expression, jinja.Printed)
	return s.render(c, holes, true)
}

var errUnsafeExpression = errors.New("the expression is marked as unsafe and cannot be evaluated, " +
	"since it was made from the result of a module or a lookup; write it without {{ }}")

// expand templates an expression that has tags in it. What only looks like the
// start of one, as in `'{{' in text`, is left alone.
func (s *Scope) expand(expression value.Value) (value.Value, error) {
	if _, isText := value.AsString(expression); isText && needsTemplating(expression) {
		if c, holes := s.engine.compileText(expression, jinja.Document); c.err != nil {
			source, _ := jinja.CutHoles(expression)
			if !jinja.HasTag(source, jinja.Options{Syntax: s.engine.syntax, Holes: holes != nil}) {
				return expression, nil
			}
		}
	}
	return s.Template(expression)
}
