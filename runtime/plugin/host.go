package plugin

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Host is the world outside one run: its cluster, clock and permissions. Plugins reach
// these only through it, so that `render` and `diff` can stand in for them.
// The runtime implements it, and may add methods.
type Host interface {
	// Cluster returns the run's cluster.
	Cluster(ctx context.Context) (Cluster, error)
	// ResourceRef names the resource being reconciled. It is nil outside an operator.
	ResourceRef() *Ref

	// Permit must be called before each effect, and its error returned. In a preview, that skips the task.
	Permit(effect Effect, target string) error
	// Now, Random and TempDir give the run's time, its random bytes and its folder for temporary files.
	Now() time.Time
	Random() io.Reader
	TempDir() string

	// Idle brackets long work that is done elsewhere, by a program or a server:
	// defer host.Idle()(). Other runs may use the run's worker meanwhile.
	Idle() (resume func())
	// Sleep gives the worker back for d, or until ctx ends. In a preview it returns at once.
	Sleep(ctx context.Context, d time.Duration) error

	// Log returns the run's logger.
	Log() *slog.Logger
	// AddSecret masks secret from now on, wherever a result, an error or the log quotes it.
	AddSecret(secret string)
	// Hide returns v as it may be shown, with asterisks for its secrets.
	Hide(v value.Value) value.Value
}

// An Effect is something that a plugin does outside the process and the cluster.
type Effect string

// The effects. The target is the command line, the URL or the path.
const (
	StartProgram Effect = "start a program"
	UseNetwork   Effect = "use the network"
	WriteFile    Effect = "write a file"
)
