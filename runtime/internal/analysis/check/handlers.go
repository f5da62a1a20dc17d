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
		for _, raw := range slices.Concat(playbook.AsList(task.Name), task.Listen) {
			if topic := value.Str(raw); !slices.Contains(c.topics, topic) {
				c.topics = append(c.topics, topic)
			}
		}
	}
	for _, raw := range playbook.AsList(task.Notify) {
		topic := value.Str(raw)
		if topic == "" || analysis.IsComputed(raw) {
			continue
		}
		mayAnswer := func(name string) bool {
			return topic == name || strings.HasSuffix(topic, " : "+name) || analysis.IsComputed(name)
		}
		c.afterwards = append(c.afterwards, func() {
			if slices.ContainsFunc(c.topics, mayAnswer) {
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
