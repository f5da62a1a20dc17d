package reconcile

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/changes"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/status"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const periodAnnotation = "ansible.sdk.operatorframework.io/reconcile-period"

// A run is the state of one call of Run.
type run struct {
	*Reconciler
	env      Environment
	resource *resource
	event    Event
	// object is the resource as the run found it, and seen its fingerprint.
	object *value.Map
	seen   string
	// newGeneration says that no run has seen this generation of the spec.
	newGeneration bool
	// tracked is nil without trackChanges.
	tracked *changes.Comparison
	// claims, waitingFor and partial are what the playbook has left to say.
	claims              claimed
	waitingFor, partial string
	result              Result
}

// Run does one run of a resource, if it proves to be needed.
func (r *Reconciler) Run(ctx context.Context, request Request, env Environment) (result Result) {
	run := &run{Reconciler: r, env: env, event: request.Event, result: Result{State: request.State}}
	run.resource = r.open(env, request.Resource)
	defer run.resource.close()
	defer func() {
		if problem := recover(); problem != nil {
			run.result.Err = fmt.Errorf("internal error, please report it: %v\n%s", problem, debug.Stack())
		}
		result = run.result
		result.Cause, result.Err = run.event.Cause, run.masked(result.Err)
		if result.Outcome == Abandoned {
			result.State = request.State.Keeping(result.State)
		}
	}()
	run.result.Err = unlessGone(run.do(ctx, request.Force))
	return result
}

func (r *run) do(ctx context.Context, force bool) (err error) {
	if r.object, err = r.resource.read(ctx); ctx.Err() != nil {
		r.result.Outcome = Abandoned
		return nil
	} else if err != nil {
		return fmt.Errorf("reading the resource: %w", err)
	}
	for _, password := range r.style.Load().Schema.Passwords(r.object) {
		r.env.Host.Secrets.Add(password)
	}
	if state := &r.result.State; r.Prune && state.made == nil {
		state.made = r.recallMade()
	}
	if isSuspended(r.object) {
		return r.suspend(ctx)
	}
	if childChanged := r.event.Cause&ChildStatus != 0; !r.needed(ctx, force) {
		if err := r.store(ctx); err != nil || !childChanged {
			return err
		}
		return r.followChildren(ctx)
	}
	r.result.State.awaited = nil
	verbosity := r.verbosity()
	if r.env.OnStart != nil {
		r.env.OnStart(Start{Event: r.event, Generation: generationOf(r.object), Verbosity: verbosity})
	}
	if r.event.Cause == Delete {
		err = r.finalize(ctx, verbosity)
	} else {
		err = r.converge(ctx, verbosity)
	}
	if err != nil {
		r.fail(err)
	}
	if r.result.Outcome == Failed && (ctx.Err() != nil || errors.Is(err, errGone)) {
		r.result.Outcome = Abandoned
		return nil
	}
	return r.report(ctx)
}

// converge runs the main playbook. The error is a failure that is no task's.
func (r *run) converge(ctx context.Context, verbosity *int) error {
	// A finalizer runs without what was omitted, so that the resource can be deleted.
	if err := r.resource.session.Abridged(r.resource.Ref); err != nil {
		return fmt.Errorf("the resource cannot be run: %w", err)
	}
	period, err := r.period()
	if err != nil {
		return err
	}
	var handled string
	if r.tracked != nil {
		if r.tracked.Unreadable != nil {
			r.env.Host.Log().Warn("The record of changes is replaced, so everything counts as added", "problem", r.tracked.Unreadable)
		}
		if handled, err = r.tracked.Record(); err != nil {
			return err
		}
	}
	if err := r.addFinalizer(ctx); err != nil {
		return fmt.Errorf("adding the finalizer: %w", err)
	}

	r.play(ctx, r.Main, verbosity)
	if r.result.Outcome == Succeeded && r.Prune {
		if err := r.prune(ctx, r.partial); err != nil {
			r.fail(err)
		}
	}
	before := r.result.State
	switch r.result.Outcome {
	case Succeeded:
		r.result.After, r.result.State.lastHandled = period, handled
	case Waiting:
		r.result.After = period
	}
	if err := r.store(ctx); err != nil && ctx.Err() == nil {
		r.result.State = before
		return err
	}
	return nil
}

// finalize runs the finalizer's playbook, and then lets the resource go.
func (r *run) finalize(ctx context.Context, verbosity *int) error {
	if r.Finalizer.Missing != nil {
		return r.Finalizer.Missing
	}
	if r.play(ctx, r.Cleanup, verbosity); r.result.Outcome != Succeeded {
		return nil
	}
	if err := unlessGone(r.resource.removeFinalizer(ctx, r.Finalizer.Name)); err != nil {
		return fmt.Errorf("removing the finalizer: %w", err)
	}
	return nil
}

func (r *run) addFinalizer(ctx context.Context) error {
	if r.Finalizer == nil || r.hasFinalizer(r.object) {
		return nil
	}
	finalizers, err := r.resource.addFinalizer(ctx, r.Finalizer.Name)
	if err == nil {
		r.object = r.object.With(finalizers, "metadata", "finalizers")
	}
	return err
}

func (r *run) period() (time.Duration, error) {
	text, given := r.object.Map("metadata", "annotations").Get(periodAnnotation)
	if !given {
		return r.ReconcilePeriod, nil
	}
	period, err := time.ParseDuration(value.Str(text))
	if err != nil {
		//nolint:staticcheck // the first words are ansible-operator's, which alerts may match
		return 0, fmt.Errorf("Unable to parse reconcile period annotation: %w; give %s a duration such as 30s or 5m", err, periodAnnotation)
	}
	return period, nil
}

// fail adds a failure that is no task's.
func (r *run) fail(err error) {
	_, permanent := errors.AsType[*plugin.Permanent](err)
	r.addFailures(&engine.Failure{Message: r.masked(err).Error(), Permanent: permanent, Err: err})
}

func (r *run) addFailures(failures ...*engine.Failure) {
	result := &r.result
	result.Outcome, result.After, result.Failures = Failed, 0, append(result.Failures, failures...)
	var messages []string
	for _, failure := range result.Failures {
		message := failure.Message
		if refusal, ok := errors.AsType[*hosting.APIError](failure.Err); ok { // its codes are for playbooks, not for people
			message = strings.Replace(message, " "+refusal.Codes(), "", 1)
		}
		messages = append(messages, message)
	}
	result.Message = status.Message(messages...)
}

func (r *run) masked(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(r.env.Host.Secrets.Mask(err.Error()))
}
