// Package literal spells floats and strings as Python does.
package literal

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// AppendFloat appends the repr of f.
func AppendFloat(out []byte, f float64) []byte {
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

// AppendQuoted appends s in quotes, as a str or as bytes without their b.
func AppendQuoted(out []byte, s string, bytes bool) []byte {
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
			out = AppendEscape(out, r)
		}
	}
	return append(out, byte(quote))
}

// AppendEscape appends the shortest escape for r.
func AppendEscape(out []byte, r rune) []byte {
	switch {
	case r <= 0xff:
		return fmt.Appendf(out, `\x%02x`, r)
	case r <= 0xffff:
		return fmt.Appendf(out, `\u%04x`, r)
	}
	return fmt.Appendf(out, `\U%08x`, r)
}
