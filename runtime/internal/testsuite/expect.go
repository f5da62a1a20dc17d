package testsuite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/preview"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func (t text) isIn(message string) bool { return strings.Contains(message, t.text) }

func expectDenial(wanted []text, refused error) (problems error) {
	for _, t := range wanted {
		if refused == nil {
			return fmt.Errorf("%s: nothing was denied", t.at)
		} else if !t.isIn(refused.Error()) {
			problems = errors.Join(problems, fmt.Errorf("%s: the denial does not say %q:\n%s", t.at, t.text, indent(refused.Error())))
		}
	}
	return problems
}

// expectWarnings also fails on a field that the API server has dropped, which is a mistake in the test.
func expectWarnings(wanted []text, warnings []string) (problems error) {
	for _, t := range wanted {
		if !slices.ContainsFunc(warnings, t.isIn) {
			problems = errors.Join(problems, fmt.Errorf("%s: no warning says %q; there were %q", t.at, t.text, warnings))
		}
	}
	for _, warning := range warnings {
		if strings.HasPrefix(warning, "unknown field ") && !slices.ContainsFunc(wanted, func(t text) bool { return t.isIn(warning) }) {
			problems = errors.Join(problems, fmt.Errorf("the API server drops the step's %s; correct it, or expect that with warning", warning))
		}
	}
	return problems
}

func (r *run) expectFailures(wanted []text) (problems error) {
	var messages []string
	for _, failure := range r.Failures() {
		message := failure.Err.Error()
		if messages = append(messages, message); !slices.ContainsFunc(wanted, func(t text) bool { return t.isIn(message) }) {
			problems = errors.Join(problems, fmt.Errorf("the run of %s has failed:\n%s", failure.Resource, indent(message)))
		}
	}
	for _, t := range wanted {
		if !slices.ContainsFunc(messages, t.isIn) {
			problems = errors.Join(problems, fmt.Errorf("%s: no run has failed with %q", t.at, t.text))
		}
	}
	return problems
}

func (r *run) expectObjects(ctx context.Context, t target) error {
	s, objects, problems := r.findSome(ctx, t)
	for _, f := range objects {
		if shown, ok := match(t.fields, readable(f.object)); !ok {
			actual, _ := shown.(*value.Map)
			problems = errors.Join(problems, fmt.Errorf("%s: %s is not as expected%s\n%s", t.at, f.ref, r.blame(f.ref), r.Compare(f.ref, "expected", t.fields, "actual", actual)))
		}
	}
	for _, path := range lacks(t.fields, nil) {
		r.claim(claim{scope: s, field: path})
	}
	return problems
}

func (r *run) expectAbsence(ctx context.Context, t target) error {
	s, objects, _, problems := r.find(ctx, t)
	for _, f := range objects {
		held := ""
		if f.object.Bool("metadata", "deletionTimestamp") {
			held = ", held by the finalizers " + strings.Join(f.object.Strings("metadata", "finalizers"), ", ")
		}
		problems = errors.Join(problems, fmt.Errorf("%s: %s exists%s%s", t.at, f.ref, held, r.blame(f.ref)))
	}
	if t.name != "*" || t.namespace != "" {
		r.claim(claim{scope: s})
	} else if problems == nil {
		r.claim(claim{scope: s, wholeKind: true})
	}
	return problems
}

func (r *run) blame(ref plugin.Ref) string {
	if o := r.ObjectAt(ref); o != nil && o.Task != "" {
		return "\nlast written by " + o.Task
	}
	return ""
}

// A claim is that an object, or a field of it, is not there. That holds for any misspelt
// name too, so it counts only if the same thing is there at some other time in the test.
type claim struct {
	scope
	field fieldPath
	// wholeKind is for Kind/*, which cannot be misspelt, but may look in the wrong namespace.
	wholeKind bool
}

func (r *run) claim(c claim) {
	if !slices.ContainsFunc(r.claims, func(old claim) bool { return old.at == c.at && old.text == c.text && slices.Equal(old.field, c.field) }) {
		r.claims = append(r.claims, c)
	}
}

func (r *run) verify(c claim) error {
	isSeen := func(f found) bool { return c.covers(f.ref) && (c.field == nil || c.field.isIn(readable(f.object))) }
	isNamespace := func(f found) bool {
		return f.ref.Kind.Kind == "Namespace" && f.ref.Name == c.Namespace || f.ref.Namespace == c.Namespace
	}
	elsewhere := slices.IndexFunc(r.history, func(f found) bool { return f.object != nil && c.isOf(f.ref.Kind) && f.ref.Namespace != c.Namespace })
	switch {
	case slices.ContainsFunc(r.history, isSeen):
		return nil
	case c.wholeKind && elsewhere >= 0:
		ref := r.history[elsewhere].ref
		return fmt.Errorf("%s: %s looks only in the test's namespace, which never has one, and the test has %s; write %s/%s/* for that namespace, or %s/$NAMESPACE/* for the test's",
			c.at, c.text.text, ref, c.kind, ref.Namespace, c.kind)
	case c.wholeKind, c.field == nil && c.name == "*" && slices.ContainsFunc(r.history, isNamespace):
		return nil
	case c.field != nil:
		return fmt.Errorf("%s: %s has no %s at any time in this test, so a misspelt name would pass too; add a step in which it has", c.at, c.text.text, c.field)
	}
	return fmt.Errorf("%s: there is no %s at any time in this test, so a misspelt name would pass too; add a step in which there is, or write %s/*", c.at, c.text.text, c.kind)
}

func (r *run) expectIdempotence(ctx context.Context, s *step, state []found) error {
	changed, err := r.RunAgain(ctx)
	if err != nil {
		return err
	}
	problems := errors.Join(r.omissions(), r.expectFailures(s.failed))
	for _, ref := range changed {
		var before *value.Map
		if i := slices.IndexFunc(state, func(f found) bool { return ownership.IDOf(f.ref) == ownership.IDOf(ref) }); i >= 0 {
			before = preview.Authored(state[i].object)
		}
		after, _ := r.Get(ctx, ref) // the diff is only to help
		problems = errors.Join(problems, fmt.Errorf("it changes %s%s\n%s", ref, r.blame(ref), r.Compare(ref, "at rest", before, "after one more run", preview.Authored(after))))
	}
	if problems != nil {
		return fmt.Errorf("one more run should change nothing, but:\n%s\nif that is meant, give the step or the test 'idempotent: false'", indent(problems.Error()))
	}
	return nil
}

// expectSnapshot holds all that has been written to a file. A real cluster adds too much of its own for that.
func (r *run) expectSnapshot(name text) error {
	if name.text == "" {
		return nil
	} else if r.Live != nil {
		r.suite.skippedSnapshots++
		return nil
	}
	var actual, difference strings.Builder
	if err := r.Render(&actual); err != nil {
		return err
	} else if actual.Len() == 0 {
		return fmt.Errorf("%s: nothing has been written, so the snapshot would be empty", name.at)
	}
	file := filepath.Join(filepath.Dir(name.at), "snapshots", name.text+".yaml")
	path := r.suite.abs(file)
	if r.suite.Update && !r.suite.updated[path] {
		r.suite.updated[path] = true
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(actual.String()), 0o644)); err != nil {
			return fmt.Errorf("%s: %w", name.at, err)
		}
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%s: cannot read %s: %w; --update writes it", name.at, file, errors.Unwrap(err))
	}
	expected := strings.TrimPrefix(strings.ReplaceAll(string(stored), "\r\n", "\n"), "\uFEFF")
	if (&display.Printer{Output: &difference, Color: r.suite.Color}).Diff(file, []byte(expected), "actual", []byte(actual.String())); difference.Len() > 0 {
		return fmt.Errorf("%s: the objects differ from the snapshot; if that is meant, run with --update\n%s", name.at, difference.String())
	}
	return nil
}
