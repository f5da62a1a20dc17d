package jinja

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

type tokenKind uint8

const (
	tokenEOF       tokenKind = iota
	tokenText                // between tags
	tokenComment             // a comment or a raw tag; only HasTag heeds it
	tokenPrint               // {{
	tokenStatement           // {% or a line statement's prefix
	tokenEnd                 // of either tag
	tokenName
	tokenString // with its escapes resolved
	tokenNumber
	tokenSplice // a word that holds a Hole
	tokenOperator
)

type token struct {
	kind tokenKind
	text string
	// at covers the token, and for one that opens a tag, the whole tag.
	at span
	// firstHole counts the holes before the token.
	firstHole int
}

// A lexer splits the source into text and tags. token.go reads inside the tags.
type lexer struct {
	Options
	source  string
	pos     int
	tokens  []token
	holes   int // in source[:counted]
	counted int
}

// lex returns the tokens of t's source, or those before the fault.
func lex(t *Template, options Options) ([]token, error) {
	l := &lexer{Options: options, source: t.source}
	var start int
	var err error
	if l.Form == Document {
		start, err = l.document()
	} else {
		err = l.tag(tokenPrint, 0, func() bool { return l.pos == len(l.source) })
	}
	if err != nil {
		end := len(l.source)
		from := min(l.pos, start+longestExcerpt)
		if i := strings.IndexByte(l.source[from:], '\n'); i >= 0 {
			end = from + i
		}
		return l.tokens, t.locate(span{start, end}, err)
	}
	l.emit(tokenEOF, "", l.pos)
	return l.tokens, nil
}

func (l *lexer) emit(kind tokenKind, text string, start int) {
	if l.Holes && start > l.counted {
		l.holes += strings.Count(l.source[l.counted:start], Hole)
		l.counted = start
	}
	l.tokens = append(l.tokens, token{kind: kind, text: text, at: span{start, l.pos}, firstHole: l.holes})
}

func (l *lexer) rest() string { return l.source[l.pos:] }

func (l *lexer) accept(prefix string) bool {
	if !strings.HasPrefix(l.rest(), prefix) {
		return false
	}
	l.pos += len(prefix)
	return true
}

func (l *lexer) skipSpace() { l.pos = len(l.source) - len(strings.TrimLeftFunc(l.rest(), isSpace)) }

func isSpace(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' }

func (l *lexer) atLineStart(pos int) bool { return pos == 0 || l.source[pos-1] == '\n' }

// An opening is a way for a tag to begin.
type opening struct {
	marker string
	// locate finds the marker's first use from a position on. It returns where
	// the tag starts and where the marker ends, or -1.
	locate func(l *lexer, marker string, from int) (start, end int)
	read   func(l *lexer, start int) error
	// start and end remember the last answer of locate.
	start, end int
}

// document reads the whole source. With an error, it returns where the tag at
// fault starts.
func (l *lexer) document() (int, error) {
	syntax := l.Syntax
	openings := []opening{
		{marker: syntax.VariableStart, locate: (*lexer).findMarker, read: (*lexer).printTag},
		{marker: syntax.BlockStart, locate: (*lexer).findMarker, read: (*lexer).statementTag},
		{marker: syntax.CommentStart, locate: (*lexer).findMarker, read: (*lexer).comment},
		{marker: syntax.LineStatement, locate: (*lexer).findLineStatement, read: (*lexer).lineStatement},
		{marker: syntax.LineComment, locate: (*lexer).findLineComment, read: (*lexer).lineComment},
	}
	for {
		var first *opening
		for i := range openings {
			o := &openings[i]
			if o.marker == "" {
				continue
			}
			if o.start >= 0 && o.start <= l.pos {
				o.start, o.end = o.locate(l, o.marker, l.pos)
			}
			if o.start >= 0 && (first == nil || o.start < first.start || o.start == first.start && len(o.marker) > len(first.marker)) {
				first = o
			}
		}
		if first == nil {
			l.text(l.rest())
			l.pos = len(l.source)
			return 0, nil
		}
		l.textBeforeTag(first.start, first.end, first != &openings[0])
		if err := first.read(l, first.start); err != nil {
			return first.start, err
		}
	}
}

func (l *lexer) findMarker(marker string, from int) (start, end int) {
	i := strings.Index(l.source[from:], marker)
	if i < 0 {
		return -1, -1
	}
	return from + i, from + i + len(marker)
}

func (l *lexer) findLineStatement(marker string, from int) (start, end int) {
	for next := from; ; next = end {
		if start, end = l.findMarker(marker, next); start < 0 {
			return -1, -1
		}
		if start = from + len(strings.TrimRight(l.source[from:start], " \t\v")); l.atLineStart(start) {
			return start, end
		}
	}
}

func (l *lexer) findLineComment(marker string, from int) (start, end int) {
	if start, end = l.findMarker(marker, from); start < 0 {
		return -1, -1
	}
	return from + len(strings.TrimRightFunc(l.source[from:start], func(r rune) bool { return r != '\n' && isSpace(r) })), end
}

// textBeforeTag emits the text up to a tag, less the space that the tag takes,
// and moves past the tag's marker and its sign.
func (l *lexer) textBeforeTag(start, markerEnd int, lstrip bool) {
	text, after := l.source[l.pos:start], l.source[markerEnd:]
	switch {
	case strings.HasPrefix(after, "-"):
		text = strings.TrimRightFunc(text, isSpace)
		markerEnd++
	case strings.HasPrefix(after, "+"):
		markerEnd++
	case lstrip && l.Syntax.LstripBlocks:
		line := strings.LastIndexByte(text, '\n') + 1
		if l.atLineStart(l.pos+line) && strings.TrimFunc(text[line:], isSpace) == "" {
			text = text[:line]
		}
	}
	l.text(text)
	l.pos = markerEnd
}

func (l *lexer) text(text string) {
	if text != "" {
		l.emit(tokenText, l.withNewlines(text), l.pos)
	}
}

func (l *lexer) withNewlines(text string) string {
	return strings.ReplaceAll(text, "\n", l.Syntax.Newline)
}

// acceptEnd moves past the end of a tag and the space that it takes. Only the
// end of a block or a comment may have a plus, and trims a newline.
func (l *lexer) acceptEnd(marker string, isBlock bool) bool {
	rest := l.rest()
	switch {
	case rest == "":
		return false
	case rest[0] == '-' && strings.HasPrefix(rest[1:], marker):
		l.pos += 1 + len(marker)
		l.skipSpace()
	case isBlock && rest[0] == '+' && strings.HasPrefix(rest[1:], marker):
		l.pos += 1 + len(marker)
	case !l.accept(marker):
		return false
	case isBlock && l.Syntax.TrimBlocks:
		l.accept("\n")
	}
	return true
}

func (l *lexer) printTag(start int) error {
	return l.tag(tokenPrint, start, func() bool { return l.acceptEnd(l.Syntax.VariableEnd, false) })
}

func (l *lexer) statementTag(start int) error {
	if l.acceptBareTag("raw", false) {
		return l.raw(start)
	}
	return l.tag(tokenStatement, start, func() bool { return l.acceptEnd(l.Syntax.BlockEnd, true) })
}

// acceptBareTag moves past the rest of a tag if it holds only word.
func (l *lexer) acceptBareTag(word string, trims bool) bool {
	before := l.pos
	if l.skipSpace(); l.accept(word) {
		if l.skipSpace(); l.acceptEnd(l.Syntax.BlockEnd, trims) {
			return true
		}
	}
	l.pos = before
	return false
}

func (l *lexer) raw(start int) error {
	textStart := l.pos
	for from := textStart; ; {
		tagStart, markerEnd := l.findMarker(l.Syntax.BlockStart, from)
		if tagStart < 0 {
			l.pos = textStart
			return errors.New("missing the endraw tag")
		}
		l.pos = markerEnd
		_ = l.accept("-") || l.accept("+")
		if l.acceptBareTag("endraw", true) {
			end := l.pos
			l.pos = textStart
			l.textBeforeTag(tagStart, markerEnd, true)
			l.pos = end
			l.emit(tokenComment, "", start)
			return nil
		}
		from = tagStart + 1
	}
}

func (l *lexer) comment(start int) error {
	i := strings.Index(l.rest(), l.Syntax.CommentEnd)
	if i < 0 {
		return fmt.Errorf("missing '%s' at the end of the comment", l.Syntax.CommentEnd)
	}
	l.pos += max(i-1, 0) // a sign may come first
	if !l.acceptEnd(l.Syntax.CommentEnd, true) {
		l.pos++
		l.acceptEnd(l.Syntax.CommentEnd, true)
	}
	l.emit(tokenComment, "", start)
	return nil
}

// lineStatement reads to the end of the line, and takes blank lines after it.
func (l *lexer) lineStatement(start int) error {
	return l.tag(tokenStatement, start, func() bool {
		rest := l.rest()
		space := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isSpace))]
		if space != rest {
			space = space[:strings.LastIndexByte(space, '\n')+1]
		}
		l.pos += len(space)
		return space != "" || rest == ""
	})
}

func (l *lexer) lineComment(start int) error {
	line, _, _ := strings.Cut(l.rest(), "\n")
	l.pos += len(line)
	l.emit(tokenComment, "", start)
	return nil
}
