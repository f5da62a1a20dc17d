package limit

import (
	"context"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// A Meter stops a run that fills the heap with values which each pass every
// other limit. Go cannot say which run holds memory, so the Meter counts what
// its run makes, and looks at the heap only for a run that makes much.
//
// The zero value is ready, and safe for concurrent use. A nil *Meter allows everything.
type Meter struct {
	made atomic.Int64

	mu sync.Mutex
	// base is the heap in use when the Meter first looked.
	base int64
}

// meterStride is how much a run makes between two looks at the heap.
const meterStride = 16 << 20

type meterKey struct{}

// Attach returns a context in which MeterOf finds m.
func (m *Meter) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// MeterOf returns the Meter of ctx's run, or nil.
func MeterOf(ctx context.Context) *Meter {
	m, _ := ctx.Value(meterKey{}).(*Meter)
	return m
}

// Add notes that the run has made a value of about that size. It fails when the
// heap has grown by RunMemory, or has nearly reached Go's memory limit.
func (m *Meter) Add(bytes int) error {
	if m == nil || bytes == 0 {
		return nil
	}
	made := m.made.Add(int64(bytes))
	if made/meterStride == (made-int64(bytes))/meterStride {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.check(made) == nil {
		return nil
	}
	runtime.GC() // it may all be garbage
	return m.check(made)
}

func (m *Meter) check(made int64) error {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(samples)
	heap, live, ceiling := int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64()), int64(samples[2].Value.Uint64())
	if m.base == 0 {
		m.base = max(live, 1)
	}
	// A run is not blamed for growth far beyond what it has made itself.
	const overhead = 8
	switch grown := min(heap-m.base, made*overhead); {
	case grown > int64(RunMemory.max):
		return &Error{Limit: RunMemory}
	case grown > meterStride && heap > ceiling/10*9:
		return &Error{Limit: RunMemory, ceiling: ceiling}
	}
	return nil
}
