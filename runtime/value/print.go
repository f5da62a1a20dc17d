package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/runtime/limit"
)

// Str is Python's str. The result has lost v's taint: see Derive and TextBuilder.
func Str(v Value) string {
	switch v := v.(type) {
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case *Undefined:
		return ""
	case fmt.Stringer:
		return v.String()
	}
	return Repr(v)
}

// Repr is Python's repr. It stops soon after limit.RenderedBytes, so a caller
// that checks that limit fails rather than exhausting memory.
func Repr(v Value) string { return string(appendRepr(nil, v, nil)) }

// appendRepr prints v, which lies inside the containers in open.
func appendRepr(out []byte, v Value, open []Value) []byte {
	if s, ok := AsString(v); ok {
		return appendQuoted(out, s, false)
	}
	switch v := v.(type) {
	case nil:
		return append(out, "None"...)
	case bool:
		if v {
			return append(out, "True"...)
		}
		return append(out, "False"...)
	case int:
		return strconv.AppendInt(out, int64(v), 10)
	case *big.Int:
		return v.Append(out, 10)
	case float64:
		return appendFloat(out, v)
	case Bytes:
		return appendQuoted(append(out, 'b'), string(v), true)
	case *List:
		brackets := "[]"
		if v.IsTuple() {
			brackets = "()"
		}
		return appendContainer(out, v, brackets, v.Len(), open, func(out []byte, i int, open []Value) []byte {
			if out = appendRepr(out, v.items[i], open); v.tuple && v.Len() == 1 {
				out = append(out, ',')
			}
			return out
		})
	case *Map:
		return appendContainer(out, v, "{}", v.Len(), open, func(out []byte, i int, open []Value) []byte {
			out = append(appendRepr(out, v.entries[i].key, open), ": "...)
			return appendRepr(out, v.entries[i].value, open)
		})
	case *Undefined:
		if v.Lenient {
			return append(out, "Undefined"...)
		}
		return append(out, "AnsibleUndefined"...)
	case Object:
		return append(out, v.Repr()...)
	}
	return fmt.Append(out, v)
}

func appendContainer(out []byte, container Value, brackets string, length int, open []Value, item func([]byte, int, []Value) []byte) []byte {
	out = append(out, brackets[0])
	if slices.Contains(open, container) || len(open) > limit.DataDepth.Max() {
		return append(append(out, "..."...), brackets[1])
	}
	open = append(open, container)
	for i := 0; i < length && len(out) <= limit.RenderedBytes.Max(); i++ {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = item(out, i, open)
	}
	return append(out, brackets[1])
}

func appendFloat(out []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(out, "nan"...)
	case math.IsInf(f, 1):
		return append(out, "inf"...)
	case math.IsInf(f, -1):
		return append(out, "-inf"...)
	case size >= 1e16 || size < 1e-4 && size != 0:
		return strconv.AppendFloat(out, f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.AppendFloat(out, f, 'f', 1, 64)
	}
	return strconv.AppendFloat(out, f, 'f', -1, 64)
}

func appendQuoted(out []byte, s string, bytes bool) []byte {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	out = append(out, byte(quote))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if bytes {
			r, size = rune(s[0]), 1
		} else if r == utf8.RuneError && size == 1 {
			r = 0xdc00 + rune(s[0]) // Python's surrogateescape
		}
		s = s[size:]
		switch {
		case r == quote || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\r':
			out = append(out, `\r`...)
		case r == '\t':
			out = append(out, `\t`...)
		case unicode.IsPrint(r) && (r < utf8.RuneSelf || !bytes):
			out = utf8.AppendRune(out, r)
		default:
			out = appendEscape(out, r)
		}
	}
	return append(out, byte(quote))
}

func appendEscape(out []byte, r rune) []byte {
	switch {
	case r <= 0xff:
		return fmt.Appendf(out, `\x%02x`, r)
	case r <= 0xffff:
		return fmt.Appendf(out, `\u%04x`, r)
	}
	return fmt.Appendf(out, `\U%08x`, r)
}
