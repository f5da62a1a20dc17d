// Package reconcile owns a run: one attempt to bring one resource into line.
//
// Reconciler.Run reads the resource, decides whether anything calls for a run,
// keeps the finalizer, plays the playbook, and writes the status. It knows nothing
// of queues and timers: its caller says what has happened, and the Result says
// when to come back. An operator and a preview differ only in their Environment.
//
//	run.go       the steps of a run
//	need.go      whether a run is needed, and what its cause is
//	play.go      the playbook's variables, cluster and timeout
//	control.go   suspending a resource, and asking for a run
//	prune.go     deleting the children that a run no longer wants
//	made.go      knowing which children a resource has made
//	ready.go     whether the children are ready
//	report.go    the one writer of the status
//	stored.go    what a resource remembers between operators
//	resource.go  how the resource itself is read and written
package reconcile

import (
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/status"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A Job is a watch with all that it takes to run it.
type Job struct {
	*watches.Watch
	// Main runs while the resource lives, and Cleanup, if any, as its finalizer.
	Main, Cleanup *playbook.Playbook
	// Answers has the playbook of each of the watch's Webhooks.
	Answers map[*watches.Target]*playbook.Playbook
	Engine  *engine.Engine
	// Play holds what every run starts from: tags, extra vars and verbosity.
	Play           engine.Options
	InjectOwnerRef bool
}

// A Reconciler runs the resources of one Job. It is safe for concurrent use, but
// each resource must have one run at a time.
type Reconciler struct {
	Job
	// Served is the watched kind as the cluster serves it.
	Served     *plugin.Kind
	style      atomic.Pointer[status.Style]
	usualKinds usualKinds
}

// New returns a reconciler that knows no schema yet.
func New(job Job, served *plugin.Kind) *Reconciler {
	r := &Reconciler{Job: job, Served: served}
	r.SetSchema(nil)
	return r
}

// SetSchema tells which fields are passwords, and which the server prunes. It
// returns the status fields that the watch asks for and can therefore not have.
func (r *Reconciler) SetSchema(schema *openapi.Schema) (pruned []string) {
	style := &status.Style{Conditions: r.ManageStatus, Ready: r.ReadyStatus, Schema: schema}
	if r.IsBuiltIn() && !r.hasStatusSubresource() {
		style = &status.Style{} // as for a Secret, which has no status
	}
	r.style.Store(style)
	return style.Pruned()
}

// IsBuiltIn reports whether the kind is one of Kubernetes' own, which have no CRD.
func (r *Reconciler) IsBuiltIn() bool { return scheme.Scheme.Recognizes(r.GroupVersionKind) }

func (r *Reconciler) hasStatusSubresource() bool {
	return slices.Contains(r.Served.Subresources, "status")
}

// A Request asks for a run of one resource.
type Request struct {
	Resource kube.Owner
	Event    Event
	// State is that of the resource's last Result, or zero.
	State State
	// Force runs the playbook even after a permanent failure.
	Force bool
}

// An Environment is the world around one run. Only Client and Host are required.
type Environment struct {
	Client *kube.Client
	// Census is shared by the runs of a kind, from when its resources have been listed.
	Census *kube.Census
	// Host serves this run alone. The run gives it its resource and its cluster
	// and, unless it has one, a ProgramEnv.
	Host *hosting.Host
	// Cluster returns what plugins see in place of the run's session.
	Cluster func(*kube.Session) hosting.Cluster
	// Observer, Brief and Excuse are the engine's. A resource with a verbosity of its own is never brief.
	Observer engine.Observer
	Brief    bool
	Excuse   func() bool
	// CleanupTime is how long always sections may go on after a cancellation or a timeout.
	CleanupTime time.Duration

	// OnStart is called once the run has proved to be needed.
	OnStart func(Start)
	// WhenSlow calls announce if the run lasts long enough to say that it is in
	// progress. stop must wait for a call that is under way.
	WhenSlow func(announce func()) (stop func())
	// OnStale hears, under watchReads, of changes to what the run read. It is
	// called until the Queries of the Result's Record are closed.
	OnStale func(kube.StaleRead)
}

func (e *Environment) clusterOf(session *kube.Session) hosting.Cluster {
	if e.Cluster == nil {
		return session
	}
	return e.Cluster(session)
}

// A Start describes a run that is about to play.
type Start struct {
	Event
	Generation int
	// Verbosity is the resource's own, or nil.
	Verbosity *int
}

// An Outcome is how a run ended.
type Outcome int

// The outcomes.
const (
	// Skipped says that nothing called for a run, or that the resource is gone.
	Skipped Outcome = iota
	Succeeded
	// Requeued says that the playbook ended early, and asked for another run.
	Requeued
	// Waiting is Requeued with a Message of what for, and with no time to come back.
	Waiting
	Failed
	// Abandoned says that the run's context ended first. Nothing has been reported.
	Abandoned
)

// A Result is what came of a Request.
type Result struct {
	Outcome Outcome
	// Cause is the Request's, corrected by what the resource shows.
	Cause Cause
	// Recap and Record are nil unless a playbook ran. The caller must close the
	// record's Queries, at the latest after the resource's next run.
	Recap  *engine.Recap
	Record *kube.Record
	// Hosts are Recap's counts, host by host.
	Hosts []engine.HostRecap
	// Background is closed when the jobs that outlive the run have ended, or is nil.
	Background <-chan struct{}

	// Failures are masked, and Message joins them as the status does. One that
	// is no task's has no position.
	Failures []*engine.Failure
	Message  string
	// Pruned are the children that were deleted. NotPruned says why others that the
	// run did not use were left, or is "".
	Pruned    []plugin.Ref
	NotPruned string
	// Unwatched says that readiness depends on a child whose changes are not reported.
	Unwatched bool
	// News says that the run failed in a new way, or is the first to succeed after a failure.
	News bool
	// Err says that the resource could not be read, or its status not written,
	// whatever the Outcome. It is masked.
	Err error

	// After is when to come back: the period after a success, or the delay that the
	// playbook asked for. Zero is never.
	After time.Duration
	State State
}

// Permanent reports whether the run failed in a way that trying again cannot mend.
func (r *Result) Permanent() bool {
	return slices.ContainsFunc(r.Failures, func(f *engine.Failure) bool { return f.Permanent })
}

// State is what one run of a resource hands to the next. A new process recovers
// it from the resource.
type State struct {
	// fingerprint and generation are those of the object that the last run saw.
	fingerprint string
	generation  int
	// failure is a digest of the last run's Message, or "".
	failure string
	// permanentFor is the fingerprint that must not be tried again, or "".
	permanentFor string
	// lastHandled is the record of trackChanges.
	lastHandled string
	// verbosity is the annotation as the last run saw it.
	verbosity string
	suspended bool
	// awaited is nil unless readiness follows the children, and made is nil without prune.
	awaited *awaited
	made    *made
}

// Keeping returns the state to go on from when a run that began with s does not
// count. What it saw has not been handled, but what it made is there.
func (s State) Keeping(abandoned State) State {
	s.made, s.awaited = abandoned.made, nil
	if s.fingerprint != "" && s.fingerprint != abandoned.fingerprint {
		// An edit is half applied, so going back to what s saw needs a run too.
		s.fingerprint, s.permanentFor = "interrupted", ""
	}
	return s
}
