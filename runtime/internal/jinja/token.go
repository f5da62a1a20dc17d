package jinja

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	operators = []string{"//", "**", "==", "!=", ">=", "<=", "+", "-", "/", "*", "%", "~", "[", "]", "(", ")", "{", "}", ">", "<", "=", ".", ":", "|", ",", ";"}
	closers   = map[string]string{"(": ")", "[": "]", "{": "}"}

	floatPattern   = regexp.MustCompile(`^(?i)\d(_?\d)*((\.\d(_?\d)*)?e[+-]?\d(_?\d)*|\.\d(_?\d)*)`)
	integerPattern = regexp.MustCompile(`^(?i)(0b(_?[01])+|0o(_?[0-7])+|0x(_?[\da-f])+|[1-9](_?\d)*|0(_?0)*)`)
)

// tag reads the inside of a tag, until acceptEnd moves past its end. Inside
// brackets nothing ends it.
func (l *lexer) tag(kind tokenKind, start int, acceptEnd func() bool) error {
	opener := len(l.tokens)
	l.emit(kind, "", start)
	rawStrings := l.RawStrings && kind == tokenPrint
	var open []string // the closers that are due
	for {
		at := l.pos
		if len(open) == 0 && acceptEnd() {
			l.emit(tokenEnd, "", at)
			l.tokens[opener].at.end = l.pos
			return nil
		}
		r, size := utf8.DecodeRuneInString(l.rest())
		var err error
		switch {
		case size == 0 && len(open) > 0:
			return fmt.Errorf("missing '%s'", open[len(open)-1])
		case size == 0 && kind == tokenPrint:
			return fmt.Errorf("missing '%s' at the end of the expression", l.Syntax.VariableEnd)
		case size == 0:
			return fmt.Errorf("missing '%s' at the end of the tag", l.Syntax.BlockEnd)
		case isSpace(r):
			l.skipSpace()
		case r == '\'' || r == '"':
			err = l.quoted(rawStrings)
		case l.Holes && l.splice():
		case '0' <= r && r <= '9':
			l.number()
		case startsWord(r):
			l.pos = len(l.source) - len(strings.TrimLeftFunc(l.rest(), isWord))
			l.emit(tokenName, l.source[at:l.pos], at)
		default:
			open, err = l.operator(open)
		}
		if err != nil {
			return err
		}
	}
}

func startsWord(r rune) bool { return r == '_' || unicode.IsLetter(r) }

func isWord(r rune) bool {
	return startsWord(r) || unicode.IsDigit(r) || unicode.In(r, unicode.Mn, unicode.Mc)
}

func (l *lexer) number() {
	start := l.pos
	var text string
	if start == 0 || l.source[start-1] != '.' { // l.0.1 is two indexes
		text = floatPattern.FindString(l.rest())
	}
	if text == "" {
		text = integerPattern.FindString(l.rest())
	}
	l.pos += len(text)
	l.emit(tokenNumber, text, start)
}

// splice reads a word or a number, if a Hole is part of it.
func (l *lexer) splice() bool {
	rest := l.rest()
	n := 0
	for n < len(rest) {
		c := rest[n]
		fraction := c == '.' && n+1 < len(rest) && (rest[n+1] == Hole[0] || isDigit(rest[n+1]))
		if !fraction && c != Hole[0] && (c >= utf8.RuneSelf || !isWord(rune(c))) {
			break
		}
		n++
	}
	if !strings.Contains(rest[:n], Hole) {
		return false
	}
	l.pos += n
	l.emit(tokenSplice, rest[:n], l.pos-n)
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (l *lexer) quoted(raw bool) error {
	start, rest := l.pos, l.rest()
	end := closingQuote(rest[1:], rest[:1])
	if end < 0 {
		return errors.New("missing the quote at the end of a string")
	}
	text := l.withNewlines(rest[1 : 1+end])
	var err error
	if !raw {
		text, err = unescape(text, false)
	} else if !l.Lazy && strings.Contains(text, rest[:1]) {
		err = errors.New("a backslash cannot escape a quote here; put the string in the other kind of quotes")
	}
	l.pos += end + 2
	l.emit(tokenString, text, start)
	return err
}

func (l *lexer) operator(open []string) ([]string, error) {
	start := l.pos
	for _, op := range operators {
		if !l.accept(op) {
			continue
		}
		l.emit(tokenOperator, op, start)
		last := len(open) - 1
		switch {
		case closers[op] != "":
			return append(open, closers[op]), nil
		case !strings.Contains(")]}", op):
			return open, nil
		case last < 0:
			return nil, fmt.Errorf("unexpected '%s'", op)
		case open[last] != op:
			return nil, fmt.Errorf("unexpected '%s', expected '%s'", op, open[last])
		}
		return open[:last], nil
	}
	r, _ := utf8.DecodeRuneInString(l.rest())
	return nil, fmt.Errorf("unexpected character %q", r)
}
