package templar

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Form is the way in which a playbook gives a template.
type Form int

// The forms.
const (
	Argument   Form = iota // a string in a task or among variables
	Expression             // a bare expression, as for when
	File                   // the text of a template file
)

// A Use is one place where a template needs something from outside.
type Use = jinja.Use

// A Usage lists what a template needs, each kind in the order of the source.
type Usage struct {
	// Variables leaves out the template's own names, and the global functions.
	Variables []Use
	// Filters and Tests include those that map, select and their kin name.
	Filters, Tests []Use
	// Lookups have the plugin as Name and the terms as Positional. Includes, which
	// are also imports and parents, have the file as Name. In all of these, a Name
	// that is computed is empty.
	Lookups, Includes []Use
}

// namedByArgument tells which argument of a filter names another plugin.
var namedByArgument = map[string]struct {
	index int
	kind  jinja.UseKind
}{
	"map":        {0, jinja.UseFilter},
	"select":     {0, jinja.UseTest},
	"reject":     {0, jinja.UseTest},
	"selectattr": {1, jinja.UseTest},
	"rejectattr": {1, jinja.UseTest},
}

// Inspect parses a template without running it or looking for its plugins. The
// error for bad syntax is a *jinja.Error.
func (e *Engine) Inspect(source string, form Form) (*Usage, error) {
	template, err := e.parseOnly(source, form)
	if err != nil {
		return nil, err
	}
	return usageOf(template), nil
}

// An Inspection adds to a template's Usage how its result comes about.
type Inspection struct {
	Usage
	Outline  *jinja.Outline
	Requests []jinja.Request
}

// Examine is Inspect in more depth.
func (e *Engine) Examine(source string, form Form) (*Inspection, error) {
	template, err := e.parseOnly(source, form)
	if err != nil {
		return nil, err
	}
	whole, requests := template.Outline()
	return &Inspection{*usageOf(template), whole, requests}, nil
}

func usageOf(template *jinja.Template) *Usage {
	usage := &Usage{}
	for _, use := range template.Uses() {
		usage.add(use)
	}
	return usage
}

func (e *Engine) parseOnly(source string, form Form) (*jinja.Template, error) {
	options := e.stringOptions(jinja.Document)
	switch {
	case form == File:
		source, options.RawStrings = withoutBOM(source), false
	case form == Expression && source != "" && !jinja.HasTag(source, options):
		options = e.stringOptions(jinja.Condition)
	}
	c := compile(source, options)
	return c.template, c.err
}

func (u *Usage) add(use Use) {
	switch use.Kind {
	case jinja.UseVariable:
		if globals[use.Name] == nil {
			u.Variables = append(u.Variables, use)
		}
	case jinja.UseCall:
		if slices.Contains([]string{"lookup", "query", "q"}, use.Name) && len(use.Positional) > 0 {
			u.Lookups = append(u.Lookups, namedBy(use, 0))
		}
	case jinja.UseTemplate:
		u.Includes = append(u.Includes, namedBy(use, 0))
	case jinja.UseTest:
		u.Tests = append(u.Tests, use)
	case jinja.UseFilter:
		u.Filters = append(u.Filters, use)
		if by, ok := namedByArgument[use.Name]; ok && by.index < len(use.Positional) {
			_, computed := use.Positional[by.index].(*value.Undefined)
			if inner := namedBy(use, by.index); inner.Name != "" || computed {
				inner.Kind = by.kind
				u.add(inner)
			}
		}
	}
}

// namedBy returns the use of what an argument names, with the arguments after it.
func namedBy(use Use, index int) Use {
	use.Name, _ = value.AsString(use.Positional[index])
	use.Positional = use.Positional[index+1:]
	return use
}
