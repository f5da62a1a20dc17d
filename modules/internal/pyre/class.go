package pyre

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Python's \d, \s, \w and their opposites, as the insides of a class.
var (
	asciiCategories = map[rune]string{
		'd': `0-9`, 'D': `\x00-\x2f\x3a-\x{10ffff}`,
		's': `\x09-\x0d\x20`, 'S': `\x00-\x08\x0e-\x1f\x21-\x{10ffff}`,
		'w': `0-9A-Z_a-z`, 'W': `\W`,
	}
	unicodeCategories = map[rune]string{
		'd': `\p{Nd}`, 'D': `\P{Nd}`,
		's': `\x09-\x0d\x1c-\x20\x85\xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}`,
		'S': `\x00-\x08\x0e-\x1b\x21-\x84\x86-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
			`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{10ffff}`,
		'w': `\p{L}\p{N}_`,
		'W': `\p{M}\p{S}\p{Z}\p{C}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\x{203f}\x{2040}\x{2054}\x{fe33}\x{fe34}\x{fe4d}-\x{fe4f}\x{ff3f}`,
	}
)

// category returns the class that \letter stands for.
func (t *translator) category(letter rune) (string, bool) {
	ascii := t.flags&ASCII != 0
	switch {
	case t.dialect == backtracking && ascii && letter == 'W':
		return `\x00-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\x{12f}\x{132}-\x{17e}\x{180}-\x{2129}\x{212b}-\x{10ffff}`, true // less what folds to ASCII
	case t.dialect == linear && !ascii && letter == 's':
		return `\x09-\x0d\x1c-\x20`, true
	case t.dialect == linear && !ascii && letter == 'S':
		return `\x00-\x08\x0e-\x1b\x21-\x7f`, true
	case t.dialect == linear || ascii:
		class, ok := asciiCategories[letter]
		return class, ok
	}
	class, ok := unicodeCategories[letter]
	return class, ok
}

// literal spells r so that both engines read it as itself, in a class or outside.
func literal(r rune) string {
	if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return string(r)
	}
	return fmt.Sprintf(`\x{%x}`, r)
}

// escape reads what follows a backslash outside a class.
func (t *translator) escape() fragment {
	if r, ok := t.octal(); ok {
		return character(literal(r))
	}
	if digits := t.run(decimalDigits, 2); digits != "" {
		number, _ := strconv.Atoi(digits)
		return t.backReference(number)
	}
	r := t.escaped()
	switch r {
	case 'A':
		return fragment{text: `\A`, kind: anchor}
	case 'Z':
		return fragment{text: `\z`, kind: anchor}
	case 'b', 'B':
		return fragment{text: t.boundary(r), kind: anchor}
	}
	if class, ok := t.category(r); ok {
		return character("[" + class + "]")
	}
	return character(literal(t.escapedCharacter(r)))
}

func (t *translator) boundary(letter rune) string {
	if t.dialect == linear {
		return `\` + string(letter)
	}
	word, _ := t.category('w')
	if letter == 'b' {
		return fmt.Sprintf(`(?:(?<=[%[1]s])(?![%[1]s])|(?<![%[1]s])(?=[%[1]s]))`, word)
	}
	return fmt.Sprintf(`(?:(?<=[%[1]s])(?=[%[1]s])|(?<![%[1]s])(?![%[1]s])(?!\A\z))`, word)
}

var hexEscapeLengths = map[rune]int{'x': 2, 'u': 4, 'U': 8}

// escapedCharacter returns the one character that \r and what follows stand for.
func (t *translator) escapedCharacter(r rune) rune {
	if control, ok := controlCharacters[r]; ok {
		return control
	}
	if length, ok := hexEscapeLengths[r]; ok {
		digits := t.run(hexDigits, length)
		if len(digits) < length {
			t.fail(`incomplete escape \` + string(r))
		}
		return t.codePoint(digits, 16, unicode.MaxRune)
	}
	if r == 'N' {
		t.fail(`\N{name} is not supported; write the character or its \u escape`)
	} else if isASCIILetter(r) || r == '8' || r == '9' {
		t.fail(`bad escape \` + string(r))
	}
	return r
}

// class reads what follows an opening bracket.
func (t *translator) class() string {
	var out strings.Builder
	out.WriteByte('[')
	if t.accept("^") {
		out.WriteByte('^')
	}
	for first := true; t.err == nil && (first || !t.accept("]")); first = false {
		low, category := t.classMember()
		switch {
		case !strings.HasPrefix(t.rest(), "-]") && t.accept("-"):
			high, highCategory := t.classMember()
			if category != "" || highCategory != "" || high < low {
				t.fail("bad character range")
			}
			out.WriteString(literal(low) + "-" + literal(high))
		case category != "":
			out.WriteString(category)
		default:
			out.WriteString(literal(low))
		}
	}
	return out.String() + "]"
}

// classMember reads one character or one category.
func (t *translator) classMember() (r rune, category string) {
	if t.done() {
		t.fail("unterminated character set")
	}
	if r = t.next(); r != '\\' {
		return r, ""
	}
	if digits := t.run(octalDigits, 3); digits != "" {
		return t.codePoint(digits, 8, 0o377), ""
	}
	r = t.escaped()
	if category, ok := t.category(r); ok {
		return 0, category
	}
	return t.escapedCharacter(r), ""
}
