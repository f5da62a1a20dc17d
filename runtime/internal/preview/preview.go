// Package preview runs a resource's playbook where it can do no harm: on a
// cluster in memory, or on a dry run of a live one. It serves render and diff.
//
// A run is package reconcile's, as in an operator. Only its environment differs: the API server
// (package standin), the cluster as plugins see it (cluster.go), and what the
// run may do outside the process (guard.go).
package preview

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/standin"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Options configure a Preview.
type Options struct {
	// Live is the cluster to make a dry run on. With nil, the cluster is in memory.
	Live *rest.Config
	// Seed, unless it is empty, fixes random values and the clock.
	Seed string
	// Allow lists those of Permissions that runs have.
	Allow []string
	// Env, unless it is nil, returns hosting.Setup.Env for a resource in a namespace.
	Env func(namespace string) []string
	// Notes receives warnings, and what was passed over or taken on trust.
	Notes io.Writer
	// Progress, unless it is nil, prints each task. Its Mask is filled in.
	Progress *display.Printer
}

// A Preview is a cluster, and the runs made on it. It must be closed.
type Preview struct {
	Options
	// Server holds what the runs have written.
	Server *standin.Server

	// client is Server's, and live that of the live cluster, or nil.
	client, live *kube.Client
	scratch      string
	clock        func() time.Time
	entropy      io.Reader
	// resources are those that have been run, in order.
	resources []placement

	mu sync.Mutex
	// secrets has those of each run.
	secrets []*redact.Secrets
	// origins has the most secret origin with which each text stood in a definition.
	origins map[string]trait.Origin
	// task is the one in progress, or zero.
	task     engine.Event
	noted    map[string]bool
	requests []Request
	// passedOver counts the tasks that did not run to their end.
	passedOver int
}

// seededTime is the time of every run that has a seed.
func seededTime() time.Time { return time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC) }

// New returns a preview on which nothing has been written.
func New(options Options) (*Preview, error) {
	if err := checkPermissions(options.Allow); err != nil {
		return nil, err
	}
	p := &Preview{Options: options, clock: time.Now, noted: map[string]bool{}}
	if options.Seed != "" {
		p.clock, p.entropy = seededTime, &sharedReader{source: rand.NewChaCha8(sha256.Sum256([]byte(options.Seed)))}
	}
	config, server := &rest.Config{Host: "https://kubernetes.invalid"}, standin.Options{Now: p.clock, Note: p.note}
	var err error
	if options.Live != nil {
		config = options.Live
		if server.Live, err = wire.New(config); err != nil {
			return nil, err
		}
		if p.live, err = kube.Connect(config, kube.Options{}); err != nil {
			return nil, err
		}
	}
	if p.scratch, err = os.MkdirTemp("", "playbook-operator-"); err != nil {
		return nil, fmt.Errorf("making a scratch folder: %w; set TMPDIR to a folder that can be written", err)
	}
	p.Server = standin.New(server)
	p.client = kube.StandIn(config, p.answer)
	return p, nil
}

// Close removes the scratch folder.
func (p *Preview) Close() {
	p.client.Close()
	if p.live != nil {
		p.live.Close()
		p.Server.Live.Close()
	}
	if err := os.RemoveAll(p.scratch); err != nil {
		p.note("left the scratch folder behind: %v", err)
	}
}

// A sharedReader lets async tasks draw from one source.
type sharedReader struct {
	mu     sync.Mutex
	source io.Reader
}

func (r *sharedReader) Read(into []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.source.Read(into)
}

// A Request is a use of the API, as RBAC sees it.
type Request struct {
	Group, Resource, Subresource, Verb string
	// At is the task that made it. It is zero for a run's own reads
	// and writes of the resource.
	At engine.Position
}

// Requests returns the distinct requests of all runs, in order. A write that
// would change nothing is not made, and an operator's cache also lists and watches.
func (p *Preview) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

func (p *Preview) record(kind *plugin.Kind, subresource string, verbs ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, verb := range verbs {
		if request := (Request{kind.Group, kind.Plural, subresource, verb, p.task.Position}); !slices.Contains(p.requests, request) {
			p.requests = append(p.requests, request)
		}
	}
}

func (p *Preview) answer(ctx context.Context, request wire.Request) (wire.Reply, error) {
	if route, ok := standin.RouteOf(request); ok {
		p.record(&plugin.Kind{Group: route.Group(), Plural: route.Resource}, route.Subresource, route.Verb)
	}
	return p.Server.Answer(ctx, request)
}

// note tells the author, once, of a way in which the preview differs from a real run.
// The caller masks any argument that is text from outside.
func (p *Preview) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.task.Position.File != "" {
		text = p.task.Position.String() + ": " + text
	}
	if !p.noted[text] {
		p.noted[text] = true
		_, _ = fmt.Fprintln(p.Notes, "[NOTE]:", text) // a broken pipe must not stop the run
	}
}
