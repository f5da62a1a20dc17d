package codec

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// ParseJSON is Python's json.loads. Its text comes back as plain strings, so
// pass the result through Derive unless the author wrote the input.
func ParseJSON(text string) (value.Value, error) { return parseJSON(text, false) }

// ParseUnsafeJSON reads JSON from outside, such as an API object. The result
// is frozen and its text is unsafe.
func ParseUnsafeJSON(data []byte) (value.Value, error) { return parseJSON(string(data), true) }

type jsonParser struct {
	text   string
	at     int
	unsafe bool
	// values and containers count what has been made.
	values, containers int
	collector
}

// The strings of a short text are slices of it. Those of a long one are copies,
// or a name would keep its whole object alive.
const longJSON = 16 << 10

var jsonParsers = sync.Pool{New: func() any { return new(jsonParser) }}

func parseJSON(text string, unsafe bool) (value.Value, error) {
	p := jsonParsers.Get().(*jsonParser)
	p.text, p.at, p.unsafe, p.values, p.containers = text, 0, unsafe, 0, 0
	v, err := p.value(0)
	if p.skipSpace(); err == nil && p.at < len(text) {
		err = p.fail("extra data after the JSON value")
	}
	if err != nil {
		return nil, err
	}
	p.text = ""
	jsonParsers.Put(p)
	if unsafe {
		deep.Freeze(v)
	}
	return v, nil
}

func (p *jsonParser) fail(problem string) error {
	return &SyntaxError{Position: positionAt(p.text, p.at), Problem: problem}
}

// skipSpace moves to the next token and returns its first byte, or 0 at the end.
func (p *jsonParser) skipSpace() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *jsonParser) accept(c byte) bool {
	if p.skipSpace() != c {
		return false
	}
	p.at++
	return true
}

var jsonConstants = []struct {
	word  string
	value value.Value
}{{"true", true}, {"false", false}, {"null", nil}, {"NaN", math.NaN()}, {"Infinity", math.Inf(1)}, {"-Infinity", math.Inf(-1)}}

func (p *jsonParser) value(depth int) (value.Value, error) {
	if err := limit.DataDepth.Check(depth); err != nil {
		return nil, err
	}
	if p.values++; p.values*deep.ItemSize > limit.DataSize.Max() {
		return nil, &limit.Error{Limit: limit.DataSize}
	}
	// Small lists and maps take more than data-size counts for them.
	if err := limit.RunMemory.Check(p.values*deep.ItemSize + p.containers*deep.ContainerSize); err != nil {
		return nil, err
	}
	switch p.skipSpace() {
	case '"':
		return p.string(false)
	case '{':
		return p.object(depth + 1)
	case '[':
		return p.array(depth + 1)
	}
	for _, constant := range jsonConstants {
		if strings.HasPrefix(p.text[p.at:], constant.word) {
			p.at += len(constant.word)
			return constant.value, nil
		}
	}
	return p.number()
}

func (p *jsonParser) object(depth int) (value.Value, error) {
	p.at++
	base := len(p.entries)
	for !p.accept('}') {
		if len(p.entries) > base && !p.accept(',') {
			return nil, p.fail("expected ',' or '}' in a JSON object")
		}
		if p.skipSpace() != '"' {
			return nil, p.fail("expected a JSON key in double quotes")
		}
		key, err := p.string(true)
		if err != nil {
			return nil, err
		}
		if !p.accept(':') {
			return nil, p.fail("expected ':' after a JSON key")
		}
		v, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		p.entries = append(p.entries, layout.Entry{Key: key, Value: v})
	}
	if p.unsafe && len(p.entries) == base {
		return deep.EmptyMap, nil
	}
	p.containers++
	return p.takeMap(base), nil
}

func (p *jsonParser) array(depth int) (value.Value, error) {
	p.at++
	base := len(p.items)
	for !p.accept(']') {
		if len(p.items) > base && !p.accept(',') {
			return nil, p.fail("expected ',' or ']' in a JSON array")
		}
		v, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		p.items = append(p.items, v)
	}
	if p.unsafe && len(p.items) == base {
		return deep.EmptyList, nil
	}
	p.containers++
	return p.takeList(base), nil
}

func (p *jsonParser) number() (value.Value, error) {
	start := p.at
	// digits passes an optional sign and the digits after it, if there are any.
	digits := func(from int, signs string) bool {
		if from < len(p.text) && strings.IndexByte(signs, p.text[from]) >= 0 {
			from++
		}
		end := from
		for end < len(p.text) && isDigit(p.text[end]) {
			end++
		}
		if end > from {
			p.at = end
		}
		return end > from
	}
	if !digits(start, "-") {
		return nil, p.fail("expected a JSON value")
	}
	whole := p.text[start:p.at]
	if size := strings.TrimPrefix(whole, "-"); len(size) > 1 && size[0] == '0' {
		return nil, p.fail("a JSON number cannot start with 0")
	}
	fraction := p.at < len(p.text) && p.text[p.at] == '.' && digits(p.at+1, "")
	exponent := p.at < len(p.text) && p.text[p.at]|0x20 == 'e' && digits(p.at+1, "+-")
	if !fraction && !exponent {
		return parseInteger(whole, 10)
	}
	f, _ := strconv.ParseFloat(p.text[start:p.at], 64) // too large is infinite, as in Python
	return f, nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// parseInteger reads digits of any length, with an optional sign.
func parseInteger(digits string, base int) (value.Value, error) {
	if n, err := strconv.ParseInt(digits, base, 64); err == nil {
		return int(n), nil
	}
	if err := limit.IntegerBits.Check(len(digits)); err != nil {
		return nil, err
	}
	n, ok := new(big.Int).SetString(digits, base)
	if !ok {
		return nil, fmt.Errorf("not an integer in base %d", base)
	}
	return py.CheckedInteger(n)
}

// valueOf returns the value of a string in the text.
func (p *jsonParser) valueOf(s string, isKey bool) value.Value {
	switch {
	case isKey && len(s) <= longestKnownKey:
		return knownAs(s, p.unsafe)
	case !p.unsafe:
		return s
	case len(p.text) >= longJSON:
		s = strings.Clone(s)
	}
	return taint.Unsafe(s)
}

func (p *jsonParser) string(isKey bool) (value.Value, error) {
	p.at++
	start := p.at
	var unescaped []byte
	for p.at < len(p.text) {
		switch c := p.text[p.at]; {
		case c == '"':
			s := p.text[start:p.at]
			if unescaped != nil {
				s = string(append(unescaped, s...))
			}
			p.at++
			return p.valueOf(s, isKey), nil
		case c == '\\':
			unescaped = append(unescaped, p.text[start:p.at]...)
			r, ok := p.escape()
			if !ok {
				return nil, p.fail("invalid escape in a JSON string")
			}
			unescaped, start = utf8.AppendRune(unescaped, r), p.at
		case c < ' ':
			return nil, p.fail("control character in a JSON string")
		default:
			p.at++
		}
	}
	return nil, p.fail("unterminated JSON string")
}

func (p *jsonParser) escape() (rune, bool) {
	rest := p.text[p.at:]
	if len(rest) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, rest[1]); i >= 0 {
			p.at += 2
			return rune("\"\\/\b\f\n\r\t"[i]), true
		}
	}
	r, ok := unicodeEscape(rest)
	if !ok {
		return 0, false
	}
	p.at += 6
	if low, ok := unicodeEscape(rest[6:]); ok {
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			p.at += 6
			return pair, true
		}
	}
	return r, true
}

func unicodeEscape(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}
