package analysis

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Lookup is one call of a lookup plugin, in one iteration of the loops around it.
type Lookup struct {
	*Scope
	At Position
	// Plugin is nil if it cannot be told, or does not exist.
	Plugin *plugin.Lookup
	// Terms is a list of possible values.
	Terms value.Value
	// Computed says that the terms are not written out, and ComputedName that the plugin's name is not.
	Computed, ComputedName bool
	// options are worked out when they are asked for, which few are.
	options map[string]func() value.Value
}

// Has reports whether an option is given.
func (l Lookup) Has(name string) bool { return l.options[name] != nil }

// Option returns what an option may be, or nil if it is not given.
func (l Lookup) Option(name string) value.Value {
	if !l.Has(name) {
		return nil
	}
	return l.options[name]()
}

// templateVars returns those that any of the option's values has. One that lacks a name leaves its variable as it is.
func (l Lookup) templateVars() *value.Map {
	given, vars := l.Option("template_vars"), value.NewMap(0)
	for _, option := range possible.Options(given) {
		m, _ := option.(*value.Map)
		for name := range m.All() {
			vars.Set(name, possible.Each(given, func(other value.Value) value.Value {
				if m, _ := other.(*value.Map); m.Has(value.Str(name)) {
					return m.Dig(value.Str(name))
				}
				return l.Variable(value.Str(name))
			}))
		}
	}
	return vars
}

func (l Lookup) termsAre() plugin.Meaning {
	if l.Plugin == nil {
		return 0
	}
	return l.Plugin.Terms
}

func (l Lookup) name() string {
	if l.Plugin == nil {
		return ""
	}
	return shortName(l.Plugin.Name)
}

var inlineFile = regexp.MustCompile(`(?:^|\s)file=([^\s"']+)(?:\s+\w+=|\s*$)`)

// table returns the file that ini or csvfile reads. A term's own beats the option.
func (l Lookup) table() value.Value {
	return possible.Each(oneOf(l.Terms, nil), func(term value.Value) value.Value {
		text := possible.Texts(term)[0]
		if match := inlineFile.FindStringSubmatch(text); match != nil {
			return match[1]
		} else if strings.Contains(text, "file=") || !l.Has("file") {
			return possible.Unknown
		}
		return l.Option("file")
	})
}

func (l Lookup) readsCluster() bool { return l.Plugin != nil && l.Plugin.Rights != nil }

func (s *Scope) findLookup(name string) *plugin.Lookup {
	if !possible.IsKnown(name) {
		return nil
	}
	found, _ := s.Registry.Lookups.Find(name, s.Collections...) // check reports one that is missing
	return found
}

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
	terms, options, computed := value.NewList(), map[string]func() value.Value{}, false
	for _, term := range o.Parts[1:] {
		terms.Append(argument(term))
		computed = computed || term.Op != jinja.OpConstant || IsComputed(term.Value)
	}
	for name, keyword := range o.Keywords {
		options[name] = sync.OnceValue(func() value.Value { return argument(keyword) })
	}
	for _, name := range possible.Texts(e.of(o.Parts[0])) {
		lookups = append(lookups, Lookup{
			Scope: e.Scope, Plugin: e.findLookup(name), Terms: terms, Computed: computed, ComputedName: o.Parts[0].Op != jinja.OpConstant, options: options,
		})
	}
	return lookups
}

func (e *evaluation) call(o *jinja.Outline) value.Value {
	if o.Name == "dict" {
		fields := value.NewMap(len(o.Keywords))
		for _, name := range slices.Sorted(maps.Keys(o.Keywords)) {
			fields.Set(name, e.of(o.Keywords[name]))
		}
		if len(o.Parts) > 0 || fields.Len() == 0 { // pairs or **keywords may give any key
			return possible.Merge(possible.Join(append(e.all(o.Parts), possible.Unknown)...), fields)
		}
		return fields
	} else if !isLookup(o) {
		return possible.Unknown
	}
	var results []value.Value
	for _, l := range e.lookups(o) {
		found := l.result()
		if o.Name == "lookup" && !l.Has("wantlist") {
			one := oneOf(found, nil)
			if !l.readsCluster() || l.Has("resource_name") {
				found = one
			} else { // it gives a list unless just one object matches
				found = possible.Join(one, found)
			}
		}
		results = append(results, found)
	}
	return possible.Join(results...)
}

// result returns the list that a lookup finds.
func (l Lookup) result() value.Value {
	switch is := l.termsAre(); {
	case l.Plugin == nil:
		return possible.Unknown
	case l.renderer() != nil:
		return value.NewList(l.renderer().text())
	case l.readsCluster():
		return possible.Some(objectOf(l.Option("api_version"), l.Option("kind")))
	case is == plugin.File:
		return possible.Some(l.contents(is, oneOf(l.Terms, nil)))
	case is == plugin.Template:
		return possible.Some(l.with(l.templateVars()).contents(is, oneOf(l.Terms, nil)))
	case l.name() == "first_found":
		names, _ := l.candidates()
		return possible.Some(names)
	}
	return l.compute(l.name(), l.Terms)
}

// candidates returns the names that a first_found tries, and whether it may be content with none.
func (l Lookup) candidates() (names value.Value, skips bool) {
	split := func(v value.Value) value.Value {
		return possible.Each(oneOf(flatten(asList(v)), nil), func(text value.Value) value.Value {
			return oneOf(value.Strings(strings.FieldsFunc(possible.Texts(text)[0], func(r rune) bool { return strings.ContainsRune(",; ", r) })), nil)
		})
	}
	keywords := value.MapOf("files", l.Option("files"), "paths", l.Option("paths"), "skip", l.Option("skip"))
	names = possible.Each(possible.Join(oneOf(flatten(l.Terms), nil), keywords), func(term value.Value) value.Value {
		options, isMap := term.(*value.Map)
		if !isMap {
			options = keywords.With(term, "files")
		}
		skips = skips || MayBe(options.Dig("skip"), true)
		return possible.Each(split(options.Dig("files")), func(file value.Value) value.Value {
			if options.Dig("paths") == nil || filepath.IsAbs(value.Str(file)) {
				return file
			}
			return possible.Concat(split(options.Dig("paths")), "/", file)
		})
	})
	return names, skips
}

// compute knows the lookups that are part of the language, as filters.go knows the
// filters: those through which the names of files and the items of loops pass.
func (s *Scope) compute(name string, terms value.Value) value.Value {
	switch name {
	case "list":
		return terms
	case "items", "flattened":
		return flatten(terms)
	case "dict":
		return flatten(possible.Some(possible.Each(oneOf(terms, nil), entries)))
	case "fileglob":
		return possible.Some(s.eachFile(s.Search("files"), possible.Each(oneOf(terms, nil), wildcardsUnknown), func(path string) value.Value { return path }))
	case "env":
		return possible.Some(possible.Each(oneOf(terms, nil), func(name value.Value) value.Value {
			if name == "HOME" {
				return s.Model.Image().Env["HOME"]
			}
			if text, set := s.Model.Env(possible.Unknown)[value.Str(name)]; set {
				return possible.Join(text, possible.Unknown) // whoever deploys it may set another
			}
			return possible.Unknown
		}))
	case "vars":
		return possible.Some(possible.Each(oneOf(terms, nil), func(name value.Value) value.Value { return s.Variable(value.Str(name)) }))
	}
	return possible.Unknown
}

var wildcard = regexp.MustCompile(`[*?]|\[.+?\]`)

func wildcardsUnknown(pattern value.Value) value.Value {
	return wildcard.ReplaceAllString(possible.Texts(pattern)[0], possible.Unknown)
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
