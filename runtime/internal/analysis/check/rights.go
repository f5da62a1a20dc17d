package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/rbac"
)

// requests warns of those that the API server will refuse, whatever they hold.
func (c *checker) requests() {
	plan := rbac.Plan(c.Project, nil)
	for _, found := range plan.Findings {
		if found.Code == rbac.UnservedKind {
			c.findings[found] = found
		}
	}
	for _, need := range plan.Needs {
		if need.Homeless {
			c.add(need.At, analysis.Warning, "no-namespace", "this "+need.Kind.Kind+" has no namespace, so it cannot be created",
				`set metadata.namespace, or the task's namespace, to "{{ ansible_operator_meta.namespace }}"`)
		}
	}
	c.rights(plan.Needs)
}

// rights names each resource once, where the first right on it that the project's roles lack is needed.
func (c *checker) rights(needs []rbac.Need) {
	access := c.Model.Access()
	if access.Open || len(access.Roles) == 0 {
		return
	}
	first, verbs := map[string]rbac.Need{}, map[string][]string{}
	for _, need := range needs {
		name, patch := need.Name(), need.Request()
		patch.Verb = "patch"
		// Who may patch and may not create is meant to edit what is there already.
		isEdit := need.Verb == "create" && access.Allows(patch)
		if need.Optional || isEdit || access.Allows(need.Request()) || slices.Contains(verbs[name], need.Verb) {
			continue
		}
		if verbs[name] = append(verbs[name], need.Verb); len(verbs[name]) == 1 {
			first[name] = need
		}
	}
	file, _ := access.Roles[0].Position()
	for name, need := range first {
		cure := "add that to " + file + ", or see 'playbook-operator rbac'"
		if need.Request().ClusterScoped && !access.Roles[0].ClusterWide {
			cure = "grant that with a ClusterRole and a ClusterRoleBinding, as " + need.Kind.Plural + " have no namespace"
		}
		slices.SortFunc(verbs[name], rbac.CompareVerbs)
		c.add(need.At, analysis.Warning, "missing-right", fmt.Sprintf("the operator's roles lack %s on %s, which this may need", strings.Join(verbs[name], ", "), name), cure)
	}
}
