package jinja

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// closingQuote returns the index of the first quote in s that no backslash
// escapes, or -1.
func closingQuote(s, quote string) int {
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' {
			i++
		} else if s[i] == quote[0] && strings.HasPrefix(s[i:], quote) {
			return i
		}
	}
	return -1
}

var (
	simpleEscapes = map[byte]string{'\n': "", '\\': `\`, '\'': "'", '"': `"`, 'a': "\a", 'b': "\b", 'f': "\f", 'n': "\n", 'r': "\r", 't': "\t", 'v': "\v"}
	hexEscapes    = map[byte]int{'x': 2, 'u': 4, 'U': 8}
)

// unescape resolves the backslashes of a Python string or bytes literal.
func unescape(s string, bytes bool) (string, error) {
	if !strings.Contains(s, `\`) {
		return s, nil
	}
	out := make([]byte, 0, len(s))
	appendCode := func(code uint64) {
		if bytes {
			out = append(out, byte(code))
		} else {
			out = utf8.AppendRune(out, rune(code))
		}
	}
	for {
		before, after, _ := strings.Cut(s, `\`)
		out, s = append(out, before...), after
		if s == "" {
			return string(out), nil
		}
		c := s[0]
		text, simple := simpleEscapes[c]
		switch digits := hexEscapes[c]; {
		case simple:
			out, s = append(out, text...), s[1:]
		case '0' <= c && c <= '7':
			head := s[:min(3, len(s))]
			head = head[:len(head)-len(strings.TrimLeft(head, "01234567"))]
			code, _ := strconv.ParseUint(head, 8, 32)
			appendCode(code)
			s = s[len(head):]
		case digits > 0 && (c == 'x' || !bytes):
			code, err := strconv.ParseUint(s[1:min(1+digits, len(s))], 16, 32)
			if err != nil || len(s) <= digits || code > unicode.MaxRune {
				return "", fmt.Errorf(`\%c must be followed by a character's code in %d hexadecimal digits`, c, digits)
			}
			code, s = joinSurrogates(code, s[1+digits:])
			appendCode(code)
		case c == 'N' && !bytes:
			return "", errors.New(`\N{name} is not supported; write the character, or \u and its code`)
		default:
			out = append(out, '\\')
		}
	}
}

// joinSurrogates reads the second half of a character that JSON wrote as two escapes.
func joinSurrogates(first uint64, rest string) (uint64, string) {
	const length = len(`\udc00`)
	if strings.HasPrefix(rest, `\u`) && len(rest) >= length {
		second, _ := strconv.ParseUint(rest[2:length], 16, 16)
		if whole := utf16.DecodeRune(rune(first), rune(second)); whole != unicode.ReplacementChar {
			return uint64(whole), rest[length:]
		}
	}
	return first, rest
}
