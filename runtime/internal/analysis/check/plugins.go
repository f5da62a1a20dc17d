package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// plugins checks a template's syntax, and the filters, tests and lookups that it uses.
func (c *checker) plugins(s *analysis.Scope, severity string, t *analysis.Template, at analysis.Position) {
	if t.Err != nil {
		c.syntax(severity, t, at)
	}
	each := func(kind string, uses []templar.Use, find func(use templar.Use) (needs string, misuse, err error)) {
		for _, use := range uses {
			if use.Name == "" {
				if severity == analysis.Error && kind != "lookup" { // the tour works out what a lookup's name may be
					c.computedName(c.place(t, at, use, ""), kind)
				}
				continue
			}
			needs, misuse, err := find(use)
			if unknown, ok := errors.AsType[*plugin.NotFound](err); ok {
				c.unknownPlugin(s, severity, c.place(t, at, use, use.Name), unknown)
			} else if misuse != nil {
				c.addError(c.place(t, at, use, use.Name), severity, "argument", fmt.Errorf("the %s '%s': %w", kind, use.Name, misuse), "correct its arguments")
			} else if needs != "" && severity == analysis.Error {
				c.guest(c.place(t, at, use, use.Name), kind, use.Name, needs)
			}
		}
	}
	each("filter", t.Filters, func(use templar.Use) (string, error, error) {
		filter, err := c.Registry.Filters.Find(use.Name)
		if err != nil {
			return "", nil, err
		}
		return filter.Needs, misfit(filter.Signature, use), nil
	})
	each("test", t.Tests, func(use templar.Use) (string, error, error) {
		test, err := c.Registry.Tests.Find(use.Name)
		if err != nil {
			return "", nil, err
		}
		return test.Needs, misfit(test.Signature, use), nil
	})
	each("lookup", t.Lookups, func(use templar.Use) (string, error, error) {
		lookup, err := c.Registry.Lookups.Find(use.Name, s.Collections...)
		if err != nil {
			return "", nil, err
		}
		c.replaced(c.place(t, at, use, use.Name), lookup.Name, lookup.Replaces)
		given := use.Keywords.Without("wantlist").Without("errors").Without("allow_unsafe")
		_, misuse := binding.Bind(bare(lookup.Options, false), plugin.Rules{}, lookup.OpenOptions, given, nil)
		return lookup.Needs, misuse, nil
	})
}

func (c *checker) computedName(at analysis.Position, kind string) {
	c.notFollowed(at, "this "+kind+"'s name is computed, so it was not checked", "write the name out")
}

// misfit says what is wrong with the names or the number of a use's arguments.
// Too few may be made up by *args, which a use does not show.
func misfit(signature plugin.Signature, use templar.Use) error {
	signature.TakesUndefined, signature.Params = true, slices.Clone(signature.Params)
	for i := range signature.Params {
		signature.Params[i].Required = false
	}
	idle := &plugin.Test{Signature: signature, Apply: func(plugin.Scope, value.Value, plugin.Arguments) (bool, error) { return true, nil }}
	_, err := binding.CallTest(idle, nil, nil, use.Positional, use.Keywords)
	return err
}

func (c *checker) syntax(severity string, t *analysis.Template, at analysis.Position) {
	message, cure := t.Err.Error(), "correct it, or mark text that is not a template with {% raw %} or !unsafe"
	if fault, ok := errors.AsType[*jinja.Error](t.Err); ok {
		message = (&jinja.Error{Excerpt: fault.Excerpt, Err: fault.Err}).Error()
		if at = t.Place(at, fault.Line, fault.Column); t.Form != templar.File && fault.Line > 1 {
			at = c.pinpoint(at, t.Text, strings.TrimSpace(strings.Split(t.Text+strings.Repeat("\n", fault.Line), "\n")[fault.Line-1]))
		}
	}
	if severity != analysis.Error {
		message += " (no task is seen to render this file)"
	}
	c.addError(at, severity, "syntax", errors.New(message), cure)
}

func (c *checker) unknownPlugin(s *analysis.Scope, severity string, at analysis.Position, unknown *plugin.NotFound) {
	c.pluginMissing = true
	if !strings.Contains(unknown.Error(), "; ") && !strings.Contains(unknown.Name, ".") {
		if collection := c.likelyHome(s, unknown); collection != "" {
			c.add(at, analysis.Warning, "unknown-"+unknown.Kind, unknown.Error()+", unless it is in "+collection+", which is not installed", "write its full name")
			c.guest(at, unknown.Kind, unknown.Name, "Python with "+collection)
			return
		}
	}
	c.addError(at, severity, "unknown-"+unknown.Kind, unknown, "correct the name, or write the full name of one from a collection")
}

// likelyHome returns a collection that the project asks for, which may hold a
// plugin of a short name, and cannot be looked into.
func (c *checker) likelyHome(s *analysis.Scope, unknown *plugin.NotFound) string {
	var candidates []string
	if unknown.Kind == "module" || unknown.Kind == "lookup" {
		candidates = slices.DeleteFunc(slices.Clone(s.Collections), c.isImplemented)
	}
	for _, collection := range c.required("collections") {
		_, name, _ := strings.Cut(collection, ".")
		// These two hold most of the modules that Ansible had before collections.
		takesAny := unknown.Kind == "module" && (collection == "community.general" || collection == "ansible.posix")
		if takesAny || strings.HasPrefix(unknown.Name, name+"_") {
			candidates = append(candidates, collection)
		}
	}
	for _, collection := range candidates {
		if !c.isInstalled(s.Playbook.Dir, collection) {
			return collection
		}
	}
	return ""
}

// isImplemented reports whether the names of all that a collection has are known.
func (c *checker) isImplemented(collection string) bool {
	_, err := c.Registry.Modules.Find(collection + ".no_such_module")
	return err != nil
}

func (c *checker) isInstalled(playbookDir, collection string) bool {
	return slices.ContainsFunc(c.Loader.CollectionDirs(collection, playbookDir), playbook.Exists)
}

// required lists the names and sources of the collections or the roles that the image's build installs.
func (c *checker) required(section string) (names []string) {
	for _, path := range []string{"requirements.yml", "requirements.yaml", "roles/requirements.yml", "collections/requirements.yml"} {
		document, _, _ := c.Loader.Document(c.Loader.Settings().Abs(path)) // most of these do not exist
		if sections, ok := document.(*value.Map); ok {
			document = sections.Dig(section)
		} else if section != "roles" {
			continue
		}
		for _, entry := range playbook.AsList(document) {
			if m, ok := entry.(*value.Map); ok {
				entry = m.Dig("name")
				names = append(names, m.String("src"))
			}
			names = append(names, value.Str(entry))
		}
	}
	return names
}

// isRequiredRole reports whether a role comes from outside the project.
func (c *checker) isRequiredRole(playbookDir, role string) bool {
	if words := strings.Split(role, "."); len(words) >= 3 && !strings.Contains(role, "/") {
		return !c.isInstalled(playbookDir, words[0]+"."+words[1])
	}
	return slices.ContainsFunc(c.required("roles"), func(name string) bool {
		return name == role || strings.HasSuffix(strings.TrimSuffix(name, ".git"), "/"+role)
	})
}

// misspeltCollection returns the Go plugin whose name differs from name only by a slip in its collection.
func (c *checker) misspeltCollection(kind, name string) string {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || c.isInstalled(c.Dir(), name[:dot]) || slices.Contains(c.required("collections"), name[:dot]) {
		return ""
	}
	home, short := "", name[dot+1:]
	switch kind {
	case "module":
		if module, err := c.Registry.Modules.Find(short); err == nil && module.Needs == "" {
			home = module.Name
		}
	case "filter":
		if filter, err := c.Registry.Filters.Find(short); err == nil && filter.Needs == "" {
			home = filter.Name
		}
	case "lookup":
		if lookup, err := c.Registry.Lookups.Find(short); err == nil && lookup.Needs == "" {
			home = lookup.Name
		}
	}
	// Each half must be near by itself, or community.general would pass for community.crypto.
	got, want := strings.Split(name, "."), strings.Split(home, ".")
	if len(got) != 3 || len(want) != 3 || name == home {
		return ""
	}
	for i := range 2 {
		if got[i] != want[i] && spell.Nearest(got[i], want[i:i+1]) == "" {
			return ""
		}
	}
	return home
}
