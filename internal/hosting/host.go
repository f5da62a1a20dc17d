// Package hosting is the runtime's side of package plugin: the Host that a run is set up with,
// and what the built-in plugins need of it and of the cluster beyond the public interfaces.
package hosting

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Host is the world outside one run: its cluster, clock and permissions.
// Plugins reach these only through it, so that `render` and `diff` can stand in
// for them. The zero value is the real machine, without a cluster.
type Host struct {
	Setup
	// OnIdle and OnWait are behind Idle and Wait.
	OnIdle, OnWait func() (resume func())
	// Secrets masks what this run must never show.
	Secrets redact.Secrets
	// Memory is what plugins remember during this run, under keys of their own types.
	Memory sync.Map
}

// Of returns the Host behind a plugin's scope.
func Of(scope interface{ Host() plugin.Host }) *Host { return scope.Host().(*Host) }

// Side returns h as it is for work outside the run's line of tasks, which holds no worker.
func (h *Host) Side() *Host {
	side := &Host{Setup: h.Setup}
	side.Secrets.Share(&h.Secrets)
	return side
}

// Setup is the part of a Host that may be copied.
type Setup struct {
	// Ansible is the release that the run follows.
	Ansible release.Version
	// Connect returns the run's cluster. It is called on each use.
	Connect func(ctx context.Context) (Cluster, error)
	// Resource is the resource being reconciled, or nil outside an operator.
	Resource *plugin.Ref
	// Admission is the API server's request that the run answers, or nil outside a webhook.
	Admission Admission
	// OnStatus, unless it is nil, is told what a task wants in the status of
	// Resource, whether or not that takes a write.
	OnStatus func(wanted *value.Map)
	// Env holds NAME=value settings that the operator would have in its image. The process's own beat them.
	Env []string
	// ProgramEnv returns NAME=value settings for programs that tasks start, such
	// as a KUBECONFIG through which ownership is applied.
	ProgramEnv func() ([]string, error)
	// Gate returns a *Withheld for an effect that the run must not have.
	Gate func(effect plugin.Effect, target string) error
	// PasswordFile, unless it is nil, returns what stands in for a file of the password lookup, or nil for the file itself.
	PasswordFile func(path string) *string
	// Answers, unless it is nil, is asked before Gate.
	Answers Answers
	// OnWrite is told before each effect that can change a file. The runtime sets it.
	OnWrite func()
	// OnReach is told before each program and each use of the network.
	OnReach func()
	// Scratch replaces the machine's folder for temporary files.
	Scratch string
	// WorkDir, if set, is the run's own folder, which is playbook_dir in place of the
	// project's. It does not exist until a task needs it. Permit makes it for a write there.
	WorkDir string
	// NoWait makes every sleep and wait end at once.
	NoWait bool
	// Clock and Entropy replace the time and crypto/rand.
	Clock   func() time.Time
	Entropy io.Reader
	// Settings holds Ansible's configuration under Ansible's names, such as
	// DEFAULT_JINJA2_NATIVE. The runtime fills it in.
	Settings *value.Map
	// Locate, unless it is nil, returns the file here that an absolute path means in the operator's image. The runtime sets it.
	Locate func(path string) string
	// Logger receives warnings.
	Logger *slog.Logger
}

// An Admission is a request to validate, mutate or convert an object. The runtime implements it.
type Admission interface {
	// Amend applies a JSON merge patch to the object, and reports whether that changes it.
	Amend(patch *value.Map) (changed bool, err error)
	// Warn adds a warning to the answer. It masks the message.
	Warn(message value.Value)
}

// Withheld is the error for an effect that the run must not have. A task that
// ends with it is skipped.
type Withheld struct {
	Effect plugin.Effect
	Target string
}

func (w *Withheld) Error() string { return "this run may not " + string(w.Effect) + ": " + w.Target }

// Permit must be called before each effect, and its error returned.
func (h *Host) Permit(effect plugin.Effect, target string) error {
	if h.Gate != nil {
		if err := h.Gate(effect, target); err != nil {
			return err
		}
	}
	if effect != plugin.UseNetwork && effect != CallPython {
		h.MayWrite()
	}
	if (effect == plugin.UseNetwork || effect == plugin.StartProgram) && h.OnReach != nil {
		h.OnReach()
	}
	if effect == plugin.WriteFile {
		return h.MakeWorkDir(target)
	}
	return nil
}

// MayWrite says that a file may be about to change. Permit calls it.
func (h *Host) MayWrite() {
	if h.OnWrite != nil {
		h.OnWrite()
	}
}

// MakeWorkDir makes WorkDir, if path is in it or beside it.
func (h *Host) MakeWorkDir(path string) error {
	if h.WorkDir == "" || !strings.HasPrefix(path+"/", filepath.Dir(h.WorkDir)+"/") {
		return nil
	}
	if err := os.MkdirAll(h.WorkDir, 0o700); err != nil {
		return fmt.Errorf("making the resource's folder: %w; mount an emptyDir at /tmp", err)
	}
	return nil
}

// ResourceRef implements plugin.Host.
func (h *Host) ResourceRef() *plugin.Ref { return h.Resource }

// AddSecret implements plugin.Host.
func (h *Host) AddSecret(secret string) { h.Secrets.Add(secret) }

// Hide implements plugin.Host.
func (h *Host) Hide(v value.Value) value.Value { return h.Secrets.Hide(v) }

// Cluster implements plugin.Host.
func (h *Host) Cluster(ctx context.Context) (plugin.Cluster, error) { return h.WholeCluster(ctx) }

// WholeCluster returns the run's cluster.
func (h *Host) WholeCluster(ctx context.Context) (Cluster, error) {
	if h.Connect == nil {
		return nil, errors.New("this run has no cluster")
	}
	return h.Connect(ctx)
}

// Now returns the run's time.
func (h *Host) Now() time.Time {
	if h.Clock == nil {
		return time.Now()
	}
	return h.Clock()
}

// Random returns the run's source of random bytes.
func (h *Host) Random() io.Reader {
	if h.Entropy == nil {
		return rand.Reader
	}
	return h.Entropy
}

// TempDir returns the run's folder for temporary files.
func (h *Host) TempDir() string { return cmp.Or(h.Scratch, os.TempDir()) }

// Log returns the run's logger.
func (h *Host) Log() *slog.Logger {
	if h.Logger == nil {
		return slog.New(slog.DiscardHandler)
	}
	return h.Logger
}

// Idle brackets long work that is done elsewhere, by a program or a server:
// defer host.Idle()(). Other runs may use the run's worker meanwhile.
func (h *Host) Idle() (resume func()) {
	if h.OnIdle == nil {
		return func() {}
	}
	return h.OnIdle()
}

// Wait is Idle for a time in which nothing is done for the run, so that nothing
// is left half done if the run is cancelled. A resource's deletion does that at once.
func (h *Host) Wait() (resume func()) {
	if h.OnWait == nil {
		return func() {}
	}
	return h.OnWait()
}

// Sleep is a Wait for d, or until ctx ends.
func (h *Host) Sleep(ctx context.Context, d time.Duration) error {
	if h.NoWait || d <= 0 {
		return context.Cause(ctx)
	}
	defer h.Wait()()
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
