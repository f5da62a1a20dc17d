package project

import (
	"cmp"
	"context"
	"io"

	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// EvalOptions give a template its variables.
type EvalOptions struct {
	// ExtraVars are arguments of -e, as for Play. They beat Vars.
	ExtraVars []string
	Vars      *value.Map
	// Warnings receives the warnings. nil discards them.
	Warnings io.Writer
}

// Eval evaluates a template as it would be in a task's argument.
func (p *Project) Eval(ctx context.Context, template string, options EvalOptions) (value.Value, error) {
	extra, err := p.extraVars(options.ExtraVars)
	if err != nil {
		return nil, err
	}
	host, release := standaloneHost("", cmp.Or(options.Warnings, io.Discard))
	defer release()
	return p.engine.Eval(ctx, template, engine.Options{Host: host, ExtraVars: p.loader.Combine(options.Vars, extra)})
}
