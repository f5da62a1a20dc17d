package jinja

import (
	"cmp"
	"context"

	"github.com/playbook-operator/playbook-operator/runtime/limit"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Budget bounds the work of a render and of all those nested in it.
type Budget struct {
	ctx                    context.Context
	memory                 *limit.Meter
	steps, calls, includes int
}

// NewBudget returns a whole budget, which also ends with ctx. memory may be nil.
func NewBudget(ctx context.Context, memory *limit.Meter) Budget {
	return Budget{ctx: ctx, memory: memory}
}

// Step spends one step.
func (b *Budget) Step() error {
	// Values too small to be weighed are paid for by the steps that make them.
	const batch = 1 << 10
	if b.steps%batch == batch-1 {
		if err := b.memory.Add(batch * bytesPerStep / 4); err != nil {
			return err
		}
	}
	return b.spend(1)
}

func (b *Budget) spend(steps int) error {
	b.steps += steps
	if b.ctx.Err() != nil {
		return context.Cause(b.ctx)
	}
	return limit.TemplateSteps.Check(b.steps)
}

const bytesPerStep = 1 << 10

// Read pays for scanning values, and refuses one that must not be walked.
func (b *Budget) Read(values ...value.Value) error {
	for _, v := range values {
		bytes, err := value.Weigh(v)
		if err == nil && bytes >= bytesPerStep {
			err = b.spend(bytes / bytesPerStep)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Made is Read for a value that is new, and so takes memory too.
func (b *Budget) Made(v value.Value) error {
	if text, ok := value.AsString(v); ok {
		return cmp.Or(limit.RenderedBytes.Check(len(text)), b.take(len(text)))
	}
	bytes, err := value.Weigh(v)
	return cmp.Or(err, b.take(bytes))
}

// take pays for filling bytes of memory.
func (b *Budget) take(bytes int) error {
	if bytes < bytesPerStep {
		return nil
	}
	return cmp.Or(b.spend(bytes/bytesPerStep), b.memory.Add(bytes))
}

// made passes on the result of an operation, once it is paid for.
func (r *render) made(v value.Value, err error) (value.Value, error) {
	if err == nil {
		err = r.host.Budget().Made(v)
	}
	return v, err
}

// nest runs do one level deeper in the nesting that depth counts.
func (b *Budget) nest(depth *int, bound *limit.Limit, do func() error) error {
	if err := bound.Check(*depth + 1); err != nil {
		return err
	}
	if err := b.Step(); err != nil {
		return err
	}
	*depth++
	defer func() { *depth-- }()
	return do()
}
