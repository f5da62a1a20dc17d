package playbook

import (
	"iter"
	"strings"
)

const byteOrderMark = "\ufeff"

// An iniLine is a line of an INI file that is neither blank nor a comment.
type iniLine struct {
	at Position
	// section is the one that the line is in, or opens.
	section string
	// text is trimmed, and empty for a line that opens a section.
	text     string
	indented bool
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func iniLines(path, text string) iter.Seq[iniLine] {
	return func(yield func(iniLine) bool) {
		line := iniLine{at: Position{File: path}}
		for raw := range strings.Lines(lineEnds.Replace(strings.TrimPrefix(text, byteOrderMark))) {
			line.at.Line++
			line.text = strings.TrimSpace(raw)
			if line.text == "" || line.text[0] == '#' || line.text[0] == ';' {
				continue
			}
			line.indented = raw[0] == ' ' || raw[0] == '\t'
			if end := strings.IndexByte(line.text, ']'); line.text[0] == '[' && end > 0 {
				line.section, line.text = line.text[1:end], ""
			}
			if !yield(line) {
				return
			}
		}
	}
}
