package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/readiness"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const (
	runningMessage   = "Running reconciliation"
	succeededMessage = "Last reconciliation succeeded"
	suspendedMessage = "Runs are suspended by the annotation playbook-operator/suspend"
	completionLayout = "2006-01-02T15:04:05.000000-07:00"
)

// Condition returns the condition of the given type in a status, or nil.
func Condition(status *value.Map, name string) *value.Map {
	for _, item := range status.List("conditions") {
		if condition, _ := item.(*value.Map); condition.String("type") == name {
			return condition
		}
	}
	return nil
}

// IsSuspended reports whether a status has our Suspended condition.
func IsSuspended(status *value.Map) bool {
	return Condition(status, "Suspended").String("reason") == suspendedReason
}

const suspendedReason = "SuspendAnnotation"

// A gist is a condition without its counts and times.
type gist struct {
	status, reason, message, permanentFor, children string
	generation                                      int
}

func gistOf(c *value.Map) gist {
	return gist{c.String("status"), c.String("reason"), c.String("message"), c.String("permanentFor"), c.String("children"), c.Int("observedGeneration")}
}

// conditions is a list being edited. A condition that is set moves to the end,
// which gives the order that ansible-operator gives.
type conditions struct {
	items   []value.Value
	current *value.Map
	now     time.Time
}

func (c *conditions) set(name, status, reason, message string) *value.Map {
	since := c.now.UTC().Format(time.RFC3339)
	if old := Condition(c.current, name); old.String("status") == status && old.String("lastTransitionTime") != "" {
		since = old.String("lastTransitionTime")
	}
	condition := value.MapOf("type", name, "status", status, "reason", reason, "message", message, "lastTransitionTime", since)
	c.remove(name)
	c.items = append(c.items, condition)
	return condition
}

func (c *conditions) remove(name string) {
	c.items = slices.DeleteFunc(c.items, func(item value.Value) bool {
		old, _ := item.(*value.Map)
		return old.String("type") == name
	})
}

// say sets ansible-operator's conditions.
func (c *conditions) say(report Report) {
	switch report.Outcome {
	case Running, Waiting:
		reason, message := cmp.Or(report.Reason, "Running"), cmp.Or(report.Message, runningMessage)
		if report.Outcome == Waiting {
			c.set("Failure", "False", "", "")
		}
		if Condition(c.current, "Successful") != nil {
			c.set("Successful", "False", reason, message)
		}
		c.set("Running", "True", reason, message)
	case Succeeded:
		report.addResult(c.set("Running", "True", "Successful", "Awaiting next reconciliation"))
		c.set("Successful", "True", "Successful", succeededMessage)
		c.set("Failure", "False", "", "")
	case Failed:
		c.set("Running", "False", "Running", runningMessage)
		failure := c.set("Failure", "True", "Failed", report.Message)
		report.addResult(failure)
		report.addPermanence(failure)
		c.set("Successful", "False", "", "")
	}
}

// The phases are words that the OpenShift console has icons for.
const (
	phaseUpdating  = "Updating"
	phaseReady     = "Ready"
	phaseFailed    = "Failed"
	phaseSuspended = "Suspended"
)

// HasOwnPhase reports whether a status has a phase that only a playbook can have set.
func HasOwnPhase(status *value.Map) bool {
	return !slices.Contains([]string{"", phaseUpdating, phaseReady, phaseFailed, phaseSuspended}, status.String("phase"))
}

// sayReady sets the Ready condition, unless the playbook has, and returns the phase that goes with it.
func (c *conditions) sayReady(report Report) (phase string) {
	var reason, message string
	switch {
	case report.Outcome == Failed:
		phase, reason, message = phaseFailed, "Failed", report.Message
	case report.Children.State == readiness.Failed: // a run that waits for it would wait for ever
		phase, reason, message = phaseFailed, "ChildFailed", report.Children.Message
	case report.Outcome != Succeeded:
		phase, reason, message = phaseUpdating, cmp.Or(report.Reason, "Running"), cmp.Or(report.Message, runningMessage)
	case report.Children.State == readiness.Awaited:
		phase, reason, message = phaseUpdating, "ChildNotReady", report.Children.Message
	default:
		phase, reason, message = phaseReady, "Successful", succeededMessage
	}
	if own := Condition(c.current, "Ready"); report.Claims.Ready && own != nil {
		switch {
		case report.Outcome != Succeeded:
			return phase
		case own.String("status") == "True":
			return phaseReady
		case phase == phaseReady:
			return phaseUpdating
		}
		return phase
	}
	status := "False"
	if phase == phaseReady {
		status = "True"
	}
	ready := c.set("Ready", status, reason, message)
	report.addPermanence(ready)
	ready.Set("observedGeneration", report.Generation)
	c.remove("Ready") // it sums up the others, so it is read first
	c.items = slices.Insert(c.items, 0, value.Value(ready))
	return phase
}

func (r Report) addResult(condition *value.Map) {
	if r.Counts != nil {
		condition.Set("ansibleResult", value.MapOf(
			"ok", r.Counts.OK, "changed", r.Counts.Changed, "skipped", r.Counts.Skipped, "failures", r.Counts.Failures,
			"completion", r.Time.UTC().Format(completionLayout)))
	}
}

func (r Report) addPermanence(condition *value.Map) {
	if r.PermanentFor != "" {
		condition.Set("permanentFor", r.PermanentFor)
	}
	if r.ToRepair != "" {
		condition.Set("children", r.ToRepair)
	}
}
