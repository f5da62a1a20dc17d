package project

import (
	"cmp"
	"context"
	"io"

	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/variables"
	"github.com/playbook-operator/playbook-operator/runtime/internal/workspace"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// EvalOptions give a template its variables.
type EvalOptions struct {
	// ExtraVars are arguments of -e, as for Play. They beat Vars.
	ExtraVars []string
	Vars      *value.Map
	// Resource is the path of a resource's YAML. The template gets the variables
	// that a run of it would, by the project's watches.yaml, its CRD and its first play. Vars beat them.
	Resource string
	// AnsibleVersion is as for Play. It defaults to that of the Resource's watch.
	AnsibleVersion string
	// Warnings receives the warnings. nil discards them.
	Warnings io.Writer
}

// Eval evaluates a template as it would be in a task's argument.
func (p *Project) Eval(ctx context.Context, template string, options EvalOptions) (value.Value, error) {
	if options.Resource != "" {
		inImage, err := p.files.ForImage(workspace.PreviewOptions{Allow: []string{"programs"}})
		if err != nil {
			return nil, err
		}
		defer inImage.Close()
		p = &Project{inImage}
	}
	extra, err := p.files.ExtraVars(options.ExtraVars)
	version, versionErr := release.Parse(options.AnsibleVersion)
	if err = cmp.Or(versionErr, p.files.ConfigErr, err); err != nil {
		return nil, err
	}
	var given variables.Set
	var env []string
	book := &playbook.Playbook{}
	if options.Resource != "" {
		resource, err := p.files.ReadResource(options.Resource)
		if err != nil {
			return nil, err
		}
		watch, err := p.files.WatchOf(resource, "")
		if err != nil {
			return nil, err
		}
		if resource, book, err = p.files.AsRun(resource, watch); err != nil {
			return nil, err
		}
		given, env = variables.For(watch, resource, variables.Run{}), p.files.Environ(resource.String("metadata", "namespace"))
		if options.AnsibleVersion == "" {
			version = watch.Ansible
		}
	}
	extra = p.files.Loader.Combine(p.files.Loader.Combine(given.Extra, options.Vars), extra)
	host, disconnect := standaloneHost("", cmp.Or(options.Warnings, io.Discard))
	defer disconnect()
	host.Ansible, host.Env = version, env
	return p.files.Engine.EvalIn(ctx, book, template, engine.Options{Host: host, ExtraVars: extra, WeakVars: given.Weak})
}
