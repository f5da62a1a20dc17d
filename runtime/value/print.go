package value

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/literal"
)

// Str is Python's str.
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

// Repr is Python's repr. It stops soon after the limit on rendered bytes, so
// that no value can exhaust memory.
func Repr(v Value) string { return string(appendRepr(nil, v, nil)) }

// appendRepr prints v, which lies inside the containers in open.
func appendRepr(out []byte, v Value, open []Value) []byte {
	if s, ok := AsString(v); ok {
		return literal.AppendQuoted(out, s, false)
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
		return literal.AppendFloat(out, v)
	case Bytes:
		return literal.AppendQuoted(append(out, 'b'), string(v), true)
	case *List:
		brackets := "[]"
		if v.IsTuple() {
			brackets = "()"
		}
		return appendContainer(out, v, brackets, v.Len(), open, func(out []byte, i int, open []Value) []byte {
			if out = appendRepr(out, v.Items()[i], open); v.IsTuple() && v.Len() == 1 {
				out = append(out, ',')
			}
			return out
		})
	case *Map:
		return appendContainer(out, v, "{}", v.Len(), open, func(out []byte, i int, open []Value) []byte {
			key, item := v.At(i)
			out = append(appendRepr(out, key, open), ": "...)
			return appendRepr(out, item, open)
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
