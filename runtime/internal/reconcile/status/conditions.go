package status

import (
	"slices"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const (
	runningMessage   = "Running reconciliation"
	succeededMessage = "Last reconciliation succeeded"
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
	c.items = append(slices.DeleteFunc(c.items, func(item value.Value) bool {
		old, _ := item.(*value.Map)
		return old.String("type") == name
	}), condition)
	return condition
}

func (c *conditions) say(report Report) {
	switch report.Phase {
	case Running:
		if Condition(c.current, "Successful") != nil {
			c.set("Successful", "False", "Running", runningMessage)
		}
		c.set("Running", "True", "Running", runningMessage)
	case Ready:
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

func (c *conditions) sayReady(report Report) {
	var ready *value.Map
	switch report.Phase {
	case Running:
		ready = c.set("Ready", "False", "Running", runningMessage)
	case Ready:
		ready = c.set("Ready", "True", "Successful", succeededMessage)
	case Failed:
		ready = c.set("Ready", "False", "Failed", report.Message)
		report.addPermanence(ready)
	}
	ready.Set("observedGeneration", report.Generation)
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
	if r.Children != "" {
		condition.Set("children", r.Children)
	}
}
