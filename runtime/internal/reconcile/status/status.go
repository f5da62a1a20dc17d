// Package status decides what a resource's status says about its runs. It makes
// no requests.
package status

import (
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/crd"
	"github.com/playbook-operator/playbook-operator/runtime/limit"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Phase is where a run stands, as status.phase spells it.
type Phase string

// The phases.
const (
	Running Phase = "Running"
	Ready   Phase = "Ready"
	Failed  Phase = "Failed"
)

// A Report is what there is to say about one run.
type Report struct {
	Phase Phase
	// Message says why the run failed.
	Message string
	// PermanentFor identifies the state of the resource that failed for good.
	PermanentFor string
	// Children names what such a run is still to repair.
	Children string
	// Counts is nil when no playbook has ended. They are news only if the run Changed something.
	Counts  *Counts
	Changed bool
	// Stored are further fields, which are written wherever conditions are.
	Stored *value.Map
	// Generation is the one that the run handled.
	Generation int
	Time       time.Time
}

// Counts are those of Ansible's recap.
type Counts struct{ OK, Changed, Skipped, Failures int }

// A Style says which parts of a kind's status are ours.
type Style struct {
	// Conditions asks for Running, Successful and Failure.
	Conditions bool
	// Ready asks for the Ready condition, observedGeneration and phase.
	Ready bool
	// Schema is that of the whole resource. What it prunes is never written.
	Schema *crd.Schema
}

// Fields returns the status fields that say report, given the current status.
// Other conditions are kept. news is false when current says the same, apart
// from counts and times.
func (s Style) Fields(current *value.Map, report Report) (fields *value.Map, news bool) {
	fields = s.prune(s.fields(current, report))
	news = report.Changed && s.Conditions && fields.Has("conditions")
	for name, field := range fields.All() {
		if name != "conditions" {
			news = news || !value.Equal(field, current.Dig(value.Str(name)))
		}
	}
	for _, item := range fields.List("conditions") {
		wanted, _ := item.(*value.Map)
		found := Condition(current, wanted.String("type"))
		news = news || slices.Contains(s.types(), wanted.String("type")) && (found == nil || gistOf(found) != gistOf(wanted))
	}
	return fields, news
}

func (s Style) types() []string {
	var types []string
	if s.Conditions {
		types = append(types, "Running", "Successful", "Failure")
	}
	if s.Ready {
		types = append(types, "Ready")
	}
	return types
}

func (s Style) fields(current *value.Map, report Report) *value.Map {
	list := &conditions{items: slices.Clone(current.List("conditions")), current: current, now: report.Time}
	fields := value.NewMap(3)
	if s.Conditions {
		list.say(report)
	}
	if s.Ready {
		list.sayReady(report)
		fields.Set("observedGeneration", report.Generation)
		fields.Set("phase", string(report.Phase))
	}
	if s.Conditions || s.Ready {
		fields.Set("conditions", value.NewList(list.items...))
		fields.Update(report.Stored)
	}
	return fields
}

// prune also drops conditions whose type would be lost: they could never be found again.
func (s Style) prune(fields *value.Map) *value.Map {
	kept := s.Schema.Prune(value.MapOf("status", fields)).(*value.Map).Map("status")
	if s.Schema != nil && !s.Reported(kept) {
		return kept.Without("conditions")
	}
	return kept
}

// Pruned names the status fields that the style asks for and the schema drops.
func (s Style) Pruned() []string {
	wanted := s.fields(nil, Report{Phase: Ready})
	kept := s.prune(wanted)
	var pruned []string
	for key := range wanted.All() {
		if name := value.Str(key); !kept.Has(name) {
			pruned = append(pruned, "status."+name)
		}
	}
	return pruned
}

// Reported tells whether current holds any of the style's conditions.
func (s Style) Reported(current *value.Map) bool {
	return slices.ContainsFunc(s.types(), func(name string) bool { return Condition(current, name) != nil })
}

// AwaitsFirstReport tells whether current proves that no run has reported yet.
func (s Style) AwaitsFirstReport(current *value.Map) bool {
	return len(s.types()) > 0 && !s.Reported(current) && !slices.Contains(s.Pruned(), "status.conditions")
}

// LastFailure returns what current still tells of a run that failed, or nothing.
func (s Style) LastFailure(current *value.Map) Report {
	failure := Condition(current, "Failure")
	if !s.Conditions {
		failure = Condition(current, "Ready")
	}
	if len(s.types()) == 0 || failure.String("reason") != "Failed" {
		return Report{}
	}
	return Report{Phase: Failed, Message: failure.String("message"), PermanentFor: failure.String("permanentFor"), Children: failure.String("children")}
}

// Shorten cuts a message to at most size bytes, and says so.
func Shorten(message string, size int) string {
	if len(message) <= size {
		return message
	}
	const mark = "... (cut)"
	return strings.ToValidUTF8(message[:max(size-len(mark), 0)], "") + mark[:min(size, len(mark))]
}

// Message joins the messages of failed tasks into that of a condition, within the limit.
func Message(failures ...string) string {
	return Shorten(strings.ToValidUTF8(strings.Join(failures, "\n"), "\uFFFD"), limit.ConditionMessage.Max())
}
