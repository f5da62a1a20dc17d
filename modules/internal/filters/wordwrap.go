package filters

import (
	"errors"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Where Python's textwrap may break a line: around white space, and with
// hyphens also around a dash and after the hyphen of a compound word.
const (
	spaceChunks  = `[\t-\r ]+|[^\t-\r ]+`
	hyphenChunks = `(?x) [\t-\r ]+
		| (?<=[\w!"'&.,?]) -{2,} (?=\w)
		| [^\t-\r ]+? (?: - (?: (?<=[^\d\W]{2}-) | (?<=[^\d\W]-[^\d\W]-) ) (?=[^\d\W]-?[^\d\W])
			| (?=[\t-\r ]|\Z)
			| (?<=[\w!"'&.,?]) (?=-{2,}\w) )`
)

type wrapper struct {
	width                   int
	breakWords, breakHyphen bool
}

func wordwrap(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	w := wrapper{r.integer(args.Values[0], "width"), value.Truth(args.Values[1]), value.Truth(args.Values[3])}
	text, newline := r.text(input, theInput), r.textOr(args.Values[2], "wrapstring", "\n")
	if w.width <= 0 && text != "" {
		r.check(errors.New("width must be positive"))
	}
	pattern := spaceChunks
	if w.breakHyphen {
		pattern = hyphenChunks
	}
	var wrapped []string
	for _, line := range r.lines(scope, text) {
		var chunks [][]rune
		for _, chunk := range r.findAll(pattern, value.Str(line)) {
			chunks = append(chunks, []rune(chunk))
		}
		if lines := w.wrap(chunks); len(lines) > 0 {
			wrapped = append(wrapped, lines...)
		} else {
			wrapped = append(wrapped, "")
		}
	}
	if r.fits(len(text), len(wrapped), len(newline)); r.err != nil {
		return nil, r.err
	}
	return strings.Join(wrapped, newline), nil
}

func (w wrapper) wrap(chunks [][]rune) (lines []string) {
	blank := func(chunk []rune) bool { return !slices.ContainsFunc(chunk, func(r rune) bool { return !isSpace(r) }) }
	for len(chunks) > 0 {
		if len(lines) > 0 && blank(chunks[0]) {
			chunks = chunks[1:]
		}
		var line [][]rune
		room := w.width
		for len(chunks) > 0 && len(chunks[0]) <= room {
			line, room, chunks = append(line, chunks[0]), room-len(chunks[0]), chunks[1:]
		}
		if len(chunks) > 0 && len(chunks[0]) > w.width {
			if w.breakWords {
				at := w.breakPoint(chunks[0], room)
				line, chunks[0] = append(line, chunks[0][:at]), chunks[0][at:]
			} else if len(line) == 0 {
				line, chunks = append(line, chunks[0]), chunks[1:]
			}
		}
		if last := len(line) - 1; last >= 0 && blank(line[last]) {
			line = line[:last]
		}
		if len(line) > 0 {
			lines = append(lines, string(slices.Concat(line...)))
		}
	}
	return lines
}

// breakPoint says how much of a long word goes on a line with the given room.
func (w wrapper) breakPoint(word []rune, room int) int {
	for at := room; w.breakHyphen && at > 1; at-- {
		if word[at-1] == '-' && slices.ContainsFunc(word[:at], func(r rune) bool { return r != '-' }) {
			return at
		}
	}
	return room
}
