package limit

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// The process's memory budget is Go's memory limit, divided so:
//
//	1/2  the pool, for large runs, which take turns
//	1/8  the reserve, for small runs, which large ones cannot touch
//	1/6  the objects that the cache keeps
//
// The rest is for the project, for Go itself, and for garbage.
var budget struct {
	total int64 // math.MaxInt64 when Go has no limit
	runs  pool
	// cacheRoom is the cache's part, and cached what it uses of that.
	cacheRoom int
	cached    atomic.Int64
}

// assumedMemory is divided when Go has no memory limit.
const assumedMemory = 4 << 30

func init() { FitMemory() }

// FitMemory divides Go's memory limit among the runs and the cache, and lowers
// the limits on sizes that are at their defaults, so that one value and its
// copies fit. Call it after changing that limit, before any run starts.
func FitMemory() {
	budget.total = debug.SetMemoryLimit(-1)
	memory := int(min(budget.total, math.MaxInt))
	if budget.total == math.MaxInt64 {
		memory = min(assumedMemory, math.MaxInt)
	}
	for l, share := range map[*Limit]int{
		RunMemory: memory / 2, DataSize: memory / 8 * 3, RenderedBytes: memory / 16, ProgramOutput: memory / 16,
		SequenceLength: memory / 256, AliasNodes: memory / 256,
	} {
		if os.Getenv(l.Variable()) == "" {
			l.max = min(max(share, 1), l.Default)
		}
	}
	budget.runs.resize(max(memory/2, RunMemory.max), memory/8)
	budget.cacheRoom = memory / 6
}

// Cache reports whether the cache may keep data, and if so counts it until it
// has been collected. The larger data is, the more room it must leave, so that
// large objects cannot crowd out ordinary ones.
func Cache(data []byte) bool {
	const negligible, leaves = 2 << 10, 16
	size := int64(len(data))
	if size < negligible {
		return true
	}
	if budget.cached.Load()+leaves*size > int64(budget.cacheRoom) {
		return false
	}
	budget.cached.Add(size)
	runtime.AddCleanup(&data[0], func(size int64) { budget.cached.Add(-size) }, size)
	return true
}

// heap returns the heap in use, garbage included, and what the last collection found alive.
func heap() (inUse, live int64) {
	samples := [...]metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples[:])
	return int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())
}

// liveHeap collects the garbage, and returns what is left.
func liveHeap() int {
	runtime.GC()
	_, live := heap()
	return int(live)
}

// collectFor collects the garbage if that many more bytes would bring the heap
// near Go's limit, which Go lets it pass when runs make garbage faster than it can
// collect. It reports whether the live heap has nearly reached that limit.
func collectFor(bytes int) (full bool) {
	sixteenth := budget.total / 16
	inUse, live := heap()
	worthwhile := inUse+int64(bytes) > 11*sixteenth && inUse-live > sixteenth
	return worthwhile && int64(liveHeap()) > 14*sixteenth
}
