// Command playbook-operator runs Ansible operators in one Go process.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/reaper"
	"github.com/playbook-operator/playbook-operator/runtime/limit"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	os.Exit(reaper.Run(func() int { return report(newRootCommand().ExecuteContext(ctx)) }))
}

func newRootCommand() *cobra.Command {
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
	root.AddCommand(
		newRunCommand(),
		newPlayCommand(),
		newEvalCommand(),
		newCheckCommand(),
		newRenderCommand(),
		newDiffCommand(),
		newRBACCommand(),
		newInitCommand(),
		newCreateCommand(),
		newBundleCommand(),
		newVersionCommand(),
	)
	addCompletions(root)
	return root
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

// exitError chooses the exit code. With a nil err, nothing more is printed.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return fmt.Sprintf("exit code %d", e.code) }

// report prints err and returns the exit code for it.
func report(err error) int {
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{code: 1, err: err}
	}
	if exit.err != nil {
		fmt.Fprintln(os.Stderr, "Error:", exit.err)
	}
	return exit.code
}
