package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Programs lists the programs that the task starts, as far as a glance at its command line tells.
func (c Call) Programs() (programs []string) {
	for _, arg := range c.Module.Args {
		if !arg.Is.StartsProgram() {
			continue
		}
		shell, _ := c.Arg("executable").(string)
		if raw, _ := c.Raw(arg.Name); arg.Type != plugin.List {
			programs = append(programs, programsIn(c.Arg(arg.Name), arg.Is, shell)...)
		} else if raw != nil {
			programs = append(programs, programsIn(possible.Item(c.Arg(arg.Name), 0), arg.Is, shell)...)
		}
	}
	return programs
}

// Programs lists the programs that the lookup starts.
func (l Lookup) Programs() []string { return programsIn(oneOf(l.Terms, nil), l.termsAre(), "") }

func programsIn(lines value.Value, is plugin.Meaning, shell string) []string {
	switch {
	case !is.StartsProgram():
		return nil
	case is != plugin.ShellCommand:
		words := possible.Each(lines, func(line value.Value) value.Value { return firstWord(possible.Texts(line)[0]) })
		return slices.DeleteFunc(possible.Texts(words), func(word string) bool { return word == "" })
	case shell != "" && !strings.HasSuffix(shell, "sh"):
		return []string{shell}
	}
	return append(shellPrograms(lines), cmp.Or(shell, "sh"))
}

func firstWord(line string) string {
	for word := range strings.FieldsSeq(line) {
		return strings.Trim(word, `"'`)
	}
	return ""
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
