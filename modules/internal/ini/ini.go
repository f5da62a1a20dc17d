// Package ini reads files as Python's configparser does.
package ini

import (
	"errors"
	"fmt"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Defaults names the section whose keys every other section has too.
const Defaults = "DEFAULT"

// Options adjust Parse.
type Options struct {
	// KeepCase keeps keys from being put in lower case.
	KeepCase bool
	// BareKeys allows a key without a value, which is then None.
	BareKeys bool
	// Literal keeps Expand from replacing anything.
	Literal bool
}

// Key returns name as the sections hold it.
func (o Options) Key(name string) string {
	if o.KeepCase {
		return name
	}
	return strings.ToLower(name)
}

// Parse returns the sections by name, each a map of its keys to their text.
func Parse(text string, options Options) (*value.Map, error) {
	sections := value.NewMap(0)
	var (
		section        *value.Map
		key            string
		indent, blanks int
	)
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		trimmed := strings.TrimSpace(line)
		depth := strings.Index(line, trimmed)
		switch {
		case trimmed == "":
			blanks++
			continue
		case trimmed[0] == '#' || trimmed[0] == ';':
			continue
		case depth > indent && section.Dig(key) != nil:
			section.Set(key, section.String(key)+strings.Repeat("\n", blanks+1)+trimmed)
			blanks = 0
			continue
		}
		indent, blanks, key = depth, 0, ""
		var err error
		if end := strings.LastIndexByte(trimmed, ']'); trimmed[0] == '[' && end > 1 {
			section, err = open(sections, trimmed[1:end])
		} else {
			key, err = options.assign(section, trimmed)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	for name, own := range sections.Clone().All() {
		sections.Set(name, py.Merge(sections.Map(Defaults).Clone(), own.(*value.Map), false))
	}
	return sections, nil
}

func open(sections *value.Map, name string) (*value.Map, error) {
	if !sections.Has(name) {
		sections.Set(name, value.NewMap(0))
	} else if name != Defaults {
		return nil, fmt.Errorf("the section '%s' is there twice", name)
	}
	return sections.Map(name), nil
}

func (o Options) assign(section *value.Map, line string) (key string, err error) {
	var text value.Value
	if at := strings.IndexAny(line, "=:"); at >= 0 {
		line, text = strings.TrimSpace(line[:at]), strings.TrimSpace(line[at+1:])
	}
	switch key = o.Key(line); {
	case section == nil:
		return "", errors.New("want a [section] before the first key")
	case key == "" || text == nil && !o.BareKeys:
		return "", errors.New("want key = value")
	case section.Has(key):
		return "", fmt.Errorf("the key '%s' is there twice", key)
	}
	section.Set(key, text)
	return key, nil
}

// As in Python, references may lead through ten keys.
const maxReferences = 10

// Expand returns the value of a key that section has, with each %(key)s and %%
// in it replaced.
func (o Options) Expand(section *value.Map, key string) (value.Value, error) {
	if text := section.Dig(key); text == nil || o.Literal {
		return text, nil
	}
	var out strings.Builder
	err := o.expand(&out, section, key, 0)
	return out.String(), err
}

func (o Options) expand(out *strings.Builder, section *value.Map, key string, depth int) error {
	if depth > maxReferences || !section.Has(key) {
		return fmt.Errorf("%%(%s)s refers to itself, or to no key", key)
	}
	for rest := section.String(key); ; {
		before, after, found := strings.Cut(rest, "%")
		out.WriteString(before)
		if err := limit.RenderedBytes.Check(out.Len()); err != nil || !found {
			return err
		}
		if rest, found = strings.CutPrefix(after, "%"); found {
			out.WriteByte('%')
			continue
		}
		name, tail, closed := strings.Cut(after, ")s")
		if !closed || !strings.HasPrefix(name, "(") {
			return fmt.Errorf("a %% in the value of '%s' must be written %%%% or %%(key)s", key)
		}
		if err := o.expand(out, section, o.Key(name[1:]), depth+1); err != nil {
			return err
		}
		rest = tail
	}
}
