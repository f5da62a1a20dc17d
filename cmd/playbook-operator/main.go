// Command playbook-operator runs Ansible operators in one Go process.
//
// With the build tag slim it is the Pod's ansible-operator, which has only run and
// version. It links nothing that serves authors alone, and leaves charts to the full program.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/reaper"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	os.Exit(reaper.Run(func() int { return cli.Execute(ctx, newRootCommand()) }))
}

func newRootCommand() *cobra.Command {
	return cli.New(modules.Registry(), append(shippingCommands(), newVersionCommand())...)
}
