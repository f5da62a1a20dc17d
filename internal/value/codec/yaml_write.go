package codec

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A yamlWriter lays out tokens and scalars: spacing, indentation, quoting and folding.
type yamlWriter struct {
	style     YAMLStyle
	out       []byte
	column    int
	indent    int // -1 outside any container
	flowDepth int

	afterSpace bool // the next token needs no space before it
	inIndent   bool // the line holds only indentation and bullets so far
	openEnded  bool // the text ends in a block scalar that keeps its blank lines
}

func (w *yamlWriter) put(r rune) {
	w.out = utf8.AppendRune(w.out, r)
	w.column++
}

func (w *yamlWriter) lineBreak(r rune) {
	w.out = utf8.AppendRune(w.out, r)
	w.column, w.inIndent = 0, true
}

// attach writes s right after what came before.
func (w *yamlWriter) attach(s string) {
	w.out = append(w.out, s...)
	w.column += len(s)
	w.afterSpace, w.inIndent = false, false
}

// token writes s, apart from what came before.
func (w *yamlWriter) token(s string) {
	if !w.afterSpace {
		w.put(' ')
	}
	w.attach(s)
}

// bullet is token for a sign that counts as indentation.
func (w *yamlWriter) bullet(s string) {
	inIndent := w.inIndent
	w.token(s)
	w.inIndent = inIndent
}

func (w *yamlWriter) deepen(flow bool) {
	if w.indent < 0 && !flow {
		w.indent = 0
	} else {
		w.indent = max(w.indent, 0) + w.style.Indent
	}
}

// freshLine moves to the current indentation, on a new line if need be.
func (w *yamlWriter) freshLine() {
	indent := max(w.indent, 0)
	if !w.inIndent || w.column > indent || w.column == indent && !w.afterSpace {
		w.lineBreak('\n')
	}
	for w.column < indent {
		w.put(' ')
	}
	w.afterSpace, w.inIndent = true, true
}

func (w *yamlWriter) wrap() {
	if w.column > w.style.Width {
		w.freshLine()
	}
}

type yamlScalar struct {
	text      string
	style     byte // the one asked for; 0 is plain
	simpleKey bool
	// Whether a reader would see the right type, without and with quotes.
	plainKeepsType, quotedKeepsType bool
}

func isYAMLBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

func isYAMLBlank(r rune) bool { return r == ' ' || r == '\t' || r == 0 || isYAMLBreak(r) }

func (w *yamlWriter) printable(r rune) bool {
	if r < utf8.RuneSelf {
		return r == '\n' || r >= ' ' && r < 0x7f
	}
	return !w.style.EscapeUnicode && r >= 0xa0 && r <= 0xfffd && r != 0xfeff
}

// runeAt returns the character that starts at i, and 0 past the end.
func runeAt(s string, i int) rune {
	for _, r := range s[min(i, len(s)):] {
		return r
	}
	return 0
}

// allowedStyles says how s can be written, here, and be read back the same.
func (w *yamlWriter) allowedStyles(s string) (plain, single, block bool) {
	if s == "" {
		return w.flowDepth == 0, true, false
	}
	plain = s[0] != ' ' && !strings.HasPrefix(s, "---") && !strings.HasPrefix(s, "...") &&
		strings.IndexByte("#,[]{}&*!|>'\"%@`", s[0]) < 0
	single, block = true, true
	var previous rune
	for i, r := range s {
		switch {
		case !w.printable(r), isYAMLBreak(r) && previous == ' ':
			return false, false, false
		case r == ' ' && isYAMLBreak(previous):
			single = false
		case isYAMLBreak(r),
			w.flowDepth > 0 && strings.ContainsRune(",?[]{}:", r),
			r == '#' && isYAMLBlank(previous),
			(r == ':' || i == 0 && (r == '?' || r == '-')) && isYAMLBlank(runeAt(s, i+1)):
			plain = false
		}
		previous = r
	}
	if previous == ' ' {
		plain, block = false, false
	}
	return plain, single, block
}

// isYAMLWord reports whether s is plain anywhere, and has no place to fold.
func isYAMLWord(s string) bool {
	for i := range len(s) {
		c := s[i]
		alphanumeric := isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
		if joins := c == '_' || c == '-' || c == '.' || c == '/'; !alphanumeric && (i == 0 || !joins) {
			return false
		}
	}
	return s != ""
}

func (w *yamlWriter) scalar(s yamlScalar) {
	if s.style == 0 && s.plainKeepsType && isYAMLWord(s.text) {
		w.token(s.text)
		return
	}
	plain, single, block := w.allowedStyles(s.text)
	style := s.style
	if style == 0 && (!plain || !s.plainKeepsType) {
		style = '\''
	}
	if style == '\'' && !single || (style == '|' || style == '>') && (!block || w.flowDepth > 0 || s.simpleKey) {
		style = '"'
	}
	if style != 0 && !s.quotedKeepsType {
		w.token("!")
	}
	outer := w.indent
	w.deepen(true)
	switch style {
	case 0:
		w.token("")
		w.folded(s, false)
	case '\'':
		w.token("'")
		w.folded(s, true)
		w.attach("'")
	case '"':
		w.doubleQuoted(s)
	default:
		w.blockScalar(s.text, style)
	}
	w.indent = outer
}

// foldsAt reports whether the space at i may become a line break.
func (w *yamlWriter) foldsAt(s yamlScalar, i int) bool {
	return !s.simpleKey && w.column > w.style.Width && i > 0 && i < len(s.text)-1 && s.text[i-1] != ' '
}

// folded writes the text of a plain or single-quoted scalar.
func (w *yamlWriter) folded(s yamlScalar, quoted bool) {
	afterBreak := false
	for i, r := range s.text {
		switch {
		case r == ' ' && w.foldsAt(s, i) && s.text[i+1] != ' ':
			w.freshLine()
		case isYAMLBreak(r):
			if !afterBreak && r == '\n' {
				w.lineBreak('\n')
			}
			w.lineBreak(r)
			afterBreak = true
		default:
			if afterBreak {
				w.freshLine()
			}
			if quoted && r == '\'' {
				w.put(r)
			}
			w.put(r)
			w.inIndent, afterBreak = false, false
		}
	}
	if afterBreak {
		w.freshLine()
	}
	w.attach("")
}

var yamlEscapes = map[rune]string{
	0: `\0`, 7: `\a`, 8: `\b`, 9: `\t`, 10: `\n`, 11: `\v`, 12: `\f`, 13: `\r`, 27: `\e`,
	'"': `\"`, '\\': `\\`, 0x85: `\N`, 0xa0: `\_`, 0x2028: `\L`, 0x2029: `\P`,
}

func (w *yamlWriter) doubleQuoted(s yamlScalar) {
	w.token(`"`)
	for i, r := range s.text {
		switch {
		case r == ' ' && w.foldsAt(s, i):
			w.freshLine()
			if s.text[i+1] == ' ' {
				w.attach(`\`)
			}
		case w.printable(r) && !isYAMLBreak(r) && r != '"' && r != '\\':
			w.put(r)
			w.inIndent = false
		case yamlEscapes[r] != "":
			w.attach(yamlEscapes[r])
		case r <= 0xff:
			w.attach(fmt.Sprintf(`\x%02X`, r))
		case r <= 0xffff:
			w.attach(fmt.Sprintf(`\u%04X`, r))
		default:
			w.attach(fmt.Sprintf(`\U%08X`, r))
		}
	}
	w.attach(`"`)
}

func (w *yamlWriter) blockScalar(text string, style byte) {
	w.token(string(style))
	if first := runeAt(text, 0); first == ' ' || isYAMLBreak(first) {
		w.attach(strconv.Itoa(w.style.Indent))
	}
	body := strings.TrimRightFunc(text, isYAMLBreak)
	breaks := utf8.RuneCountInString(text[len(body):])
	if w.openEnded = breaks > 1 || body == ""; w.openEnded {
		w.attach("+")
	} else if breaks == 0 {
		w.attach("-")
	}
	w.lineBreak('\n')
	w.afterSpace = true
	afterBreak, indented := true, true
	for i, r := range text {
		switch {
		case isYAMLBreak(r):
			next := runeAt(strings.TrimLeftFunc(text[i:], isYAMLBreak), 0)
			if style == '>' && r == '\n' && !afterBreak && !indented && !isYAMLBlank(next) {
				w.lineBreak('\n')
			}
			w.lineBreak(r)
			afterBreak = true
			continue
		case afterBreak:
			w.freshLine()
			indented = r == ' '
			w.put(r)
		case style == '>' && r == ' ' && w.column > w.style.Width && runeAt(text, i+1) != ' ':
			w.freshLine()
		default:
			w.put(r)
		}
		w.inIndent, afterBreak = false, false
	}
}
