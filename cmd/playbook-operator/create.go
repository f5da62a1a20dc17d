package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

const afterCreateAPI = "make install run, then kubectl apply -k config/samples"

func newCreateCommand() *cobra.Command {
	var api scaffold.API
	createAPI := &cobra.Command{
		Use:   "api",
		Short: "Add a kind: its CRD, sample, RBAC, watch, and a playbook or role",
		Long: `Add a kind to the project in this folder: its CRD, sample, RBAC, watch, and a playbook or
role that works as it is. No file is overwritten, and those that grow keep their comments.`,
		Example: "  playbook-operator create api --group sample --version v1 --kind Myapiname --generate-playbook",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			changes, err := scaffold.CreateAPI(".", api)
			return reportScaffold(command, changes, err, afterCreateAPI)
		},
	}
	addAPIFlags(createAPI, &api)
	cobra.CheckErr(createAPI.MarkFlagRequired("version"))
	cobra.CheckErr(createAPI.MarkFlagRequired("kind"))

	create := &cobra.Command{
		Use:     "create",
		Short:   "Add a kind to the operator in this folder",
		Example: createAPI.Example,
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	create.AddCommand(createAPI)
	return create
}

func addAPIFlags(command *cobra.Command, api *scaffold.API) {
	flags := command.Flags()
	flags.StringVar(&api.Group, "group", "", "the API group, without the project's domain")
	flags.StringVar(&api.Version, "version", "", "the API version, such as v1 or v1alpha1")
	flags.StringVar(&api.Kind, "kind", "", "the kind, such as Memcached")
	flags.StringVar(&api.Plural, "plural", "", "the kind's plural, when it is irregular")
	flags.BoolVar(&api.ClusterScoped, "cluster-scoped", false, "resources of this kind have no namespace")
	flags.BoolVar(&api.Playbook, "generate-playbook", false, "write playbooks/KIND.yml (the default, unless roles/KIND exists)")
	flags.BoolVar(&api.Role, "generate-role", false, "write roles/KIND")
}

func reportScaffold(command *cobra.Command, changes []scaffold.Change, err error, next string) error {
	printChanges(command.OutOrStdout(), changes)
	if err == nil {
		_, err = fmt.Fprintln(command.OutOrStdout(), "\nNext:", next)
	}
	return err
}

func printChanges(out io.Writer, changes []scaffold.Change) {
	for _, change := range changes {
		_, _ = fmt.Fprintf(out, "%-8s  %s\n", change.Action, change.Path)
	}
}
