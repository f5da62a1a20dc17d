package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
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
	var strict bool
	command := &cobra.Command{
		Use:   "check",
		Short: "Find the mistakes in the operator in this folder, without running it",
		Long: `Read all that watches.yaml can reach, without running it, and report:

  error    what fails when a run gets to it: bad syntax, an unknown module, argument,
           filter, test or lookup, a missing file or role
  warning  a known trap, such as a set_fact that a field of the spec will beat
  note     what needs Python or an outside program

A comment such as "# noqa: beaten-fact" silences a finding on its line or the next.
If the image is still ansible-operator's, the change that switches it is shown.

The last line is the verdict. The exit code is 1 if there is an error.`,
		Example: `  playbook-operator check

  # List what needs Python
  playbook-operator check --format json | jq -r '.python[]'

  # See what would break under Ansible 2.20
  playbook-operator check --ansible-version 2.20`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !slices.Contains(formats, format) {
				return fmt.Errorf("--format is '%s'; make it text, json or sarif", format)
			}
			defer collectAt(300)()
			loaded, err := workspace.Load(".", workspace.Options(load))
			if err != nil {
				return err
			}
			defer loaded.Close()
			options.OtherNamespaces = format == "json"
			report, err := loaded.Check(options)
			if err != nil {
				return err
			}
			err = printReport(command.OutOrStdout(), format, report)
			isWarning := func(finding workspace.Finding) bool { return finding.Severity == "warning" }
			if err == nil && (report.Verdict == workspace.CannotRun || strict && slices.ContainsFunc(report.Findings, isWarning)) {
				return exitError{code: 1}
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&format, "format", "text", "text, json or sarif")
	flags.BoolVar(&strict, "strict", false, "exit 1 for a warning too")
	flags.StringVar(&options.AnsibleVersion, "ansible-version", "", "check as if every watch had this ansibleVersion")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("format", completeWords(formats...)))
	flags.StringVar(&options.WatchesFile, "watches-file", "", watchesFileUsage)
	flags.StringArrayVar(&load.VaultPasswordFiles, "vault-password-file", nil, "a file that holds a vault password")
	return command
}

var formats = []string{"text", "json", "sarif"}

func printReport(out io.Writer, format string, report *workspace.CheckReport) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	switch format {
	case "json":
		return encoder.Encode(report)
	case "sarif":
		return encoder.Encode(sarif(report))
	}
	printFindings(out, report.Findings)
	if way := report.Migration; way != nil {
		_, _ = fmt.Fprintf(out, "\nTo switch from ansible-operator, %s:\n\n%s\n", way.Reason, way.Diff)
	}
	_, err := fmt.Fprintln(out, verdict(report))
	return err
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
	}
	text := "runs natively"
	if len(report.Python) > 0 {
		text = "needs Python for " + strings.Join(report.Python, ", ")
	}
	switch report.Verdict {
	case workspace.CannotRun:
		text = "cannot run"
	case workspace.Unknown:
		text = "unknown, as not all could be read; the rest " + text
	default:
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
