// Package isolate runs a function in a short-lived copy of this process, under the limits.
//
// It is for libraries that can be neither cancelled nor bounded. A chart's template
// may loop for ever, or overflow the stack, which no recover catches; and kustomize
// keeps a schema in global variables, which all runs would share.
package isolate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/version"
)

// A Job is a function whose input and output pass through JSON. It can start no
// program by name, and http.DefaultTransport refuses it.
type Job[In, Out any] struct {
	// Name is what ps shows.
	Name string
}

type request[In any] struct {
	Input In
	// Memory and Output are in bytes.
	Memory, Output, Seconds int
}

type response[Out any] struct {
	Output Out
	Error  string
}

// The exit codes of a job that has passed a limit.
const (
	pastMemory = 10 + iota
	pastSeconds
	pastOutput
)

var limitOf = map[int]*limit.Limit{pastMemory: limit.RunMemory, pastSeconds: limit.RenderSeconds, pastOutput: limit.RenderedBytes}

// usualMemory is enough for most jobs. Several of that size fit in a small operator at once.
const usualMemory = 32 << 20

// Run returns what the job makes of input, and what it logged. The job's memory counts in
// the run's, so one that outgrows the usual starts again when there is room for all that a run may have.
func (j Job[In, Out]) Run(ctx context.Context, input In) (output Out, logged string, err error) {
	most := limit.RunMemory.Max()
	output, logged, err = j.attempt(ctx, input, min(usualMemory, most))
	if past, ok := errors.AsType[*limit.Error](err); ok && past.Limit == limit.RunMemory && most > usualMemory {
		return j.attempt(ctx, input, most)
	}
	return output, logged, err
}

func (j Job[In, Out]) attempt(ctx context.Context, input In, memory int) (output Out, logged string, err error) {
	share := limit.ShareOf(ctx)
	if err := share.Reserve(ctx, memory); err != nil {
		return output, "", err
	}
	defer share.Trim()
	sent, err := json.Marshal(request[In]{input, memory, limit.RenderedBytes.Max(), limit.RenderSeconds.Max()})
	if err != nil {
		return output, "", err
	}
	self, err := executable()
	if err != nil {
		return output, "", err
	}
	var stdout bytes.Buffer
	var stderr head
	cmd := exec.CommandContext(ctx, self)
	cmd.Args = []string{j.Name}
	cmd.Env = append(os.Environ(), "PATH=", "GOMAXPROCS=2") // one works while the other watches
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(sent), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return output, "", cmp.Or(context.Cause(ctx), explain(err, string(stderr)))
	}
	var answer response[Out]
	if err := cmp.Or(share.Add(ctx, 2*stdout.Len()), json.Unmarshal(stdout.Bytes(), &answer)); err != nil {
		return output, "", err
	}
	if answer.Error != "" {
		return output, string(stderr), errors.New(answer.Error)
	}
	return answer.Output, string(stderr), nil
}

// executable returns the program that serves jobs. For this one, it prefers the
// name that still works after the program's file has been replaced.
func executable() (string, error) {
	switch {
	case version.Slim:
		return fullProgram()
	case runtime.GOOS == "linux":
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

func fullProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	full := filepath.Join(filepath.Dir(self), "playbook-operator")
	if _, err := exec.LookPath(full); err != nil || full == self {
		return "", fmt.Errorf("rendering needs the full program as %s; copy it into the image, beside %s", full, filepath.Base(self))
	}
	return full, nil
}

// explain says why a job ended without an answer.
func explain(err error, stderr string) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	switch {
	case !ok:
		return err
	case limitOf[exit.ExitCode()] != nil:
		return &limit.Error{Limit: limitOf[exit.ExitCode()]}
	case strings.Contains(stderr, "out of memory"), strings.Contains(stderr, "stack overflow"):
		return &limit.Error{Limit: limit.RunMemory}
	}
	complaint, _, _ := strings.Cut(stderr, "\n\ngoroutine ")
	return fmt.Errorf("%w: %s", err, strings.TrimSpace(complaint))
}

// A head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	const longest = 64 << 10
	*h = append(*h, p[:min(len(p), longest-len(*h))]...)
	return len(p), nil
}
