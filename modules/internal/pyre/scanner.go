package pyre

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	octalDigits   = "01234567"
	decimalDigits = "0123456789"
	hexDigits     = "0123456789abcdefABCDEF"
)

var controlCharacters = map[rune]rune{'a': '\a', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v', '\\': '\\'}

// A scanner reads a pattern or a replacement. After its first error it stands
// at the end, so that every loop over it stops.
type scanner struct {
	source string
	what   string
	at     int
	err    error
}

func (s *scanner) fail(problem string) {
	if s.err == nil {
		s.err = fmt.Errorf("invalid %s: %s at position %d", s.what, problem, utf8.RuneCountInString(s.source[:s.at]))
	}
	s.at = len(s.source)
}

func (s *scanner) rest() string { return s.source[s.at:] }
func (s *scanner) done() bool   { return s.at == len(s.source) }

func (s *scanner) next() rune {
	r, size := utf8.DecodeRuneInString(s.rest())
	s.at += size
	return r
}

// escaped reads the character after a backslash.
func (s *scanner) escaped() rune {
	if s.done() {
		s.fail("bad escape (end of pattern)")
	}
	return s.next()
}

func (s *scanner) accept(prefix string) bool {
	found := strings.HasPrefix(s.rest(), prefix)
	if found {
		s.at += len(prefix)
	}
	return found
}

// run reads up to most characters from set.
func (s *scanner) run(set string, most int) string {
	start := s.at
	for !s.done() && s.at-start < most && strings.IndexByte(set, s.source[s.at]) >= 0 {
		s.at++
	}
	return s.source[start:s.at]
}

// until reads a name and the character that closes it.
func (s *scanner) until(end byte) string {
	name, _, found := strings.Cut(s.rest(), string(end))
	if !found {
		s.fail("missing " + string(end) + ", unterminated name")
		return ""
	}
	s.at += len(name) + 1
	return name
}

// octal reads \0 with up to two more digits, or exactly three digits. Other
// numbers refer to groups.
func (s *scanner) octal() (rune, bool) {
	start := s.at
	digits := s.run(octalDigits, 3)
	if len(digits) < 3 && !strings.HasPrefix(digits, "0") {
		s.at = start
		return 0, false
	}
	return s.codePoint(digits, 8, 0o377), true
}

func (s *scanner) codePoint(digits string, base int, largest rune) rune {
	n, err := strconv.ParseInt(digits, base, 32)
	if err != nil || rune(n) > largest {
		s.fail("escape value out of range")
		return 0
	}
	return rune(n)
}

// groupNumber resolves a reference by number or by name.
func (s *scanner) groupNumber(reference string, names map[string]int) int {
	if number, err := strconv.ParseUint(reference, 10, 31); err == nil {
		return int(number)
	}
	number, ok := names[reference]
	if !ok {
		s.fail("unknown group name")
	}
	return number
}

func isASCIILetter(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }

func isIdentifier(name string) bool {
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}
