package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/olm"
)

func newBundleCommand() *cobra.Command {
	var options olm.Options
	command := &cobra.Command{
		Use:   "bundle",
		Short: "Write and validate the bundle that OLM and OpenShift install",
		Long: `Write bundle/ and bundle.Dockerfile from config/, after validating them as OperatorHub does.
Describe the operator in config/manifests/bases, which is started for you if it is missing.
The same input always gives the same bytes.`,
		Example: "  playbook-operator bundle --image registry.example.com/team/operator:v1.2.0 --version 1.2.0",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			bundle, err := olm.Build(".", options)
			if err != nil {
				return err
			}
			changes, err := bundle.Write()
			printChanges(command.OutOrStdout(), changes)
			if err != nil {
				return err
			}
			for _, warning := range bundle.Warnings {
				command.PrintErrln("Warning:", warning)
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "Bundle %s is valid, in bundle/ and bundle.Dockerfile.\n", bundle.Name)
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Image, "image", "", "the operator's image")
	flags.StringVar(&options.Version, "version", "", "the operator's semantic version")
	flags.StringVar(&options.Package, "package", "", "the OLM package (default: the project's name)")
	flags.StringSliceVar(&options.Channels, "channels", nil, "the channels that hold this version (default: the last bundle's, or "+olm.DefaultChannel+")")
	flags.StringVar(&options.DefaultChannel, "default-channel", "", "the package's default channel")
	cobra.CheckErr(command.MarkFlagRequired("image"))
	cobra.CheckErr(command.MarkFlagRequired("version"))
	return command
}
