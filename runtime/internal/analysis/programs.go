package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Programs lists the programs that the task starts, as far as a glance at its command line tells.
func (c Call) Programs() (programs []string) {
	if !slices.Contains([]string{"command", "shell", "raw", "script"}, c.Name()) || c.Module.Needs != "" {
		return nil
	}
	lines := c.Arg("cmd")
	if raw, _ := c.Raw("argv"); raw != nil {
		lines = possible.Item(c.Arg("argv"), 0)
	}
	if c.Name() == "command" || c.Name() == "script" {
		for _, line := range possible.Texts(lines) {
			if words := strings.Fields(line); len(words) > 0 {
				programs = append(programs, strings.Trim(words[0], `"'`))
			}
		}
		return programs
	}
	shell, _ := c.Arg("executable").(string)
	if shell != "" && !strings.HasSuffix(shell, "sh") {
		return []string{shell}
	}
	return append(shellPrograms(lines), cmp.Or(shell, "sh"))
}

// Programs lists the programs that the lookup starts.
func (l Lookup) Programs() []string {
	if l.Name != "pipe" && l.Name != "lines" {
		return nil
	}
	return append(shellPrograms(oneOf(l.Terms, nil)), "sh")
}

// These are part of the shell: words that a command may follow, and commands that are built in.
const (
	shellPrefixes = " if then else elif while until do ! { time exec "
	shellBuiltins = " fi done for case esac } [ [[ . : cd echo printf set export unset test true false exit return read eval source local trap wait shift break continue pwd umask "
)

// shellPrograms returns the first word of each command in scripts.
func shellPrograms(scripts value.Value) (programs []string) {
	for _, script := range possible.Texts(scripts) {
		for _, command := range splitCommands(script) {
			words := strings.Fields(command)
			for len(words) > 0 && (strings.Contains(words[0], "=") || strings.Contains(shellPrefixes, " "+words[0]+" ")) {
				words = words[1:]
			}
			if len(words) > 0 && !strings.Contains(shellBuiltins, " "+words[0]+" ") && !strings.ContainsAny(words[0], `$"<>*`) && !strings.ContainsAny(words[0][:1], "-0123456789") {
				programs = append(programs, words[0])
			}
		}
	}
	return programs
}

// splitCommands cuts a script where a command may start. It empties quoted text, and stops at a here-document.
func splitCommands(script string) []string {
	script, _, _ = strings.Cut(strings.ReplaceAll(script, "\\\n", " "), "<<")
	var plain strings.Builder
	var closing, previous rune
	for _, r := range script {
		switch {
		case previous == '\\' && closing != '\'':
			r = 0
		case closing != 0 && r != closing:
		case closing != 0:
			if closing = 0; r == '\n' {
				plain.WriteRune(r)
			}
		case r == '"' || r == '\'':
			closing = r
			plain.WriteRune('"')
		case r == '#' && strings.ContainsRune("\x00 \n", previous):
			closing = '\n'
		case r == ')': // what follows belongs to the command before
			plain.WriteString("\n: ")
		default:
			plain.WriteRune(r)
		}
		previous = r
	}
	return strings.FieldsFunc(plain.String(), func(r rune) bool { return strings.ContainsRune("|&;\n(", r) })
}
