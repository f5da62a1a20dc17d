//go:build !slim

package main

import (
	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

func newInitCommand() *cobra.Command {
	var options scaffold.InitOptions
	var api scaffold.API
	command := &cobra.Command{
		Use:   "init",
		Short: "Start an operator in this folder",
		Long: `Start an operator in this folder, in operator-sdk's layout: a Makefile, a Dockerfile,
watches.yaml and config/. Files that are there already are kept as they are.`,
		Example: `  playbook-operator init --domain example.com

  # With a first kind
  playbook-operator init --domain example.com --group cache --version v1 --kind Memcached --generate-role`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if api != (scaffold.API{}) {
				options.API = &api
			}
			result, err := scaffold.Init(".", options)
			return reportScaffold(command, result, err)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Domain, "domain", "my.domain", "what the name of every API group ends with")
	flags.StringVar(&options.Name, "project-name", "", "the operator's name (default: the folder's)")
	flags.StringSliceVar(&options.Plugins, "plugins", nil, "accepted as in operator-sdk; must be ansible")
	addAPIFlags(command, &api)
	return command
}
