package watches

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	yamlv3 "gopkg.in/yaml.v3"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A node is a value and the place where it was written. Reading it as the wrong
// type records an error and gives the zero value. An absent node reads as empty.
type node struct {
	source *source
	name   string
	value  value.Value
	syntax *yamlv3.Node
	line   int
	column int
}

func (n node) given() bool { return n.value != nil }

func (n node) position() string { return n.source.name + ":" + strconv.Itoa(n.line) }

func (n node) errorf(format string, arguments ...any) *Error {
	return &Error{File: n.source.name, Line: n.line, Column: n.column, Problem: fmt.Sprintf(format, arguments...)}
}

func (n node) fail(format string, arguments ...any) {
	// A further error on one line follows from the first.
	if !slices.ContainsFunc(n.source.errors, func(e *Error) bool { return e.Line == n.line }) {
		n.source.errors = append(n.source.errors, n.errorf(format, arguments...))
	}
}

func (n node) warn(format string, arguments ...any) {
	n.source.warnings = append(n.source.warnings, n.errorf(format, arguments...))
}

// mismatch reports a node that is given but is not what is wanted.
func (n node) mismatch(wanted string) {
	switch v := n.value.(type) {
	case nil:
	case *value.Map:
		n.fail("%s is a mapping; make it %s", n.name, wanted)
	case *value.List:
		n.fail("%s is a list; make it %s", n.name, wanted)
	case string:
		if strings.HasPrefix(v, "${") {
			wanted += ", or set that environment variable"
		}
		n.fail("%s is %q; make it %s", n.name, v, wanted)
	default:
		n.fail("%s is %v; make it %s", n.name, v, wanted)
	}
}

func (n node) text() string {
	switch v := n.value.(type) {
	case nil, *value.Map, *value.List:
		n.mismatch("text")
		return ""
	default:
		return fmt.Sprint(v)
	}
}

// boolean sets into, and reports whether the node is given.
func (n node) boolean(into *bool) bool {
	truth, ok := n.value.(bool)
	if ok {
		*into = truth
	} else {
		n.mismatch("true or false, without quotes")
	}
	return ok
}

func (n node) wholeNumber() {
	if _, ok := n.value.(int); !ok {
		n.mismatch("a whole number")
	}
}

func (n node) duration() time.Duration {
	if n.value == 0 {
		return 0 // zero needs no unit, and older operators write it bare
	}
	text, _ := n.value.(string)
	duration, err := time.ParseDuration(text)
	if err != nil {
		n.mismatch("a duration with a unit, such as 30s, 5m or 1h30m")
		return 0
	}
	return duration
}

func (n node) items(wanted string) []node {
	list, ok := n.value.(*value.List)
	if !ok {
		n.mismatch(wanted)
	}
	items := make([]node, list.Len())
	for i, item := range list.Items() {
		items[i] = node{source: n.source, name: "this entry", value: item, syntax: &yamlv3.Node{}, line: n.line, column: n.column}
		if n.syntax.Kind == yamlv3.SequenceNode && i < len(n.syntax.Content) {
			items[i].syntax = n.syntax.Content[i]
			items[i].line, items[i].column = items[i].syntax.Line, items[i].syntax.Column
		}
	}
	return items
}

// A mapping remembers the keys that were asked for, which makes the rest unknown.
type mapping struct {
	node
	entries *value.Map
	known   []string
}

func (n node) mapping(wanted string) *mapping {
	entries, ok := n.value.(*value.Map)
	if !ok {
		n.mismatch(wanted)
	}
	return &mapping{node: n, entries: entries}
}

func (m *mapping) all() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		for key, item := range m.entries.All() {
			if name := value.Str(key); !yield(name, m.child(name, item)) {
				return
			}
		}
	}
}

// child places an entry at its key's line; one that came by alias or merge, at the mapping's.
func (m *mapping) child(name string, item value.Value) node {
	child := node{source: m.source, name: name, value: item, syntax: &yamlv3.Node{}, line: m.line, column: m.column}
	if m.syntax.Kind == yamlv3.MappingNode {
		for pair := range slices.Chunk(m.syntax.Content, 2) {
			if pair[0].Value == name {
				child.line, child.column, child.syntax = pair[0].Line, pair[0].Column, pair[1]
			}
		}
	}
	return child
}

// get ignores the case of keys, as ansible-operator does.
func (m *mapping) get(name string) node {
	m.known = append(m.known, name)
	for key, item := range m.entries.All() {
		if written := value.Str(key); strings.EqualFold(written, name) {
			return m.child(written, item)
		}
	}
	return m.child(name, nil)
}

// missing reports a required key, and points at a misspelling of it if there is one.
func (m *mapping) missing(name, cure string) {
	for written, entry := range m.all() {
		if !m.knows(written) && spell.Nearest(written, []string{name}) != "" {
			entry.fail("'%s' is missing; rename '%s' to it", name, written)
		}
	}
	m.fail("'%s' is missing; %s", name, cure)
}

func (m *mapping) knows(written string) bool {
	return slices.ContainsFunc(m.known, func(name string) bool { return strings.EqualFold(name, written) })
}

func (m *mapping) warnOfUnknown() {
	for written, entry := range m.all() {
		if !m.knows(written) {
			entry.warn("the unknown key '%s' is ignored%s", written, spell.Hint(written, m.known))
		}
	}
}
