package reconcile

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/status"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/variables"
	"github.com/playbook-operator/playbook-operator/runtime/internal/workdir"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// HighestVerbosity is Ansible's.
const HighestVerbosity = 7

var errTimeout = errors.New("the watch's timeout has passed")

// play runs a playbook for the resource, and notes its outcome in the result.
func (r *run) play(ctx context.Context, book *playbook.Playbook, verbosity *int) {
	announce := sync.OnceFunc(func() { r.reportProgress(ctx) })
	if r.newGeneration && r.env.WhenSlow != nil {
		defer r.env.WhenSlow(announce)()
	}
	tasks := &currentTask{next: r.env.Observer}
	session := r.connect(tasks.name, announce)
	defer func() { r.result.Record = session.Close() }()

	if book.IsRole {
		r.env.Host.WorkDir = workDirOf(r.resource.Owner, r.env.Host.Scratch)
	}
	options := r.Play
	options.Host, options.Observer, options.Excuse, options.CleanupTime = r.env.Host, tasks.observe, r.env.Excuse, r.env.CleanupTime
	options.Host.Ansible = r.Ansible
	vars := r.variables()
	options.ExtraVars, options.WeakVars, options.Advise = vars.Extra, vars.Weak, vars.Advise
	if options.Brief = r.env.Brief && verbosity == nil; verbosity != nil {
		options.Verbosity = *verbosity
	}
	limited := ctx
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, r.Timeout, errTimeout)
		defer cancel()
	}
	outcome := r.Engine.Run(limited, book, options)

	if r.result.Background = outcome.Background; outcome.Background != nil {
		release := session.Hold()
		go func() {
			defer release()
			<-outcome.Background
		}()
	}
	r.result.Outcome, r.result.Recap, r.partial = Succeeded, &outcome.Recap, outcome.Partial
	r.result.Hosts = outcome.Hosts
	switch requeue := outcome.Requeue; {
	case len(outcome.Failures) > 0:
		r.addFailures(r.blameTimeout(outcome.Failures)...)
	case requeue != nil && requeue.Reason != "":
		r.result.Outcome, r.waitingFor, r.result.Message = Waiting, requeue.Reason, status.Message(requeue.Message)
	case requeue != nil:
		r.result.Outcome, r.result.After = Requeued, requeue.After
	}
}

// workDirOf names a resource's folder by its UID too, so that a successor of the same name starts afresh.
func workDirOf(resource kube.Owner, scratch string) string {
	ref := resource.Ref
	return workdir.For(scratch, ref.Kind.APIVersion(), ref.Kind.Kind, ref.Namespace, ref.Name, resource.UID)
}

// Forget removes what the runs of a resource that is gone have left on disk.
func Forget(resource kube.Owner) error { return workdir.Remove(workDirOf(resource, "")) }

// connect gives the host its cluster.
func (r *run) connect(task func() string, announce func()) *kube.Session {
	host := r.env.Host
	options := kube.SessionOptions{
		Secrets:     &host.Secrets,
		Entropy:     host.Entropy,
		Idle:        host.OnIdle,
		Wait:        host.OnWait,
		Task:        task,
		Owner:       &r.resource.Owner,
		OwnerLock:   &r.resource.writing,
		InjectOwner: r.InjectOwnerRef,
		Blacklist:   r.Blacklist,
		Unprompted:  r.event.Cause&^(Periodic|Resume) == 0,
	}
	if r.Prune && r.event.Cause != Delete {
		options.BeforeCreate = r.beforeCreate()
	}
	if r.WatchReads {
		options.OnStale = r.env.OnStale
	}
	if r.style.Load().AwaitsFirstReport(r.object.Map("status")) {
		options.OnObserve = func(query plugin.Query) {
			if query.Kind.Kind == r.Served.Kind && query.Kind.Group == r.Served.Group {
				announce() // the playbook must not find its resource without a status
			}
		}
	}
	session := r.env.Client.Session(options)
	cluster := r.env.clusterOf(session)
	host.Resource, host.Connect = &r.resource.Ref, func(context.Context) (hosting.Cluster, error) { return cluster, nil }
	host.OnStatus, host.OnReach = r.claims.note, session.Prompt
	if host.ProgramEnv == nil {
		host.ProgramEnv = session.ProgramEnv
	}
	return session
}

// currentTask lets the record name tasks, also for requests that programs make.
type currentTask struct {
	next    engine.Observer
	started atomic.Pointer[string]
}

func (c *currentTask) observe(event engine.Event) {
	if event.Kind == engine.TaskStart {
		c.started.Store(new(event.Position.File + ":" + strconv.Itoa(event.Position.Line) + ": " + event.Name))
	}
	if c.next != nil {
		c.next(event)
	}
}

func (c *currentTask) name() string {
	if name := c.started.Load(); name != nil {
		return *name
	}
	return ""
}

// blameTimeout rewords the failures of the tasks that the timeout interrupted.
func (r *run) blameTimeout(failures []*engine.Failure) []*engine.Failure {
	for _, failure := range failures {
		if errors.Is(failure.Err, errTimeout) {
			failure.Message = fmt.Sprintf("the run timed out after %s in task '%s' (%s:%d); if it needs longer, raise the watch's timeout",
				r.Timeout, failure.Task, failure.File, failure.Line)
		}
	}
	return failures
}

// verbosity returns the resource's own, or nil.
func (r *run) verbosity() *int {
	text := annotation(r.object, verbosityAnnotation)
	if text == "" {
		return nil
	}
	verbosity, err := strconv.Atoi(text)
	if err != nil {
		r.env.Host.Log().Warn("The verbosity annotation is ignored; make it a whole number from 0 to 7", "annotation", verbosityAnnotation)
		return nil
	}
	return new(min(max(verbosity, 0), HighestVerbosity))
}

func (r *run) variables() variables.Set {
	vars := variables.For(r.Watch, withoutStored(r.whileRunning()),
		variables.Run{Event: r.eventVariable(), Finalizing: r.event.Cause == Delete, Given: r.Play.ExtraVars})
	if len(vars.Refused) > 0 {
		r.env.Host.Log().Warn("Spec fields that would steer the operator are not made variables", "fields", strings.Join(vars.Refused, ", "))
	}
	return vars
}

// eventVariable returns ansible_operator_event.
func (r *run) eventVariable() *value.Map {
	event := value.MapOf("cause", r.event.Cause.String())
	if trigger := r.event.Trigger; trigger != nil {
		ref := trigger.Object
		event.Set("object", variables.AsData(value.MapOf("apiVersion", ref.Kind.APIVersion(), "kind", ref.Kind.Kind, "namespace", ref.Namespace, "name", ref.Name)))
	}
	if r.tracked != nil {
		event.Set("old", nil)
		if r.tracked.Old != nil {
			event.Set("old", r.tracked.Old)
		}
		event.Set("new", r.tracked.New)
		event.Set("diff", value.NewList(r.tracked.Diff...))
	}
	return event
}
