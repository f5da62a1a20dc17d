package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/playbook-operator/playbook-operator/runtime/internal/workspace"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

func newTestCommand(registry *plugin.Registry) *cobra.Command {
	loading := project.Options{Registry: registry}
	var test workspace.TestOptions
	command := &cobra.Command{
		Use:   "test [FILE|FOLDER]...",
		Short: "Run the project's tests, with no cluster or on a real one",
		Long: `Run the tests in the folder tests, or those that are named. A test is a YAML file:

  steps:
    - apply: config/samples/app.yaml
      expect:
        Deployment/shop: {spec: {replicas: 2}}
    - ready: Deployment/shop
      expect:
        App/shop: {status: {phase: Ready}}
    - delete: App/shop
      absent: Deployment/shop

A step does things, the operator runs until it is at rest, and then the step's
expectations must hold. One more run must change nothing.

  To do:      given, apply, edit, delete, ready, advance
  To expect:  expect, absent, denied, failed, warning, snapshot
  To stand in for programs, commands in Pods and HTTP:  answers

The exit code is 1 if a test fails, and otherwise 0.`,
		Example: `  # Run every test in memory
  playbook-operator test

  # Run one, and see each task
  playbook-operator test tests/upgrade.yaml -v

  # Run them on the cluster of $KUBECONFIG, with a report for CI
  playbook-operator test --cluster --junit report.xml`,
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(command *cobra.Command, paths []string) error {
			if !test.Cluster && test.Kubeconfig+test.Context != "" {
				return errors.New("--kubeconfig and --context are for a real cluster; add --cluster")
			}
			time.Local = time.UTC // as in the image, or a snapshot would depend on the machine
			defer collectAt(800)()
			loaded, err := workspace.Load(".", workspace.Options(loading))
			if err != nil {
				return err
			}
			defer loaded.Close()
			test.Output, test.Color = command.OutOrStdout(), showsColor(command.OutOrStdout())
			failed, err := loaded.Test(command.Context(), paths, test)
			if err == nil && failed > 0 {
				return exitError{code: 1}
			}
			return err
		},
	}
	addVariableFlags(command, &loading, &test.ExtraVars)
	flags := command.Flags()
	flags.BoolVar(&test.Cluster, "cluster", false, "create and delete objects on a real cluster, in a new namespace for each test")
	flags.StringVar(&test.Kubeconfig, "kubeconfig", "", "the kubeconfig for --cluster (default $KUBECONFIG, then ~/.kube/config)")
	flags.StringVar(&test.Context, "context", "", "the kubeconfig's context (default: its current one)")
	flags.StringVar(&test.JUnit, "junit", "", "a file to write the results to, as JUnit XML")
	flags.BoolVar(&test.Update, "update", false, "write the snapshots")
	flags.StringVar(&test.WatchesFile, "watches-file", "", "the file that says what to run for each kind (default: the one that the operator is deployed with)")
	flags.StringSliceVar(&test.APIGroups, "api-groups", nil, "what else the cluster in memory serves, as a test's apiGroups")
	flags.StringSliceVar(&test.Allow, "allow", nil, "what tasks without an answer may really use: programs, network, files, exec (in Pods), clusters (other ones)")
	flags.CountVarP(&test.Verbosity, "verbose", "v", "print each task; -vv adds results")
	command.MarkFlagsMutuallyExclusive("cluster", "update")
	command.MarkFlagsMutuallyExclusive("cluster", "api-groups")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("allow", cobra.FixedCompletions(workspace.Permissions(), cobra.ShellCompDirectiveNoFileComp)))
	return command
}
