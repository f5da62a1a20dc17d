package controller

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/changes"
	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/variables"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var errTimeout = errors.New("the watch's timeout has passed")

// play runs a playbook for the resource.
func (r *run) play(book *playbook.Playbook) ending {
	ctx := r.ctx
	if r.job.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.job.Timeout, errTimeout)
		defer cancel()
	}
	r.finalizing.Store(r.causes == causeDelete)
	options := r.Play
	tasks := &taskLog{run: r, results: r.settings.logResults}
	options.Host, options.Observer, options.Verbosity = &r.host, tasks.observe, r.settings.verbosity
	options.OnLastTask = r.onLastTask
	if verbosity, given := r.verbosity(); given {
		options.Verbosity, tasks.results = verbosity, verbosity > 0
	}
	options.Brief = !tasks.results && r.adjust == nil
	vars := variables.For(r.job.Watch, r.whileRunning().Without("metadata", "annotations", changes.Annotation),
		variables.Run{Event: r.event(), Finalizing: r.causes == causeDelete, Given: r.Play.ExtraVars})
	options.ExtraVars, options.WeakVars = vars.Extra, vars.Weak
	if len(vars.Refused) > 0 {
		r.log.Warn("Spec fields that would steer the operator are not made variables", "fields", strings.Join(vars.Refused, ", "))
	}

	r.host.OnIdle = func() func() {
		tasks.waiting()
		r.waits.Add(1)
		resume := r.seat.idle(ctx)
		return func() {
			r.waits.Add(-1)
			resume()
		}
	}
	announce := sync.OnceFunc(r.sayRunning)
	session := r.connect(announce)
	defer session.Close()
	if r.newGeneration {
		defer r.later(announce)()
	}
	if r.adjust != nil {
		r.adjust(&options, session)
	}
	outcome := r.Engine.Run(ctx, book, options)

	end := ending{recap: &outcome.Recap, failures: outcome.Failures, requeue: outcome.Requeue, wrote: session.Wrote()}
	if len(end.failures) > 0 && errors.Is(context.Cause(ctx), errTimeout) {
		end.failures = r.blameTimeout(end.failures)
	}
	return end
}

// connect gives the host its cluster.
func (r *run) connect(announce func()) *kube.Session {
	ref := r.ref(r.request)
	session := r.client.Session(kube.SessionOptions{
		Secrets:            &r.host.Secrets,
		Entropy:            r.host.Entropy,
		Idle:               r.host.OnIdle,
		Owner:              &kube.Owner{Ref: ref, UID: r.resource.uid},
		OwnerLock:          &r.writing,
		InjectOwner:        r.InjectOwnerRef,
		WatchChildren:      r.job.WatchDependentResources,
		WatchClusterScoped: r.job.WatchClusterScopedResources,
		WatchReads:         r.job.WatchReads,
		Blacklist:          r.job.Blacklist,
	})
	var cluster plugin.Cluster = session
	if r.style.Load().AwaitsFirstReport(r.object.Map("status")) {
		cluster = announcingCluster{session, ref.Kind, announce}
	}
	r.host.Connect = func(context.Context) (plugin.Cluster, error) { return cluster, nil }
	r.host.Resource, r.host.ProgramEnv, r.host.Logger = &ref, session.ProgramEnv, r.log
	return session
}

// blameTimeout rewords the failure of the task that the timeout interrupted.
func (r *run) blameTimeout(failures []*engine.Failure) []*engine.Failure {
	last := *failures[len(failures)-1]
	last.Permanent = false
	last.Message = fmt.Sprintf("the run timed out after %s in task '%s' (%s:%d); if it needs longer, raise the watch's timeout",
		r.job.Timeout, last.Task, last.File, last.Line)
	return append(failures[:len(failures)-1], &last)
}

func (r *run) verbosity() (verbosity int, given bool) {
	text := r.object.String("metadata", "annotations", verbosityAnnotation)
	if text == "" {
		return 0, false
	}
	verbosity, err := strconv.Atoi(text)
	if err != nil {
		r.log.Warn("The verbosity annotation is ignored; make it a whole number from 0 to 7", "annotation", verbosityAnnotation)
	}
	return min(max(verbosity, 0), highestVerbosity), err == nil
}

// event returns ansible_operator_event.
func (r *run) event() *value.Map {
	event := value.MapOf("cause", r.causes.String())
	if trigger, ok := r.triggeredBy(); ok {
		event.Set("object", variables.AsData(value.MapOf(
			"apiVersion", trigger.Kind.APIVersion(), "kind", trigger.Kind.Kind, "namespace", trigger.Namespace, "name", trigger.Name)))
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

// triggeredBy returns the other object whose change started the run, if one did.
func (r *run) triggeredBy() (plugin.Ref, bool) {
	return r.trigger, r.causes.strongest()&byObject != 0 && r.trigger.Kind != nil
}
