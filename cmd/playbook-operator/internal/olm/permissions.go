package olm

import (
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// addPermissions moves what the Deployments' accounts may do into the
// ClusterServiceVersion, from which OLM makes accounts, roles and bindings of
// its own. RBAC that serves anyone else stays a manifest.
func (b *builder) addPermissions(c *config) error {
	accounts := serviceAccountsOf(c.deployments)
	strategy := &c.csv.Spec.InstallStrategy.StrategySpec
	strategy.Permissions, strategy.ClusterPermissions = nil, nil
	moved, needed := map[*unstructured.Unstructured]bool{}, map[*unstructured.Unstructured]bool{}

	for _, object := range c.manifests {
		permissions := &strategy.Permissions
		switch object.GetKind() {
		case "RoleBinding":
		case "ClusterRoleBinding":
			permissions = &strategy.ClusterPermissions
		case "ServiceAccount":
			moved[object] = slices.Contains(accounts, object.GetName())
			continue
		default:
			continue
		}
		// The cluster-wide types have the same fields as the namespaced ones, or more.
		binding, err := decode[rbacv1.RoleBinding](b, object)
		if err != nil {
			return err
		}
		role := c.find(binding.RoleRef.Kind, binding.RoleRef.Name)
		var rules []rbacv1.PolicyRule
		if role != nil {
			typed, err := decode[rbacv1.ClusterRole](b, role)
			if err != nil {
				return err
			}
			rules = typed.Rules
		}

		moved[object] = true
		for _, subject := range binding.Subjects {
			switch {
			case subject.Kind != rbacv1.ServiceAccountKind || !slices.Contains(accounts, subject.Name):
				moved[object], needed[role] = false, true
			case len(rules) == 0:
				moved[object], needed[role] = false, true
				b.warn("%s %s works only when the operator is installed in namespace %s: to lift that, give the rules of %s %s in config/rbac",
					object.GetKind(), object.GetName(), subject.Namespace, binding.RoleRef.Kind, binding.RoleRef.Name)
			case object.GetKind() == "ClusterRoleBinding" && binding.Annotations[followsInstallModeKey] == "true":
				moved[role] = true
				namespaced, clusterWide := c.splitByScope(rules)
				grant(&strategy.Permissions, subject.Name, namespaced)
				grant(&strategy.ClusterPermissions, subject.Name, clusterWide)
			default:
				moved[role] = true
				grant(permissions, subject.Name, rules)
			}
		}
	}
	for _, account := range accounts {
		// OLM makes only the accounts that the permissions name.
		if account != "default" && !slices.ContainsFunc(slices.Concat(strategy.Permissions, strategy.ClusterPermissions), isFor(account)) {
			grant(&strategy.Permissions, account, nil)
		}
	}
	c.manifests = slices.DeleteFunc(c.manifests, func(object *unstructured.Unstructured) bool {
		return moved[object] && !needed[object] && !isAggregated(object)
	})
	return nil
}

func (c *config) find(kind, name string) *unstructured.Unstructured {
	for _, object := range c.manifests {
		if object.GetKind() == kind && object.GetName() == name {
			return object
		}
	}
	return nil
}

func isFor(account string) func(v1alpha1.StrategyDeploymentPermissions) bool {
	return func(p v1alpha1.StrategyDeploymentPermissions) bool { return p.ServiceAccountName == account }
}

func grant(permissions *[]v1alpha1.StrategyDeploymentPermissions, account string, rules []rbacv1.PolicyRule) {
	i := slices.IndexFunc(*permissions, isFor(account))
	if i < 0 {
		i = len(*permissions)
		*permissions = append(*permissions, v1alpha1.StrategyDeploymentPermissions{ServiceAccountName: account, Rules: []rbacv1.PolicyRule{}})
	}
	(*permissions)[i].Rules = append((*permissions)[i].Rules, rules...)
}

// isAggregated reports whether a role lends its rules to others, such as admin.
func isAggregated(role *unstructured.Unstructured) bool {
	for label := range role.GetLabels() {
		if strings.Contains(label, "/aggregate-to-") {
			return true
		}
	}
	return false
}
