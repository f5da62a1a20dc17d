package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/preview"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
)

// PreviewOptions are what Render and Diff share.
type PreviewOptions struct {
	// WatchesFile is relative to the project's folder, and defaults to the one that the operator is deployed with.
	WatchesFile string
	// Namespace is for objects that name none.
	Namespace string
	// ExtraVars are arguments of -e, as for Play. The resource's variables beat them.
	ExtraVars []string
	// Delete deletes each resource, which runs its finalizer.
	Delete bool
	// NoOwnerRef is the opposite of RunOptions.InjectOwnerRef.
	NoOwnerRef bool
	// Seed, unless it is empty, fixes random values and the clock.
	Seed string
	// Allow lists those of Permissions that runs have.
	Allow []string
	// Verbosity, from 1, prints each task to Warnings. More adds what play's -v does.
	Verbosity int
	// Color says that Output can show colours.
	Color bool
	// Input is read for the path "-".
	Input io.Reader
	// Output receives the result, and Warnings also what was passed over. nil discards them.
	Output, Warnings io.Writer
}

// Permissions lists what a preview does only when PreviewOptions.Allow says so.
func Permissions() []string { return preview.Permissions() }

// A stage is a preview with what is to be run on it.
type stage struct {
	*preview.Preview
	manifests []model.Manifest
	namespace string
}

// ErrIncomplete ends a preview that has not failed, but has passed over something that a real run would do.
var ErrIncomplete = errors.New("the result may not be complete, because of what was passed over")

// previewOptions loads the jobs. What the project does not support is reported if a run reaches it.
func (p *Project) previewOptions(options PreviewOptions) (settings preview.Options, err error) {
	settings = preview.Options{Seed: options.Seed, Allow: options.Allow, Env: p.Environ, Color: options.Color, Notes: cmp.Or(options.Warnings, io.Discard)}
	if options.Verbosity > 0 {
		settings.Progress = &display.Printer{Output: settings.Notes, Verbosity: options.Verbosity - 1}
	}
	common := reconcile.Job{Play: p.arguments.Play, InjectOwnerRef: !options.NoOwnerRef && p.Model.Flag("inject-owner-ref") != "false"}
	common.Play.Verbosity += DefaultVerbosity
	if common.Play.ExtraVars, err = p.ExtraVars(slices.Concat(p.arguments.ExtraVars, options.ExtraVars)); err == nil {
		settings.Jobs, _, err = p.Jobs(options.WatchesFile, common)
	}
	return settings, err
}

// stage reads the file at path, which must hold a watched resource. live may be nil.
func (p *Project) stage(path string, options PreviewOptions, live *rest.Config) (s *stage, err error) {
	s = &stage{}
	if s.manifests, err = p.readManifests(path, options.Input); err != nil {
		return nil, err
	}
	settings, err := p.previewOptions(options)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.manifests, func(m model.Manifest) bool { return preview.JobOf(settings.Jobs, m.Object) != nil }) {
		return nil, s.unwatched(path, settings.Jobs)
	}
	settings.Live = live
	s.Preview, err = preview.New(settings)
	return s, err
}

func (p *Project) readManifests(path string, input io.Reader) ([]model.Manifest, error) {
	if path != "-" || input == nil {
		return model.ReadManifests(p.Settings.Abs(path), path)
	}
	text, err := io.ReadAll(input)
	if err != nil {
		return nil, fmt.Errorf("reading the input: %w", err)
	}
	return model.ParseManifests(text, "<stdin>")
}

func kindOf(manifest model.Manifest) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(manifest.Object.String("apiVersion"), manifest.Object.String("kind"))
}

func (s *stage) unwatched(path string, jobs []reconcile.Job) error {
	if len(s.manifests) == 0 {
		return fmt.Errorf("%s holds no resource", path)
	}
	file, last := &watches.File{}, s.manifests[len(s.manifests)-1]
	for _, job := range jobs {
		file.Watches = append(file.Watches, job.Watch)
	}
	watch, err := file.Find(kindOf(last))
	if err == nil {
		err = fmt.Errorf("the operator would ignore this resource; give it labels that match its watch's selector, %s", watch.Selector)
	}
	return fmt.Errorf("%s: %w", last.Place, err)
}

// perform applies the objects that are not watched and then the resources, or deletes the resources.
func (s *stage) perform(ctx context.Context, deleting bool) (err error) {
	var others, resources []preview.Subject
	for _, manifest := range s.manifests {
		subject := s.Subject(manifest, s.namespace)
		if subject.Job == nil {
			others = append(others, subject)
		} else {
			resources = append(resources, subject)
		}
	}
	if deleting {
		err = s.Delete(ctx, resources)
	} else {
		err = s.Apply(ctx, append(others, resources...))
	}
	if err == nil && len(s.TakeOmissions()) > 0 {
		return ErrIncomplete
	}
	return err
}
