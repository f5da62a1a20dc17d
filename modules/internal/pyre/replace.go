package pyre

import (
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

// Sub is re.subn: it replaces the first count matches, or all when count is 0,
// and says how many there were.
func (re *Regexp) Sub(replacement, text string, count int) (result string, n int, err error) {
	parts, err := re.parseTemplate(replacement)
	if err != nil || count < 0 {
		return text, 0, err
	}
	var out strings.Builder
	copied := 0
	err = re.each(text, count, func(m *Match) error {
		out.WriteString(text[copied:m.Start()])
		copied = m.End()
		n++
		return m.expand(&out, parts)
	})
	if err != nil || n == 0 {
		return text, 0, err
	}
	out.WriteString(text[copied:])
	return out.String(), n, nil
}

// Expand fills in a replacement template, with its \1, \g<name> and escapes.
func (m *Match) Expand(template string) (string, error) {
	parts, err := m.re.parseTemplate(template)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = m.expand(&out, parts)
	return out.String(), err
}

// A templatePart is literal text, followed by a group unless that is noGroup.
type templatePart struct {
	text  string
	group int
}

const noGroup = -1

func (m *Match) expand(out *strings.Builder, parts []templatePart) error {
	for _, part := range parts {
		captured, _ := m.Group(part.group)
		if err := limit.RenderedBytes.Check(out.Len() + len(part.text) + len(captured)); err != nil {
			return err
		}
		out.WriteString(part.text)
		out.WriteString(captured)
	}
	return nil
}

func (re *Regexp) parseTemplate(template string) ([]templatePart, error) {
	var parts []templatePart
	s := &scanner{source: template, what: "replacement"}
	for s.err == nil {
		text, _, escaped := strings.Cut(s.rest(), `\`)
		if !escaped {
			return append(parts, templatePart{text, noGroup}), nil
		}
		s.at += len(text) + 1
		literal, group := re.templateEscape(s)
		if group > re.groups {
			s.fail("invalid group reference " + strconv.Itoa(group))
		}
		parts = append(parts, templatePart{text + literal, group})
	}
	return nil, s.err
}

// templateEscape reads what follows a backslash.
func (re *Regexp) templateEscape(s *scanner) (literal string, group int) {
	if r, ok := s.octal(); ok {
		return string(r), noGroup
	}
	if number := s.run(decimalDigits, 2); number != "" {
		group, _ = strconv.Atoi(number)
		return "", group
	}
	if s.accept("g") {
		if !s.accept("<") {
			s.fail("missing <")
		}
		return "", s.groupNumber(s.until('>'), re.names)
	}
	r := s.escaped()
	if control, ok := controlCharacters[r]; ok {
		return string(control), noGroup
	}
	if isASCIILetter(r) {
		s.fail(`bad escape \` + string(r))
	}
	return `\` + string(r), noGroup
}
