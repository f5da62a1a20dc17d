package check

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// handlers warns of a notify that no handler of the project answers. The task
// would fail only once it changes something, which may be long after a release.
func (c *checker) handlers(s *analysis.Scope) {
	task := s.Task
	if s.Handler {
		for _, topic := range topicsOf(task) {
			if !slices.Contains(c.topics, topic) {
				c.topics = append(c.topics, topic)
			}
		}
	}
	for _, raw := range playbook.AsList(task.Notify) {
		topic := value.Str(raw)
		if c.notified = append(c.notified, topic); topic == "" || analysis.IsComputed(raw) {
			continue
		}
		c.afterwards = append(c.afterwards, func() {
			if mayAnswer(c.topics, topic) {
				return
			}
			cure := "add the handler, or correct the name"
			if near := spell.Nearest(topic, c.topics); near != "" {
				cure = "did you mean '" + near + "'?"
			}
			c.add(c.pinpoint(task.Source.Value(task.Raw, "notify"), topic, topic), analysis.Warning, "unknown-handler", "no handler is named '"+topic+"' or listens to it", cure)
		})
	}
}

// topicsOf returns the names and the listens of handlers.
func topicsOf(tasks ...*playbook.Task) (topics []string) {
	for _, task := range tasks {
		for _, raw := range slices.Concat(playbook.AsList(task.Name), task.Listen) {
			topics = append(topics, value.Str(raw))
		}
	}
	return topics
}

func mayAnswer(topics []string, notified string) bool {
	return analysis.IsComputed(notified) || slices.ContainsFunc(topics, func(topic string) bool {
		return notified == topic || strings.HasSuffix(notified, " : "+topic) || analysis.IsComputed(topic)
	})
}

// missingWhenRun is missing for a file that only the run of a task asks for. A handler that nothing notifies never does.
func (c *checker) missingWhenRun(s *analysis.Scope, missing analysis.Missing) {
	c.afterwards = append(c.afterwards, func() {
		isIdle := s.Handler && !slices.ContainsFunc(c.notified, func(notified string) bool { return mayAnswer(topicsOf(s.Chain...), notified) })
		missing.Certain = missing.Certain && !isIdle
		c.missing(s, missing)
	})
}
