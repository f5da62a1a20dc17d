package codec

import (
	"errors"
	"io"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// ParseYAML is PyYAML's safe_load: one YAML 1.1 document, or nil for none. Its
// text comes back as plain strings, so pass the result through Derive unless
// the author wrote the input. Bad syntax is a *SyntaxError.
func ParseYAML(text string) (value.Value, error) { return parseYAML(text, false) }

// ParseUnsafeYAML is ParseYAML for text from outside. The result's text is unsafe.
func ParseUnsafeYAML(text string) (value.Value, error) { return parseYAML(text, true) }

func parseYAML(text string, unsafe bool) (value.Value, error) {
	if err := checkYAMLSize(text, deep.ItemSize); err != nil {
		return nil, err
	}
	if documents, ok := quickDocuments(text, unsafe); ok && len(documents) == 1 {
		return documents[0], nil
	}
	v, err := (&yamlReader{}).single(text)
	if unsafe {
		v = taint.MarkUnsafe(v)
	}
	return v, err
}

// ParseYAMLAll is ParseYAML for any number of documents.
func ParseYAMLAll(text string) ([]value.Value, error) {
	if err := checkYAMLSize(text, deep.ItemSize); err != nil {
		return nil, err
	}
	if documents, ok := quickDocuments(text, false); ok {
		return documents, nil
	}
	return (&yamlReader{}).documents(text)
}

// YAMLSource reads the files of a project.
type YAMLSource struct {
	// Tag gives the value of a node with a tag that YAML does not define, such
	// as !unsafe. Without it, such a tag is an error.
	Tag func(tag string, v value.Value) (value.Value, error)
}

// Parse is ParseYAML, and also says where each part was written.
func (s YAMLSource) Parse(text string) (value.Value, *Positions, error) {
	r := &yamlReader{tag: s.Tag, positions: &Positions{containers: map[value.Value]*places{}}}
	v, err := r.single(text)
	return v, r.positions, err
}

// checkYAMLSize estimates a document's nodes from the marks that start them,
// since the parser builds them all before it can be stopped.
func checkYAMLSize(text string, nodeSize int) error {
	if len(text)*nodeSize <= limit.DataSize.Max() {
		return nil
	}
	nodes := 0
	for _, mark := range []string{",", "[", "{", "\n", "\r", "- ", ": ", "? "} {
		nodes += strings.Count(text, mark)
	}
	return limit.DataSize.Check(nodes * nodeSize)
}

type yamlReader struct {
	tag       func(tag string, v value.Value) (value.Value, error)
	positions *Positions // nil when they are not wanted

	anchors  map[*yaml.Node]anchored
	nodes    int // values so far, with aliases expanded
	expanded int // those that came from aliases
	last     Position
}

type anchored struct {
	value value.Value
	nodes int
}

func (r *yamlReader) single(text string) (value.Value, error) {
	documents, err := r.documents(text)
	switch {
	case err != nil || len(documents) == 0:
		return nil, err
	case len(documents) > 1:
		return nil, &SyntaxError{r.last, "expected a single YAML document but found another; remove the '---' that starts it"}
	}
	return documents[0], nil
}

func (r *yamlReader) documents(text string) ([]value.Value, error) {
	const parsedNodeSize = 256
	if err := checkYAMLSize(text, parsedNodeSize); err != nil {
		return nil, err
	}
	nodes, err := yamlNodes(text)
	if err != nil {
		changed, ok := withStandIns(text)
		if !ok {
			return nil, explainYAML(text, err)
		}
		if nodes, err = yamlNodes(changed); err != nil {
			return nil, explainYAML(changed, err)
		}
		for _, document := range nodes {
			restoreStandIns(document)
		}
	}
	var documents []value.Value
	for _, document := range nodes {
		r.last = positionOf(document)
		v, err := r.node(document.Content[0], 0)
		if err != nil {
			return nil, err
		}
		documents = append(documents, v)
	}
	return documents, nil
}

func yamlNodes(text string) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		document := &yaml.Node{}
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

func positionOf(n *yaml.Node) Position { return Position{Line: n.Line, Column: n.Column} }

func (r *yamlReader) node(n *yaml.Node, depth int) (value.Value, error) {
	if err := limit.DataDepth.Check(depth); err != nil {
		return nil, err
	}
	if n.Kind == yaml.AliasNode {
		target, ok := r.anchors[n.Alias]
		if !ok {
			return nil, &SyntaxError{positionOf(n), "an alias cannot stand inside its own anchor"}
		}
		r.nodes += target.nodes
		r.expanded += target.nodes
		return target.value, limit.AliasNodes.Check(r.expanded)
	}
	before := r.nodes
	r.nodes++
	v, err := r.content(n, depth)
	if n.Anchor != "" {
		if r.anchors == nil {
			r.anchors = map[*yaml.Node]anchored{}
		}
		r.anchors[n] = anchored{v, r.nodes - before}
	}
	return v, err
}

func (r *yamlReader) content(n *yaml.Node, depth int) (v value.Value, err error) {
	tag := ""
	if n.Style&yaml.TaggedStyle != 0 {
		tag = n.Tag
	}
	switch {
	case n.Kind == yaml.MappingNode:
		v, err = r.mapping(n, depth+1)
	case n.Kind == yaml.SequenceNode:
		v, err = r.sequence(n, depth+1)
	case n.Style == 0:
		tag = implicitTag(n.Value)
		fallthrough
	default:
		if v = n.Value; tag != "" && tag != "!!str" {
			if known, err := scalarOf(tag, n.Value); err == nil {
				return known, nil
			} else if !errors.Is(err, errUnknownTag) {
				return nil, &SyntaxError{positionOf(n), "invalid " + tag[2:] + ": " + err.Error() + "; quote the value to keep it as text"}
			}
		}
	}
	switch {
	case err != nil || tag == "" || tag == "!!str" || tag == "!!map" || tag == "!!seq":
		return v, err
	case r.tag == nil:
		return nil, &SyntaxError{positionOf(n), "unknown YAML tag; quote a value that starts with '!'"}
	}
	if v, err = r.tag(tag, v); err != nil {
		return nil, &SyntaxError{positionOf(n), err.Error()}
	}
	return v, nil
}

func (r *yamlReader) track(container value.Value, n *yaml.Node) *places {
	if r.positions == nil {
		return nil
	}
	p := &places{start: positionOf(n)}
	r.positions.containers[container] = p
	return p
}

func (r *yamlReader) sequence(n *yaml.Node, depth int) (_ value.Value, err error) {
	l := value.NewList(make([]value.Value, len(n.Content))...)
	places := r.track(l, n)
	for i, child := range n.Content {
		if l.Items()[i], err = r.node(child, depth); err != nil {
			return nil, err
		}
		if places != nil {
			places.values = append(places.values, positionOf(child))
		}
	}
	return l, nil
}

// mapping builds a map. Merged keys come first and are the weakest.
func (r *yamlReader) mapping(n *yaml.Node, depth int) (value.Value, error) {
	type pair struct {
		layout.Entry
		at int // of the key in n.Content
	}
	var merged []pair
	own := make([]pair, 0, 8)
	for i := 0; i < len(n.Content); i += 2 {
		keyNode := n.Content[i]
		key, err := r.node(keyNode, depth)
		if err != nil {
			return nil, err
		}
		v, err := r.node(n.Content[i+1], depth)
		if err != nil {
			return nil, err
		}
		if py.CheckKey(key) != nil {
			return nil, &SyntaxError{positionOf(keyNode), "a key cannot be a list or a mapping; " + quoteTemplates}
		}
		if keyNode.Style != 0 || keyNode.Value != "<<" {
			own = append(own, pair{layout.Entry{Key: key, Value: v}, i})
			continue
		}
		sources := []value.Value{v}
		if l, ok := v.(*value.List); ok {
			sources = l.Items()
		}
		for j := len(sources) - 1; j >= 0; j-- {
			source, ok := sources[j].(*value.Map)
			if !ok {
				return nil, &SyntaxError{positionOf(keyNode), "'<<' needs a mapping or a list of mappings"}
			}
			for _, e := range entriesOf(source) {
				merged = append(merged, pair{e, i})
			}
		}
	}
	if merged != nil {
		own = append(merged, own...)
	}
	m := value.NewMap(len(own))
	places := r.track(m, n)
	if places != nil {
		places.keys, places.values = make([]Position, len(own)), make([]Position, len(own))
	}
	for _, p := range own {
		i := m.Len()
		m.Set(p.Key, p.Value)
		if places == nil {
			continue
		}
		if repeated := i == m.Len(); repeated {
			i = indexOf(m, p.Key)
		}
		if i >= 0 { // NaN is never found
			places.keys[i], places.values[i] = positionOf(n.Content[p.at]), positionOf(n.Content[p.at+1])
		}
	}
	return m, nil
}
