package codec

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// YAMLStyle holds the options of PyYAML's dump. The zero value is what Ansible's to_yaml uses.
type YAMLStyle struct {
	// Indent is 2 unless from 2 to 9. Width is 80 when zero, and endless when negative.
	Indent, Width int
	Flow          FlowStyle
	// KeepOrder is sort_keys=False, and EscapeUnicode is allow_unicode=False.
	KeepOrder, EscapeUnicode   bool
	ExplicitStart, ExplicitEnd bool
	// ScalarStyle is default_style: 0, or one of ' " | and >.
	ScalarStyle byte
}

// FlowStyle says which lists and maps are written in brackets.
type FlowStyle int

// The values of default_flow_style: None, False and True.
const (
	FlowLeaves FlowStyle = iota
	FlowNever
	FlowAlways
)

// DumpYAML writes v byte for byte as PyYAML does with libyaml. A list or map
// that occurs twice gets an anchor.
func DumpYAML(v value.Value, style YAMLStyle) (string, error) {
	if err := deep.CheckDepth(v); err != nil {
		return "", err
	}
	if style.Indent < 2 || style.Indent > 9 {
		style.Indent = 2
	}
	if style.Width < 0 {
		style.Width = math.MaxInt
	} else if style.Width <= 2*style.Indent {
		style.Width = 80
	}
	d := &yamlDumper{yamlWriter: yamlWriter{style: style, indent: -1, afterSpace: true, inIndent: true}, anchors: map[value.Value]*anchor{}}
	if repeats(v, map[value.Value]struct{}{}) {
		d.findRepeats(v)
	}
	if style.ExplicitStart {
		d.token("---")
	}
	d.node(v, inOther)
	if d.freshLine(); style.ExplicitEnd || d.openEnded {
		d.token("...")
		d.freshLine()
	}
	return string(d.out), d.err
}

type yamlDumper struct {
	yamlWriter
	anchors map[value.Value]*anchor
	named   int
	err     error
}

type anchor struct {
	name    string
	written bool
}

// A yamlPlace is where a node stands.
type yamlPlace int

const (
	inOther yamlPlace = iota
	inMapping
	inSimpleKey
)

func (d *yamlDumper) entries(m *value.Map) []layout.Entry {
	if m.Len() > 1 && !d.style.KeepOrder {
		if sorted, err := sortedEntries(m); err == nil {
			return sorted
		}
	}
	return entriesOf(m)
}

func isYAMLContainer(v value.Value) bool {
	switch v.(type) {
	case *value.List, *value.Map, value.Mapping:
		return true
	}
	return false
}

// repeats is a quick look for what findRepeats would name, which is rare.
func repeats(v value.Value, seen map[value.Value]struct{}) bool {
	l, isList := v.(*value.List)
	m, isMap := v.(*value.Map)
	if !isList && !isMap {
		return false
	}
	count := len(seen)
	seen[v] = struct{}{}
	return len(seen) == count ||
		slices.ContainsFunc(l.Items(), func(item value.Value) bool { return repeats(item, seen) }) ||
		slices.ContainsFunc(entriesOf(m), func(e layout.Entry) bool { return repeats(e.Key, seen) || repeats(e.Value, seen) })
}

// findRepeats names each container when it is met for the second time.
func (d *yamlDumper) findRepeats(v value.Value) {
	l, isList := v.(*value.List)
	m, isMap := v.(*value.Map)
	if !isList && !isMap || l.IsTuple() && l.Len() == 0 {
		return
	}
	if seen := d.anchors[v]; seen != nil {
		if seen.name == "" {
			d.named++
			seen.name = fmt.Sprintf("id%03d", d.named)
		}
		return
	}
	d.anchors[v] = &anchor{}
	for _, item := range l.Items() {
		d.findRepeats(item)
	}
	for _, e := range d.entries(m) {
		d.findRepeats(e.Key)
		d.findRepeats(e.Value)
	}
}

func (d *yamlDumper) node(v value.Value, place yamlPlace) {
	if d.err = cmp.Or(d.err, limit.RenderedBytes.Check(len(d.out))); d.err != nil {
		return
	}
	if !isYAMLContainer(v) {
		d.scalarNode(v, place == inSimpleKey)
		return
	}
	if mapping, ok := v.(value.Mapping); ok {
		if v, d.err = value.Entries(mapping); d.err != nil {
			return
		}
	} else if a := d.anchors[v]; a != nil && a.name != "" {
		if a.written {
			d.token("*" + a.name)
			return
		}
		d.token("&" + a.name)
		a.written = true
	}
	outer := d.indent
	if l, ok := v.(*value.List); ok {
		d.list(l.Items(), place)
	} else {
		d.mapping(d.entries(v.(*value.Map)))
	}
	d.indent = outer
}

func (d *yamlDumper) wantsFlow(length int, hasNested bool) bool {
	return d.flowDepth > 0 || length == 0 || d.style.Flow == FlowAlways ||
		d.style.Flow == FlowLeaves && !hasNested && d.style.ScalarStyle == 0
}

// needsBlock reports whether v keeps its container from being a leaf.
func needsBlock(v value.Value) bool {
	_, binary := v.(value.Bytes)
	return binary || isYAMLContainer(v)
}

func (d *yamlDumper) list(items []value.Value, place yamlPlace) {
	if d.wantsFlow(len(items), slices.ContainsFunc(items, needsBlock)) {
		d.flow("[", "]", len(items), func(i int) { d.node(items[i], inOther) })
		return
	}
	if d.indent < 0 || place == inOther || d.inIndent { // a list under a key stays level with it
		d.deepen(false)
	}
	for _, item := range items {
		d.freshLine()
		d.bullet("-")
		d.node(item, inOther)
	}
}

func (d *yamlDumper) mapping(entries []layout.Entry) {
	nested := slices.ContainsFunc(entries, func(e layout.Entry) bool { return needsBlock(e.Key) || needsBlock(e.Value) })
	if d.wantsFlow(len(entries), nested) {
		d.flow("{", "}", len(entries), func(i int) { d.pair(entries[i], d.token, d.wrap) })
		return
	}
	d.deepen(false)
	for _, e := range entries {
		d.freshLine()
		d.pair(e, d.bullet, d.freshLine)
	}
}

func (d *yamlDumper) flow(opening, closing string, length int, item func(i int)) {
	d.token(opening)
	d.afterSpace = true
	d.deepen(true)
	d.flowDepth++
	for i := range length {
		if i > 0 {
			d.attach(",")
		}
		d.wrap()
		item(i)
	}
	d.flowDepth--
	d.attach(closing)
}

// pair writes `key: value`, or the `? key : value` form for a key that is long
// or not one line, using mark for its signs and between to part its halves.
func (d *yamlDumper) pair(e layout.Entry, mark func(string), between func()) {
	const longestSimpleKey = 128
	text, isText := value.AsString(e.Key)
	tuple, _ := e.Key.(*value.List)
	if isText && (len(text) > longestSimpleKey || strings.ContainsFunc(text, isYAMLBreak)) || tuple.Len() > 0 {
		mark("?")
		d.node(e.Key, inMapping)
		between()
		mark(":")
	} else {
		d.node(e.Key, inSimpleKey)
		d.attach(":")
	}
	d.node(e.Value, inMapping)
}

func (d *yamlDumper) scalarNode(v value.Value, simpleKey bool) {
	s := yamlScalar{style: d.style.ScalarStyle, simpleKey: simpleKey, plainKeepsType: true}
	switch v := v.(type) {
	case string, value.Text:
		s.text = value.Str(v)
		s.plainKeepsType, s.quotedKeepsType = implicitTag(s.text) == "!!str", true
	case value.Bytes:
		d.token("!!binary")
		s.style, s.quotedKeepsType = '|', true
		for line := range slices.Chunk([]byte(v), 57) {
			s.text += base64.StdEncoding.EncodeToString(line) + "\n"
		}
	case nil:
		s.text = "null"
	case bool:
		s.text = strconv.FormatBool(v)
	case int, *big.Int:
		s.text = value.Repr(v)
	case float64:
		s.text = strings.NewReplacer("inf", ".inf", "nan", ".nan").Replace(value.Repr(v))
		if !strings.Contains(s.text, ".") {
			s.text = strings.Replace(s.text, "e", ".0e", 1)
		}
	case py.Time:
		s.text = v.String()
	case *value.Undefined:
		d.err = v.Err()
	default:
		d.err = fmt.Errorf("a value of type '%s' cannot be written as YAML", value.TypeName(v))
	}
	d.scalar(s)
}
