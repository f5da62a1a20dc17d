package workspace

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
)

// DiffOptions configure Diff.
type DiffOptions struct {
	PreviewOptions
	// Kubeconfig is a path, and Context one of its contexts. Empty means the usual.
	Kubeconfig, Context string
}

// Diff applies the file at path to a cluster and runs its resources, all as a dry
// run. It writes to Output a unified diff of what would change, and reports
// whether anything would. If a run fails, that is what it had changed by then.
func (p *Project) Diff(ctx context.Context, path string, options DiffOptions) (differs bool, err error) {
	config, namespace, err := kube.LoadContext(options.Kubeconfig, options.Context)
	if err != nil {
		return false, err
	}
	if p, err = p.forPreview(options.PreviewOptions); err != nil {
		return false, err
	}
	defer p.Close()
	stage, err := p.stage(path, options.PreviewOptions, config)
	if err != nil {
		return false, err
	}
	defer stage.Close()
	stage.namespace = cmp.Or(options.Namespace, namespace, "default")
	failure := stage.perform(ctx, options.Delete)
	differs, err = stage.Diff(cmp.Or(options.Output, io.Discard))
	return differs, errors.Join(failure, err)
}
