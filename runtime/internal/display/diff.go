package display

import (
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// diffs writes a result's diff, which is one mapping of before and after or a list of them.
func (p *Printer) diffs(v value.Value, wanted bool) {
	if !wanted {
		return
	}
	for _, entry := range playbook.AsList(v) {
		m, _ := entry.(*value.Map)
		p.Diff(header(m, "before"), side(m, "before"), header(m, "after"), side(m, "after"))
		p.diffLines(m.String("prepared"))
	}
}

// Diff writes a unified diff of two named texts, or nothing if they are the same.
func (p *Printer) Diff(beforeName string, before []byte, afterName string, after []byte) {
	_, unified, _ := strings.Cut(string(diff.Diff(beforeName, before, afterName, after)), "\n") // the line that names the command
	p.diffLines(unified)
}

func (p *Printer) diffLines(text string) {
	for line := range strings.Lines(text) {
		p.line(map[byte]color{'-': red, '+': green, '@': cyan}[line[0]], strings.TrimSuffix(line, "\n"))
	}
}

func header(m *value.Map, side string) string {
	if name := m.String(side + "_header"); name != "" {
		return side + ": " + name
	}
	return side
}

func side(m *value.Map, name string) []byte {
	v := m.Dig(name)
	text, ok := value.AsString(v)
	if !ok && v != nil {
		var err error
		if text, err = codec.DumpJSON(v, codec.JSONStyle{Indent: new("    "), SortKeys: true, KeepUnicode: true}); err != nil {
			text = value.Repr(v)
		}
		text += "\n"
	}
	return []byte(text)
}
