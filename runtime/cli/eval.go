package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

func newEvalCommand(registry *plugin.Registry) *cobra.Command {
	load := project.Options{Registry: registry}
	var eval project.EvalOptions
	command := &cobra.Command{
		Use:   "eval [flags] [--] TEMPLATE",
		Short: "Evaluate a template as a task's argument, and print the result as JSON",
		Example: `  # See which type a template gives
  playbook-operator eval -e '{"size": 3}' '{{ size + 1 }}'

  # Take the variables from a file
  playbook-operator eval -e @vars.yml '{{ labels | to_nice_yaml }}'

  # See a resource as its playbook would
  playbook-operator eval --cr config/samples/app.yaml '{{ ansible_operator_meta.name }}-{{ replica_count }}'`,
		Args:              oneArgument("the template, in quotes"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, arguments []string) error {
			loaded, err := project.Load(".", load)
			if err != nil {
				return err
			}
			defer loaded.Close()
			eval.Warnings = command.ErrOrStderr()
			result, err := loaded.Eval(command.Context(), arguments[0], eval)
			if err != nil {
				return err
			}
			text, err := codec.DumpJSON(result, codec.JSONStyle{KeepUnicode: true})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), text)
			return err
		},
	}
	addVariableFlags(command, &load, &eval.ExtraVars)
	command.Flags().StringVar(&eval.Resource, "cr", "", "a resource's YAML file, to take the variables that its run would have")
	command.Flags().StringVar(&eval.AnsibleVersion, "ansible-version", "", "the release of ansible-core to follow: 2.18 or 2.20 (default: the watch's with --cr, else 2.18)")
	return command
}
