package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/runtime/internal/preview"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
)

// RenderOptions configure Render.
type RenderOptions struct {
	PreviewOptions
	// Existing names files and folders of objects that the cluster has already.
	Existing []string
	// APIGroups are served beside Kubernetes' own. Each is "openshift", GROUP,
	// GROUP/VERSION or GROUP/VERSION/KIND.
	APIGroups []string
}

// Render runs the resources in the file at path on a cluster in memory, and writes
// to Output the objects that they make. If a run fails, that is what it had made
// by then, and the error is as for Play. It may also be ErrIncomplete.
func (p *Project) Render(ctx context.Context, path string, options RenderOptions) error {
	_, err := p.render(ctx, path, options)
	return err
}

// render is Render, and also returns the API requests that the runs made.
func (p *Project) render(ctx context.Context, path string, options RenderOptions) ([]preview.Request, error) {
	p, err := p.forPreview(options.PreviewOptions)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	stage, err := p.stage(path, options.PreviewOptions, nil)
	if err != nil {
		return nil, err
	}
	defer stage.Close()
	stage.namespace = cmp.Or(options.Namespace, "default")
	if err := p.furnish(ctx, stage, options); err != nil {
		return nil, err
	}
	err = stage.perform(ctx, options.Delete)
	return stage.Requests(), errors.Join(err, stage.Render(cmp.Or(options.Output, io.Discard)))
}

func (p *Project) definitions(jobs []reconcile.Job) []model.Manifest {
	var watched []schema.GroupKind
	for _, job := range jobs {
		watched = append(watched, job.GroupKind())
	}
	return p.Model.Definitions(watched)
}

// install gives a cluster in memory what a new one has, some API groups, and the project's CRDs.
func (p *Project) install(cluster *preview.Preview, apiGroups []string) error {
	for _, group := range apiGroups {
		if err := cluster.Server.AddGroup(group); err != nil {
			return err
		}
	}
	for _, name := range []string{"default", "kube-node-lease", "kube-public", "kube-system"} {
		if err := cluster.Server.AddNamespace(name); err != nil {
			return err
		}
	}
	for _, definition := range p.definitions(cluster.Jobs) {
		if err := cluster.Server.Seed(definition.Object, ""); err != nil {
			return fmt.Errorf("%s: %w", definition.Place, err)
		}
	}
	return nil
}

// furnish fills a cluster in memory with what is there before the first run.
func (p *Project) furnish(ctx context.Context, stage *stage, options RenderOptions) error {
	if err := p.install(stage.Preview, options.APIGroups); err != nil {
		return err
	}
	var existing []model.Manifest
	for _, path := range options.Existing {
		found, err := model.ReadManifests(p.Settings.Abs(path), path)
		if err != nil {
			return err
		}
		existing = append(existing, found...)
	}
	// What stands beside a resource in its file is there for it to read.
	resources := stage.manifests[:0:0]
	for _, manifest := range stage.manifests {
		if preview.JobOf(stage.Jobs, manifest.Object) == nil {
			existing = append(existing, manifest)
		} else {
			resources = append(resources, manifest)
		}
	}
	stage.manifests = resources
	slices.SortStableFunc(existing, definitionsFirst)
	for _, manifest := range existing {
		if err := stage.Give(ctx, stage.Subject(manifest, cmp.Or(resources[0].Object.String("metadata", "namespace"), stage.namespace))); err != nil {
			return err
		}
	}
	return nil
}

func definitionsFirst(a, b model.Manifest) int {
	switch {
	case a.IsDefinition() == b.IsDefinition():
		return 0
	case a.IsDefinition():
		return -1
	}
	return 1
}
