package rbac

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A Need is a request that a watch or a task may make.
type Need struct {
	At                analysis.Position
	Kind              *plugin.Kind
	Subresource, Verb string
	// Optional says that the operator can do without the right, or that the task has credentials of its own.
	Optional bool
	// Homeless says that this creates an object which must have a namespace, and is given none.
	Homeless bool
}

// Request returns n as RBAC sees it. A request for a Namespace or a Project is made in that namespace.
func (n Need) Request() model.Request {
	isNamespace := n.Kind.Plural == "namespaces" || n.Kind.Plural == "projects"
	return model.Request{
		Group: n.Kind.Group, Resource: strings.TrimSuffix(n.Kind.Plural+"/"+n.Subresource, "/"), Verb: n.Verb,
		ClusterScoped: !n.Kind.Namespaced && (!isNamespace || n.Verb == "list" || n.Verb == "watch" || n.Verb == "create"),
	}
}

// Name names the resource, with its group.
func (n Need) Name() string {
	if n.Kind.Group == "" {
		return n.Request().Resource
	}
	return n.Request().Resource + " (" + n.Kind.Group + ")"
}

// need grants n with each of verbs, but for those that the kind does not serve, as a TokenReview cannot be read.
func (p *planner) need(n Need, verbs ...string) {
	for _, n.Verb = range verbs {
		if n.Subresource == "" && !slices.Contains(n.Kind.Verbs, n.Verb) {
			continue
		}
		p.needs = append(p.needs, n)
		p.grants.allow(target{group: n.Kind.Group, resource: n.Request().Resource}, n.Verb)
	}
}
