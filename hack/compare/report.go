package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
)

// A report prints the findings, and counts the differences among them.
type report struct {
	out         io.Writer
	differences int
	mu          sync.Mutex
}

func (r *report) printf(format string, arguments ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, _ = fmt.Fprintf(r.out, format, arguments...)
}

func (o outcome) String() string {
	text := fmt.Sprintf("ok=%d changed=%d skipped=%d failed=%d", o.Recap.OK, o.Recap.Changed, o.Recap.Skipped, o.Recap.Failed)
	if o.Failure != "" {
		text += fmt.Sprintf("\n    %.600s", o.Failure)
	}
	return text
}

func (r *report) objects(s *side) {
	r.printf("\nObjects, with the set-up:\n")
	for _, name := range slices.Sorted(maps.Keys(s.Objects)) {
		r.printf("  %s\n", name)
	}
}

// verdict prints all that was found. goingBack may be nil.
func (r *report) verdict(theirs, ours, again *side, takeOver, goingBack *visit) error {
	differences, chance := compareSides(theirs, ours, again)
	r.listPlaces("Random on both sides, and alike", chance)
	r.listPlaces("Changed by every run of Ansible, so by either side's visit too", theirs.Restless)
	r.printf("\n")
	r.section(fmt.Sprintf("%d objects, with the set-up", len(theirs.Objects)), "Ansible", "ours", differences)
	r.section("The success of the first run", "Ansible", "ours", diffSuccess(theirs.Runs[0], ours.Runs[0]))
	r.section("Taking over", "before", "after", beyond(takeOver.changes, theirs.Restless))
	r.section("The result of a run on the same objects", "Ansible", "ours", diffOutcomes(theirs.last(), takeOver.run))
	if goingBack != nil {
		r.section("Going back", "before", "after", beyond(goingBack.changes, theirs.Restless))
		if goingBack.finalizer != (outcome{}) {
			r.section("The finalizer", "Ansible", "ours",
				append(diff(goingBack.effect(), takeOver.effect()), diffOutcomes(goingBack.finalizer, takeOver.finalizer)...))
		}
	}
	slow, fast := theirs.Runs[0].CPU.Seconds(), ours.Runs[0].CPU.Seconds()
	r.printf("CPU of the first run: Ansible %.2f s, ours %.2f s with start-up (1/%.0f)\n", slow, fast, slow/fast)
	if r.differences > 0 {
		return errDifferent
	}
	if theirs.last().Failure != "" {
		return errors.New("both sides fail, so the rest of the playbook was not compared; add what it needs with -setup, -crd, -env or -exec")
	}
	return nil
}

func (r *report) section(title, oldLabel, newLabel string, differences []difference) {
	r.differences += len(differences)
	if len(differences) == 0 {
		r.printf("%s: no difference\n", title)
		return
	}
	r.printf("%s: DIFFERENT\n", title)
	for _, d := range differences {
		r.printf("%s\n", d.describe(oldLabel, newLabel))
	}
}

func (r *report) listPlaces(title string, places []place) {
	if len(places) > 0 {
		r.printf("\n%s:\n", title)
	}
	for _, p := range places {
		r.printf("  %s %s\n", p.Object, p.Path)
	}
}

// diffSuccess leaves out the counts, which on a first run depend on how soon Pods are ready.
func diffSuccess(a, b outcome) []difference {
	if (a.Failure == "") == (b.Failure == "") {
		return nil
	}
	return diffOutcomes(a, b)
}

// diffOutcomes compares what ansible-operator puts in the status: the counts, and success.
func diffOutcomes(a, b outcome) []difference {
	if a.Recap == b.Recap && (a.Failure == "") == (b.Failure == "") {
		return nil
	}
	return []difference{{place{"The run", ""}, a.String(), b.String()}}
}

const afterDeletion = "After deletion,"

// effect is what the finalizer did, in a form that can be compared.
func (v *visit) effect() snapshot {
	effect := fields{}
	for _, d := range v.finalized {
		effect[d.Object+d.Path] = "changes"
		if d.New == absent {
			effect[d.Object+d.Path] = "goes"
		}
	}
	return snapshot{afterDeletion: effect}
}
