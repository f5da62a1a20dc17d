package rbac

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const rbacGroup = "rbac.authorization.k8s.io"

// A role is one that a task writes. held says that the operator is given all of its rules.
type role struct {
	kind, name string
	held       bool
}

// A binding is a task's use of a role.
type binding struct {
	at               analysis.Position
	task, kind, name string
}

// admit grants what the API server asks of one who writes object, beyond the
// write itself. A write without a manifest is taken to matter only for roles and bindings.
func (s step) admit(kind *plugin.Kind, object *value.Map) {
	if object == nil && kind.Group == rbacGroup {
		object = possible.Open()
	}
	switch {
	case object == nil:
		return
	case kind.Group == "route.openshift.io" && len(possible.Given(possible.Dig(object, "spec", "host"))) > 0:
		s.plan.need(Need{At: s.at, Kind: kind, Subresource: "custom-host", Optional: true}, "create")
	case kind.Group == rbacGroup && strings.HasSuffix(kind.Kind, "Role"):
		s.role(kind, object)
	case kind.Group == rbacGroup:
		s.binding(kind, object)
	}
	references, _ := possible.Items(possible.Dig(object, "metadata", "ownerReferences"))
	for _, reference := range references {
		if m, _ := reference.(*value.Map); m.Has("blockOwnerDeletion") {
			owners, open := s.plan.kindsOf(possible.Item(m, "apiVersion"), possible.Item(m, "kind"))
			if open {
				owners = append(owners, s.ownKind())
			}
			for _, owner := range owners {
				s.plan.need(Need{At: s.at, Kind: owner, Subresource: "finalizers", Optional: true}, "update")
			}
		}
	}
}

// changesOwners reports whether a write may change an object's ownerReferences, by its manifest or a JSON patch.
// The admission plugin OwnerReferencesPermissionEnforcement, which OpenShift enables, then asks for the right to delete it.
func (s step) changesOwners(manifest *value.Map) bool {
	names := func(option value.Value) bool {
		metadata, _ := option.(*value.Map)
		return metadata.Has("ownerReferences")
	}
	return slices.ContainsFunc(possible.Options(manifest.Dig("metadata")), names) ||
		s.Task != nil && strings.Contains(value.Repr(s.Task.Args), "/metadata/ownerReferences")
}

// role gives the operator the rules of a role that it writes, since nobody may
// grant what they lack. Where that cannot be done, it takes the right to escalate.
func (s step) role(kind *plugin.Kind, object *value.Map) {
	wanted := grants{}
	rules, _ := possible.Items(possible.Item(object, "rules"))
	held := !object.Has("aggregationRule") && (object.Has("rules") || !s.MayBe("state", "patched"))
	for _, rule := range rules {
		held = wanted.copyRule(rule) && held
	}
	for _, name := range possible.Texts(object.Dig("name")) {
		s.plan.roles = append(s.plan.roles, role{kind.Kind, name, held})
	}
	if !held {
		s.plan.grants.allow(target{group: rbacGroup, resource: kind.Plural}, "escalate")
		s.plan.warn(s.at, "escalation",
			describe(s.Task)+" writes a "+kind.Kind+" whose rules are computed or have wildcards, so the operator may escalate, and can give itself any right",
			"write out the rules, and it gets just those")
		return
	}
	for on, verbs := range wanted {
		s.plan.grants.allow(on, verbs...)
	}
}

// copyRule reports whether rule was known in full, and had no wildcard.
func (g grants) copyRule(rule value.Value) bool {
	known := true
	texts := func(field string) []string {
		items, _ := possible.Items(possible.Item(rule, field))
		return possible.Texts(possible.Join(items...))
	}
	exact := func(field string) []string {
		found := texts(field)
		known = known && !slices.ContainsFunc(found, func(text string) bool { return !possible.IsKnown(text) || strings.Contains(text, "*") })
		return found
	}
	verbs, resources, names := exact("verbs"), exact("resources"), texts("resourceNames")
	if len(names) == 0 || !possible.IsKnown(strings.Join(names, "")) {
		names = []string{""}
	}
	for _, group := range exact("apiGroups") {
		for _, resource := range resources {
			for _, name := range names {
				g.allow(target{group: group, resource: resource, name: name}, verbs...)
			}
		}
	}
	for _, url := range exact("nonResourceURLs") {
		g.allow(target{url: url}, verbs...)
	}
	return known
}

func (s step) binding(kind *plugin.Kind, object *value.Map) {
	kinds, names := possible.Texts(possible.Dig(object, "roleRef", "kind")), possible.Texts(possible.Dig(object, "roleRef", "name"))
	if len(kinds) == 0 || !possible.IsKnown(strings.Join(kinds, "")) {
		kinds = []string{"ClusterRole", "Role"}
	}
	if len(names) == 0 {
		names = []string{possible.Unknown}
	}
	for _, roleKind := range kinds {
		for _, name := range names {
			if roleKind == "ClusterRole" || roleKind == "Role" && kind.Kind == "RoleBinding" {
				s.plan.bindings = append(s.plan.bindings, binding{s.at, describe(s.Task), roleKind, name})
			}
		}
	}
}

// bind grants the right to bind each role whose rules the operator does not hold.
func (p *planner) bind() {
	for _, b := range p.bindings {
		if slices.Contains(p.roles, role{b.kind, b.name, true}) && !slices.Contains(p.roles, role{b.kind, b.name, false}) {
			continue
		}
		on := target{group: rbacGroup, resource: strings.ToLower(b.kind) + "s", name: b.name}
		if !possible.IsKnown(b.name) {
			on.name = ""
			p.warn(b.at, "escalation", b.task+" binds a "+b.kind+" whose name is computed, so the operator may bind any", "write out the name, or the role's rules")
		}
		p.grants.allow(on, "bind")
	}
}
