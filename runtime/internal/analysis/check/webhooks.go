package check

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/variables"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
)

var requestKeys = []string{"operation", "object", "oldObject", "userInfo", "dryRun", "desiredAPIVersion"}

// request warns of ansible_operator_request where there is none, and of a key that it lacks.
func (c *checker) request(s *analysis.Scope, t *analysis.Template, at analysis.Position) {
	const code = "webhook-request"
	isGuard := func(use templar.Use) bool {
		return use.Name == variables.RequestName && slices.Contains([]string{"default", "d", "defined", "undefined"}, use.Into)
	}
	for _, use := range t.Variables {
		switch {
		case use.Name != variables.RequestName:
		case !s.InWebhook:
			// A role's variables, and a task that has a condition, may be shared with a webhook.
			alwaysEvaluated := s.Task != nil && len(s.Conditions()) == 0
			if alwaysEvaluated && !slices.ContainsFunc(t.Variables, isGuard) {
				c.add(c.place(t, at, use, use.Name), analysis.Warning, code,
					use.Name+" is defined only in validate, mutate and convert", "read the resource from "+s.Spec.ObjectName)
			}
		case len(use.Path) > 0 && !slices.Contains(requestKeys, use.Path[0]):
			if meant := spell.Nearest(use.Path[0], requestKeys); meant != "" {
				c.add(c.place(t, at, use, use.Path[0]), analysis.Warning, code, use.Name+" has no '"+use.Path[0]+"'", "did you mean '"+meant+"'?")
			}
		}
	}
}
