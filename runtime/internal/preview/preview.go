// Package preview runs an operator one run at a time, on a cluster in memory, on a
// dry run of a live one, or on a test's cluster. It serves render, diff and test.
//
// A run is package reconcile's, as in an operator. Only its environment differs: the API server
// (package standin), the cluster as plugins see it (cluster.go), and what the
// run may do outside the process (guard.go, answers.go).
//
//	apply.go, webhooks.go  what an author does to the cluster, and its admission
//	rest.go                which resource runs next, until none is due
//	run.go                 one run
//	objects.go             the objects that have been written, and by which task
//	controllers.go         what Kubernetes' own controllers would do meanwhile
//	clock.go               time and random values
//	render.go, diff.go     the output
package preview

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/standin"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Options configure a Preview.
type Options struct {
	Jobs []reconcile.Job
	// Live is the cluster to make a dry run on. With nil, the cluster is in memory.
	Live *rest.Config
	// Test leaves less to guesswork: a wait that is not met fails, garbage is collected, and
	// only Advance and MakeReady move things on between runs. Writes to Live are then real.
	Test bool
	// Seed, unless it is empty, fixes random values and the clock.
	Seed string
	// Allow lists those of Permissions that runs have.
	Allow []string
	// Env, unless it is nil, returns hosting.Setup.Env for a resource in a namespace.
	Env func(namespace string) []string
	// Notes receives warnings, and what was passed over or taken on trust.
	Notes io.Writer
	// Color says that diffs may have colours.
	Color bool
	// Progress, unless it is nil, prints each task. Its Mask is filled in.
	Progress *display.Printer
}

// A Preview is a cluster, and the runs made on it. It must be closed.
type Preview struct {
	Options
	// Server holds what the runs have written.
	Server *standin.Server

	directory
	// client is Server's, and live that of the live cluster, or nil.
	client, live *kube.Client
	scratch      string
	// hasNodes says that a test's live cluster runs workloads by itself.
	hasNodes bool
	// Answers are what a test's tasks get from outside. The last that fits is used.
	Answers []*Answer
	// Reached has the tasks that were not skipped.
	Reached map[engine.Position]bool
	// Runs counts those of resources and of webhooks.
	Runs int

	reconcilers map[*reconcile.Job]*reconcile.Reconciler
	schemas     map[*plugin.Kind]*openapi.Schema

	mu sync.Mutex
	// secrets has those of each run.
	secrets []*redact.Secrets
	// origins has the most secret origin with which each text stood in a definition.
	origins map[string]trait.Origin
	current progress
	// resources are those that the operator knows of, and objects all that have been written, in order.
	resources []*resource
	objects   []*Object
	byID      map[ownership.ID]*Object
	// changes counts the writes that changed something, and deletions those since garbage was collected.
	changes, deletions int
	// elapsed is how far the clock has been advanced.
	elapsed time.Duration
	streams map[string]io.Reader
	// passwords has the content of each password file that may not be written.
	passwords map[string]*string
	noted     map[string]bool
	requests  []Request
	// omissions and warnings are kept until they are taken.
	omissions []Omission
	warnings  []string
}

// progress is what is being done at the moment. It is zero between runs.
type progress struct {
	// resource is nil for a webhook.
	resource *resource
	task     engine.Event
	// decided says that the task has read an object whose status will not change.
	decided bool
	// question is the task's last one to a test that had no answer.
	question string
}

func (p *Preview) inProgress() progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current
}

// enter makes next the present, until leave is called.
func (p *Preview) enter(next progress) (leave func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	outer := p.current
	p.current = next
	return func() { p.enter(outer) }
}

// isReal reports whether writes reach the live cluster.
func (p *Preview) isReal() bool { return p.Test && p.Live != nil }

// New returns a preview on which nothing has been written.
func New(options Options) (*Preview, error) {
	if err := checkPermissions(options.Allow); err != nil {
		return nil, err
	}
	p := &Preview{
		Options: options, Reached: map[engine.Position]bool{}, noted: map[string]bool{}, streams: map[string]io.Reader{}, passwords: map[string]*string{},
		byID: map[ownership.ID]*Object{}, reconcilers: map[*reconcile.Job]*reconcile.Reconciler{}, schemas: map[*plugin.Kind]*openapi.Schema{},
	}
	config, server := &rest.Config{Host: "https://kubernetes.invalid"}, standin.Options{Now: p.now, Holds: p.holds, Note: p.note}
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
	p.client, p.directory = kube.StandIn(config, p.answer), p.Server
	if p.isReal() {
		p.directory = p.client.Session(kube.SessionOptions{}) // which holds nothing that needs closing
	}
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
		if request := (Request{kind.Group, kind.Plural, subresource, verb, p.current.task.Position}); !slices.Contains(p.requests, request) {
			p.requests = append(p.requests, request)
		}
	}
}

// answer takes every request of the runs, and of their author.
func (p *Preview) answer(ctx context.Context, request wire.Request) (reply wire.Reply, err error) {
	route, isRouted := standin.RouteOf(request)
	if isRouted {
		p.record(&plugin.Kind{Group: route.Group(), Plural: route.Resource}, route.Subresource, route.Verb)
	}
	if request.Read = nil; p.isReal() {
		reply, err = p.Server.Live.Do(ctx, request)
	} else {
		reply, err = p.Server.Answer(ctx, request)
	}
	if isWrite := isRouted && route.Verb != "get" && route.Verb != "list"; isWrite && err == nil && !request.Query.Has("dryRun") {
		p.noteRequest(ctx, route, reply.Body)
	}
	return reply, err
}

// note tells the author, once, of a way in which the preview differs from a real run.
// The caller masks any argument that is text from outside.
func (p *Preview) note(format string, args ...any) {
	_, _ = fmt.Fprintln(notebook{p}, "[NOTE]:", p.placed(fmt.Sprintf(format, args...))) // a broken pipe must not stop the run
}

// A notebook passes each text to Notes once, though every run of a resource may write it.
type notebook struct{ *Preview }

func (n notebook) Write(text []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.noted[string(text)] {
		return len(text), nil
	}
	n.noted[string(text)] = true
	return n.Notes.Write(text)
}

// placed puts the position of the task in progress, if any, before text.
func (p *Preview) placed(text string) string {
	if at := p.inProgress().task.Position; at.File != "" {
		return at.String() + ": " + text
	}
	return text
}
