package jmespath

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A token's kind is its own text, or one of these.
const (
	name       = "name"
	quotedName = "quoted name"
	number     = "number"
	constant   = "literal"
	end        = "end"
	invalid    = "character"
)

type token struct {
	kind   string
	value  value.Value
	offset int
}

var tokenSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)[A-Za-z_]\w*|-?\d+|"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])*'|` + "`(?:\\\\.|[^\\\\`])*`" + `|\[[]?]|\|\||&&|[<>=!]=|\S`)
})

func tokenize(source string) (tokens []token) {
	for _, span := range tokenSyntax().FindAllStringIndex(source, -1) {
		kind, v := classify(source[span[0]:span[1]])
		tokens = append(tokens, token{kind, v, span[0]})
	}
	return append(tokens, token{kind: end, offset: len(source)})
}

func classify(text string) (kind string, v value.Value) {
	inside := text[1:max(1, len(text)-1)]
	switch first := text[0]; {
	case first == '_' || 'a' <= first|0x20 && first|0x20 <= 'z':
		return name, text
	case strings.Contains(".*[]{}(),:@&|!<>", text[:1]) || text == "==":
		return text, nil
	case len(text) > 1 && first == '\'':
		return constant, strings.ReplaceAll(inside, `\'`, "'")
	case len(text) > 1 && first == '"':
		if v, err := codec.ParseJSON(text); err == nil {
			return quotedName, v
		}
	case len(text) > 1 && first == '`':
		inside = strings.ReplaceAll(inside, "\\`", "`")
		for _, spelling := range []string{inside, `"` + strings.TrimLeftFunc(inside, unicode.IsSpace) + `"`} {
			if v, err := codec.ParseJSON(spelling); err == nil {
				return constant, v
			}
		}
	default:
		if n, err := strconv.ParseInt(text, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
			return number, int(n)
		}
	}
	return invalid, nil
}

// How tightly each token binds to what is on its left.
var power = map[string]int{
	"|": 1, "||": 2, "&&": 3, "==": 5, "!=": 5, "<": 5, "<=": 5, ">": 5, ">=": 5,
	"[]": 9, "*": 20, "[?": 21, ".": 40, "!": 45, "{": 50, "[": 55, "(": 60,
}

// A token that binds less tightly than this ends a projection.
const projectionEnd = 10

// A parser stands at the end after its first error.
type parser struct {
	tokens []token
	depth  int
	err    error
}

func parse(source string) (node, error) {
	p := &parser{tokens: tokenize(source)}
	root := p.expression(0)
	p.expect(end)
	return root, p.err
}

func (p *parser) fail(err error) node {
	if p.err == nil {
		p.err = fmt.Errorf("invalid JMESPath query at position %d: %w", p.tokens[0].offset, err)
	}
	p.tokens = p.tokens[len(p.tokens)-1:]
	return identity
}

func (p *parser) unexpected() node { return p.fail(errors.New("unexpected " + p.peek())) }

func (p *parser) peek() string { return p.tokens[0].kind }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != end {
		p.tokens = p.tokens[1:]
	}
	return t
}

// accept passes the given tokens, if they all come next.
func (p *parser) accept(kinds ...string) bool {
	for i, kind := range kinds {
		if p.tokens[i].kind != kind {
			return false
		}
	}
	for range kinds {
		p.next()
	}
	return true
}

func (p *parser) expect(kind string) {
	if !p.accept(kind) {
		p.fail(fmt.Errorf("got %s, want %s", p.peek(), kind))
	}
}

func (p *parser) expression(above int) node {
	defer func(depth int) { p.depth = depth }(p.depth)
	var left node
	for left == nil || above < power[p.peek()] {
		p.depth++
		if err := limit.ExpressionDepth.Check(p.depth); err != nil {
			return p.fail(err)
		}
		if left == nil {
			left = p.operand()
		} else {
			left = p.extend(left)
		}
	}
	return left
}

func (p *parser) operand() node {
	switch t := p.tokens[0]; {
	case p.accept(name, "("):
		return p.call(value.Str(t.value))
	case p.accept(name), p.accept(quotedName):
		return field(t.value)
	case p.accept(constant):
		return literal(t.value)
	case p.accept("@"):
		return identity
	case p.accept("*"):
		return pipe(objectValues, p.projection(nil, "*"))
	case p.accept("{"):
		return p.object()
	case p.accept("!"):
		return pipe(p.expression(power["!"]), func(_ *search, v value.Value) value.Value { return !isTrue(v) })
	case p.accept("("):
		inner := p.expression(0)
		p.expect(")")
		return inner
	}
	if brackets, ok := p.brackets(); ok {
		return brackets
	}
	if p.accept("[") {
		return p.array()
	}
	return p.unexpected()
}

// extend parses an operator and its right side.
func (p *parser) extend(left node) node {
	if brackets, ok := p.brackets(); ok {
		return pipe(left, brackets)
	}
	switch operator := p.peek(); {
	case p.accept(".", "*"):
		return pipe(left, pipe(objectValues, p.projection(nil, ".")))
	case p.accept("."):
		return pipe(left, p.afterDot(power["."]))
	case p.accept("|"):
		return pipe(left, p.expression(power[operator]))
	case p.accept("||"), p.accept("&&"):
		return shortCircuit(operator == "||", left, p.expression(power[operator]))
	case power[operator] == power["=="]:
		p.next()
		return comparison(operator, left, p.expression(power[operator]))
	}
	return p.unexpected()
}

// brackets parses an index, a slice, a filter, [] or [*].
func (p *parser) brackets() (node, bool) {
	switch {
	case p.accept("[]"):
		return pipe(flatten, p.projection(nil, "[]")), true
	case p.accept("[", "*", "]"):
		return p.projection(nil, "*"), true
	case p.accept("[?"):
		condition := p.expression(0)
		p.expect("]")
		return p.projection(condition, "[?"), true
	case p.peek() != "[" || p.tokens[1].kind != number && p.tokens[1].kind != ":":
		return nil, false
	}
	p.next()
	var bounds [3]*int
	count := 0
	for ; count == 0 || count < len(bounds) && p.accept(":"); count++ {
		if n, ok := p.tokens[0].value.(int); ok && p.accept(number) {
			bounds[count] = &n
		}
	}
	if p.expect("]"); count == 1 {
		return index(*bounds[0]), true
	}
	return pipe(slice(bounds[0], bounds[1], bounds[2]), p.projection(nil, "*")), true
}

// projection parses what the given operator applies to each item.
func (p *parser) projection(condition node, operator string) node {
	switch {
	case power[p.peek()] < projectionEnd:
		return project(condition, identity)
	case p.peek() == "[" || p.peek() == "[?":
		return project(condition, p.expression(power[operator]))
	case p.accept("."):
		return project(condition, p.afterDot(power[operator]))
	}
	return p.unexpected()
}

func (p *parser) afterDot(above int) node {
	switch kind := p.peek(); {
	case kind == name || kind == quotedName || kind == "*":
		return p.expression(above)
	case p.accept("["):
		return p.array()
	case p.accept("{"):
		return p.object()
	}
	return p.unexpected()
}

// separated parses one or more items with commas between them, and the closer.
func (p *parser) separated(closer string, item func() node) []node {
	items := []node{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	p.expect(closer)
	return items
}

func (p *parser) array() node {
	return multiSelect(nil, p.separated("]", func() node { return p.expression(0) }))
}

func (p *parser) object() node {
	var keys []string
	parts := p.separated("}", func() node {
		keys = append(keys, value.Str(p.tokens[0].value))
		if !p.accept(quotedName) {
			p.expect(name)
		}
		p.expect(":")
		return p.expression(0)
	})
	return multiSelect(keys, parts)
}

func (p *parser) call(function string) node {
	if p.accept(")") {
		return call(function, nil)
	}
	return call(function, p.separated(")", func() node {
		if !p.accept("&") {
			return p.expression(0)
		}
		reference := p.expression(0)
		return func(*search, value.Value) value.Value { return reference }
	}))
}
