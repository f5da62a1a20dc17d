package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/internal/version"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, commit and platform of this build",
		Example: "  playbook-operator version",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(command.OutOrStdout(), "playbook-operator %s, commit %s, %s %s/%s\n",
				version.Version, version.Commit, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
