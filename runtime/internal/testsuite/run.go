package testsuite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/internal/preview"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/readiness"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A run is one test on its own cluster, or in its own namespace.
type run struct {
	*preview.Preview
	suite     *Suite
	namespace string
	kinds     []*plugin.Kind
	answers   []answer
	// history has the objects as they were after each step, and claims what must turn up in it.
	history []found
	claims  []claim
}

// errSkipped ends a test that the cluster is not fit for.
var errSkipped = errors.New("workloads on this cluster really run")

// play returns what failed in the first step that did.
func (r *run) play(ctx context.Context, t *test) error {
	if err := r.FindNodes(ctx); err != nil {
		return err
	}
	if r.HasNodes() && !t.realWorkloads {
		return errSkipped
	}
	if err := r.OpenNamespace(ctx, r.namespace); err != nil {
		return err
	}
	for i, s := range t.steps {
		if err := r.step(ctx, s); err != nil {
			return fmt.Errorf("%s: %s fails:\n%s", s.at, strings.TrimSuffix(fmt.Sprintf("step %d (%s)", i+1, s.name), " ()"), indent(err.Error()))
		}
	}
	var problems []error
	if r.Runs == 0 && !slices.ContainsFunc(t.steps, (*step).expectsReply) {
		problems = append(problems, fmt.Errorf("%s: the operator never ran, so this test would pass whatever it does; apply or edit a resource that a watch selects", t.at))
	}
	for _, a := range r.answers {
		if !a.Used {
			problems = append(problems, fmt.Errorf("%s: no task has had this answer; correct it, or remove it", a.at))
		}
	}
	for _, c := range r.claims {
		problems = append(problems, r.verify(c))
	}
	return errors.Join(problems...)
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n    ")
}

// A refusal is an error that a step may expect as denied.
type refusal struct {
	error
	// early says that the step had more to do.
	early bool
}

// unlessLast marks a refusal of the i-th of n things as early, unless that was the last.
func unlessLast(err error, i, n int) error {
	if refused, ok := errors.AsType[refusal](err); ok && i < n-1 {
		return refusal{error: refused.error, early: true}
	}
	return err
}

// Where workloads really run, a step may take patience to come true, but only grace once they are all ready or have failed.
const patience, grace = 5 * time.Minute, 30 * time.Second

func (r *run) step(ctx context.Context, s *step) error {
	for _, a := range s.answers {
		r.answers, r.Answers = append(r.answers, a), append(r.Answers, a.Answer)
	}
	var refused error
	for i := 0; refused == nil && i < len(s.actions); i++ {
		refused = unlessLast(r.act(ctx, s.actions[i]), i, len(s.actions))
	}
	if denial, isRefusal := errors.AsType[refusal](refused); refused != nil && (!isRefusal || len(s.denied) == 0) {
		return errors.Join(r.omissions(), refused)
	} else if denial.early {
		return fmt.Errorf("%w\nthe rest of the step was not tried; give each thing that is denied a step of its own", refused)
	}
	if err := errors.Join(expectDenial(s.denied, refused), expectWarnings(s.warning, r.TakeWarnings())); err != nil {
		return errors.Join(r.omissions(), err)
	}
	if err := r.await(ctx, s); err != nil {
		return err
	}
	if err := r.expectSnapshot(s.snapshot); err != nil {
		return err
	}
	state, err := r.remember(ctx)
	if err != nil || !s.idempotent || refused != nil {
		return err
	}
	err = r.expectIdempotence(ctx, s, state)
	// A workload that really runs may have moved on since the operator was at rest, which rightly changes something.
	for retries := 2; err != nil && r.HasNodes() && retries > 0; retries-- {
		if err = r.Rest(ctx); err != nil {
			return err
		}
		if state, err = r.remember(ctx); err == nil {
			err = r.expectIdempotence(ctx, s, state)
		}
	}
	return err
}

// await brings the operator to rest, and holds the cluster to what the step expects.
func (r *run) await(ctx context.Context, s *step) error {
	return r.eventually(ctx, s.at, func() error {
		problems := []error{r.expectFailures(s.failed)}
		for _, loop := range r.Restless() {
			problems = append(problems, errors.New(loop))
		}
		for _, t := range s.expect {
			problems = append(problems, r.expectObjects(ctx, t))
		}
		for _, t := range s.absent {
			problems = append(problems, r.expectAbsence(ctx, t))
		}
		return errors.Join(problems...)
	})
}

// eventually asks holds once the operator is at rest. Where workloads really
// run it asks again and again, while the operator's timers run out.
func (r *run) eventually(ctx context.Context, at string, holds func() error) error {
	const quiet = 10 * time.Second
	start, busy, told := time.Now(), time.Now(), false
	for ; ; r.Advance(0) {
		if err := r.Rest(ctx); err != nil {
			return err
		}
		if err := r.omissions(); err != nil {
			return err // whatever else is wrong may follow from them
		}
		err := holds()
		if err == nil || !r.HasNodes() || time.Since(start) > patience {
			return err
		}
		if r.isBusy(ctx) {
			busy = time.Now()
		} else if time.Since(busy) > grace {
			return fmt.Errorf("%w\nworkloads on this cluster really run, so they may have gone past what the step expects; "+
				"if the test counts on their waiting, give it 'realWorkloads: false'", err)
		}
		if !told && time.Since(start) > quiet {
			reason, _, _ := strings.Cut(err.Error(), "\n")
			r.suite.printf("wait  %s, for up to %.0f minutes: %s\n", at, patience.Minutes(), reason)
			told = true
		}
		if wire.Pause(ctx, time.Second) != nil {
			return fmt.Errorf("it was interrupted, and until then:\n%w", err)
		}
	}
}

// isBusy reports whether an object is on its way to being ready. A resource whose run has failed is not.
func (r *run) isBusy(ctx context.Context) bool {
	return slices.ContainsFunc(r.Objects(), func(o *preview.Object) bool {
		hasFailed := slices.ContainsFunc(r.Failures(), func(f preview.Failure) bool { return ownership.IDOf(f.Resource) == ownership.IDOf(o.Ref) })
		return !hasFailed && r.readiness(ctx, o.Ref).State == readiness.Awaited
	})
}

// readiness takes an object that is gone for ready, as a Job may be removed once it has ended.
func (r *run) readiness(ctx context.Context, ref plugin.Ref) readiness.Verdict {
	object, err := r.Get(ctx, ref)
	switch {
	case err != nil:
		return readiness.Verdict{State: readiness.Awaited, Message: err.Error()}
	case object == nil || !readiness.Applies(ref.Kind):
		return readiness.Verdict{}
	}
	return readiness.Of(ref.String(), object)
}

func (r *run) expectReady(ctx context.Context, ref plugin.Ref) error {
	if verdict := r.readiness(ctx, ref); verdict.State != readiness.Ready {
		return errors.New(verdict.Message)
	}
	return nil
}

func (r *run) omissions() (problems error) {
	for _, omission := range r.TakeOmissions() {
		problems = errors.Join(problems, errors.New(unanswered(omission, r.namespace)))
	}
	return problems
}

// remember adds the present to the history, and returns it.
func (r *run) remember(ctx context.Context) (state []found, err error) {
	for _, o := range r.Objects() {
		object, err := r.Get(ctx, o.Ref)
		if err != nil {
			return nil, err
		}
		state = append(state, found{o.Ref, object})
	}
	r.history = append(r.history, state...)
	return state, nil
}

func (r *run) act(ctx context.Context, a action) error {
	if a.verb == "advance" {
		r.Advance(a.by)
	}
	for i, s := range a.sources {
		if err := r.put(ctx, a.verb, s); err != nil {
			return unlessLast(err, i, len(a.sources))
		}
	}
	for i, t := range a.targets {
		s, objects, err := r.findSome(ctx, t)
		if a.verb == "ready" && errors.Is(err, errNone) && r.hasEnded(s) {
			continue
		}
		for j := 0; err == nil && j < len(objects); j++ {
			err = unlessLast(r.change(ctx, a.verb, t, objects[j]), j, len(objects))
		}
		if err != nil {
			return unlessLast(err, i, len(a.targets))
		}
		// No API server objects to the removal of a misspelt field.
		for _, path := range removals(t.fields, nil) {
			r.claim(claim{scope: s, field: path})
		}
	}
	return nil
}

// hasEnded reports, of a workload that is not there, whether it may have run and been removed by now.
func (r *run) hasEnded(s scope) bool {
	return r.HasNodes() && slices.ContainsFunc(r.Objects(), func(o *preview.Object) bool { return s.covers(o.Ref) })
}

func (r *run) put(ctx context.Context, verb string, s source) error {
	manifests, err := r.read(s)
	if err != nil {
		return err
	}
	for i, manifest := range manifests {
		// Samples often name the default namespace, and mean any.
		if manifest.Object.String("metadata", "namespace") == "default" {
			manifest.Object = manifest.Object.With(r.namespace, "metadata", "namespace")
		}
		subject := r.Subject(manifest, r.namespace)
		if verb == "given" {
			err = r.Give(ctx, subject)
		} else {
			err = unlessLast(r.apply(ctx, subject), i, len(manifests))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) read(s source) ([]model.Manifest, error) {
	if s.object != nil {
		return []model.Manifest{{Object: s.object, Place: s.at}}, nil
	}
	path := s.path
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.suite.Dir, path)
	}
	manifests, err := model.ReadManifests(path, s.path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil, fmt.Errorf("%s: %w; a path starts at the project's folder", s.at, err)
	case err == nil && len(manifests) == 0:
		return nil, fmt.Errorf("%s: %s holds no object", s.at, s.path)
	}
	return manifests, err
}

func (r *run) apply(ctx context.Context, subject preview.Subject) error {
	ref, err := r.Place(ctx, subject)
	if err != nil {
		return err
	}
	if old, _ := r.Get(ctx, ref); old != nil { // Put reports the error
		if err := r.mayChange(subject.Place, found{ref, old}); err != nil {
			return err
		}
	}
	subject.Object = subject.Object.Without("status")
	if _, err = r.Put(ctx, subject); err != nil {
		return refusal{error: err}
	}
	return nil
}

// mayChange keeps a test's own steps away from what is someone else's.
func (r *run) mayChange(at string, f found) error {
	if o := r.ObjectAt(f.ref); r.Live == nil || f.ref.Namespace == r.namespace || o != nil && o.Made {
		return nil
	}
	return fmt.Errorf("%s: %s was in the cluster before the test, so no step may change it", at, f.ref)
}

func (r *run) change(ctx context.Context, verb string, t target, f found) (err error) {
	if err := r.mayChange(t.at, f); err != nil {
		return err
	}
	switch verb {
	case "edit":
		if err := r.Edit(ctx, f.ref, preview.Subject{Manifest: model.Manifest{Object: t.fields, Place: t.at}}); err != nil {
			return refusal{error: err}
		}
	case "delete":
		if err := r.Remove(ctx, f.ref); err != nil {
			return refusal{error: fmt.Errorf("%s: %w", t.at, err)}
		}
	case "ready":
		applies, err := r.MakeReady(ctx, f.ref)
		if err == nil && !applies {
			err = fmt.Errorf("ready knows no status for %s; set it with edit", f.ref)
		} else if err == nil && r.HasNodes() {
			err = r.eventually(ctx, t.at, func() error { return r.expectReady(ctx, f.ref) })
		}
		if err != nil {
			return fmt.Errorf("%s: %w", t.at, err)
		}
	}
	return nil
}

// setEnv gives the process a test's variables, until restore is called.
func setEnv(env map[string]string) (restore func(), err error) {
	var undo []func()
	for name, setting := range env {
		if old, was := os.LookupEnv(name); was {
			undo = append(undo, func() { _ = os.Setenv(name, old) }) // it has been set before
		} else {
			undo = append(undo, func() { _ = os.Unsetenv(name) })
		}
		if problem := os.Setenv(name, setting); problem != nil {
			err = fmt.Errorf("env: %q: %w", name, problem)
		}
	}
	return func() {
		for _, do := range slices.Backward(undo) {
			do()
		}
	}, err
}
