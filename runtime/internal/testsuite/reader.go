package testsuite

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A reader takes values out of YAML nodes. It keeps the first mistake, and goes on with zero values.
// Nothing that it returns is empty, since an empty expectation would hold for anything.
type reader struct {
	file string
	err  error
}

func (r *reader) at(node *yaml.Node) string { return r.file + ":" + strconv.Itoa(node.Line) }

func (r *reader) fail(node *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %s", r.at(node), fmt.Sprintf(format, args...))
	}
}

// prepare makes a tree say what it would to kubectl, fills in the namespace, and refuses a key that is given twice.
func (r *reader) prepare(node *yaml.Node, namespace string) {
	if node.Kind == yaml.AliasNode {
		line := node.Line
		*node = *node.Alias // which has been prepared
		node.Line = line
		return
	}
	node.Value = strings.ReplaceAll(node.Value, namespaceVariable, namespace)
	switch isPlain := node.Kind == yaml.ScalarNode && node.Style == 0; {
	case node.Tag == "!!timestamp":
		node.Tag = "!!str"
	case isPlain && slices.Contains([]string{"yes", "Yes", "YES", "on", "On", "ON"}, node.Value):
		node.Tag, node.Value = "!!bool", "true"
	case isPlain && slices.Contains([]string{"no", "No", "NO", "off", "Off", "OFF"}, node.Value):
		node.Tag, node.Value = "!!bool", "false"
	}
	seen := map[string]bool{}
	for i, child := range node.Content {
		r.prepare(child, namespace)
		if node.Kind != yaml.MappingNode || i%2 == 1 || child.Tag == "!!merge" {
			continue
		}
		if seen[child.Value] {
			r.fail(child, "%s is given twice, so the first would be lost", child.Value)
		}
		seen[child.Value], child.Tag = true, "!!str"
	}
}

// entries calls visit for each key of a mapping, with its value.
func (r *reader) entries(node *yaml.Node, visit func(key, item *yaml.Node)) {
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		r.fail(node, "got %s, want a mapping with at least one key", describe(node))
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag == "!!merge" {
			r.fail(pair[0], "<< works only inside an object")
		}
		visit(pair[0], pair[1])
	}
}

// fields has a function for each key that a mapping may have.
type fields map[string]func(*yaml.Node)

func (r *reader) keys(node *yaml.Node, what string, known fields) {
	names := slices.Sorted(maps.Keys(known))
	if node.Kind != yaml.MappingNode {
		r.fail(node, "got %s, want %s: a mapping with some of %s", describe(node), what, strings.Join(names, ", "))
	}
	r.entries(node, func(key, item *yaml.Node) {
		if read := known[key.Value]; read != nil {
			read(item)
		} else if hint := spell.Hint(key.Value, names); hint != "" {
			r.fail(key, "%s has no key '%s'%s", what, key.Value, hint)
		} else {
			r.fail(key, "%s has no key '%s'; it takes %s", what, key.Value, strings.Join(names, ", "))
		}
	})
}

func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.ScalarNode && node.Tag != "!!null":
		return strconv.Quote(node.Value)
	case len(node.Content) == 0:
		return "nothing"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	}
	return "a mapping"
}

func (r *reader) list(node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.SequenceNode || len(node.Content) == 0 {
		r.fail(node, "got %s, want a list with at least one item", describe(node))
		return nil
	}
	return node.Content
}

func (r *reader) oneOrMore(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return r.list(node)
	}
	return []*yaml.Node{node}
}

// scalar may return "".
func (r *reader) scalar(node *yaml.Node) string {
	if node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		r.fail(node, "got %s, want text", describe(node))
	}
	return node.Value
}

func (r *reader) text(node *yaml.Node) text {
	trimmed := strings.TrimSpace(r.scalar(node))
	if trimmed == "" {
		r.fail(node, "the text is empty")
	}
	return text{r.at(node), trimmed}
}

func (r *reader) texts(node *yaml.Node) (texts []text) {
	for _, item := range r.oneOrMore(node) {
		if item.Tag == "!!bool" {
			r.fail(item, "got %s, want some of the words to look for", item.Value)
		}
		texts = append(texts, r.text(item))
	}
	return texts
}

func (r *reader) boolean(node *yaml.Node) (b bool) {
	if node.Tag != "!!bool" || node.Decode(&b) != nil {
		r.fail(node, "got %s, want true or false", describe(node))
	}
	return b
}

func (r *reader) number(node *yaml.Node, least, most int) (n int) {
	if node.Tag != "!!int" || node.Decode(&n) != nil || n < least || n > most {
		r.fail(node, "got %s, want a number from %d to %d", describe(node), least, most)
	}
	return n
}

func (r *reader) json(node *yaml.Node) (text []byte) {
	var plain any
	err := node.Decode(&plain)
	if err == nil {
		text, err = json.Marshal(plain)
	}
	if err != nil {
		r.fail(node, "JSON cannot hold this: %v", err)
	}
	return text
}

// mapping may return one without keys.
func (r *reader) mapping(node *yaml.Node) *value.Map {
	parsed, _ := codec.ParseUnsafeJSON(r.json(node)) // json has reported what is wrong
	m, ok := parsed.(*value.Map)
	if !ok {
		r.fail(node, "got %s, want a mapping", describe(node))
	}
	return m
}
