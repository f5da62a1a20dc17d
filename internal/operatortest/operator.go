// Package operatortest tests the playbook-operator binary from outside, as its
// users meet it, against the control plane of package controlplane.
//
// A Sandbox is one test's namespace, API group and project folder. An Operator
// is a running process, with its log. A Proxy stands between the two.
package operatortest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
)

var build = sync.OnceValues(func() (string, error) {
	root := controlplane.Root()
	// go test reuses a result unless a file that the test looked at has changed.
	for _, folder := range []string{"cmd", "internal", "modules", "runtime"} {
		if err := filepath.WalkDir(filepath.Join(root, folder), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	// Each test package keeps its own copy, which saves linking when nothing has changed.
	folder := filepath.Join(root, ".cache", filepath.Base(os.Args[0]))
	for name, flags := range map[string][]string{"playbook-operator": nil, "ansible-operator": {"-tags=slim"}} {
		output := []string{"-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(folder, name), "./cmd/playbook-operator"}
		command := exec.Command("go", slices.Concat([]string{"build"}, flags, output)...)
		command.Dir = root
		if complaint, err := command.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", name, err, complaint)
		}
	}
	return filepath.Join(folder, "playbook-operator"), nil
})

// Binary returns the path of playbook-operator, building it on first use.
// GOFLAGS=-race builds it with the race detector.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// PodBinary returns the path of ansible-operator, the slim build, which is beside Binary.
func PodBinary(t testing.TB) string {
	t.Helper()
	return filepath.Join(filepath.Dir(Binary(t)), "ansible-operator")
}

// An Operator is a process of `ansible-operator run`.
type Operator struct {
	t       testing.TB
	command *exec.Cmd
	exited  chan struct{}
	output  output
}

// Start runs the project in dir, with no listeners unless flags ask for them.
// Of this process's environment it gets only PATH, and then env. It is killed
// when the test ends; if the test has failed, its log is shown.
func Start(t testing.TB, dir string, env []string, flags ...string) *Operator {
	t.Helper()
	return start(t, nil, dir, env, flags)
}

// start passes the operator's command line to launcher, if there is one.
func start(t testing.TB, launcher []string, dir string, env, flags []string) *Operator {
	t.Helper()
	o := &Operator{t: t, exited: make(chan struct{})}
	argv := slices.Concat(launcher, []string{PodBinary(t), "run", "--metrics-bind-address=0", "--health-probe-bind-address=0"}, flags)
	o.command = exec.Command(argv[0], argv[1:]...)
	o.command.Dir = dir
	o.command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, env...)
	o.command.Stdout, o.command.Stderr = &o.output, &o.output
	if err := o.command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(o.exited)
		_ = o.command.Wait() // Wait reports the exit code
	}()
	t.Cleanup(func() {
		o.Kill()
		if strings.Contains(o.Output(), "WARNING: DATA RACE") {
			t.Error("the operator has a data race")
		}
		if log := o.Output(); t.Failed() {
			t.Logf("the operator's log ends:\n%s", log[max(0, len(log)-12_000):])
		}
	})
	return o
}

// PID returns the process's id.
func (o *Operator) PID() int { return o.command.Process.Pid }

// Signal sends a signal, unless the process has ended.
func (o *Operator) Signal(signal os.Signal) { _ = o.command.Process.Signal(signal) }

// Kill ends the process at once.
func (o *Operator) Kill() {
	o.Signal(os.Kill)
	<-o.exited
}

// Stop ends the process gracefully, and expects it to succeed.
func (o *Operator) Stop() {
	o.t.Helper()
	o.Signal(syscall.SIGTERM)
	if code := o.Wait(); code != 0 {
		o.t.Fatalf("the operator stopped with exit code %d", code)
	}
}

// Wait returns the exit code of a process that is expected to end.
func (o *Operator) Wait() int {
	o.t.Helper()
	Eventually(o.t, "the operator exits", o.hasExited)
	return o.command.ProcessState.ExitCode()
}

func (o *Operator) hasExited() bool {
	select {
	case <-o.exited:
		return true
	default:
		return false
	}
}

// Output returns all that the process has printed.
func (o *Operator) Output() string {
	o.output.mu.Lock()
	defer o.output.mu.Unlock()
	return string(o.output.text)
}

// An Entry is one line of the log.
type Entry map[string]any

// Text returns a field as text, and "" for one that is missing.
func (e Entry) Text(key string) string {
	if e[key] == nil {
		return ""
	}
	return fmt.Sprint(e[key])
}

// Logged returns the entries with the given message, whose fields have the
// values of the given key and value pairs.
func (o *Operator) Logged(message string, pairs ...string) []Entry {
	o.output.mu.Lock()
	defer o.output.mu.Unlock()
	var found []Entry
	for _, entry := range o.output.entries {
		matches := entry["msg"] == message
		for i := 0; matches && i < len(pairs); i += 2 {
			matches = entry.Text(pairs[i]) == pairs[i+1]
		}
		if matches {
			found = append(found, entry)
		}
	}
	return found
}

// Await returns the first entry that Logged finds, waiting for it if need be.
func (o *Operator) Await(message string, pairs ...string) Entry {
	o.t.Helper()
	return o.AwaitMany(1, message, pairs...)[0]
}

// AwaitMany waits until Logged finds at least count entries, and returns them.
func (o *Operator) AwaitMany(count int, message string, pairs ...string) []Entry {
	o.t.Helper()
	var found []Entry
	Eventually(o.t, fmt.Sprintf("the log has %d of %q %v", count, message, pairs), func() bool {
		exited := o.hasExited()
		if found = o.Logged(message, pairs...); len(found) < count && exited {
			o.t.Fatalf("the operator exited without logging %q %v", message, pairs)
		}
		return len(found) >= count
	})
	return found
}

// Causes lists why each run of the named resource started, separated by spaces.
func (o *Operator) Causes(name string) string {
	var causes []string
	for _, entry := range o.Logged("Run started", "name", name) {
		causes = append(causes, entry.Text("cause"))
	}
	return strings.Join(causes, " ")
}

type output struct {
	mu      sync.Mutex
	text    []byte
	parsed  int
	entries []Entry
}

func (o *output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, text...)
	for {
		line, _, whole := bytes.Cut(o.text[o.parsed:], []byte("\n"))
		if !whole {
			return len(text), nil
		}
		o.parsed += len(line) + 1
		var entry Entry
		if json.Unmarshal(line, &entry) == nil {
			o.entries = append(o.entries, entry)
		}
	}
}
