// Package script tells which commands a shell script holds, as far as that can be done without a shell.
package script

import (
	"strings"

	"github.com/kballard/go-shellquote"
)

// Commands returns the words of each command, without their quotes. A substitution outside
// quotes is a command of its own, and what follows it in the command around it is left out.
func Commands(script string) (commands [][]string) {
	script = strings.ReplaceAll(script, "\\\n", " ") + "\n"
	start, isRest := 0, false
	cut := func(end int) {
		words, err := shellquote.Split(script[start:end])
		if err != nil {
			words = strings.Fields(script[start:end])
		}
		if len(words) > 0 && !isRest {
			commands = append(commands, words)
		}
		start, isRest = end+1, script[end] == ')'
	}
	var quote byte
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '#' && (i == start || script[i-1] == ' ' || script[i-1] == '\t'):
			cut(i)
			i += strings.IndexByte(script[i:], '\n')
			start = i + 1
		case c == '&' && (strings.HasSuffix(script[:i], ">") || script[i+1] == '>'): // a redirection
		case strings.IndexByte("|&;\n()", c) >= 0:
			cut(i)
		}
	}
	if start < len(script) { // a quote was not closed
		cut(len(script) - 1)
	}
	return commands
}
