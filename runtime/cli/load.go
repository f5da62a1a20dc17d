package cli

import (
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/playbook-operator/playbook-operator/runtime/project"
)

const watchesFileUsage = "the file that says what to run for each kind (default: the Deployment's, or ./watches.yaml)"

// addVariableFlags adds ansible-playbook's flags for where variables come from.
func addVariableFlags(command *cobra.Command, options *project.Options, extraVars *[]string) {
	flags := command.Flags()
	flags.StringArrayVarP(extraVars, "extra-vars", "e", nil, "set variables as key=value, as YAML or JSON, or from @FILE; may be repeated")
	flags.StringArrayVarP(&options.Inventory, "inventory", "i", nil, "a static inventory: a file, a folder, or a list such as 'localhost,'")
	flags.StringArrayVar(&options.VaultPasswordFiles, "vault-password-file", nil, "a file that holds a vault password, or a script that prints one")
}

// showsColor reports whether output is a terminal, and NO_COLOR allows colours.
func showsColor(output io.Writer) bool {
	file, ok := output.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
