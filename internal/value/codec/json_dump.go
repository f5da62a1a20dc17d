package codec

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/internal/value/literal"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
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
func DumpJSON(v value.Value, style JSONStyle) (string, error) {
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
func AppendJSON(out []byte, v value.Value) ([]byte, error) { return compactJSON.append(out, v, 0) }

func (s *JSONStyle) append(out []byte, v value.Value, depth int) ([]byte, error) {
	switch v := v.(type) {
	case string:
		return s.appendString(out, v), nil
	case value.Text:
		return s.appendString(out, v.String()), nil
	case *value.Map:
		return s.appendMap(out, v, depth)
	case *value.List:
		return s.appendList(out, v, depth)
	case py.Time:
		return s.appendString(out, v.ISO("T", "auto")), nil
	case *value.Undefined:
		return out, v.Err()
	case value.Mapping:
		m, err := value.Entries(v)
		if err != nil {
			return out, err
		}
		return s.appendMap(out, m, depth)
	}
	out, ok := appendJSONScalar(out, v)
	if !ok {
		return out, fmt.Errorf("a value of type '%s' cannot be written as JSON", value.TypeName(v))
	}
	return out, nil
}

func appendJSONScalar(out []byte, v value.Value) ([]byte, bool) {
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
	switch v := v.(type) {
	case int:
		return strconv.AppendInt(out, int64(v), 10), true
	case float64:
		return literal.AppendFloat(out, v), true
	}
	return append(out, value.Repr(v)...), true
}

func (s *JSONStyle) appendList(out []byte, l *value.List, depth int) (_ []byte, err error) {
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

func (s *JSONStyle) appendMap(out []byte, m *value.Map, depth int) (_ []byte, err error) {
	if m.Len() == 0 {
		return append(out, "{}"...), nil
	}
	entries := entriesOf(m)
	if s.SortKeys {
		if entries, err = sortedEntries(m); err != nil {
			return out, err
		}
	}
	out = append(out, '{')
	for i, e := range entries {
		if out, err = s.startItem(out, i, depth+1); err != nil {
			return out, err
		}
		if key, ok := value.AsString(e.Key); ok {
			out = s.appendString(out, key)
		} else if out, ok = appendJSONScalar(append(out, '"'), e.Key); ok {
			out = append(out, '"')
		} else {
			return out, fmt.Errorf("a key of type '%s' cannot be written as JSON", value.TypeName(e.Key))
		}
		if out, err = s.append(append(out, s.KeySeparator...), e.Value, depth+1); err != nil {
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
func sortedEntries(m *value.Map) (entries []layout.Entry, err error) {
	entries = slices.Clone(entriesOf(m))
	slices.SortStableFunc(entries, func(a, b layout.Entry) int {
		order, failure := py.Compare(a.Key, b.Key)
		err = cmp.Or(err, failure)
		return order
	})
	return entries, err
}
