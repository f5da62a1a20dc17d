package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/snakecase"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// beatenFacts warns of a variable that a task sets in vain, because the resource
// or the watch gives it as an extra var.
func (c *checker) beatenFacts(call analysis.Call) {
	if call.RuledOut() {
		return
	}
	task := call.Task
	if task.Register != "" {
		c.beaten(call.Scope, "register", task.Register, nil, task.Source.Value(task.Raw, "register"))
	}
	for key, raw := range call.Facts().All() {
		at, _ := task.ArgAt(value.Str(key))
		c.beaten(call.Scope, call.Name(), value.Str(key), raw, at)
	}
}

func (c *checker) beaten(s *analysis.Scope, how, name string, raw value.Value, at analysis.Position) {
	const code, cure = "beaten-fact", "give this variable another name, and use that from here on"
	field := s.Spec.Fields[name]
	switch {
	case s.Watch.Vars.Has(name) && !c.isFallback(s, name, raw):
		c.add(at, analysis.Warning, code, fmt.Sprintf("this %s has no effect: '%s' is among the watch's vars, which beat it", how, name), cure)
	case field == nil || c.isFallback(s, name, raw):
	case field.Always:
		c.add(at, analysis.Warning, code, fmt.Sprintf("this %s has no effect: every %s has spec.%s, which beats it", how, s.Watch.Kind, field.Name), cure)
	default:
		c.add(at, analysis.Warning, code, fmt.Sprintf("this %s has no effect on a resource that sets spec.%s, which beats it", how, field.Name), cure)
	}
}

// isFallback reports whether a fact is meant only for when the variable is not given.
func (c *checker) isFallback(s *analysis.Scope, name string, raw value.Value) bool {
	isName := func(use templar.Use) bool { return use.Name == name && len(use.Path) == 0 }
	for _, condition := range s.Conditions() {
		text, _ := condition.Expression.(string)
		if slices.ContainsFunc(c.Parse(text, templar.Expression).Variables, isName) && !s.Spec.Fields[name].HasValue() {
			return true
		}
	}
	text, _ := raw.(string)
	return slices.ContainsFunc(c.Parse(text, templar.Argument).Variables, func(use templar.Use) bool {
		return isName(use) && isGuarded(use)
	})
}

// spellings warns of a field of the spec that a template spells otherwise than it arrives.
func (c *checker) spellings(s *analysis.Scope, t *analysis.Template, at analysis.Position) {
	if s.RuledOut() {
		return
	}
	for _, use := range t.Variables {
		c.slips(s, t, at, use)
		if s.Watch.SnakeCaseParameters {
			c.rewrittenKeys(s, t, at, use)
			c.camelVariable(s, t, at, use)
			c.camelKey(s, t, at, use)
		} else if s.Spec.Fields[use.Name] == nil {
			c.snakeVariable(s, t, at, use)
		}
	}
}

// warnOnce warns once in each file.
func (c *checker) warnOnce(at analysis.Position, code, message, cure string) {
	if key := [2]string{at.File, message}; !c.said[key] {
		c.said[key] = true
		c.add(at, analysis.Warning, code, message, cure)
	}
}

// isCamel is false for names in capitals, which no spec has.
func isCamel(name string) bool {
	return strings.ToLower(name) != name && strings.ToUpper(name) != name && snakecase.Of(name) != name
}

func (c *checker) camelVariable(s *analysis.Scope, t *analysis.Template, at analysis.Position, use templar.Use) {
	if !isCamel(use.Name) || s.Task != nil && s.Task.Register == use.Name {
		return
	}
	snake := snakecase.Of(use.Name)
	if _, both := cutWord(t.Text, snake); both {
		return
	}
	isSet := slices.ContainsFunc(s.Sources(use.Name), func(source analysis.Source) bool {
		return source.Scope != nil || source.Raw == nil || analysis.IsComputed(source.Raw)
	})
	c.afterwards = append(c.afterwards, func() {
		inSpec := s.Spec.Fields[snake] != nil
		// Without a word on the spec, a name that nothing else gives can only be meant for it.
		if inSpec && !isSet || !inSpec && !s.Spec.Closed && !s.Defined[use.Name] && t.Form != templar.File {
			c.warnOnce(c.place(t, at, use, use.Name), "snake-case",
				fmt.Sprintf("spec.%s arrives as '%s', not as '%s'", use.Name, snake, use.Name), "write "+snake+", or set snakeCaseParameters: false on the watch")
		}
	})
}

func (c *checker) camelKey(s *analysis.Scope, t *analysis.Template, at analysis.Position, use templar.Use) {
	i := slices.IndexFunc(use.Path, isCamel)
	if i < 0 {
		return
	}
	key, snake := use.Path[i], snakecase.Of(use.Path[i])
	if !slices.ContainsFunc(possible.Options(possible.Dig(s.Variable(use.Name), use.Path[:i]...)), s.Spec.IsConverted) {
		return
	}
	if _, both := cutWord(t.Text, snake); !both {
		parent := strings.Join(append([]string{use.Name}, use.Path[:i]...), ".")
		c.warnOnce(c.place(t, at, use, key), "snake-case",
			fmt.Sprintf("the keys of %s arrive in snake_case, so it has no '%s'", parent, key), "write "+snake+", or read it from "+s.Spec.ObjectName+"_spec")
	}
}

func (c *checker) snakeVariable(s *analysis.Scope, t *analysis.Template, at analysis.Position, use templar.Use) {
	name := s.Spec.Unconverted[use.Name]
	if name == "" {
		return
	}
	c.afterwards = append(c.afterwards, func() {
		if _, both := cutWord(t.Text, name); !both && !s.Defined[use.Name] {
			c.warnOnce(c.place(t, at, use, use.Name), "snake-case",
				fmt.Sprintf("spec.%s arrives as it is spelt, because the watch has snakeCaseParameters: false", name), "write "+name)
		}
	})
}
