package analysis

import (
	"cmp"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/script"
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
		return possible.Given(words)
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
	for _, text := range possible.Texts(scripts) {
		text, _, _ = strings.Cut(text, "<<") // a here-document holds no commands
		for _, words := range script.Commands(text) {
			for len(words) > 0 && (strings.Contains(words[0], "=") || strings.Contains(shellPrefixes, " "+words[0]+" ")) {
				words = words[1:]
			}
			if len(words) > 0 && !strings.Contains(shellBuiltins, " "+words[0]+" ") && !strings.ContainsAny(words[0], `$"<>* `) && strings.IndexAny(words[0]+"-", "-0123456789") > 0 {
				programs = append(programs, words[0])
			}
		}
	}
	return programs
}
