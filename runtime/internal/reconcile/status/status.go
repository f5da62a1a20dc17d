// Package status decides what a resource's status says about its runs. It makes
// no requests.
package status

import (
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/readiness"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An Outcome is where a resource's runs stand.
type Outcome int

// The outcomes.
const (
	Running Outcome = iota
	// Waiting follows a run that ended early, and said what it is waiting for.
	Waiting
	Succeeded
	Failed
	Suspended
)

// A Report is what there is to say about one run.
type Report struct {
	Outcome Outcome
	// Reason and Message say what the run is waiting for. Message alone says why it failed.
	Reason, Message string
	// PermanentFor identifies the state of the resource that failed for good, and
	// ToRepair names the children that such a run is still to keep.
	PermanentFor, ToRepair string
	// Counts is nil when no playbook has ended. They are news only if the run Changed something.
	Counts  *Counts
	Changed bool
	// Children is the readiness of what a successful or waiting run wants. With
	// OnlyReadiness, nothing else has happened since the report of that run.
	Children      readiness.Verdict
	OnlyReadiness bool
	Claims        Claims
	// Stored are further fields, which are written wherever conditions are.
	Stored *value.Map
	// Generation is the one that the run handled.
	Generation int
	Time       time.Time
}

// Claims name the parts of the status that the playbook has set, which are then left to it.
type Claims struct{ Ready, Phase bool }

// Counts are those of Ansible's recap.
type Counts struct{ OK, Changed, Skipped, Failures int }

// A Style says which parts of a kind's status are ours.
type Style struct {
	// Conditions asks for Running, Successful and Failure.
	Conditions bool
	// Ready asks for the Ready condition, observedGeneration and phase.
	Ready bool
	// Schema is that of the whole resource. What it prunes is never written.
	Schema *openapi.Schema
}

// Fields returns the status fields that say report, given the current status.
// Other conditions are kept. news is false when current says the same, apart
// from counts and times.
func (s Style) Fields(current *value.Map, report Report) (fields *value.Map, news bool) {
	fields = s.prune(s.fields(current, report))
	if fields.Has("conditions") {
		news = report.Changed && s.Conditions || len(fields.List("conditions")) != len(current.List("conditions"))
	}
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
	if !s.Conditions && !s.Ready {
		return fields
	}
	phase := phaseSuspended
	if report.Outcome == Suspended {
		list.set("Suspended", "True", suspendedReason, suspendedMessage)
	} else {
		if IsSuspended(current) {
			list.remove("Suspended")
		}
		if s.Conditions && !report.OnlyReadiness {
			list.say(report)
		}
		if s.Ready {
			phase = list.sayReady(report)
			fields.Set("observedGeneration", report.Generation)
		}
	}
	if s.Ready && !report.Claims.Phase {
		fields.Set("phase", phase)
	}
	fields.Set("conditions", value.NewList(list.items...))
	fields.Update(report.Stored)
	return fields
}

// prune also drops conditions whose type would be lost: they could never be found again.
func (s Style) prune(fields *value.Map) *value.Map {
	kept := s.Schema.Prune(value.MapOf("status", fields)).(*value.Map).Map("status")
	if s.Schema != nil && !s.Reported(kept) && Condition(kept, "Suspended") == nil {
		return kept.Without("conditions")
	}
	return kept
}

// Pruned names the status fields that the style asks for and the schema drops.
func (s Style) Pruned() []string {
	wanted := s.fields(nil, Report{Outcome: Succeeded})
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
	return Report{Outcome: Failed, Message: failure.String("message"), PermanentFor: failure.String("permanentFor"), ToRepair: failure.String("children")}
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
