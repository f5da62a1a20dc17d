package codec

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A quickYAML reads the plain YAML that templates render, far faster than
// the full parser: block and one-line flow collections, one-line scalars, and
// literal and folded blocks. It gives up on anything else, errors included, and the full
// parser starts again. FuzzQuickYAML holds the two to the same answers.
type quickYAML struct {
	text      string
	at        int
	lineStart int
	depth     int
	failed    bool
	unsafe    bool
	collector
}

var quickReaders = sync.Pool{New: func() any { return new(quickYAML) }}

// endOfDocument is the column of a '---' and of the end of the text.
const endOfDocument = -1

func quickDocuments(text string, unsafe bool) (documents []value.Value, ok bool) {
	for _, r := range text {
		if (r < ' ' || r > '~') && r != '\n' && !isOrdinary(r) {
			return nil, false
		}
	}
	q := quickReaders.Get().(*quickYAML)
	*q = quickYAML{text: text, unsafe: unsafe, collector: q.collector}
	for q.nextLine(); !q.failed && q.at < len(text); {
		if q.column() == endOfDocument {
			q.at += len("---")
			q.endLine()
		}
		documents = append(documents, q.block(endOfDocument))
		q.failed = q.failed || q.column() != endOfDocument
	}
	if q.failed {
		return nil, false
	}
	q.text = ""
	quickReaders.Put(q)
	return documents, true
}

// isOrdinary reports whether a character beyond ASCII is valid, and neither a line break nor a BOM.
func isOrdinary(r rune) bool {
	return r >= 0xa0 && !isYAMLBreak(r) && r != 0xfeff && (r < utf8.RuneError || r > 0xffff)
}

// giveUp moves to the end, so that every caller returns soon.
func (q *quickYAML) giveUp() value.Value {
	q.failed, q.at = true, len(q.text)
	return nil
}

// peek returns the byte so far ahead, and a line break past the end.
func (q *quickYAML) peek(ahead int) byte {
	if q.at+ahead >= len(q.text) {
		return '\n'
	}
	return q.text[q.at+ahead]
}

func (q *quickYAML) blank(ahead int) bool { return q.peek(ahead) == ' ' || q.peek(ahead) == '\n' }

func (q *quickYAML) sign(c byte) bool { return q.peek(0) == c && q.blank(1) }

func (q *quickYAML) column() int {
	if q.at >= len(q.text) || q.at == q.lineStart && strings.HasPrefix(q.text[q.at:], "---") && q.blank(3) {
		return endOfDocument
	}
	return q.at - q.lineStart
}

// atLineEnd passes spaces and a comment, and reports whether the line is over.
func (q *quickYAML) atLineEnd() bool {
	at := q.at
	for at < len(q.text) && q.text[at] == ' ' {
		at++
	}
	q.at = at
	if q.peek(0) == '#' && (q.at == q.lineStart || q.text[q.at-1] == ' ') {
		for q.peek(0) != '\n' {
			q.at++
		}
	}
	return q.peek(0) == '\n'
}

// nextLine moves to the next token, over empty lines.
func (q *quickYAML) nextLine() {
	for q.atLineEnd() && q.at < len(q.text) {
		q.at++
		q.lineStart = q.at
	}
}

func (q *quickYAML) endLine() {
	if !q.atLineEnd() {
		q.giveUp()
	}
	q.nextLine()
}

// enter guards the stack. The full parser enforces the limit on nesting.
func (q *quickYAML) enter() bool {
	q.depth++
	return q.depth < 50
}

// block reads the node at the current token, if that lies right of column parent.
func (q *quickYAML) block(parent int) value.Value {
	start, column := q.at, q.column()
	switch {
	case column <= parent:
		return nil
	case q.sign('-'):
		return q.sequence(column)
	case strings.IndexByte("|>[{", q.peek(0)) < 0:
		q.scalarText(false)
		if isKey := q.sign(':'); q.failed {
			return nil
		} else if q.at = start; isKey {
			return q.mapping(column)
		}
	}
	return q.inline(parent)
}

// inline reads a node that is no block collection, and moves to the next line.
func (q *quickYAML) inline(parent int) (v value.Value) {
	if q.peek(0) == '|' || q.peek(0) == '>' {
		v = q.blockScalar(parent)
	} else {
		v = q.flow(false)
		q.endLine()
	}
	if q.column() > parent {
		return q.giveUp()
	}
	return v
}

func (q *quickYAML) sequence(column int) value.Value {
	if !q.enter() {
		return q.giveUp()
	}
	base := len(q.items)
	for q.column() == column && q.sign('-') {
		q.at++
		q.nextLine()
		item := q.block(column)
		q.items = append(q.items, item)
	}
	q.depth--
	return q.takeList(base)
}

func (q *quickYAML) mapping(column int) value.Value {
	if !q.enter() {
		return q.giveUp()
	}
	base := len(q.entries)
	for q.column() == column {
		key := q.key(false)
		var v value.Value
		if !q.atLineEnd() {
			v = q.inline(column)
		} else if q.nextLine(); q.column() == column && q.sign('-') {
			v = q.sequence(column)
		} else {
			v = q.block(column)
		}
		q.entries = append(q.entries, layout.Entry{Key: key, Value: v})
	}
	q.depth--
	return q.takeMap(base)
}

func (q *quickYAML) key(inFlow bool) value.Value {
	const longestKey = 1000
	start := q.at
	key := q.scalar(inFlow, true)
	if !q.sign(':') || q.at-start > longestKey {
		return q.giveUp()
	}
	q.at++
	return key
}

func (q *quickYAML) flow(inFlow bool) value.Value {
	opening := q.peek(0)
	if opening != '[' && opening != '{' {
		return q.scalar(inFlow, false)
	}
	if q.at++; !q.enter() {
		return q.giveUp()
	}
	closing, items, entries := opening+2, len(q.items), len(q.entries)
	for !q.atLineEnd() && q.peek(0) != closing {
		if opening == '[' {
			item := q.flow(true)
			q.items = append(q.items, item)
		} else {
			key := q.key(true)
			q.atLineEnd()
			v := q.flow(true)
			q.entries = append(q.entries, layout.Entry{Key: key, Value: v})
		}
		if q.atLineEnd() || q.peek(0) != ',' {
			break
		}
		q.at++
	}
	if q.peek(0) != closing {
		return q.giveUp()
	}
	q.at++
	if q.depth--; opening == '[' {
		return q.takeList(items)
	}
	return q.takeMap(entries)
}

func (q *quickYAML) scalar(inFlow, isKey bool) value.Value {
	text, quoted := q.scalarText(inFlow)
	tag := "!!str"
	if !quoted {
		tag = implicitTag(text)
	}
	switch {
	case tag != "!!str" && tag != "!!value":
	case isKey && len(text) <= longestKnownKey:
		return knownAs(text, q.unsafe)
	default:
		return q.valueOf(text)
	}
	v, err := scalarOf(tag, text)
	if err != nil || tag == "!!merge" {
		return q.giveUp()
	}
	return v
}

func (q *quickYAML) valueOf(text string) value.Value {
	if q.unsafe {
		return taint.Unsafe(text)
	}
	return text
}

func (q *quickYAML) scalarText(inFlow bool) (text string, quoted bool) {
	start, first := q.at, q.peek(0)
	if first == '"' || first == '\'' {
		return q.quoted(first), true
	}
	if strings.IndexByte("\n,[]{}#&*!|>%@`?:", first) >= 0 || q.sign('-') || strings.HasPrefix(q.text[start:], "...") {
		q.giveUp()
	}
	for ; ; q.at++ {
		rest, ordinary := q.text[q.at:], 0
		for ordinary < len(rest) && !mayEndScalar[rest[ordinary]] {
			ordinary++
		}
		q.at += ordinary
		if c := q.peek(0); c == '\n' || q.sign(':') || c == ' ' && q.peek(1) == '#' || inFlow && c != ' ' {
			return strings.TrimRight(q.text[start:q.at], " "), false
		}
	}
}

var mayEndScalar = [256]bool{'\n': true, ' ': true, ':': true, ',': true, '[': true, ']': true, '{': true, '}': true, '?': true}

// quoted reads a scalar in quotes that ends on its line, and has only the commonest escapes.
func (q *quickYAML) quoted(quote byte) string {
	var unescaped []byte
	q.at++
	for start := q.at; q.peek(0) != '\n'; q.at++ {
		var meant byte
		switch c, next := q.peek(0), q.peek(1); {
		case c == '\'' && quote == '\'' && next == '\'':
			meant = c
		case c == '\\' && quote == '"':
			i := strings.IndexByte(`"\nrt`, next)
			if i < 0 {
				q.giveUp()
				return ""
			}
			meant = "\"\\\n\r\t"[i]
		case c == quote:
			q.at++
			return string(unescaped) + q.text[start:q.at-1]
		default:
			continue
		}
		unescaped = append(append(unescaped, q.text[start:q.at]...), meant)
		q.at++
		start = q.at + 1
	}
	q.giveUp()
	return ""
}

// blockScalar reads a `|`, `|-`, `>` or `>-` block whose first line has text.
func (q *quickYAML) blockScalar(parent int) value.Value {
	header, body, _ := strings.Cut(q.text[q.at:], "\n")
	indent := len(body) - len(strings.TrimLeft(body, " "))
	if header[1:] != "" && header[1:] != "-" || indent <= max(parent, 0) || indent == len(body) || body[indent] == '\n' {
		return q.giveUp()
	}
	q.at += len(header) + 1
	var text []byte
	foldAt := -1 // the line break after the latest text, if it may be folded
	for line := range strings.Lines(body) {
		content, inside := strings.CutPrefix(line, body[:indent])
		if !inside {
			if content = strings.TrimLeft(line, " "); content != "\n" {
				break
			}
		}
		q.at += len(line)
		if content == "\n" || content == "" {
			text = append(text, content...)
			continue
		}
		folds := header[0] == '>' && content[0] != ' '
		if folds && foldAt == len(text)-1 && foldAt >= 0 {
			text[foldAt] = ' '
		} else if folds && foldAt >= 0 {
			text = text[:len(text)-1] // the empty lines stand for it
		}
		if text, foldAt = append(text, content...), -1; folds {
			foldAt = len(text) - 1
		}
	}
	q.lineStart = q.at
	q.nextLine()
	end := len(text)
	for text[end-1] == '\n' {
		end--
	}
	if header[1:] == "" && end < len(text) {
		end++
	}
	return q.valueOf(string(text[:end]))
}
