package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/variables"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
)

// versions reports a kind that is watched at two versions. The API server shows every resource at both.
func (c *checker) versions() {
	for i, watch := range c.Watches {
		c.served(watch)
		first := slices.IndexFunc(c.Watches[:i], func(other *watches.Watch) bool {
			return other.GroupKind() == watch.GroupKind() && other.Version != watch.Version
		})
		if first >= 0 {
			other := c.Watches[first]
			c.add(analysis.WatchAt(watch), analysis.Error, "watches",
				fmt.Sprintf("%s is also watched as %s at %s, so both watches would run every resource", watch, other.Version, other.Position),
				"keep one watch, and give it a 'convert' if the versions differ")
		}
	}
}

// served reports a watch on a version that the project's own CRD does not serve.
func (c *checker) served(watch *watches.Watch) {
	crd := c.Model.Definition(watch.GroupKind())
	var served []string
	for _, version := range model.Versions(crd.Object) {
		if version.Bool("served") {
			served = append(served, version.String("name"))
		}
	}
	if watch.Group == "" || len(served) == 0 || slices.Contains(served, watch.Version) {
		return
	}
	file, _ := crd.Position()
	severity := analysis.Warning // a copy that lies elsewhere may not be the one that is installed
	if strings.HasPrefix(file, "config/crd/") {
		severity = analysis.Error
	}
	c.add(analysis.WatchAt(watch), severity, "unserved-version",
		fmt.Sprintf("%s does not serve %s, so no %s would be reconciled", file, watch.Version, watch.Kind), "watch "+strings.Join(served, " or "))
}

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
