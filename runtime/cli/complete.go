package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func completeFiles(extensions ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}

func completeWords(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// addCompletions tells the shell what may follow each flag of root and its
// commands. A flag means the same in all of them. What is not listed is not a
// file, which is what a shell would offer.
func addCompletions(root *cobra.Command) {
	anyFile := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	folder := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	manifest := completeFiles("yaml", "yml", "json")
	byFlag := map[string]cobra.CompletionFunc{
		"watches-file": completeFiles("yaml", "yml"), "cr": manifest, "existing": manifest,
		"junit": completeFiles("xml"), "kubeconfig": anyFile, "inventory": anyFile, "vault-password-file": anyFile,
		"ansible-roles-path": folder, "ansible-collections-path": folder, "webhook-cert-dir": folder,
		"ansible-log-events":   completeWords("tasks", "everything", "nothing"),
		"api-groups":           completeWords("openshift"),
		"connection":           completeWords("local"),
		"format":               completeWords("text", "json"),
		"plugins":              completeWords("ansible"),
		"zap-encoder":          completeWords("json", "console"),
		"zap-log-level":        completeWords("debug", "info", "error", "panic"),
		"zap-stacktrace-level": completeWords("info", "error", "panic"),
		"zap-time-encoding":    completeWords("epoch", "millis", "nano", "iso8601", "rfc3339", "rfc3339nano"),
	}
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	eachCommand(root, func(command *cobra.Command) {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if _, has := command.GetFlagCompletionFunc(flag.Name); !has && byFlag[flag.Name] != nil {
				cobra.CheckErr(command.RegisterFlagCompletionFunc(flag.Name, byFlag[flag.Name]))
			}
		})
	})
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // cobra has just added it
	examples := map[string]string{
		"completion": "  source <(playbook-operator completion bash)",
		"bash":       "  source <(playbook-operator completion bash)",
		"zsh":        "  source <(playbook-operator completion zsh)",
		"fish":       "  playbook-operator completion fish | source",
		"powershell": "  playbook-operator completion powershell | Out-String | Invoke-Expression",
	}
	eachCommand(completion, func(command *cobra.Command) { command.Example = examples[command.Name()] })
}

func eachCommand(command *cobra.Command, visit func(*cobra.Command)) {
	visit(command)
	for _, inner := range command.Commands() {
		eachCommand(inner, visit)
	}
}
