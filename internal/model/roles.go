package model

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Role is a Role or a ClusterRole, or the permissions in a ClusterServiceVersion.
type Role struct {
	Manifest
	Rules []rbacv1.PolicyRule
	// ClusterWide says that it is not bound in one namespace only.
	ClusterWide bool
}

// A Binding gives the operator a role.
type Binding struct {
	// Kind and Name are the role's, and Namespace the binding's own.
	Kind, Name, Namespace string

	clusterWide bool
}

// Access is what the operator's service account is given.
type Access struct {
	// Roles are those that are bound to it. The first is the operator's main role.
	Roles []Role
	// Open says that it may have further rights, as through a role that is not in the project.
	Open bool
	// Main is zero, or binds the main role. It is known even if that role's file is
	// empty, as it is when a shell has opened it for the role's replacement.
	Main Binding
}

// Access returns the operator's rights. Where the project has no binding, they are those in config/rbac/role.yaml.
func (p *Project) Access() Access {
	d, tree := p.Deployment(), p.deployed()
	if d != nil && d.csv != nil {
		return d.permissions()
	}
	files, access := p.filesNear(&file{path: "config/"}), Access{Open: tree.partial}
	if d != nil {
		files = d.siblings
	}
	roles := ofKind(files, "Role", "ClusterRole")
	bindings := boundTo(d, ofKind(files, "RoleBinding", "ClusterRoleBinding"))
	if len(bindings) == 0 {
		roles = ofKind([]*file{p.file("config/rbac/role.yaml")}, "Role", "ClusterRole")
		for _, role := range roles {
			kind := role.Object.String("kind")
			bindings = append(bindings, Binding{kind, role.Object.String("metadata", "name"), role.Object.String("metadata", "namespace"), kind == "ClusterRole"})
		}
	}
	for _, binding := range bindings {
		role, found := findRole(roles, binding)
		if found {
			binding.Name = role.Object.String("metadata", "name")
			access.Roles = append(access.Roles, Role{role, rulesOf(tree.patched(role.Object)), binding.clusterWide})
		}
		if access.Main.Name == "" && !auxiliary.MatchString(binding.Name) {
			access.Main = binding
		}
		// The cluster's role for checking tokens is not one that tasks work with.
		access.Open = access.Open || !found && binding.Name != "system:auth-delegator" || role.Object.Has("aggregationRule")
	}
	return access
}

// auxiliary matches the names of the roles that the SDK adds for the manager's own use.
var auxiliary = regexp.MustCompile(`leader-election|proxy-role|metrics-auth|^system:`)

// boundTo lists the bindings of the operator. Those in a file named role_binding.yaml come first, as
// the SDK keeps the main one there, and auxiliary ones last. With no Deployment, any account is the operator's.
func boundTo(d *Deployment, manifests []Manifest) []Binding {
	isOperator := func(subject *value.Map) bool {
		name := subject.String("name")
		return subject.String("kind") == "ServiceAccount" && (d == nil || sameName(name, d.ServiceAccount()) || sameName(d.ServiceAccount(), name))
	}
	var main, others, last []Binding
	for _, m := range manifests {
		binding := Binding{
			Kind: m.Object.String("roleRef", "kind"), Name: m.Object.String("roleRef", "name"),
			Namespace: m.Object.String("metadata", "namespace"), clusterWide: m.Object.String("kind") == "ClusterRoleBinding",
		}
		switch file, _ := m.Position(); {
		case !slices.ContainsFunc(mappings(m.Object.List("subjects")), isOperator):
		case auxiliary.MatchString(binding.Name):
			last = append(last, binding)
		case filepath.Base(file) == "role_binding.yaml":
			main = append(main, binding)
		default:
			others = append(others, binding)
		}
	}
	return slices.Concat(main, others, last)
}

func findRole(roles []Manifest, reference Binding) (Manifest, bool) {
	for _, matches := range []func(a, b string) bool{func(a, b string) bool { return a == b }, sameName} {
		for _, role := range roles {
			if role.Object.String("kind") == reference.Kind && matches(reference.Name, role.Object.String("metadata", "name")) {
				return role, true
			}
		}
	}
	return Manifest{}, false
}

func (d *Deployment) permissions() (access Access) {
	for _, key := range []string{"clusterPermissions", "permissions"} {
		for _, entry := range mappings(d.csv.List("spec", "install", "spec", key)) {
			if entry.String("serviceAccountName") == d.ServiceAccount() {
				access.Roles = append(access.Roles, Role{Manifest{d.csv, d.Place}, rulesOf(entry), key == "clusterPermissions"})
			}
		}
	}
	return access
}

// rulesOf keeps what it can of rules that the API server would refuse.
func rulesOf(role *value.Map) (rules []rbacv1.PolicyRule) {
	text, _ := codec.AppendJSON(nil, role.Dig("rules"))
	_ = json.Unmarshal(text, &rules)
	return rules
}

// A Request is a use of the API as RBAC sees it. Resource may have a subresource, as in "pods/exec".
type Request struct {
	Group, Resource, Verb string
	// ClusterScoped says that it is made in no namespace.
	ClusterScoped bool
}

// Allows reports whether a role grants a request, at least for some objects that it names.
func (a Access) Allows(r Request) bool {
	has := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*")
	}
	_, subresource, _ := strings.Cut(r.Resource, "/")
	grants := func(rule rbacv1.PolicyRule) bool {
		covers := has(rule.Resources, r.Resource) || subresource != "" && slices.Contains(rule.Resources, "*/"+subresource)
		return covers && has(rule.APIGroups, r.Group) && has(rule.Verbs, r.Verb)
	}
	return slices.ContainsFunc(a.Roles, func(role Role) bool {
		return (role.ClusterWide || !r.ClusterScoped) && slices.ContainsFunc(role.Rules, grants)
	})
}

// Spelling returns a guessed plural as the roles have it, which may be with hyphens.
func (a Access) Spelling(group, plural string) string {
	for _, role := range a.Roles {
		for _, rule := range role.Rules {
			i := slices.IndexFunc(rule.Resources, func(resource string) bool { return strings.ReplaceAll(resource, "-", "") == plural })
			if i >= 0 && slices.Contains(rule.APIGroups, group) {
				return rule.Resources[i]
			}
		}
	}
	return plural
}
