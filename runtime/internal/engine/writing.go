package engine

import (
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/internal/authorship"
)

// A writing lasts from a run's first write or program until the run and its
// background jobs have ended. No file that changes meanwhile counts as shipped.
type writing struct {
	authors *authorship.Files

	mu sync.Mutex
	// jobs counts those that have not ended. It is -1 once the run has ended too.
	jobs int
	end  func()
}

func (w *writing) begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.end == nil && w.jobs >= 0 {
		w.end = w.authors.BeginWriting()
	}
}

func (w *writing) join() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.jobs++
}

// leave is called by the run, and by each job that joined it.
func (w *writing) leave() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.jobs--; w.jobs < 0 && w.end != nil {
		w.end()
	}
}
