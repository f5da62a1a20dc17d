package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// PlayOptions are ansible-playbook's flags.
type PlayOptions struct {
	// ExtraVars are arguments of -e: key=value pairs, a YAML or JSON mapping, or @file.
	ExtraVars      []string
	Tags, SkipTags []string
	Check, Diff    bool
	Verbosity      int
	// Output receives the progress and the recap. nil discards them.
	Output io.Writer
	// Warnings receives the warnings. It defaults to Output.
	Warnings io.Writer
	// Color says that Output can show colours. Ansible's settings may overrule it.
	Color bool
	// Kubeconfig is the path of a kubeconfig. Empty means the usual places.
	// No cluster is contacted until a task needs one.
	Kubeconfig string
}

// A Recap counts tasks as Ansible's PLAY RECAP does.
type Recap struct{ OK, Changed, Failed, Skipped, Rescued, Ignored int }

// Play runs the playbook at path once, and waits for the jobs that it leaves. The error
// holds each failure that was neither rescued nor ignored, with its file, line and task.
func (p *Project) Play(ctx context.Context, path string, options PlayOptions) (Recap, error) {
	extra, err := p.extraVars(options.ExtraVars)
	if err = cmp.Or(p.configErr, err); err != nil {
		return Recap{}, err
	}
	book, err := p.loader.Playbook(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Recap{}, fmt.Errorf("the playbook %s could not be found: %w", path, err)
	} else if err != nil {
		return Recap{}, err
	}
	output := cmp.Or(options.Output, io.Discard)
	host, release := standaloneHost(options.Kubeconfig, cmp.Or(options.Warnings, output))
	defer release()
	warnings, err := p.engine.Survey(book)
	if err != nil {
		return Recap{}, err
	}
	for _, warning := range warnings {
		host.Log().Warn(warning.Error())
	}
	printer := &display.Printer{
		Output:      output,
		Color:       p.settings.ForceColor || options.Color && !p.settings.NoColor,
		Verbosity:   cmp.Or(options.Verbosity, p.settings.Verbosity),
		HideOK:      !p.settings.DisplayOK,
		HideSkipped: !p.settings.DisplaySkipped,
	}
	outcome := p.engine.Run(ctx, book, engine.Options{
		Host:      host,
		ExtraVars: extra,
		Tags:      options.Tags,
		SkipTags:  options.SkipTags,
		Check:     options.Check,
		Diff:      options.Diff || p.settings.Diff,
		Verbosity: printer.Verbosity,
		Observer:  printer.Observe,
		Brief:     printer.Verbosity == 0,
	})
	printer.Recap(outcome.Hosts)
	failures := []error{awaitJobs(ctx, host, outcome.Background)}
	for _, failure := range outcome.Failures {
		failures = append(failures, failure)
	}
	return Recap(outcome.Recap), errors.Join(failures...)
}

// awaitJobs waits for the jobs that tasks left with poll: 0. Ansible's are processes that
// outlive it, but these would end with this one. As there, nobody hears how they went.
func awaitJobs(ctx context.Context, host *plugin.Host, ended <-chan struct{}) error {
	const quietly = time.Second
	if ended == nil {
		return nil
	}
	notice := time.After(quietly)
	for {
		select {
		case <-ended:
			return nil
		case <-notice:
			host.Log().Warn("waiting for the jobs that async left running, each for up to its time limit")
		case <-ctx.Done():
			return fmt.Errorf("waiting for the jobs that async left running: %w", context.Cause(ctx))
		}
	}
}

// ExitCode returns what ansible-playbook exits with for an error from Play:
// 2 for a failed task, 4 for a file that cannot be parsed, 99 for an interruption, and else 1.
func ExitCode(err error) int {
	failure, isFailure := errors.AsType[*engine.Failure](err)
	located, isLocated := errors.AsType[*playbook.Error](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return 99
	case isFailure && !failure.Fatal:
		return 2
	case isLocated && located.Malformed:
		return 4
	}
	return 1
}
