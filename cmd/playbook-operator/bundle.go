//go:build !slim

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/olm"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/cli"
)

func newBundleCommand() *cobra.Command {
	var options olm.Options
	var watchesFile string
	var skipCheck bool
	command := &cobra.Command{
		Use:   "bundle",
		Short: "Write and validate the bundle that OLM and OpenShift install",
		Long: `Write bundle/ and bundle.Dockerfile from config/, after validating them as OperatorHub does.
Describe the operator in config/manifests/bases, which is started for you if it is missing.

The new bundle replaces the last one, so keep bundle/ in version control. It is refused if its
version is lower, if a CRD has changed in a way that endangers stored resources, or if check
says that the operator cannot run.`,
		Example: "  playbook-operator bundle --image registry.example.com/team/operator:v1.2.0 --version 1.2.0",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			report, unchecked := checkOperator(command.Context(), watchesFile)
			options.Reaches = report.OtherNamespaces
			bundle, err := olm.Build(command.Context(), ".", options)
			if err != nil {
				return err
			}
			switch {
			case unchecked == nil, skipCheck:
			case errors.Is(unchecked, fs.ErrNotExist) && watchesFile == "":
				bundle.Warnings = append(bundle.Warnings, "the operator was not checked, because there is no watches.yaml here: name its file with --watches-file")
			default:
				return unchecked
			}
			for _, finding := range report.Findings {
				if finding.Code == "image" { // such as one without the Python that tasks need
					bundle.Warnings = append(bundle.Warnings, finding.String())
				}
			}
			return writeBundle(command, bundle)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Image, "image", "", "the operator's image")
	flags.StringVar(&options.Version, "version", "", "the operator's semantic version")
	flags.StringVar(&options.Package, "package", "", "the OLM package (default: the project's name)")
	flags.StringSliceVar(&options.Channels, "channels", nil, "the channels that hold this version (default: the last bundle's, or "+olm.DefaultChannel+")")
	flags.StringVar(&options.DefaultChannel, "default-channel", "", "the package's default channel")
	flags.StringVar(&options.Replaces, "replaces", "", "the version that this one follows, or "+olm.ReplacesNone+" (default: the last bundle's)")
	flags.StringVar(&options.SkipRange, "skip-range", "", "further versions that upgrade straight to this one, such as '>=1.0.0 <1.2.0'")
	flags.BoolVar(&options.AllowBreakingChanges, "allow-breaking-changes", false, "accept changes to the CRDs that can lose or invalidate stored resources")
	flags.BoolVar(&options.UseImageDigests, "use-image-digests", false, "ask the registries for each image's digest, and name it so")
	flags.StringVar(&watchesFile, "watches-file", "", "the file that check starts from (default: check's)")
	flags.BoolVar(&skipCheck, "skip-check", false, "bundle the operator whatever check says of it")
	cobra.CheckErr(command.MarkFlagRequired("image"))
	cobra.CheckErr(command.MarkFlagRequired("version"))
	return command
}

func writeBundle(command *cobra.Command, bundle *olm.Bundle) error {
	changes, err := bundle.Write()
	printChanges(command.OutOrStdout(), changes)
	if err != nil {
		return err
	}
	for _, warning := range bundle.Warnings {
		command.PrintErrln("Warning:", warning)
	}
	summary := "Bundle " + bundle.Name + " is valid, in bundle/ and bundle.Dockerfile."
	if bundle.Replaces != "" {
		summary += " It replaces " + bundle.Replaces + "."
	}
	_, err = fmt.Fprintln(command.OutOrStdout(), summary)
	return err
}

// A checkReport is the part of `check --format=json` that bears on a bundle.
type checkReport struct {
	Findings        []finding
	OtherNamespaces []olm.Reach
}

type finding struct {
	File, Severity, Code, Message, Cure string
	Line                                int
}

func (f finding) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d: %s; %s", f.File, f.Line, f.Message, f.Cure), "; ")
}

// checkOperator also returns an error if `check` says that the operator cannot run.
// Such an operator still starts, so OLM would put it in place of the one that works.
func checkOperator(ctx context.Context, watchesFile string) (report checkReport, err error) {
	arguments := []string{"check", "--format=json"}
	if watchesFile != "" {
		arguments = append(arguments, "--watches-file="+watchesFile)
	}
	var output bytes.Buffer
	check := cli.New(modules.Registry())
	check.SetArgs(arguments)
	check.SetOut(&output)
	verdict := check.ExecuteContext(ctx)
	if output.Len() == 0 {
		return report, verdict
	}
	if err := json.Unmarshal(output.Bytes(), &report); err != nil || verdict == nil {
		return report, err
	}
	var lines strings.Builder
	for _, finding := range report.Findings {
		if finding.Severity == "error" {
			fmt.Fprintf(&lines, "  %s\n", finding)
		}
	}
	return report, fmt.Errorf("check says that the operator cannot run, and OLM would install it all the same:\n%sMend these. If no run reaches them, pass --skip-check", &lines)
}
