package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A resource runs for the causes that an operator's would. Where the operator has watches,
// a preview compares with what the last run left. Where it backs off, a preview tries again
// as soon as anything has changed, since until then the outcome would be the same.

// A resource is what is remembered of one object between runs.
type resource struct {
	ref plugin.Ref
	// applied says that the author put it in the cluster, and not a run.
	applied    bool
	uid        string
	reconciler *reconcile.Reconciler
	schema     *openapi.Schema
	state      reconcile.State

	pending reconcile.Event
	// wake is when its period or its requeue_after is over, or zero.
	wake    time.Time
	running bool
	// last is the result of the last run that was needed, and runs counts those since the operator was at rest.
	last reconcile.Result
	runs int
	// seen is Preview.changes when it last ran, and compared when children and reads were last compared.
	seen, compared  int
	children, reads []dependency
	// observed has the queries of the run in progress.
	observed []plugin.Query
}

// A dependency is a query with its last answer.
type dependency struct {
	plugin.Query
	objects []*value.Map
}

// mostRuns is how often a resource may run on the way to rest, beside once for each
// other resource, which it may have been waiting for. An operator takes as many for a loop.
const mostRuns = 10

func (r *resource) add(cause reconcile.Cause, trigger *reconcile.Trigger) {
	if trigger != nil && cause >= r.pending.Cause&(reconcile.Echo|reconcile.Repairs) {
		r.pending.Trigger = trigger
	}
	r.pending.Cause |= cause
}

// runOf returns nil for an object that is not one of the resources.
func (p *Preview) runOf(ref plugin.Ref) *resource {
	for _, r := range p.resources {
		if ownership.IDOf(r.ref) == ownership.IDOf(ref) {
			return r
		}
	}
	return nil
}

func (p *Preview) resourceAt(ref plugin.Ref) *resource {
	r := p.runOf(ref)
	if r == nil {
		r = &resource{ref: ref}
		p.resources = append(p.resources, r)
	}
	return r
}

// noteApplied tells of the author's write of a resource. The cause counts if the resource is new to the operator.
func (p *Preview) noteApplied(ref plugin.Ref, cause reconcile.Cause) {
	r := p.resourceAt(ref)
	if r.applied = true; r.reconciler == nil || cause != reconcile.Resume {
		r.add(cause, nil)
	}
}

func (p *Preview) noteObserved(query plugin.Query) {
	p.mu.Lock()
	defer p.mu.Unlock()
	query.Seen = ""
	if r := p.current.resource; r != nil && r.reconciler.WatchReads && !slices.Contains(r.observed, query) {
		r.observed = append(r.observed, query)
	}
}

// Rest runs resources until none is due. What came of that is for Failures and Restless to say.
func (p *Preview) Rest(ctx context.Context) error {
	for _, r := range p.resources {
		r.runs = 0
	}
	return p.runDue(ctx)
}

// runDue gives each resource its turn, round after round.
func (p *Preview) runDue(ctx context.Context) error {
	for {
		before, ran := p.changes, false
		if err := p.collectGarbage(ctx); err != nil {
			return err
		}
		for i := 0; i < len(p.resources); i++ { // a run may add to them
			r := p.resources[i]
			if r.running || !p.isDue(ctx, r) || r.runs >= mostRuns+len(p.resources) {
				continue
			}
			if len(p.resources) > mostResources {
				return fmt.Errorf("the runs have led to more than %d resources, such as %s; see whether each makes another", mostResources, r.ref)
			}
			event := r.pending
			r.pending, ran = reconcile.Event{}, true
			if err := p.run(ctx, r, event); err != nil {
				return err
			}
		}
		if !ran && p.changes == before {
			return context.Cause(ctx)
		}
	}
}

// mostResources ends a chain in which each resource makes the next.
const mostResources = 1000

// isDue adds the causes that have come about since a resource's last turn.
func (p *Preview) isDue(ctx context.Context, r *resource) bool {
	if r.reconciler != nil && (r.compared != p.changes || p.hasNodes) {
		p.compare(ctx, r)
	}
	if r.seen != p.changes && p.triesAgain(r) {
		r.add(reconcile.Retry, nil)
	}
	return r.pending.Cause != 0
}

// triesAgain reports whether a resource's last run left it to a back-off. Only a test
// has a clock to advance, so elsewhere that goes for a requeue_after too.
func (p *Preview) triesAgain(r *resource) bool {
	switch r.last.Outcome {
	case reconcile.Failed:
		return !r.last.Permanent()
	case reconcile.Requeued:
		return !p.Test
	}
	return r.last.Outcome == reconcile.Waiting || r.last.Err != nil
}

func (p *Preview) compare(ctx context.Context, r *resource) {
	r.compared = p.changes
	for i := range r.children {
		child := &r.children[i]
		before := child.objects
		if !p.refresh(ctx, child) {
			continue
		}
		isDrift := len(before) > 0 && (len(child.objects) == 0 || !value.Equal(content(before[0]), content(child.objects[0])))
		if isDrift && r.reconciler.WatchesChild(r.ref.Kind.Namespaced, child.Kind) {
			r.add(reconcile.Dependent, &reconcile.Trigger{Object: child.Ref})
		} else if r.reconciler.ReadyStatus {
			r.add(reconcile.ChildStatus, nil)
		}
	}
	for i := range r.reads {
		if p.refresh(ctx, &r.reads[i]) {
			r.add(reconcile.Read, &reconcile.Trigger{Object: r.reads[i].Ref})
		}
	}
}

// content is an object less its status and the server's bookkeeping.
func content(object *value.Map) *value.Map {
	return object.Without("status").Without("metadata", "resourceVersion").Without("metadata", "managedFields")
}

// refresh reports whether the answer has changed. What cannot be read has none, as it has no watch.
func (p *Preview) refresh(ctx context.Context, d *dependency) (changed bool) {
	objects, _ := p.Server.Look(ctx, d.Query)
	changed = !slices.EqualFunc(objects, d.objects, func(a, b *value.Map) bool { return versionOf(a) == versionOf(b) })
	d.objects = objects
	return changed
}

// remember takes a result into a resource's causes and timers.
func (p *Preview) remember(ctx context.Context, r *resource, result reconcile.Result) {
	r.state, r.seen = result.State, p.changes
	if result.Outcome == reconcile.Skipped && result.Err == nil {
		return
	}
	r.last, r.wake = result, time.Time{}
	if r.runs++; result.After > 0 {
		r.wake = p.now().Add(result.After)
	}
	if result.Record == nil {
		return
	}
	result.Record.Queries.Close()
	for _, entry := range result.Record.Entries {
		isKnown := slices.ContainsFunc(r.children, func(child dependency) bool { return ownership.IDOf(child.Ref) == ownership.IDOf(entry.Ref) })
		if entry.Child && !isKnown {
			r.children = append(r.children, dependency{Query: plugin.Query{Ref: entry.Ref}})
		}
		switch isChange := entry.Action == kube.Deleted || len(entry.Fields) > 0; {
		case isChange && (entry.Child || isKnown) && r.reconciler.WatchesChild(r.ref.Kind.Namespaced, entry.Ref.Kind):
			r.add(reconcile.Echo, &reconcile.Trigger{Object: entry.Ref, Fields: entry.Fields})
		case entry.Action >= kube.Created && !entry.Self && result.Outcome != reconcile.Requeued && p.triesAgain(r):
			r.add(reconcile.Retry, nil) // it may get further this time
		}
	}
	r.reads = nil
	for _, query := range r.observed {
		r.reads = append(r.reads, dependency{Query: query})
	}
	for _, dependencies := range [][]dependency{r.children, r.reads} {
		for i := range dependencies {
			p.refresh(ctx, &dependencies[i])
		}
	}
	r.compared = p.changes
}

// meanwhile does what the rest of the cluster would while a run waits: workloads become
// ready, and the other resources run. What goes wrong there recurs when the run has ended.
func (p *Preview) meanwhile(ctx context.Context) {
	waiting := p.inProgress().resource
	if waiting == nil {
		return // a webhook changes nothing
	}
	defer p.enter(progress{})()
	start := p.changes
	for before := -1; before != p.changes && ctx.Err() == nil; {
		before = p.changes
		if err := errors.Join(p.startWorkloads(ctx), p.runDue(ctx)); err != nil {
			p.note("could not move the cluster on while a task waited: %s", p.mask(err.Error()))
			break
		}
	}
	if p.changes != start && len(waiting.observed) > 0 {
		waiting.add(reconcile.Read, &reconcile.Trigger{Object: waiting.observed[0].Ref})
	}
}

// Advance moves the clock on. Each resource whose time has come, or that is backing off, is then due once.
func (p *Preview) Advance(by time.Duration) {
	p.tick(by)
	for _, r := range p.resources {
		switch isTime := !r.wake.IsZero() && !p.now().Before(r.wake); {
		case isTime && r.last.Outcome == reconcile.Succeeded:
			r.add(reconcile.Periodic, nil)
		case isTime || p.triesAgain(r):
			r.add(reconcile.Retry, nil)
		}
	}
}

func (p *Preview) tick(by time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.elapsed += by
}

// RunAgain gives each resource that has succeeded one more run, a second later, and returns what those changed.
func (p *Preview) RunAgain(ctx context.Context) (changed []plugin.Ref, err error) {
	p.tick(time.Second)
	for _, r := range slices.Clone(p.resources) {
		if r.last.Outcome != reconcile.Succeeded {
			continue
		}
		r.last.Record = nil
		if err := p.run(ctx, r, reconcile.Event{Cause: reconcile.Periodic}); err != nil {
			return nil, err
		}
		for _, entry := range writesOf(r.last) {
			changed = append(changed, entry.Ref)
		}
		changed = append(changed, r.last.Pruned...)
	}
	return changed, nil
}

func writesOf(result reconcile.Result) []kube.Entry {
	if result.Record == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(result.Record.Entries), func(entry kube.Entry) bool { return entry.Action < kube.Created })
}

// A Failure is one of a resource's last run.
type Failure struct {
	Resource plugin.Ref
	Err      error
}

// Failures returns those that have lasted until the operator was at rest.
func (p *Preview) Failures() (failures []Failure) {
	for _, r := range p.resources {
		if r.last.Err != nil {
			failures = append(failures, Failure{r.ref, r.last.Err})
		}
		for _, failure := range r.last.Failures {
			if failure.File == "" {
				failures = append(failures, Failure{r.ref, errors.New(failure.Message)})
			} else {
				failures = append(failures, Failure{r.ref, failure})
			}
		}
	}
	return failures
}

// Restless describes the resources that were still due after as many runs as they may have.
func (p *Preview) Restless() (loops []string) {
	for _, r := range p.resources {
		if r.pending.Cause == 0 {
			continue
		}
		loop := fmt.Sprintf("%s does not come to rest in %d runs", r.ref, r.runs)
		for _, entry := range writesOf(r.last) {
			loop += "\n  " + entry.Task + ": changes " + strings.TrimSuffix(entry.Ref.String()+" at "+strings.Join(entry.Fields, ", "), " at ")
		}
		loops = append(loops, loop)
	}
	return loops
}

// conclude brings the operator to rest for render and diff. There, a run that ends
// early is a wait like any other, and one that is never met is passed over.
func (p *Preview) conclude(ctx context.Context) error {
	if err := p.Rest(ctx); err != nil {
		return err
	}
	for before := -1; before != p.changes && slices.ContainsFunc(p.resources, p.triesAgain); {
		before = p.changes
		if err := errors.Join(p.startWorkloads(ctx), p.runDue(ctx)); err != nil {
			return err
		}
	}
	for _, r := range p.resources {
		switch {
		case r.last.Outcome == reconcile.Requeued:
			p.passOver("the run of %s ended early, and asked for another in %s", r.ref, r.last.After)
		case r.last.Outcome == reconcile.Waiting:
			p.passOver("the run of %s ended early, as waiting: %s", r.ref, r.last.Message)
		case r.runs == 0 && r.reconciler != nil && r.applied:
			p.note("%s is suspended or being deleted, so it was not run", r.ref)
		case r.last.NotPruned != "":
			p.note("nothing of %s was pruned, because the run was not complete: %s", r.ref, r.last.NotPruned)
		}
	}
	for _, loop := range p.Restless() {
		p.passOver("%s", loop)
	}
	var problems []error
	for _, failure := range p.Failures() {
		if len(p.resources) > 1 {
			failure.Err = fmt.Errorf("%s: %w", failure.Resource, failure.Err)
		}
		problems = append(problems, failure.Err)
	}
	if len(problems) > 0 && len(p.omissions) > 0 {
		problems = append(problems, errors.New("this failure may follow from what was passed over"))
	}
	return errors.Join(problems...)
}
