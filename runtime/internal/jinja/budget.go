package jinja

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Budget bounds the work of a render and of all those nested in it.
type Budget struct {
	ctx                    context.Context
	memory                 *limit.Share
	steps, calls, includes int
}

// NewBudget returns a whole budget, which also ends with ctx. What it makes
// counts against the run's share of memory.
func NewBudget(ctx context.Context) Budget {
	return Budget{ctx: ctx, memory: limit.ShareOf(ctx)}
}

// Tally starts a stretch of the render that may leave garbage.
func (b *Budget) Tally() limit.Tally { return b.memory.Tally() }

// Expect waits until there is room for an operation that may take that many bytes.
func (b *Budget) Expect(bytes int) error { return b.memory.Reserve(b.ctx, bytes) }

// ExpectPieces is Expect for parsing or splitting text, at so many bytes a piece.
func (b *Budget) ExpectPieces(text string, each int) error {
	if len(text) < 4*bytesPerStep {
		return nil
	}
	pieces := 0
	for _, mark := range [...]string{",", ":", "\n", "[", "{", "- "} {
		pieces += strings.Count(text, mark)
	}
	return b.Expect(min(pieces*each, limit.DataSize.Max()) + len(text))
}

// PieceSize is about what a piece of a text takes, once it is a value.
const PieceSize = 64

// Hold counts memory that no step has paid for.
func (b *Budget) Hold(bytes int) error { return b.memory.Add(b.ctx, bytes) }

// Step spends one step.
func (b *Budget) Step() error {
	// Values too small to be weighed are paid for by the steps that make them.
	const batch, bytesEach = 1 << 6, 1 << 7
	if b.steps%batch == batch-1 {
		if err := b.Hold(batch * bytesEach); err != nil {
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

// Read pays for scanning values, and refuses one that must not be walked. What
// reads a value often copies it, so it waits for room to.
func (b *Budget) Read(values ...value.Value) error {
	for _, v := range values {
		bytes, err := deep.Weigh(v)
		if err == nil && bytes >= bytesPerStep {
			err = cmp.Or(b.spend(bytes/bytesPerStep), b.Expect(2*bytes))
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
		return cmp.Or(limit.RenderedBytes.Check(len(text)), b.take(deep.Footprint(math.MaxInt, v)))
	}
	bytes, err := deep.Weigh(v)
	if _, isRange := v.(*integerRange); isRange { // its numbers are not made yet
		return b.spend(bytes / bytesPerStep)
	}
	return cmp.Or(err, b.take(bytes))
}

// take pays for filling bytes of memory.
func (b *Budget) take(bytes int) error {
	if bytes < bytesPerStep {
		return b.Hold(bytes)
	}
	return cmp.Or(b.spend(bytes/bytesPerStep), b.Hold(bytes))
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

// repeatedSize returns the size of a * b, where that repeats a text or a list
// within the limits, and otherwise 0.
func repeatedSize(a, b value.Value) int {
	if _, isCount := a.(int); isCount {
		a, b = b, a
	}
	times, _ := b.(int)
	bound, each := limit.RenderedBytes, 1
	text, _ := value.AsString(a)
	length := len(text)
	if list, ok := a.(*value.List); ok {
		bound, each, length = limit.SequenceLength, slotSize, list.Len()
	}
	if length == 0 || times > bound.Max()/length {
		return 0
	}
	return times * length * each
}

// slotSize is what an item takes in its list.
const slotSize = 16

// A loopAccount keeps a loop's garbage out of its run's count, so that a loop is
// as large as what it keeps, however much it copies on the way.
type loopAccount struct {
	budget *Budget
	tally  limit.Tally
	// printed is the length of the output that has been paid for.
	printed int
}

// endPass pays for what a pass has printed. Once the passes have made much, it
// takes off all that the template's variables no longer reach.
func (a *loopAccount) endPass(l *loop) error {
	printed := l.frame.out.text.Len()
	if printed-a.printed >= bytesPerStep {
		if err := a.budget.Hold(2 * (printed - a.printed)); err != nil { // a buffer has room to spare
			return err
		}
		a.printed = printed
	}
	if !a.tally.Due() {
		return nil
	}
	reachable := []value.Value{l.frame.assigned, l.last}
	for f := l.frame; f != nil; f = f.parent {
		reachable = append(reachable, f.slots...)
	}
	a.tally.Keep(deep.Footprint(a.tally.Made(), reachable...) + 2*printed + cap(l.accepted)*slotSize)
	return nil
}
