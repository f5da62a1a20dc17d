package cli

import (
	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/runtime/internal/workspace"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

func newRBACCommand(registry *plugin.Registry) *cobra.Command {
	load := project.Options{Registry: registry}
	var options workspace.RBACOptions
	command := &cobra.Command{
		Use:   "rbac [SAMPLE.yaml...]",
		Short: "Print the least role that the operator in this folder needs",
		Long: `Print the least role that the operator in this folder needs, from its
watches and from the kinds and states of its tasks. It has no wildcards. It keeps
the kind and name of the role that the project binds, so that it can replace it.

Each task whose kind cannot be known from its text is named on standard error.
Give sample resources to learn those: they are run with no cluster, as by render.`,
		Example: `  playbook-operator rbac > config/rbac/role.yaml

  # Learn the kinds that depend on a resource
  playbook-operator rbac config/samples/small.yaml config/samples/large.yaml`,
		ValidArgsFunction: completeFiles("yaml", "yml", "json"),
		RunE: func(command *cobra.Command, samples []string) error {
			defer collectAt(300)()
			loaded, err := workspace.Load(".", workspace.Options(load))
			if err != nil {
				return err
			}
			defer loaded.Close()
			options.Samples = samples
			rights, err := loaded.RBAC(command.Context(), options)
			if err != nil {
				return err
			}
			printFindings(command.ErrOrStderr(), rights.Findings)
			return rights.WriteRole(command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Name, "name", "", "the role's name (default: the bound role's, or manager-role)")
	flags.StringVar(&options.Kind, "kind", "", "Role or ClusterRole (default: the bound role's, or ClusterRole)")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("kind", completeWords("Role", "ClusterRole")))
	flags.StringVar(&options.WatchesFile, "watches-file", "", watchesFileUsage)
	flags.StringArrayVar(&options.Existing, "existing", nil, "a file or folder of objects that the samples' cluster has already; may be repeated")
	flags.StringSliceVar(&options.APIGroups, "api-groups", nil, "what else the samples' cluster serves: openshift, GROUP, GROUP/VERSION or GROUP/VERSION/KIND")
	flags.StringArrayVar(&load.VaultPasswordFiles, "vault-password-file", nil, "a file that holds a vault password")
	return command
}
