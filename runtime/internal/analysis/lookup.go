package analysis

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Lookup is one call of a lookup plugin, in one iteration of the loops around it.
type Lookup struct {
	*Scope
	At Position
	// Name is short. It is possible.Unknown if it cannot be told.
	Name string
	// Terms is a list, and Options a map, of possible values.
	Terms   value.Value
	Options *value.Map
	// Computed says that the terms are not written out.
	Computed bool
}

// tellingOptions are those whose values are worth working out. The others are taken as unknown.
var tellingOptions = []string{"template_vars", "api_version", "kind"}

func shortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func isLookup(o *jinja.Outline) bool {
	return o.Op == jinja.OpCall && len(o.Parts) > 0 && slices.Contains([]string{"lookup", "query", "q"}, o.Name)
}

// lookups returns a Lookup for each plugin that a call may name.
func (e *evaluation) lookups(o *jinja.Outline) (lookups []Lookup) {
	// A lookup's arguments are templated once more.
	argument := func(o *jinja.Outline) value.Value {
		return possible.Each(e.of(o), func(option value.Value) value.Value {
			if text, ok := option.(string); ok {
				return e.Value(text)
			}
			return option
		})
	}
	terms, options, computed := value.NewList(), value.NewMap(len(o.Keywords)), false
	for _, term := range o.Parts[1:] {
		terms.Append(argument(term))
		computed = computed || term.Op != jinja.OpConstant || IsComputed(term.Value)
	}
	for name, keyword := range o.Keywords {
		if options.Set(name, possible.Unknown); slices.Contains(tellingOptions, name) || slices.Contains(e.visitor.LookupOptions, name) {
			options.Set(name, argument(keyword))
		}
	}
	for _, name := range possible.Texts(e.of(o.Parts[0])) {
		lookups = append(lookups, Lookup{Scope: e.Scope, Name: shortName(name), Terms: terms, Options: options, Computed: computed})
	}
	return lookups
}

func (e *evaluation) call(o *jinja.Outline) value.Value {
	if !isLookup(o) {
		return possible.Unknown
	}
	var results []value.Value
	for _, l := range e.lookups(o) {
		found := e.lookup(l.Name, l.Terms, l.Options)
		if o.Name == "lookup" && !l.Options.Has("wantlist") {
			one := oneOf(found, nil)
			if l.Name != "k8s" || l.Options.Has("resource_name") {
				found = one
			} else { // it gives a list unless just one object matches
				found = possible.Join(one, found)
			}
		}
		results = append(results, found)
	}
	return possible.Join(results...)
}

// lookup returns the list that a lookup finds.
func (s *Scope) lookup(name string, terms value.Value, options *value.Map) value.Value {
	switch name {
	case "list":
		return terms
	case "items", "flattened":
		return flatten(terms)
	case "dict":
		return flatten(possible.Some(possible.Each(oneOf(terms, nil), entries)))
	case "template":
		return possible.Some(s.eachFile(s.Search("templates"), oneOf(terms, nil), s.with(options.Map("template_vars")).Render))
	case "file":
		return possible.Some(s.eachFile(s.Search("files"), oneOf(terms, nil), s.Read))
	case "fileglob":
		return possible.Some(s.eachFile(s.Search("files"), possible.Each(oneOf(terms, nil), wildcardsUnknown), func(path string) value.Value { return path }))
	case "first_found":
		return possible.Some(possible.Each(oneOf(flatten(terms), nil), func(term value.Value) value.Value {
			if _, ok := term.(string); ok {
				return term
			}
			return possible.Unknown
		}))
	case "env":
		return possible.Some(possible.Each(oneOf(terms, nil), func(name value.Value) value.Value {
			if name == "HOME" {
				return playbook.ImageHome
			}
			return possible.Unknown
		}))
	case "vars":
		return possible.Some(possible.Each(oneOf(terms, nil), func(name value.Value) value.Value { return s.Variable(value.Str(name)) }))
	case "k8s":
		return possible.Some(objectOf(options.Dig("api_version"), options.Dig("kind")))
	}
	return possible.Unknown
}

func wildcardsUnknown(pattern value.Value) value.Value {
	return strings.ReplaceAll(possible.Texts(pattern)[0], "*", possible.Unknown)
}

// objectOf returns an object that was read from the cluster.
func objectOf(apiVersion, kind value.Value) value.Value {
	if kind == nil {
		return possible.Unknown
	}
	if apiVersion == nil {
		apiVersion = "v1"
	}
	return possible.Open("apiVersion", apiVersion, "kind", kind, "metadata", possible.Open("name", possible.Unknown))
}
