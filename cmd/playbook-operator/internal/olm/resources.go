package olm

import (
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
)

// shownKinds are those worth a place on the console's Resources tab.
var shownKinds = []struct{ group, plural, kind string }{
	{"apps", "deployments", "Deployment"},
	{"apps", "statefulsets", "StatefulSet"},
	{"apps", "daemonsets", "DaemonSet"},
	{"apps", "replicasets", "ReplicaSet"},
	{"batch", "cronjobs", "CronJob"},
	{"batch", "jobs", "Job"},
	{"", "pods", "Pod"},
	{"", "services", "Service"},
	{"networking.k8s.io", "ingresses", "Ingress"},
	{"route.openshift.io", "routes", "Route"},
	{"", "configmaps", "ConfigMap"},
	{"", "secrets", "Secret"},
	{"", "persistentvolumeclaims", "PersistentVolumeClaim"},
}

// addResources gives each owned kind whose author listed none the kinds that
// the operator may create. The console shows only those objects that a resource
// owns, so one kind too many does no harm.
func addResources(csv *v1alpha1.ClusterServiceVersion) {
	var rules []rbacv1.PolicyRule
	strategy := csv.Spec.InstallStrategy.StrategySpec
	for _, permissions := range slices.Concat(strategy.Permissions, strategy.ClusterPermissions) {
		rules = append(rules, permissions.Rules...)
	}
	var resources []v1alpha1.APIResourceReference
	for _, shown := range shownKinds {
		if slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
			return covers(rule.APIGroups, shown.group) && covers(rule.Resources, shown.plural) && covers(rule.Verbs, "create")
		}) {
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
