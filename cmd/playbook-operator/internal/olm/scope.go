package olm

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// followsInstallModeKey, on a ClusterRoleBinding, asks that OLM grant its rules
// only in the namespaces that the operator is installed for.
const followsInstallModeKey = "playbook-operator/follows-install-mode"

// namespacedResources are the common ones, by group. "*" is for a group that has no other sort.
var namespacedResources = map[string][]string{
	"": {
		"configmaps", "endpoints", "events", "limitranges", "persistentvolumeclaims", "pods", "podtemplates",
		"replicationcontrollers", "resourcequotas", "secrets", "serviceaccounts", "services",
	},
	"apps": {"*"}, "autoscaling": {"*"}, "batch": {"*"}, "discovery.k8s.io": {"*"}, "events.k8s.io": {"*"},
	"coordination.k8s.io":       {"leases"},
	"monitoring.coreos.com":     {"*"},
	"networking.k8s.io":         {"ingresses", "networkpolicies"},
	"policy":                    {"poddisruptionbudgets"},
	"rbac.authorization.k8s.io": {"rolebindings", "roles"},
	"route.openshift.io":        {"*"},
}

// splitByScope parts rules into those that work inside a namespace, and the
// rest. What is not known to be namespaced is among the rest, and so is all that
// an operator with a cluster-scoped kind needs, since its children may be anywhere.
func (c *config) splitByScope(rules []rbacv1.PolicyRule) (namespaced, clusterWide []rbacv1.PolicyRule) {
	known := maps.Clone(namespacedResources)
	for _, crd := range c.crds {
		if crd.Spec.Scope != apiextensionsv1.NamespaceScoped {
			return nil, rules
		}
		known[crd.Spec.Group] = append(slices.Clip(known[crd.Spec.Group]), crd.Spec.Names.Plural)
	}
	for _, rule := range rules {
		inside, outside := rule, rule
		inside.Resources, outside.Resources = nil, nil
		for _, resource := range rule.Resources {
			plural, _, _ := strings.Cut(resource, "/")
			if slices.ContainsFunc(rule.APIGroups, func(group string) bool { return !covers(known[group], plural) }) {
				outside.Resources = append(outside.Resources, resource)
			} else {
				inside.Resources = append(inside.Resources, resource)
			}
		}
		if len(inside.Resources) > 0 {
			namespaced = append(namespaced, inside)
		}
		if len(outside.Resources)+len(outside.NonResourceURLs) > 0 {
			clusterWide = append(clusterWide, outside)
		}
	}
	return namespaced, clusterWide
}

// A Reach is a field of a kind that chooses the namespace in which the task at File and Line works.
type Reach struct {
	Kind, Field, File string
	Line              int
}

// checkReach warns of each namespaced kind whose spec chooses a namespace, by what tasks do with a field
// or else by its name, since a program or a chart may be what uses it. OLM adds
// every owned kind to the admin and edit roles, so any project's editor can make one.
func (b *builder) checkReach(c *config) {
	for _, crd := range c.crds {
		if crd.Spec.Scope != apiextensionsv1.NamespaceScoped {
			continue
		}
		var paths []string
		for _, version := range crd.Spec.Versions {
			if version.Served {
				paths = append(paths, declaredPaths("spec", schemaOf(version).Properties["spec"])...)
			}
		}
		for _, sample := range c.samples { // a schema that keeps unknown fields need not list them
			if sample.GetKind() == crd.Spec.Names.Kind {
				paths = append(paths, usedPaths("spec", sample.Object["spec"])...)
			}
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return !namesNamespaces(path) })
		for _, reach := range b.Reaches {
			if reach.Kind == crd.Spec.Names.Kind {
				paths = slices.DeleteFunc(paths, func(path string) bool { return path == reach.Field })
				paths = append(paths, fmt.Sprintf("%s (%s:%d)", reach.Field, reach.File, reach.Line))
			}
		}
		if len(paths) > 0 {
			slices.Sort(paths)
			b.warn("%s: OLM lets every project's editor create one, and its %s can point the operator at another namespace: "+
				"make sure that the playbook refuses one that is not theirs, or make the kind cluster-scoped",
				crd.Spec.Names.Kind, strings.Join(slices.Compact(paths), ", "))
		}
	}
}

func namesNamespaces(path string) bool {
	// A Pod's affinity and its volumes' claims name namespaces that the operator never goes to.
	if lower := strings.ToLower(path); strings.Contains(lower, "affinity.") || strings.Contains(lower, "volumeclaimtemplate") {
		return false
	}
	name := field{words: wordsOf(path[strings.LastIndex(path, ".")+1:])}
	return name.endsWith("namespace", "namespaces", "namespace name", "namespace selector", "ns")
}

// declaredPaths lists the fields under a schema, other than switches and those with a fixed choice.
func declaredPaths(path string, s jsonSchema) (paths []string) {
	if s.Items != nil && s.Items.Schema != nil {
		return declaredPaths(path, *s.Items.Schema)
	}
	if s.Type != "boolean" && len(s.Enum) == 0 {
		paths = append(paths, path)
	}
	for name, property := range s.Properties {
		paths = append(paths, declaredPaths(path+"."+name, property)...)
	}
	return paths
}

// usedPaths lists the fields of a value that hold text.
func usedPaths(path string, v any) (paths []string) {
	switch v := v.(type) {
	case string:
		return []string{path}
	case []any:
		for _, item := range v {
			paths = append(paths, usedPaths(path, item)...)
		}
	case map[string]any:
		for name, item := range v {
			paths = append(paths, usedPaths(path+"."+name, item)...)
		}
	}
	return paths
}
