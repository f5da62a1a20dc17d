package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/internal/workspace"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

func newDiffCommand(registry *plugin.Registry) *cobra.Command {
	var diff workspace.DiffOptions
	command := &cobra.Command{
		Use:   "diff RESOURCE.yaml",
		Short: "Show what a resource's run would change on the cluster, and change nothing",
		Long: `Show what applying a resource and running it would change on the cluster, as a
unified diff from a server-side dry run. Secret values are masked. With - for
the file, the resource is read from standard input.

Waits don't wait. Tasks that would start a program, use the network or write
outside a scratch folder are passed over, and named on standard error.

The exit code is 0 if nothing would change, 1 if something would, 2 for an error,
and 3 if something was passed over, so that there may be more.`,
		Example: `  # See what an edit of the resource, or of its playbook, would do
  playbook-operator diff config/samples/app.yaml

  # See what the finalizer of a resource on the cluster would do
  kubectl get app shop -o yaml | playbook-operator diff - --delete`,
	}
	load := addPreviewFlags(command, registry, &diff.PreviewOptions, "that of the context")
	command.Args = func(command *cobra.Command, arguments []string) error {
		return trouble(oneArgument("the resource's file")(command, arguments))
	}
	command.PersistentPreRunE = func(*cobra.Command, []string) error { return trouble(limit.Validate()) }
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return trouble(fmt.Errorf("%w; see '%s --help'", err, command.CommandPath()))
	})
	command.RunE = func(command *cobra.Command, arguments []string) error {
		loaded, err := load()
		if err != nil {
			return trouble(err)
		}
		defer loaded.Close()
		diff.Color = showsColor(diff.Output)
		differs, err := loaded.Diff(command.Context(), arguments[0], diff)
		if err == nil && differs {
			return exitError{code: 1}
		}
		if errors.Is(err, workspace.ErrIncomplete) {
			return exitError{code: incomplete, err: err}
		}
		return trouble(err)
	}
	flags := command.Flags()
	flags.StringVar(&diff.Kubeconfig, "kubeconfig", "", "the kubeconfig of the cluster (default $KUBECONFIG, then ~/.kube/config)")
	flags.StringVar(&diff.Context, "context", "", "the kubeconfig's context (default: its current one)")
	return command
}

// trouble keeps an error's exit code apart from the 1 that means a difference.
func trouble(err error) error {
	if err == nil {
		return nil
	}
	return exitError{code: 2, err: err}
}
