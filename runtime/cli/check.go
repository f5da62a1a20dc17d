package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/runtime/internal/workspace"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

func newCheckCommand(registry *plugin.Registry) *cobra.Command {
	load := project.Options{Registry: registry}
	var options workspace.CheckOptions
	var format string
	command := &cobra.Command{
		Use:   "check",
		Short: "Find the mistakes in the operator in this folder, without running it",
		Long: `Read all that watches.yaml can reach, without running it, and report:

  error    what fails when a run gets to it: bad syntax, an unknown module, argument,
           filter, test or lookup, a missing file or role
  warning  a known trap, such as a set_fact that a field of the spec will beat
  note     what needs Python or an outside program

The last line is the verdict. The exit code is 1 if there is an error.`,
		Example: `  playbook-operator check

  # List what needs Python
  playbook-operator check --format json | jq -r '.python[]'`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if format != "text" && format != "json" {
				return fmt.Errorf("--format is '%s'; make it text or json", format)
			}
			loaded, err := workspace.Load(".", workspace.Options(load))
			if err != nil {
				return err
			}
			defer loaded.Close()
			report, err := loaded.Check(options)
			if err != nil {
				return err
			}
			if out := command.OutOrStdout(); format == "json" {
				encoder := json.NewEncoder(out)
				encoder.SetEscapeHTML(false)
				encoder.SetIndent("", "  ")
				err = encoder.Encode(report)
			} else {
				printFindings(out, report.Findings)
				_, err = fmt.Fprintln(out, verdict(report))
			}
			if err == nil && report.Verdict == workspace.CannotRun {
				return exitError{code: 1}
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&format, "format", "text", "text or json")
	flags.StringVar(&options.WatchesFile, "watches-file", "", watchesFileUsage)
	flags.StringArrayVar(&load.VaultPasswordFiles, "vault-password-file", nil, "a file that holds a vault password")
	return command
}

var severityColors = map[string]string{"error": "1;31", "warning": "1;33", "note": "1;36"}

func printFindings(out io.Writer, findings []workspace.Finding) {
	color := showsColor(out)
	for _, finding := range findings {
		if color {
			finding.Severity = "\x1b[" + severityColors[finding.Severity] + "m" + finding.Severity + "\x1b[0m"
		}
		_, _ = fmt.Fprintln(out, finding)
	}
}

func verdict(report *workspace.CheckReport) string {
	counts := map[string]int{}
	for _, finding := range report.Findings {
		counts[finding.Severity]++
		counts[finding.Code]++
	}
	text := "runs natively"
	switch report.Verdict {
	case workspace.CannotRun:
		text = "cannot run"
	case workspace.NeedsPython:
		text = "needs Python for " + strings.Join(report.Python, ", ")
	default:
	}
	if counts["not-followed"] > 0 && report.Verdict != workspace.CannotRun {
		text += ", as far as it could be read"
	}
	if len(report.Programs) > 0 && report.Verdict != workspace.CannotRun {
		text += "; starts " + strings.Join(report.Programs, ", ")
	}
	count := func(severity string) string {
		if counts[severity] == 1 {
			return "1 " + severity
		}
		return fmt.Sprintf("%d %ss", counts[severity], severity)
	}
	return fmt.Sprintf("%s, %s. Verdict: %s.", count("error"), count("warning"), text)
}
