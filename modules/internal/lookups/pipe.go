package lookups

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var pipeLookup = &plugin.Lookup{
	Name:            "ansible.builtin.pipe",
	Doc:             "Returns the output of shell commands.",
	PossibleEffects: []plugin.Effect{plugin.StartProgram},
	Terms:           plugin.ShellCommand,
	Run: eachTerm(func(scope plugin.Scope, command string, _ *value.Map) ([]value.Value, error) {
		output, err := runShell(scope, "pipe", command)
		return []value.Value{strings.TrimRightFunc(output, unicode.IsSpace)}, err
	}),
}

var linesLookup = &plugin.Lookup{
	Name:            "ansible.builtin.lines",
	Doc:             "Returns each line that shell commands print.",
	PossibleEffects: []plugin.Effect{plugin.StartProgram},
	Terms:           plugin.ShellCommand,
	Run: eachTerm(func(scope plugin.Scope, command string, _ *value.Map) ([]value.Value, error) {
		output, err := runShell(scope, "lines", command)
		if err != nil {
			return nil, err
		}
		return splitLines(scope, output)
	}),
}

// runShell runs command in the playbook's folder.
func runShell(scope plugin.Scope, lookup, command string) (string, error) {
	ran, err := program.Run(scope.Context(), hosting.Of(scope), program.Command{
		Argv: []string{program.Shell, "-c", command},
		Dir:  files.Abs(scope, ""),
	})
	if err == nil && ran.Code != 0 {
		err = fmt.Errorf("lookup_plugin.%s(%s) returned %d: %s", lookup, command, ran.Code, cmp.Or(strings.TrimSpace(ran.Stderr), "it printed no error"))
	}
	return ran.Stdout, err
}
