package runlog

import (
	"hash/maphash"
	"log/slog"
	"slices"
	"sync"
)

// mostWarnings bounds what is remembered of one run. Further warnings are always logged.
const mostWarnings = 256

var warningSeed = maphash.MakeSeed()

// Warnings remembers those of a resource's last run, so that one which recurs is
// logged only when it first appears, and again if it returns after a run without it.
// A nil *Warnings remembers nothing.
type Warnings struct {
	mu            sync.Mutex
	last, current []uint64
}

// isNew notes a record, and reports whether it is to be logged.
func (w *Warnings) isNew(record slog.Record) bool {
	if w == nil || record.Level != slog.LevelWarn {
		return true
	}
	text := record.Message
	for attr := range record.Attrs {
		text += "\x00" + attr.String()
	}
	key := maphash.String(warningSeed, text)
	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.Contains(w.current, key) {
		return false
	}
	if len(w.current) < mostWarnings {
		w.current = append(w.current, key)
	}
	return !slices.Contains(w.last, key)
}

func (w *Warnings) nextRun() {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.last, w.current = w.current, nil
	}
}
