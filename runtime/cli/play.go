package cli

import (
	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

func newPlayCommand(registry *plugin.Registry) *cobra.Command {
	load := project.Options{Registry: registry}
	var play project.PlayOptions
	command := &cobra.Command{
		Use:   "play PLAYBOOK",
		Short: "Run a playbook once, as ansible-playbook does",
		Long: `Run a playbook once, as ansible-playbook does.

The exit code is 0 for success, 2 for a failed task, 4 for a file that cannot
be parsed, 99 for an interruption, and 1 for any other error.`,
		Example: `  # Run a playbook with variables from the command line and from a file
  playbook-operator play site.yml -e size=3 -e @vars.yml

  # Show what the tasks tagged "config" would change
  playbook-operator play site.yml --check --diff --tags config`,
		Args:              oneArgument("the playbook"),
		ValidArgsFunction: completeFiles("yml", "yaml"),
		RunE: func(command *cobra.Command, arguments []string) error {
			loaded, err := project.Load(".", load)
			if err != nil {
				return err
			}
			defer loaded.Close()
			play.Output, play.Warnings = command.OutOrStdout(), command.ErrOrStderr()
			play.Color = showsColor(play.Output)
			if _, err := loaded.Play(command.Context(), arguments[0], play); err != nil {
				return exitError{code: exitCode(err), err: err}
			}
			return nil
		},
	}
	addVariableFlags(command, &load, &play.ExtraVars)
	flags := command.Flags()
	flags.StringVar(&play.AnsibleVersion, "ansible-version", "2.18", "the release of ansible-core to follow: 2.18 or 2.20")
	flags.BoolVarP(&play.Check, "check", "C", false, "change nothing, and report what would change")
	flags.BoolVarP(&play.Diff, "diff", "D", false, "show the differences that tasks make")
	flags.StringArrayVarP(&play.Tags, "tags", "t", nil, "run only the tasks with these tags")
	flags.StringArrayVar(&play.SkipTags, "skip-tags", nil, "leave out the tasks with these tags")
	flags.StringVarP(&play.Connection, "connection", "c", "", "the connection of hosts that name none: local, kubectl or oc")
	flags.CountVarP(&play.Verbosity, "verbose", "v", "show results; -vv adds each task's file and line")
	flags.StringVar(&play.Kubeconfig, "kubeconfig", "", "the kubeconfig for Kubernetes tasks (default $KUBECONFIG, then ~/.kube/config)")
	return command
}
