package examples_test

import (
	"os"
	"path/filepath"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"
)

// commonRole returns the rights that both `playbook-operator rbac` and config/rbac
// give.
func (c *cluster) commonRole() string {
	c.t.Helper()
	must := func(err error) {
		if err != nil {
			c.t.Fatal(err)
		}
	}
	var shipped, role rbacv1.ClusterRole
	text, err := os.ReadFile(filepath.Join(c.Dir, "config/rbac/role.yaml"))
	must(err)
	must(yaml.UnmarshalStrict(text, &shipped))
	must(yaml.UnmarshalStrict([]byte(c.LeastRole()), &role))

	var common []rbacv1.PolicyRule
	for _, printed := range role.Rules {
		for _, rule := range shipped.Rules {
			rule = rbacv1.PolicyRule{
				APIGroups: both(printed.APIGroups, rule.APIGroups), Resources: both(printed.Resources, rule.Resources), Verbs: both(printed.Verbs, rule.Verbs),
			}
			if len(rule.APIGroups) > 0 && len(rule.Resources) > 0 && len(rule.Verbs) > 0 {
				common = append(common, rule)
			}
		}
	}
	// `rbac` cannot know the kinds that a Demo discovers, and says to add them by hand.
	discovered := slices.DeleteFunc(shipped.Rules, func(rule rbacv1.PolicyRule) bool { return !slices.Equal(rule.Verbs, []string{"list"}) })
	role.Rules = slices.Concat(common, discovered)
	text, err = yaml.Marshal(role)
	must(err)
	return string(text)
}

func both(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return !slices.Contains(b, item) })
}
