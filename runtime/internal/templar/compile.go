package templar

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// compiled is a parsed source, with what Ansible notes about it.
type compiled struct {
	template *jinja.Template
	err      error
	syntax   *jinja.Syntax
	// plain says that the source has no tag at all.
	plain bool
	// lone is the variable of a source that is only {{ name }}.
	lone string
	// newlines counts those that end the source, and so must end the result.
	newlines int
	// outerNewline is the newline of the syntax before any header.
	outerNewline string
	// warning is about a setting in the header that has no effect.
	warning error
}

// final is false when a filter or a test is missing, which a role read later may bring.
func (c *compiled) final() bool {
	_, missing := errors.AsType[*plugin.NotFound](c.err)
	return !missing
}

type stringKey struct {
	source string
	form   jinja.Form
	holes  bool
	lazy   bool
}

// compileText parses the author's part of a string or a Text, and returns the
// rest as the values of its holes.
func (s *Scope) compileText(text value.Value, form jinja.Form) (*compiled, []value.Value) {
	e := s.engine
	source, holes := jinja.CutHoles(text)
	key := stringKey{source, form, holes != nil, s.lazy}
	c := e.strings.get(key)
	if c == nil {
		options := e.stringOptions(form)
		options.Holes, options.Lazy, options.Library = key.holes, s.lazy, s.library()
		if s.lazy && form == jinja.Printed { // a bare expression, as a condition is
			options.RawStrings = false
		}
		if c = compile(source, options); c.final() {
			e.strings.put(key, c, len(source))
		}
	}
	return c, holes
}

// stringOptions returns how a string in a playbook is read. Backslashes in a
// {{ }} are kept, since YAML has had its turn at them.
func (e *Engine) stringOptions(form jinja.Form) jinja.Options {
	return jinja.Options{Syntax: e.syntax, Form: form, RawStrings: form != jinja.Condition}
}

var loneVariable = regexp.MustCompile(`^\{\{\s*(\w+)\s*\}\}\n?$`)

const headerPrefix = "#jinja2:"

func compile(source string, options jinja.Options) *compiled {
	c := &compiled{newlines: trailingNewlines(source), outerNewline: options.Syntax.Newline, syntax: &options.Syntax}
	tagged := source
	if options.Form == jinja.Printed {
		tagged = "{{" + source + "}}"
	}
	if match := loneVariable.FindStringSubmatch(tagged); match != nil && options.Syntax.VariableStart == "{{" {
		c.lone = match[1]
	}
	header, hasHeader := strings.CutPrefix(source, headerPrefix)
	if hasHeader && options.Form == jinja.Document {
		header, source, _ = strings.Cut(header, "\n")
		options.SkippedLines = 1
		if err := c.applyHeader(header, options.Lazy); err != nil {
			c.err = &jinja.Error{File: options.File, Line: 1, Column: 1, Err: fmt.Errorf("the %s header: %w", headerPrefix, err)}
			return c
		}
	}
	s := c.syntax
	c.plain = options.Form == jinja.Document && (!hasHeader || !options.Lazy) &&
		!strings.Contains(source, s.VariableStart) && !strings.Contains(source, s.BlockStart) && !strings.Contains(source, s.CommentStart)
	c.template, c.err = jinja.Parse(source, options)
	return c
}

func trailingNewlines(s string) int { return len(s) - len(strings.TrimRight(s, "\n")) }

// applyHeader takes the settings of a header. With strict, it refuses what it would pass over or convert.
func (c *compiled) applyHeader(header string, strict bool) error {
	for setting := range strings.SplitSeq(header, ",") {
		name, literal, found := strings.Cut(setting, ":")
		name = strings.TrimSpace(name)
		if !found || strings.Contains(setting, jinja.Hole) {
			return errors.New("write each setting as name:value, with commas between them")
		}
		v, ok := jinja.ParseLiteral(strings.TrimSpace(literal), nil)
		err := c.syntax.Set(name, v)
		var unknown *jinja.UnknownSetting
		_, isBool := v.(bool)
		switch {
		case strict && !isBool && (strings.HasSuffix(name, "_blocks") || name == "keep_trailing_newline"):
			return fmt.Errorf("%s must be True or False, without quotes", name)
		case errors.As(err, &unknown) && !strict:
			c.warning = err
		case !ok:
			return fmt.Errorf("%s must be a Python literal, such as True or '[%%'", name)
		case err != nil:
			return err
		}
	}
	return nil
}

// A library serves a registry's filters and tests to Jinja. As in Ansible, a
// play's collections do not bear on their names.
type library struct {
	registry *plugin.Registry
	// lazy makes a name that is unknown an error only when it is reached.
	lazy bool
}

func (s *Scope) library() library { return library{s.engine.registry, s.lazy} }

// missing returns what stands for a filter or a test that find does not know.
func (l library) missing(find func(library, string) (jinja.Filter, error), name string, err error) (jinja.Filter, error) {
	if !l.lazy {
		return jinja.Filter{}, err
	}
	return jinja.Filter{Call: func(host jinja.Host, input value.Value, positional []value.Value, keywords *value.Map) (value.Value, error) {
		found, err := find(library{registry: l.registry}, name) // a role read later may have brought it
		if err != nil {
			return nil, err
		}
		return found.Call(host, input, positional, keywords)
	}}, nil
}

func (l library) Filter(name string) (jinja.Filter, error) {
	filter, err := l.registry.Filters.Find(name)
	if err != nil {
		return l.missing(library.Filter, name, err)
	}
	return jinja.Filter{
		SeesIdentity: filter.StaysText && strings.HasSuffix(filter.Name, "yaml"), // which writes anchors
		Call: func(host jinja.Host, input value.Value, positional []value.Value, keywords *value.Map) (value.Value, error) {
			var err error
			if _, lazy := input.(value.Mapping); lazy && !filter.TakesUndefined {
				if input, err = jinja.Unroll(input); err != nil {
					return nil, err
				}
			}
			result, err := host.(*render).scope.callFilter(filter, input, positional, keywords)
			if _, lazy := result.(value.Mapping); err != nil || lazy {
				return result, err
			}
			return jinja.Unroll(result)
		},
	}, nil
}

func (l library) Test(name string) (jinja.Filter, error) {
	test, err := l.registry.Tests.Find(name)
	if err != nil {
		return l.missing(library.Test, name, err)
	}
	return jinja.Filter{
		Call: func(host jinja.Host, input value.Value, positional []value.Value, keywords *value.Map) (value.Value, error) {
			return host.(*render).scope.callTest(test, input, positional, keywords)
		},
	}, nil
}
