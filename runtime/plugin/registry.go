package plugin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/spell"
)

// A Registry holds the plugins that a project may use. Its zero value is empty.
// Fill it before loading a project; it is only read afterwards.
type Registry struct {
	Modules Table[*Module]
	Filters Table[*Filter]
	Tests   Table[*Test]
	Lookups Table[*Lookup]
	// Guest runs the Python plugins that a project brings itself. modules.Registry sets it
	// to a value that only the runtime can read. With nil, such plugins are unknown.
	Guest any
	// Connections reaches hosts other than this machine, such as Pods. It is set and read as Guest is.
	Connections any
}

// named is a *Module, *Filter, *Test or *Lookup.
type named interface {
	comparable
	names() (name string, aliases []string)
}

func (m *Module) names() (string, []string) { return m.Name, m.Aliases }
func (f *Filter) names() (string, []string) { return f.Name, f.Aliases }
func (t *Test) names() (string, []string)   { return t.Name, t.Aliases }
func (l *Lookup) names() (string, []string) { return l.Name, l.Aliases }

// A Table holds the plugins of one kind.
type Table[P named] struct {
	// Override, if set, is asked about every name, and told whether a Go plugin has it. It
	// returns nil to leave the answer as it is. For a Guest, the runtime sets it in its own copy.
	Override func(name string, collections []string, native bool) P

	byName map[string]P
}

// Add registers plugins under their names and aliases, whole and short. A later
// plugin takes a name from an earlier one.
func (t *Table[P]) Add(plugins ...P) {
	if t.byName == nil {
		t.byName = map[string]P{}
	}
	for _, p := range plugins {
		name, aliases := p.names()
		for _, name := range append([]string{name}, aliases...) {
			t.byName[name] = p
			t.byName[name[strings.LastIndexByte(name, '.')+1:]] = p
		}
	}
}

// Find returns the plugin that a playbook means by name. collections is the
// playbook's search list for short names. The error is a *NotFound.
func (t *Table[P]) Find(name string, collections ...string) (P, error) {
	name = strings.TrimPrefix(name, "ansible.legacy.")
	p, ok := t.native(name, collections)
	if t.Override != nil {
		var none P
		if foreign := t.Override(name, collections, ok); foreign != none {
			return foreign, nil
		}
	}
	if !ok {
		return p, &NotFound{Kind: kindOf(p), Name: name, known: func() []string { return slices.Collect(maps.Keys(t.byName)) }}
	}
	return p, nil
}

func (t *Table[P]) native(name string, collections []string) (P, bool) {
	if !strings.Contains(name, ".") {
		var room [96]byte // a joined string would be allocated
		for _, collection := range collections {
			if p, ok := t.byName[string(append(append(append(room[:0], collection...), '.'), name...))]; ok {
				return p, true
			}
		}
	}
	p, ok := t.byName[name]
	return p, ok
}

// All lists the Go plugins in the order of their names.
func (t *Table[P]) All() []P {
	var all []P
	for _, key := range slices.Sorted(maps.Keys(t.byName)) {
		if name, _ := t.byName[key].names(); name == key {
			all = append(all, t.byName[key])
		}
	}
	return all
}

func kindOf(p any) string {
	switch p.(type) {
	case *Module:
		return "module"
	case *Filter:
		return "filter"
	case *Test:
		return "test"
	}
	return "lookup"
}

// NotFound is the error for a name that no plugin has.
type NotFound struct {
	Kind, Name string
	known      func() []string
}

func (e *NotFound) Error() string {
	message := fmt.Sprintf("no %s named '%s'", e.Kind, e.Name)
	if e.known == nil {
		return message
	}
	return message + spell.Hint(e.Name, e.known())
}
