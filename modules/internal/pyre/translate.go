package pyre

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

// A dialect is the syntax of one engine.
type dialect int

const (
	linear       dialect = iota // Go's, for ASCII text
	backtracking                // regexp2's
)

// A shape is what parsing learns about a pattern.
type shape struct {
	groups       int
	names        map[string]int
	backtracks   bool // it has a construct that Go lacks, or reads differently
	hasDollar    bool // outside multiline mode, where it also matches before a final newline
	matchesEmpty bool
}

// A fragment is part of a rewritten pattern, with the lengths that it can match.
type fragment struct {
	text              string
	shortest, longest int
	kind              fragmentKind
}

type fragmentKind int

const (
	repeatable fragmentKind = iota
	anchor
	repeated
)

const unbounded = 1<<31 - 1

type translator struct {
	scanner
	shape
	dialect dialect
	flags   Flags
	closed  map[int]fragment // the groups that may be referred to
	highest int              // the highest group that a condition names
	depth   int
}

// translate rewrites a Python pattern. Groups lose their names, and every flag
// but IgnoreCase is spelled out, so that the engines' own rules play no part.
func translate(pattern string, flags Flags, d dialect) (string, shape, error) {
	t := &translator{scanner: scanner{source: pattern, what: "regular expression"}, dialect: d, flags: flags}
	t.globalFlags()
	body := t.alternation()
	if !t.done() {
		t.fail("unbalanced parenthesis")
	}
	if t.highest > t.groups {
		t.fail("invalid group reference")
	}
	t.matchesEmpty = body.shortest == 0
	if t.flags&IgnoreCase != 0 {
		body.text = "(?i:" + body.text + ")"
	}
	return body.text, t.shape, t.err
}

func (t *translator) globalFlags() {
	for t.skipIgnored(); ; t.skipIgnored() {
		start := t.at
		if !t.accept("(?") {
			return
		}
		flags := t.flagLetters()
		if t.at == start+2 || !t.accept(")") {
			t.at = start
			return
		}
		t.flags |= flags
	}
}

var flagByLetter = map[rune]Flags{'i': IgnoreCase, 'm': Multiline, 's': DotAll, 'x': Verbose, 'a': ASCII}

func (t *translator) flagLetters() (flags Flags) {
	for _, letter := range t.run("imsxau", unbounded) {
		flags |= flagByLetter[letter]
	}
	return flags
}

// skipIgnored passes comments, and white space in a verbose pattern.
func (t *translator) skipIgnored() {
	for verbose := t.flags&Verbose != 0; ; {
		switch {
		case t.accept("(?#"):
			t.until(')')
		case verbose && t.accept("#"):
			comment, _, _ := strings.Cut(t.rest(), "\n")
			t.at += len(comment)
		case !verbose || t.run(" \t\n\r\v\f", unbounded) == "":
			return
		}
	}
}

func (t *translator) alternation() fragment {
	all := t.sequence()
	texts := []string{all.text}
	for t.accept("|") {
		branch := t.sequence()
		texts = append(texts, branch.text)
		all.shortest, all.longest = min(all.shortest, branch.shortest), max(all.longest, branch.longest)
	}
	all.text = strings.Join(texts, "|")
	return all
}

func (t *translator) sequence() (all fragment) {
	var text strings.Builder
	for t.skipIgnored(); !t.done() && t.rest()[0] != '|' && t.rest()[0] != ')'; {
		if _, _, ok := t.quantifier(); ok {
			t.fail("nothing to repeat")
		}
		item := t.repeats(t.atom())
		text.WriteString(item.text)
		all.shortest, all.longest = min(all.shortest+item.shortest, unbounded), min(all.longest+item.longest, unbounded)
	}
	all.text = text.String()
	return all
}

// repeats applies the quantifier that follows item, if there is one.
func (t *translator) repeats(item fragment) fragment {
	t.skipIgnored()
	least, most, ok := t.quantifier()
	switch {
	case !ok:
		return item
	case item.kind == anchor:
		t.fail("nothing to repeat")
	case item.kind == repeated:
		t.fail("multiple repeat")
	case least > most:
		t.fail("min repeat greater than max repeat")
	}
	// The engines capture differently in a loop whose body can be empty.
	t.backtracks = t.backtracks || item.shortest == 0
	text := fmt.Sprintf("%s{%d,%d}", item.text, least, most)
	if most == unbounded {
		text = fmt.Sprintf("%s{%d,}", item.text, least)
	}
	if t.accept("?") {
		text += "?"
	} else if t.accept("+") {
		text, t.backtracks = "(?>"+text+")", true
	}
	return t.repeats(fragment{text, min(item.shortest*least, unbounded), min(item.longest*most, unbounded), repeated})
}

func (t *translator) quantifier() (least, most int, ok bool) {
	start := t.at
	switch {
	case t.accept("*"):
		return 0, unbounded, true
	case t.accept("+"):
		return 1, unbounded, true
	case t.accept("?"):
		return 0, 1, true
	case t.accept("{"):
		low := t.run(decimalDigits, unbounded)
		high := low
		if t.accept(",") {
			high = t.run(decimalDigits, unbounded)
		}
		if t.at > start+1 && t.accept("}") {
			return t.count(low, 0), t.count(high, unbounded), true
		}
	}
	t.at = start
	return 0, 0, false
}

func (t *translator) count(digits string, absent int) int {
	if digits == "" {
		return absent
	}
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		t.fail("the repetition number is too large")
	}
	return int(n)
}

func (t *translator) atom() fragment {
	multiline := t.flags&Multiline != 0
	switch r := t.next(); {
	case r == '(':
		return t.group()
	case r == '[':
		return character(t.class())
	case r == '\\':
		return t.escape()
	case r == '.' && t.flags&DotAll != 0:
		return character(`(?s:.)`)
	case r == '.':
		return character(`.`)
	case r == '^' && !multiline:
		return fragment{text: `\A`, kind: anchor}
	case (r == '^' || r == '$') && multiline:
		return fragment{text: "(?m:" + string(r) + ")", kind: anchor}
	case r == '$':
		t.hasDollar = true
		return fragment{text: "$", kind: anchor}
	default:
		return character(literal(r))
	}
}

func character(text string) fragment { return fragment{text: text, shortest: 1, longest: 1} }

// group reads what follows an opening parenthesis.
func (t *translator) group() fragment {
	if t.depth++; t.depth > limit.ExpressionDepth.Max() {
		t.fail("too many nested groups")
	}
	defer func() { t.depth-- }()
	switch {
	case !t.accept("?"):
		return t.capture()
	case t.accept("P<"):
		t.name(t.until('>'))
		return t.capture()
	case t.accept("P="):
		return t.backReference(t.groupNumber(t.until(')'), t.names))
	case t.accept("("):
		return t.conditional()
	case t.accept(">"):
		t.backtracks = true
		return t.enclose("(?>", t.alternation())
	}
	for _, opener := range []string{"=", "!", "<=", "<!"} {
		if t.accept(opener) {
			t.backtracks = true
			inner := t.enclose("(?"+opener, t.alternation())
			if opener[0] == '<' && inner.shortest != inner.longest {
				t.fail("look-behind requires fixed-width pattern")
			}
			return fragment{text: inner.text}
		}
	}
	return t.scopedFlags()
}

func (t *translator) enclose(opener string, inner fragment) fragment {
	if !t.accept(")") {
		t.fail("missing ), unterminated subpattern")
	}
	inner.text = opener + inner.text + ")"
	return inner
}

func (t *translator) name(name string) {
	if _, taken := t.names[name]; taken {
		t.fail("redefinition of group name")
	} else if !isIdentifier(name) {
		t.fail("bad character in group name")
	}
	if t.names == nil {
		t.names = map[string]int{}
	}
	t.names[name] = t.groups + 1
}

func (t *translator) capture() fragment {
	t.groups++
	number := t.groups
	group := t.enclose("(", t.alternation())
	if t.closed == nil {
		t.closed = map[int]fragment{}
	}
	t.closed[number] = group
	return group
}

func (t *translator) backReference(number int) fragment {
	group, ok := t.closed[number]
	if !ok {
		t.fail("invalid group reference")
	}
	t.backtracks = true
	group.text = fmt.Sprintf(`\k<%d>`, number)
	return group
}

func (t *translator) conditional() fragment {
	number := t.groupNumber(t.until(')'), t.names)
	if number == 0 {
		t.fail("bad group number")
	}
	t.backtracks, t.highest = true, max(t.highest, number)
	yes, no := t.sequence(), fragment{}
	if t.accept("|") {
		no = t.sequence()
	}
	both := fragment{text: yes.text + "|" + no.text, shortest: min(yes.shortest, no.shortest), longest: max(yes.longest, no.longest)}
	return t.enclose(fmt.Sprintf("(?(%d)", number), both)
}

// scopedFlags reads (?:...) and (?i-s:...).
func (t *translator) scopedFlags() fragment {
	outer := t.flags
	defer func() { t.flags = outer }()
	t.flags |= t.flagLetters()
	if t.accept("-") {
		t.flags &^= t.flagLetters()
	}
	switch {
	case t.accept(")"):
		t.fail("global flags not at the start of the expression")
	case !t.accept(":"):
		t.fail("unknown extension")
	}
	if t.flags&IgnoreCase != 0 {
		return t.enclose("(?i:", t.alternation())
	}
	return t.enclose("(?-i:", t.alternation())
}
