package analysis

import (
	"regexp"
	"slices"
	"strings"
)

// noqa matches the comment that silences findings, in YAML or in Jinja. Its form is ansible-lint's.
var noqa = regexp.MustCompile(`#-?\s*noqa:?\s+([^#]*)`)

// Lines returns the lines of a file, or none if it cannot be read.
func (p *Project) Lines(file string) []string {
	if p.lines == nil {
		p.lines = map[string][]string{}
	}
	if _, read := p.lines[file]; !read {
		text, _ := p.Loader.File(file)
		p.lines[file] = strings.Split(string(text), "\n")
	}
	return p.lines[file]
}

// Silenced reports whether a comment names code: on the line of a position, or alone on the line above.
func (p *Project) Silenced(at Position, code string) bool {
	lines := p.Lines(at.File)
	if at.Line < 1 || at.Line > len(lines) {
		return false
	}
	near := []string{lines[at.Line-1]}
	if at.Line > 1 && strings.HasPrefix(strings.TrimLeft(lines[at.Line-2], " \t{"), "#") {
		near = append(near, lines[at.Line-2])
	}
	return slices.ContainsFunc(near, func(line string) bool {
		comment := noqa.FindStringSubmatch(line)
		return comment != nil && slices.Contains(strings.Fields(strings.ReplaceAll(comment[1], ",", " ")), code)
	})
}
