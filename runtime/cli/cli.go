// Package cli is the command line of playbook-operator, for a program that has plugins of its own.
package cli

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/version"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Execute runs a command from New, prints its error, and returns the process's exit code.
func Execute(ctx context.Context, root *cobra.Command) int { return report(root.ExecuteContext(ctx)) }

// New returns a command with run, play, eval, check, test, render, diff and rbac, and any further
// subcommands. They work on the project in the current folder, with the plugins of registry.
// Under the build tag slim it has only run, and links nothing that serves authors alone.
func New(registry *plugin.Registry, further ...*cobra.Command) *cobra.Command {
	root := &cobra.Command{
		Use:   "playbook-operator",
		Short: "Run Ansible operators, unmodified, in one Go process",
		Example: `  # Run the operator in this folder against the cluster of $KUBECONFIG
  playbook-operator run`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return limit.Validate() },
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, command.CommandPath())
	})
	root.AddCommand(newRunCommand(registry))
	if version.Slim {
		root.Use, root.Example = "ansible-operator", ""
		root.Args, root.DisableFlagParsing, root.RunE = cobra.ArbitraryArgs, true, refuseOtherCommands
	} else {
		root.AddCommand(
			newPlayCommand(registry),
			newEvalCommand(registry),
			newCheckCommand(registry),
			newTestCommand(registry),
			newRenderCommand(registry),
			newDiffCommand(registry),
			newRBACCommand(registry),
		)
	}
	root.AddCommand(further...)
	addCompletions(root)
	return root
}

// refuseOtherCommands says where to find a command that the slim build lacks.
func refuseOtherCommands(root *cobra.Command, arguments []string) error {
	if len(arguments) == 0 || arguments[0] == "-h" || arguments[0] == "--help" {
		return root.Help()
	}
	return fmt.Errorf("%s has no command '%s'; it has run and version, and playbook-operator has every command", root.Name(), arguments[0])
}

// collectAt sets GOGC, unless the user has. A short command keeps little, and at Go's own pace a fifth of its time would go to collecting.
func collectAt(percent int) (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	old := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(old) }
}

// oneArgument is cobra.ExactArgs(1), with a message that says what the argument is.
func oneArgument(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, arguments []string) error {
		if len(arguments) == 1 {
			return nil
		}
		return fmt.Errorf("%s takes one argument, %s, and got %d; see '%s --help'", command.Name(), what, len(arguments), command.CommandPath())
	}
}
