package olm

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
)

// shownKinds are those worth a place on the console's Resources tab. It follows
// owners in this order, so each kind comes before the one that it makes. One kind
// that a user may not list blanks the tab, which rules out Secrets and Namespaces.
var shownKinds = []struct{ group, plural, kind, makes string }{
	{"apps", "deployments", "Deployment", "ReplicaSet"},
	{"apps", "statefulsets", "StatefulSet", "Pod"},
	{"apps", "daemonsets", "DaemonSet", "Pod"},
	{"apps", "replicasets", "ReplicaSet", "Pod"},
	{"batch", "cronjobs", "CronJob", "Job"},
	{"batch", "jobs", "Job", "Pod"},
	{"", "pods", "Pod", ""},
	{"", "services", "Service", ""},
	{"networking.k8s.io", "ingresses", "Ingress", ""},
	{"route.openshift.io", "routes", "Route", ""},
	{"", "configmaps", "ConfigMap", ""},
	{"", "persistentvolumeclaims", "PersistentVolumeClaim", ""},
}

// addResources gives each owned kind whose author listed none the kinds that
// the operator may create, and those that they make in turn. The console shows only
// the objects that a resource owns, so one kind too many does no harm.
func addResources(csv *v1alpha1.ClusterServiceVersion) {
	var rules []rbacv1.PolicyRule
	strategy := csv.Spec.InstallStrategy.StrategySpec
	for _, permissions := range slices.Concat(strategy.Permissions, strategy.ClusterPermissions) {
		rules = append(rules, permissions.Rules...)
	}
	var resources []v1alpha1.APIResourceReference
	made := map[string]bool{}
	for _, shown := range shownKinds {
		if made[shown.kind] || slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
			return covers(rule.APIGroups, shown.group) && covers(rule.Resources, shown.plural) && covers(rule.Verbs, "create")
		}) {
			made[shown.makes] = true
			resources = append(resources, v1alpha1.APIResourceReference{Kind: shown.kind, Version: "v1"})
		}
	}
	for i, owned := range csv.Spec.CustomResourceDefinitions.Owned {
		if owned.Resources == nil {
			csv.Spec.CustomResourceDefinitions.Owned[i].Resources = resources
		}
	}
}

func covers(granted []string, name string) bool {
	return slices.Contains(granted, name) || slices.Contains(granted, "*")
}
