package preview

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// now is the time of runs, and of a cluster in memory. With a seed, only Advance moves it.
func (p *Preview) now() time.Time {
	start := time.Now()
	if p.Seed != "" {
		start = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return start.Add(p.elapsed)
}

// entropy gives each task of each resource its own stream of random bytes, which goes on
// from run to run. So a task's values do not change when another task is added or moved.
type entropy struct{ *Preview }

func (e entropy) Read(into []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	name := e.current.streamName()
	if e.streams[name] == nil {
		e.streams[name] = rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%q %s", e.Seed, name)))
	}
	return e.streams[name].Read(into)
}

// streamName knows a task by its name, or else by all that it says. Its line would not last.
func (p progress) streamName() (name string) {
	if p.resource != nil {
		name = p.resource.ref.String()
	}
	switch task := p.task.Task; {
	case task == nil:
		return name
	case task.Name != nil:
		return fmt.Sprintf("%s %q %q %s", name, p.task.Role, task.Action, value.Repr(task.Name))
	default:
		return fmt.Sprintf("%s %q %s", name, p.task.Role, value.Repr(task.Raw))
	}
}
