package jinja

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// ParseLiteral is Python's ast.literal_eval, less sets and complex numbers.
// names gives further constants beside True, False and None. The strings in the
// result are plain: the caller restores their taint.
func ParseLiteral(text string, names map[string]value.Value) (value.Value, bool) {
	if strings.Contains(text, "\r") {
		text = lineEndings.Replace(text)
	}
	p := literalParser{rest: text, names: names}
	if p.skipBlankLines(); strings.HasPrefix(p.rest, " ") || strings.HasPrefix(p.rest, "\t") {
		return nil, false
	}
	v, ok := p.tuple("\n")
	if p.skipBlankLines(); !ok || p.rest != "" || strings.Contains(text, "\x00") {
		return nil, false
	}
	return v, true
}

type literalParser struct {
	rest  string
	names map[string]value.Value
	depth int // of brackets, inside which a newline is only space
}

func (p *literalParser) skipBlankLines() {
	for {
		line := strings.TrimLeft(p.rest, " \t\f")
		if line == "" || line[0] != '\n' && line[0] != '#' {
			return
		}
		_, p.rest, _ = strings.Cut(line, "\n")
	}
}

func (p *literalParser) skipSpace() {
	for p.rest != "" {
		switch c := p.rest[0]; {
		case c == ' ' || c == '\t' || c == '\f' || c == '\n' && p.depth > 0:
			p.rest = p.rest[1:]
		case c == '#':
			line, _, _ := strings.Cut(p.rest, "\n")
			p.rest = p.rest[len(line):]
		case len(p.rest) > 2 && p.rest[:2] == "\\\n":
			p.rest = p.rest[2:]
		default:
			return
		}
	}
}

func (p *literalParser) accept(symbol string) (found bool) {
	p.skipSpace()
	p.rest, found = strings.CutPrefix(p.rest, symbol)
	return found
}

// items calls item for each thing before closer, and says whether a comma came.
func (p *literalParser) items(closer string, item func() bool) (comma, ok bool) {
	closed := func() bool { return p.accept(closer) || p.depth == 0 && p.rest == "" }
	for !closed() {
		if !item() {
			return false, false
		}
		if !p.accept(",") {
			return comma, closed()
		}
		comma = true
	}
	return comma, true
}

func (p *literalParser) sequence(closer string) (values []value.Value, comma, ok bool) {
	comma, ok = p.items(closer, func() bool {
		v, ok := p.value()
		values = append(values, v)
		return ok && len(values) <= limit.SequenceLength.Max()
	})
	return values, comma, ok
}

func (p *literalParser) tuple(closer string) (value.Value, bool) {
	values, comma, ok := p.sequence(closer)
	if len(values) == 1 && !comma {
		return values[0], ok
	}
	return value.NewTuple(values...), ok && (len(values) > 0 || p.depth > 0)
}

func (p *literalParser) dict() (value.Value, bool) {
	m := value.NewMap(0)
	_, ok := p.items("}", func() bool {
		key, ok := p.value()
		if !ok || py.CheckKey(key) != nil || !p.accept(":") {
			return false
		}
		v, ok := p.value()
		m.Set(key, v)
		return ok
	})
	return m, ok
}

func (p *literalParser) value() (value.Value, bool) {
	if p.skipSpace(); p.rest == "" {
		return nil, false
	}
	switch c := p.rest[0]; {
	case c == '[' || c == '(' || c == '{':
		return p.bracketed(c)
	case c == '-' || c == '+' || c == '.' || isDigit(c):
		return p.number()
	case p.atString():
		return p.strings()
	}
	word := p.rest[:len(p.rest)-len(strings.TrimLeftFunc(p.rest, isWord))]
	p.rest = p.rest[len(word):]
	switch word {
	case "True", "False":
		return word == "True", true
	case "None":
		return nil, true
	}
	v, ok := p.names[word]
	return v, ok
}

func (p *literalParser) bracketed(opener byte) (value.Value, bool) {
	p.rest = p.rest[1:]
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > limit.DataDepth.Max():
		return nil, false
	case opener == '(':
		return p.tuple(")")
	case opener == '{':
		return p.dict()
	}
	values, _, ok := p.sequence("]")
	return value.NewList(values...), ok
}

var pythonFloat = regexp.MustCompile(`^(?i)((\d(_?\d)*)?\.\d(_?\d)*|\d(_?\d)*\.)(e[+-]?\d(_?\d)*)?|^\d(_?\d)*e[+-]?\d(_?\d)*`)

func (p *literalParser) number() (value.Value, bool) {
	sign := ""
	if p.accept("-") {
		sign = "-"
	} else {
		p.accept("+")
	}
	p.skipSpace()
	text := pythonFloat.FindString(p.rest)
	if text == "" {
		text = integerPattern.FindString(p.rest)
	}
	p.rest = p.rest[len(text):]
	n, err := parseNumber(sign + text)
	return n, text != "" && err == nil
}

// parseNumber converts what one of the number patterns matched.
func parseNumber(text string) (value.Value, error) {
	text = strings.ReplaceAll(text, "_", "")
	if strings.ContainsAny(text, ".eE") && !strings.ContainsAny(text, "xX") {
		f, _ := strconv.ParseFloat(text, 64) // too large is infinite, as in Python
		return f, nil
	}
	if err := limit.IntegerBits.Check(len(text)); err != nil {
		return nil, err
	}
	n, ok := new(big.Int).SetString(text, 0)
	if !ok {
		return nil, strconv.ErrSyntax
	}
	return value.Integer(n), limit.IntegerBits.Check(n.BitLen())
}

// stringPrefix returns the letters before a string's quote, in lower case.
func (p *literalParser) stringPrefix() (string, bool) {
	i := strings.IndexAny(p.rest[:min(3, len(p.rest))], `'"`)
	if i < 0 {
		return "", false
	}
	switch prefix := strings.ToLower(p.rest[:i]); prefix {
	case "", "u", "r", "b", "rb", "br":
		return prefix, true
	}
	return "", false
}

func (p *literalParser) atString() bool {
	_, ok := p.stringPrefix()
	return ok
}

// strings reads adjacent string literals as one.
func (p *literalParser) strings() (value.Value, bool) {
	prefix, _ := p.stringPrefix()
	bytes := strings.Contains(prefix, "b")
	var parts []string
	for ; p.atString(); p.skipSpace() {
		part, ok := p.string(bytes)
		if !ok {
			return nil, false
		}
		parts = append(parts, part)
	}
	if bytes {
		return value.Bytes(strings.Join(parts, "")), true
	}
	return strings.Join(parts, ""), true
}

func (p *literalParser) string(bytes bool) (string, bool) {
	prefix, _ := p.stringPrefix()
	rest := p.rest[len(prefix):]
	quote := rest[:1]
	if len(rest) >= 3 && rest[1] == rest[0] && rest[2] == rest[0] {
		quote = rest[:3]
	}
	rest = rest[len(quote):]
	end := closingQuote(rest, quote)
	if end < 0 {
		return "", false
	}
	text := rest[:end]
	p.rest = rest[end+len(quote):]
	brokenLine := len(quote) == 1 && closingQuote(text, "\n") >= 0
	if brokenLine || bytes != strings.Contains(prefix, "b") || bytes && !isASCII(text) {
		return "", false
	}
	if strings.Contains(prefix, "r") {
		return text, true
	}
	text, err := unescape(text, bytes)
	return text, err == nil
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
