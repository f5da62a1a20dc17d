//go:build !slim

package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

func newCreateCommand() *cobra.Command {
	createAPI := newCreateAPICommand()
	create := &cobra.Command{
		Use:     "create",
		Short:   "Add a kind, a version or a webhook to the operator in this folder",
		Example: createAPI.Example,
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	create.AddCommand(createAPI, newCreateWebhookCommand())
	return create
}

func newCreateAPICommand() *cobra.Command {
	var api scaffold.API
	command := &cobra.Command{
		Use:   "api",
		Short: "Add a kind: its CRD, sample, RBAC, watch, and a playbook or role",
		Long: `Add a kind to the project in this folder: its CRD, sample, RBAC, watch, and a playbook or
role that works as it is. A kind that the project has gets another version and its sample.
No file is overwritten, and those that grow keep their comments.`,
		Example: "  playbook-operator create api --group sample --version v1 --kind Myapiname --generate-playbook",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			result, err := scaffold.CreateAPI(".", api)
			return reportScaffold(command, result, err)
		},
	}
	addAPIFlags(command, &api)
	cobra.CheckErr(command.MarkFlagRequired("version"))
	cobra.CheckErr(command.MarkFlagRequired("kind"))
	return command
}

func newCreateWebhookCommand() *cobra.Command {
	var webhook scaffold.Webhook
	command := &cobra.Command{
		Use:   "webhook",
		Short: "Add playbooks that default, validate or convert a kind, and their manifests",
		Long: `Add playbooks that default, validate or convert a kind, name them in its watch, and write the
manifests that make the API server call them. With none of the three flags, it adds
defaulting and validation. No file is overwritten, and those that grow keep their comments.`,
		Example: "  playbook-operator create webhook --group sample --version v1 --kind Myapiname --programmatic-validation",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			result, err := scaffold.CreateWebhook(".", webhook)
			return reportScaffold(command, result, err)
		},
	}
	flags := command.Flags()
	flags.StringVar(&webhook.Group, "group", "", "the API group, without the project's domain")
	flags.StringVar(&webhook.Version, "version", "", "a version of the kind; admission always sees the watched one")
	flags.StringVar(&webhook.Kind, "kind", "", "a kind that the project watches")
	flags.BoolVar(&webhook.Defaulting, "defaulting", false, "write a playbook that amends a resource before it is stored")
	flags.BoolVar(&webhook.Validation, "programmatic-validation", false, "write a playbook that can refuse a resource")
	flags.BoolVar(&webhook.Conversion, "conversion", false, "write a playbook that converts between the kind's versions")
	cobra.CheckErr(command.MarkFlagRequired("kind"))
	return command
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

func reportScaffold(command *cobra.Command, result scaffold.Result, err error) error {
	printChanges(command.OutOrStdout(), result.Changes)
	if err == nil {
		_, err = fmt.Fprintln(command.OutOrStdout(), "\nNext:", result.Next)
	}
	return err
}

func printChanges(out io.Writer, changes []scaffold.Change) {
	for _, change := range changes {
		_, _ = fmt.Fprintf(out, "%-8s  %s\n", change.Action, change.Path)
	}
}
