package jinja

import (
	"fmt"
	"math"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An integerRange is Python's range. Its step is never zero.
type integerRange struct{ start, stop, step int }

func newRange(c *invocation) value.Value {
	r := &integerRange{stop: c.integer(0, 0), step: c.integer(2, 1)}
	if c.has(1) {
		r.start, r.stop = r.stop, c.integer(1, 0)
	}
	if r.step == 0 {
		return c.failf("the step must not be zero")
	}
	return r
}

// Len counts the numbers without making them.
func (r *integerRange) Len() int {
	low, high, stride := r.start, r.stop, uint(r.step)
	if r.step < 0 {
		low, high, stride = high, low, -stride
	}
	if low >= high {
		return 0
	}
	return int(min((uint(high-low)-1)/stride+1, math.MaxInt))
}

// Truth tells an empty range from others.
func (r *integerRange) Truth() bool { return r.Len() > 0 }

// Items implements value.Iterable.
func (r *integerRange) Items() ([]value.Value, error) {
	if err := limit.SequenceLength.Check(r.Len()); err != nil {
		return nil, err
	}
	items := make([]value.Value, r.Len())
	for i := range items {
		items[i] = r.start + i*r.step
	}
	return items, nil
}

// Contains answers `in` without making the numbers.
func (r *integerRange) Contains(item value.Value) (bool, error) {
	n, ok := value.AsInt(item)
	if f, isFloat := item.(float64); isFloat {
		n, ok = int(f), float64(int(f)) == f
	}
	index := (n - r.start) / r.step
	return ok && 0 <= index && index < r.Len() && r.start+index*r.step == n, value.Defined(item)
}

// Equal reports whether other is a range of the same numbers.
func (r *integerRange) Equal(other value.Value) bool {
	o, ok := other.(*integerRange)
	n := r.Len()
	return ok && n == o.Len() && (n < 1 || r.start == o.start) && (n < 2 || r.step == o.step)
}

// Attr implements py.HasAttrs.
func (r *integerRange) Attr(name string) (value.Value, bool) {
	return value.MapOf("start", r.start, "stop", r.stop, "step", r.step).Get(name)
}

// TypeName implements value.Object.
func (*integerRange) TypeName() string { return "range" }

// Repr implements value.Object.
func (r *integerRange) Repr() string {
	if r.step == 1 {
		return fmt.Sprintf("range(%d, %d)", r.start, r.stop)
	}
	return fmt.Sprintf("range(%d, %d, %d)", r.start, r.stop, r.step)
}
