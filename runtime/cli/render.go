package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/runtime/internal/workspace"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

func newRenderCommand(registry *plugin.Registry) *cobra.Command {
	var render workspace.RenderOptions
	command := &cobra.Command{
		Use:   "render RESOURCE.yaml",
		Short: "Run a resource with no cluster, and print the objects that it would make",
		Long: `Run a resource with no cluster, and print the objects that it would make, and
then the resource with its status, as YAML that kubectl accepts. With - for the
file, the resource is read from standard input.

The cluster is in memory, and has Kubernetes' own kinds and the project's CRDs.
Waits don't wait. Tasks that would start a program, use the network or write
outside a scratch folder are passed over, and named on standard error.

The exit code is 0 for success, 2 for a failed task, 3 if something was passed
over, 4 for a file that cannot be parsed, 99 for an interruption, and 1 for any
other error.`,
		Example: `  # See what a resource leads to
  playbook-operator render config/samples/app.yaml

  # Hold the output to a golden file
  playbook-operator render app.yaml --seed 1 | diff - testdata/app.golden.yaml

  # See what the finalizer does on OpenShift, where a Secret exists
  playbook-operator render app.yaml --delete --api-groups openshift --existing secret.yaml`,
	}
	load := addPreviewFlags(command, registry, &render.PreviewOptions, "default")
	command.RunE = func(command *cobra.Command, arguments []string) error {
		loaded, err := load()
		if err != nil {
			return err
		}
		defer loaded.Close()
		if err := loaded.Render(command.Context(), arguments[0], render); err != nil {
			return exitError{code: exitCode(err), err: err}
		}
		return nil
	}
	flags := command.Flags()
	flags.StringArrayVar(&render.Existing, "existing", nil, "a file or folder of objects that the cluster has already; may be repeated")
	flags.StringSliceVar(&render.APIGroups, "api-groups", nil, "what else the cluster serves: openshift, GROUP, GROUP/VERSION or GROUP/VERSION/KIND")
	cobra.CheckErr(command.MarkFlagFilename("existing", "yaml", "yml", "json"))
	cobra.CheckErr(command.RegisterFlagCompletionFunc("api-groups", cobra.FixedCompletions([]string{"openshift"}, cobra.ShellCompDirectiveNoFileComp)))
	return command
}

// addPreviewFlags adds what render and diff share. Once the flags are parsed,
// load completes options and loads the project.
func addPreviewFlags(command *cobra.Command, registry *plugin.Registry, options *workspace.PreviewOptions, defaultNamespace string) (load func() (*workspace.Project, error)) {
	loading := project.Options{Registry: registry}
	command.Args = oneArgument("the resource's file")
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
	addVariableFlags(command, &loading, &options.ExtraVars)
	flags := command.Flags()
	flags.StringVar(&options.WatchesFile, "watches-file", "", watchesFileUsage)
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "the namespace for a resource that names none (default: "+defaultNamespace+")")
	flags.BoolVar(&options.Delete, "delete", false, "delete the resource, which runs its finalizer")
	flags.StringVar(&options.Seed, "seed", "", "any text, to fix random values and the clock; passwords and keys are then no secret")
	flags.StringSliceVar(&options.Allow, "allow", nil, "what tasks may really use: python (filters and tests), programs, network, files, exec (in Pods), clusters (other ones)")
	flags.CountVarP(&options.Verbosity, "verbose", "v", "print each task on standard error; -vv adds results")
	owned := flags.Bool("inject-owner-ref", true, "make the resource the owner of what its run creates")
	cobra.CheckErr(command.MarkFlagFilename("watches-file", "yaml", "yml"))
	cobra.CheckErr(command.RegisterFlagCompletionFunc("allow", cobra.FixedCompletions(workspace.Permissions(), cobra.ShellCompDirectiveNoFileComp)))
	return func() (*workspace.Project, error) {
		options.Input, options.Output, options.Warnings, options.NoOwnerRef = command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr(), !*owned
		if options.Seed != "" {
			time.Local = time.UTC // or a time without a zone would depend on the machine
		}
		return workspace.Load(".", workspace.Options(loading))
	}
}
