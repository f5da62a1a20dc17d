//go:build !slim

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/olm"
)

func newCatalogCommand() *cobra.Command {
	var options olm.CatalogOptions
	command := &cobra.Command{
		Use:   "catalog",
		Short: "Add the bundle to the file-based catalog that OLM upgrades from",
		Long: `Add the version in bundle/ to the catalog in catalog/, as the head of each of its channels.
Earlier versions stay, so keep catalog/ in version control. catalog.Dockerfile is started if it is missing.`,
		Example: "  playbook-operator catalog --bundle-image registry.example.com/team/operator-bundle:v1.2.0",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			name, changes, err := olm.AddToCatalog(command.Context(), ".", options)
			printChanges(command.OutOrStdout(), changes)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "Bundle %s is in the catalog.\n", name)
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.BundleImage, "bundle-image", "", "the image that the bundle is pushed as")
	flags.BoolVar(&options.UseImageDigests, "use-image-digests", false, "ask the registry for that image's digest, and name it so")
	cobra.CheckErr(command.MarkFlagRequired("bundle-image"))
	return command
}
