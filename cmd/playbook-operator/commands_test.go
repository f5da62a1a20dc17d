package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// execute runs a command line in this process, and returns its standard output.
func execute(t *testing.T, arguments ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	root := newRootCommand()
	root.SetArgs(arguments)
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	if err := root.ExecuteContext(t.Context()); err != nil {
		t.Fatalf("%v: %v\n%s", arguments, err, &stderr)
	}
	return stdout.String()
}

// completes returns what a shell is offered after words, and whether that includes files or folders.
func completes(t *testing.T, words ...string) (offers []string, files bool) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(execute(t, slices.Concat([]string{cobra.ShellCompNoDescRequestCmd}, words, []string{""})...)), "\n")
	return lines[:len(lines)-1], lines[len(lines)-1] != fmt.Sprint(":", int(cobra.ShellCompDirectiveNoFileComp))
}

func TestEveryCommandHasHelpAndCompletion(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range withSubcommands(newRootCommand()) {
		name, words := command.CommandPath(), strings.Fields(command.CommandPath())[1:]
		_, examples, _ := strings.Cut(execute(t, append(words, "--help")...), "Examples:\n")
		if examples, _, _ = strings.Cut(examples, "\nFlags:"); command.Short == "" || !strings.Contains(examples, name) {
			t.Errorf("the help of %s has no summary, or no example of it", name)
		}
		if len(words) > 0 && !bytes.Contains(manual, []byte("`"+words[0])) {
			t.Errorf("docs/commands.md does not mention %s", name)
		}
		takesFile := strings.Contains(command.Use, ".yaml") || strings.Contains(command.Use, "PLAYBOOK") || strings.Contains(command.Use, "FILE")
		if _, files := completes(t, words...); files != takesFile {
			t.Errorf("%s: the shell offers files: %t, want %t", name, files, takesFile)
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.NoOptDefVal != "" || flag.Hidden {
				return
			}
			if words := append(slices.Clip(words), "--"+flag.Name); isPath(flag) {
				if _, files := completes(t, words...); !files {
					t.Errorf("%s --%s: the shell offers no files", name, flag.Name)
				}
			} else if offers, files := completes(t, words...); files || isChoice(flag) && len(offers) == 0 {
				t.Errorf("%s --%s: the shell offers %v, and files: %t", name, flag.Name, offers, files)
			}
			if name == "playbook-operator run" && !strings.HasPrefix(flag.Name, "zap-") && !bytes.Contains(manual, []byte("`--"+flag.Name+"`")) {
				t.Errorf("docs/commands.md does not mention run --%s", flag.Name)
			}
		})
	}
}

// isPath goes by the help, so that a new flag is held to it too.
func isPath(flag *pflag.Flag) bool {
	return slices.ContainsFunc([]string{"file ", "file,", "folder", "kubeconfig"}, func(word string) bool { return strings.Contains(flag.Usage, word) }) &&
		!slices.Contains([]string{"project-name", "context", "ansible-args"}, flag.Name)
}

func isChoice(flag *pflag.Flag) bool {
	return strings.Contains(flag.Usage, "one of") || slices.Contains([]string{"format", "allow", "api-groups", "ansible-log-events", "connection"}, flag.Name)
}

// withSubcommands lists command and all the commands under it.
func withSubcommands(command *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{command}
	for _, child := range command.Commands() {
		all = append(all, withSubcommands(child)...)
	}
	return all
}
