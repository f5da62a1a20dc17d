package lookups

import (
	"iter"
	"strings"
)

// csvRows yields the rows of text as Python's csv module reads Excel's dialect, which
// encoding/csv cannot: text after a closing quote goes on in the same cell. Empty lines are no rows.
func csvRows(text string, delimiter rune) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		rest := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		for rest = strings.TrimLeft(rest, "\n"); rest != ""; rest = strings.TrimLeft(rest, "\n") {
			var row []string
			for more := true; more; {
				var cell string
				cell, rest = quotedPart(rest)
				end := strings.IndexFunc(rest, func(r rune) bool { return r == delimiter || r == '\n' })
				if end < 0 {
					end = len(rest)
				}
				row = append(row, cell+rest[:end])
				rest, more = strings.CutPrefix(rest[end:], string(delimiter))
			}
			if !yield(row) {
				return
			}
		}
	}
}

// quotedPart cuts off what stands in quotes at the start of text. Two quotes in it are one.
func quotedPart(text string) (quoted, rest string) {
	var parts []string
	for strings.HasPrefix(text, `"`) {
		quoted, text, _ = strings.Cut(text[1:], `"`)
		parts = append(parts, quoted)
	}
	return strings.Join(parts, `"`), text
}
