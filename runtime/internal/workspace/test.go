package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/preview"
	"github.com/playbook-operator/playbook-operator/runtime/internal/testsuite"
)

// TestOptions configure Test. Of PreviewOptions, Namespace, Delete, Input and Warnings are not used.
type TestOptions struct {
	PreviewOptions
	// APIGroups are served in memory, beside those that a test names.
	APIGroups []string
	// Cluster runs the tests on the cluster of Kubeconfig and Context, which may be empty, in place of one in memory.
	Cluster             bool
	Kubeconfig, Context string
	// Update writes the snapshots.
	Update bool
	// JUnit is the path of a report to write, or "".
	JUnit string
}

// Test runs the tests in some files and folders, by default those in the project's folder tests.
// It prints each result to Output, and returns how many have failed.
func (p *Project) Test(ctx context.Context, paths []string, options TestOptions) (failed int, err error) {
	if p, err = p.forPreview(options.PreviewOptions); err != nil {
		return 0, err
	}
	defer p.Close()
	suite := &testsuite.Suite{
		Dir: p.dir, IsReal: options.Cluster, Update: options.Update,
		Output: cmp.Or(options.Output, io.Discard), Verbose: options.Verbosity > 0, Color: options.Color,
	}
	if len(paths) == 0 {
		paths = []string{testsuite.DefaultFolder}
	}
	files, err := suite.Files(paths)
	if err != nil {
		return 0, err
	}
	// Whoever runs a project's tests trusts its code.
	options.Warnings, options.Allow = suite.Output, append(slices.Clip(options.Allow), "python")
	settings, err := p.previewOptions(options.PreviewOptions)
	if err != nil {
		return 0, err
	}
	if settings.Test = true; options.Cluster {
		if settings.Live, _, err = kube.LoadContext(options.Kubeconfig, options.Context); err != nil {
			return 0, err
		}
		if err := preview.Install(ctx, settings.Live, p.definitions(settings.Jobs), suite.Output); err != nil {
			return 0, err
		}
	} else {
		settings.Seed = cmp.Or(settings.Seed, "test")
	}
	suite.NewPreview = func(apiGroups []string, notes io.Writer) (*preview.Preview, error) {
		settings.Notes = notes
		cluster, err := preview.New(settings)
		if err != nil || options.Cluster {
			return cluster, err
		}
		if err := p.install(cluster, slices.Concat(options.APIGroups, apiGroups)); err != nil {
			cluster.Close()
			return nil, err
		}
		return cluster, nil
	}

	failed, skipped := suite.Run(ctx, files)
	if ctx.Err() == nil && failed+skipped == 0 {
		suite.ReportCoverage(p.Loader, settings.Jobs)
	}
	summary := fmt.Sprintf("%d passed, %d failed", len(suite.Results)-failed-skipped, failed)
	if skipped > 0 {
		summary += fmt.Sprintf(", %d skipped", skipped)
	}
	_, _ = fmt.Fprintf(suite.Output, "\n%s\n", summary) // the exit code says it too
	return failed, cmp.Or(p.writeJUnit(suite, options.JUnit), context.Cause(ctx))
}

func (p *Project) writeJUnit(suite *testsuite.Suite, path string) error {
	if path == "" {
		return nil
	}
	report, err := suite.JUnit()
	if err == nil {
		err = os.WriteFile(path, report, 0o644)
	}
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}
