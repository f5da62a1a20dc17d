package program

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

func hostFor(kind, name string) *hosting.Host {
	return &hosting.Host{Setup: hosting.Setup{Resource: &plugin.Ref{Kind: &plugin.Kind{Kind: kind}, Name: name}}}
}

// crowd runs a shell line for each of count resources of a kind, until the test
// ends. It returns a function that waits until so many of them have started.
func crowd(t *testing.T, kind string, count int, line string) (await func(started int)) {
	marks := t.TempDir()
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for i := range count {
		name := strconv.Itoa(i)
		running.Go(func() {
			_, _ = Run(t.Context(), hostFor(kind, name), inShell(": >"+filepath.Join(marks, name)+"; "+line))
		})
	}
	return func(started int) {
		t.Helper()
		eventually(t, fmt.Sprintf("%d programs have started", started), func() bool {
			entries, _ := os.ReadDir(marks)
			return len(entries) >= started
		})
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func runQuickly(t *testing.T, kind string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := Run(ctx, hostFor(kind, "quick"), inShell("true")); err != nil {
		t.Fatalf("a quick program of the kind %s: %v", kind, err)
	}
}

func useQueue(t *testing.T, q *queue) {
	usual := programs
	programs = q
	t.Cleanup(func() { programs = usual })
}

// wantQueue waits until so many programs wait and none may start, and compares those that run.
func wantQueue(t *testing.T, running, waiting int) {
	t.Helper()
	eventually(t, fmt.Sprintf("%d programs run and %d wait", running, waiting), func() bool {
		programs.mu.Lock()
		defer programs.mu.Unlock()
		return len(programs.running) == running && len(programs.waiting) == waiting && time.Since(programs.lastTurn) > 2*stuckAfter
	})
}

func TestSleepingProgramsHoldUpNoOther(t *testing.T) {
	crowd(t, "Slow", 40, "sleep 3600")(40)
	runQuickly(t, "Slow")
}

func TestAWorkingProgramShutsOutNoOther(t *testing.T) {
	useQueue(t, &queue{mostWorking: 1, mostAlive: 100})
	crowd(t, "Slow", 1, "while :; do :; done")(1)
	runQuickly(t, "Slow")
}

func TestAllProgramsAreBoundedYetEachKindHasATurn(t *testing.T) {
	useQueue(t, &queue{mostWorking: 2, mostAlive: 4})
	crowd(t, "Slow", 10, "sleep 3600")
	wantQueue(t, 4+sparePlaces, 6-sparePlaces)
	runQuickly(t, "Other")
}

func TestSleepingProgramsAreBoundedByTheirMemory(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("programs are measured through /proc")
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(32 << 20))
	useQueue(t, &queue{mostWorking: 1, mostAlive: 100})
	crowd(t, "Large", 6, "held=$(head -c 9000000 /dev/zero | tr '\\0' x); sleep 3600; :")
	wantQueue(t, 1+sparePlaces, 5-sparePlaces)
}

func TestTheKindWithTheFewestAtWorkGoesFirst(t *testing.T) {
	of := func(kind, name string) *ticket { return &ticket{owner: owner{kind: kind, name: name}} }
	q := &queue{running: []*ticket{of("A", "1")}, waiting: []*ticket{of("A", "1"), of("A", "2"), of("B", "1")}}
	for _, want := range []owner{{kind: "B", name: "1"}, {kind: "A", name: "2"}, {kind: "A", name: "1"}} {
		next := q.next(false)
		if next.owner != want {
			t.Fatalf("got %v, want %v", next.owner, want)
		}
		q.waiting = without(q.waiting, next)
	}
}
