package templar

import (
	"errors"
	"fmt"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A brokenCondition starts with Ansible's own phrase, which playbooks match on.
type brokenCondition string

func (e brokenCondition) Error() string { return string(e) }

const (
	errEmptyCondition     brokenCondition = "Empty conditional expressions are not allowed. Write true, or leave the condition out"
	errAssembledCondition brokenCondition = "Encountered untrusted template or expression. A condition cannot be put together from text: write it without {{ }}"
)

// strictCondition is Condition under release.StrictConditions.
func (s *Scope) strictCondition(expression value.Value) (bool, error) {
	result, err := s.conditionValue(expression)
	if holds, isBool := result.(bool); isBool || err != nil && !errors.Is(err, errEmptyCondition) {
		return holds, err
	}
	if s.host.Settings.Bool("ALLOW_BROKEN_CONDITIONALS") {
		return err != nil || value.Truth(result), nil
	}
	if err != nil {
		return false, err
	}
	return false, brokenCondition(fmt.Sprintf("Conditional result (%s) was derived from value of type '%s'. Conditionals must have a boolean result. %s",
		value.Str(value.Truth(result)), value.TypeName(result), conditionCure(result)))
}

func conditionCure(result value.Value) string {
	switch result.(type) {
	case string, value.Text:
		return "Add `| bool` for a word such as yes, or `| length > 0`"
	case *value.List, *value.Map:
		return "Add `| length > 0`"
	}
	return "Compare it, or add `is truthy`"
}

// conditionValue evaluates a condition. One that is wholly a template may give the expression to evaluate.
func (s *Scope) conditionValue(expression value.Value) (_ value.Value, err error) {
	text, isText := value.AsString(expression)
	if text = strings.TrimSpace(text); isWhollyTemplate(text) && needsTemplating(expression) {
		if expression, err = s.Template(trimmed(expression)); err != nil {
			return nil, err
		}
		source := text
		if text, isText = value.AsString(expression); isText && strings.Count(source, "{{")+strings.Count(source, "{%") > 1 {
			return nil, errAssembledCondition
		}
	}
	switch {
	case expression == nil || isText && strings.TrimSpace(text) == "":
		return nil, errEmptyCondition
	case !isText:
		return expression, nil
	case deep.TraitsOf(expression)&trait.HasUnsafe != 0:
		return nil, errUnsafeExpression
	}
	c, holes := s.compileText(expression, jinja.Condition)
	if c.err != nil && deep.IsTemplate(text) {
		return nil, fmt.Errorf("%w. Template delimiters are not supported in expressions: write the condition without {{ }}", c.err)
	}
	r, err := s.begin(c, true)
	if err != nil {
		return nil, err
	}
	defer r.end()
	return s.settled(c.template.Evaluate(r, holes, &r.state))
}

func isWhollyTemplate(text string) bool {
	return (strings.HasPrefix(text, "{{") || strings.HasPrefix(text, "{%")) && (strings.HasSuffix(text, "}}") || strings.HasSuffix(text, "%}"))
}

// trimmed takes the white space off the author's text.
func trimmed(text value.Value) value.Value {
	if s, ok := text.(string); ok {
		return strings.TrimSpace(s)
	}
	return text
}
