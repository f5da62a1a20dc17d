package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/runtime/limit"
)

// JSONStyle holds the options of Python's json.dumps. The zero value is its default.
type JSONStyle struct {
	// Indent is one level of indentation; nil writes one line.
	Indent   *string
	SortKeys bool
	// KeepUnicode is ensure_ascii=False.
	KeepUnicode                 bool
	ItemSeparator, KeySeparator string
}

// DumpJSON is Python's json.dumps, byte for byte. Dates are written in ISO 8601, as Ansible does.
func DumpJSON(v Value, style JSONStyle) (string, error) {
	if style.ItemSeparator == "" && style.KeySeparator == "" {
		style.ItemSeparator, style.KeySeparator = ", ", ": "
		if style.Indent != nil {
			style.ItemSeparator = ","
		}
	}
	out, err := style.append(make([]byte, 0, 128), v, 0)
	return string(out), err
}

var compactJSON = JSONStyle{KeepUnicode: true, ItemSeparator: ",", KeySeparator: ":"}

// AppendJSON appends v as compact JSON.
func AppendJSON(out []byte, v Value) ([]byte, error) { return compactJSON.append(out, v, 0) }

func (s *JSONStyle) append(out []byte, v Value, depth int) ([]byte, error) {
	switch v := v.(type) {
	case string:
		return s.appendString(out, v), nil
	case Text:
		return s.appendString(out, v.s), nil
	case *Map:
		return s.appendMap(out, v, depth)
	case *List:
		return s.appendList(out, v, depth)
	case Time:
		return s.appendString(out, v.iso("T", "auto")), nil
	case *Undefined:
		return out, v.Err()
	case Mapping:
		m, err := mapOfMapping(v)
		if err != nil {
			return out, err
		}
		return s.appendMap(out, m, depth)
	}
	out, ok := appendJSONScalar(out, v)
	if !ok {
		return out, fmt.Errorf("a value of type '%s' cannot be written as JSON", TypeName(v))
	}
	return out, nil
}

func appendJSONScalar(out []byte, v Value) ([]byte, bool) {
	switch v := v.(type) {
	case nil:
		return append(out, "null"...), true
	case bool:
		if v {
			return append(out, "true"...), true
		}
		return append(out, "false"...), true
	case float64:
		switch {
		case math.IsNaN(v):
			return append(out, "NaN"...), true
		case math.IsInf(v, 1):
			return append(out, "Infinity"...), true
		case math.IsInf(v, -1):
			return append(out, "-Infinity"...), true
		}
	case int, *big.Int:
	default:
		return out, false
	}
	return appendRepr(out, v, nil), true
}

func (s *JSONStyle) appendList(out []byte, l *List, depth int) (_ []byte, err error) {
	out = append(out, '[')
	for i, item := range l.Items() {
		if out, err = s.startItem(out, i, depth+1); err != nil {
			return out, err
		}
		if out, err = s.append(out, item, depth+1); err != nil {
			return out, err
		}
	}
	if l.Len() > 0 {
		out = s.newline(out, depth)
	}
	return append(out, ']'), nil
}

func (s *JSONStyle) appendMap(out []byte, m *Map, depth int) (_ []byte, err error) {
	if m.Len() == 0 {
		return append(out, "{}"...), nil
	}
	entries := m.entries
	if s.SortKeys {
		if entries, err = m.sortedEntries(); err != nil {
			return out, err
		}
	}
	out = append(out, '{')
	for i, e := range entries {
		if out, err = s.startItem(out, i, depth+1); err != nil {
			return out, err
		}
		if key, ok := AsString(e.key); ok {
			out = s.appendString(out, key)
		} else if out, ok = appendJSONScalar(append(out, '"'), e.key); ok {
			out = append(out, '"')
		} else {
			return out, fmt.Errorf("a key of type '%s' cannot be written as JSON", TypeName(e.key))
		}
		if out, err = s.append(append(out, s.KeySeparator...), e.value, depth+1); err != nil {
			return out, err
		}
	}
	return append(s.newline(out, depth), '}'), nil
}

func (s *JSONStyle) startItem(out []byte, i, depth int) ([]byte, error) {
	if i > 0 {
		out = append(out, s.ItemSeparator...)
	}
	return s.newline(out, depth), cmp.Or(limit.DataDepth.Check(depth), limit.RenderedBytes.Check(len(out)))
}

func (s *JSONStyle) newline(out []byte, depth int) []byte {
	if s.Indent == nil {
		return out
	}
	out = append(out, '\n')
	for range depth {
		out = append(out, *s.Indent...)
	}
	return out
}

func (s *JSONStyle) appendString(out []byte, text string) []byte {
	out = append(out, '"')
	start := 0
	for i := 0; i < len(text); {
		c := text[i]
		if c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
			i++
			continue
		}
		out = append(out, text[start:i]...)
		r, size := utf8.DecodeRuneInString(text[i:])
		i += size
		start = i
		switch short := strings.IndexByte("\"\\\b\f\n\r\t", c); {
		case short >= 0:
			out = append(out, '\\', `"\bfnrt`[short])
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\udc%02x`, c) // Python's surrogateescape
		case s.KeepUnicode && r >= ' ':
			out = utf8.AppendRune(out, r)
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			out = fmt.Appendf(out, `\u%04x\u%04x`, high, low)
		default:
			out = fmt.Appendf(out, `\u%04x`, r)
		}
	}
	return append(append(out, text[start:]...), '"')
}

// sortedEntries returns m's entries in the order of their keys, which must be comparable.
func (m *Map) sortedEntries() (entries []entry, err error) {
	entries = slices.Clone(m.entries)
	slices.SortStableFunc(entries, func(a, b entry) int {
		order, failure := Compare(a.key, b.key)
		err = cmp.Or(err, failure)
		return order
	})
	return entries, err
}

func mapOfMapping(mapping Mapping) (*Map, error) {
	keys, err := mapping.Items()
	if err != nil {
		return nil, err
	}
	m := NewMap(len(keys))
	for _, key := range keys {
		v, _, err := mapping.Lookup(key)
		if err != nil {
			return nil, err
		}
		m.Set(key, v)
	}
	return m, nil
}
