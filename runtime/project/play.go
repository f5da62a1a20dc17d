package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
)

// PlayOptions are ansible-playbook's flags.
type PlayOptions struct {
	// ExtraVars are arguments of -e: key=value pairs, a YAML or JSON mapping, or @file.
	ExtraVars      []string
	Tags, SkipTags []string
	Check, Diff    bool
	Verbosity      int
	// AnsibleVersion is the release of ansible-core to follow: "2.18", the default, or "2.20".
	AnsibleVersion string
	// Connection is that of the hosts for which nothing names one: local, kubectl or oc.
	Connection string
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

// A Recap counts tasks as Ansible's PLAY RECAP does, summed over the hosts.
type Recap struct{ OK, Changed, Failed, Skipped, Rescued, Ignored, Unreachable int }

// Play runs the playbook at path once, and waits for the jobs that it leaves. The error
// holds each failure that was neither rescued nor ignored, with its file, line and task.
func (p *Project) Play(ctx context.Context, path string, options PlayOptions) (Recap, error) {
	extra, err := p.files.ExtraVars(options.ExtraVars)
	version, versionErr := release.Parse(options.AnsibleVersion)
	if err = cmp.Or(versionErr, p.files.ConfigErr, err, p.files.Engine.CheckConnection(options.Connection)); err != nil {
		return Recap{}, err
	}
	book, err := p.files.Loader.Playbook(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Recap{}, fmt.Errorf("the playbook %s could not be found: %w", path, err)
	} else if err != nil {
		return Recap{}, err
	}
	output := cmp.Or(options.Output, io.Discard)
	host, disconnect := standaloneHost(options.Kubeconfig, cmp.Or(options.Warnings, output))
	defer disconnect()
	host.Ansible = version
	warnings, err := p.files.Engine.Survey(book)
	if err != nil {
		return Recap{}, err
	}
	for _, warning := range warnings {
		host.Log().Warn(warning.Error())
	}
	printer := &display.Printer{
		Output:      output,
		Color:       p.files.Settings.ForceColor || options.Color && !p.files.Settings.NoColor,
		Verbosity:   cmp.Or(options.Verbosity, p.files.Settings.Verbosity),
		HideOK:      !p.files.Settings.DisplayOK,
		HideSkipped: !p.files.Settings.DisplaySkipped,
	}
	outcome := p.files.Engine.Run(ctx, book, engine.Options{
		Host:       host,
		ExtraVars:  extra,
		Tags:       options.Tags,
		SkipTags:   options.SkipTags,
		Check:      options.Check,
		Connection: options.Connection,
		Diff:       options.Diff || p.files.Settings.Diff,
		Verbosity:  printer.Verbosity,
		Observer:   printer.Observe,
		Brief:      printer.Verbosity == 0,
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
func awaitJobs(ctx context.Context, host *hosting.Host, ended <-chan struct{}) error {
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
