package model

import (
	"encoding/json"
	"path/filepath"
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
}

// Access is what the operator's service account is given.
type Access struct {
	// Roles are those that are bound to it. The first is the operator's main role.
	Roles []Role
	// Open says that it may have further rights, as through a role that is not in the project.
	Open bool
	// Main is how bindings refer to the main role. It is known even if that role's file is
	// empty, as it is when a shell has opened it for the role's replacement.
	Main rbacv1.RoleRef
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
	references := boundTo(d, ofKind(files, "RoleBinding", "ClusterRoleBinding"))
	if len(references) == 0 {
		roles = ofKind([]*file{p.newFile("config/rbac/role.yaml")}, "Role", "ClusterRole")
		for _, role := range roles {
			references = append(references, rbacv1.RoleRef{Kind: role.Object.String("kind"), Name: role.Object.String("metadata", "name")})
		}
	}
	for _, reference := range references {
		role, found := findRole(roles, reference)
		if access.Main.Name == "" {
			access.Main = reference
		}
		access.Open = access.Open || !found || role.Object.Has("aggregationRule")
		if found {
			access.Roles = append(access.Roles, Role{role, rulesOf(tree.patched(role.Object))})
		}
	}
	return access
}

// boundTo lists the roles that bindings give the operator. Those in a file named role_binding.yaml
// come first, as the SDK keeps the main one there. With no Deployment, any account is the operator's.
func boundTo(d *Deployment, bindings []Manifest) (references []rbacv1.RoleRef) {
	for _, binding := range bindings {
		isOperator := func(subject *value.Map) bool {
			name := subject.String("name")
			return subject.String("kind") == "ServiceAccount" && (d == nil || sameName(name, d.ServiceAccount()) || sameName(d.ServiceAccount(), name))
		}
		reference := rbacv1.RoleRef{Kind: binding.Object.String("roleRef", "kind"), Name: binding.Object.String("roleRef", "name")}
		if !slices.ContainsFunc(mappings(binding.Object.List("subjects")), isOperator) || slices.Contains(references, reference) {
			continue
		}
		if file, _ := binding.Position(); filepath.Base(file) == "role_binding.yaml" {
			references = slices.Insert(references, 0, reference)
		} else {
			references = append(references, reference)
		}
	}
	return references
}

func findRole(roles []Manifest, reference rbacv1.RoleRef) (Manifest, bool) {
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
				access.Roles = append(access.Roles, Role{Manifest{d.csv, d.Place}, rulesOf(entry)})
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

// Allows reports whether a role grants a verb on every object of a resource, such as "pods/exec".
// With orNamed, a rule that lists some objects by name will do.
func (a Access) Allows(group, resource, verb string, orNamed bool) bool {
	has := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*")
	}
	_, subresource, _ := strings.Cut(resource, "/")
	for _, role := range a.Roles {
		for _, rule := range role.Rules {
			covers := has(rule.Resources, resource) || subresource != "" && slices.Contains(rule.Resources, "*/"+subresource)
			if covers && has(rule.APIGroups, group) && has(rule.Verbs, verb) && (orNamed || len(rule.ResourceNames) == 0) {
				return true
			}
		}
	}
	return false
}
