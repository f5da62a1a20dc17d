package rbac

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/readiness"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// clusterPlugin and clusterProgram match the names of what uses the cluster and declares no rights.
var (
	clusterPlugin  = regexp.MustCompile(`k8s|kube|helm|openshift|okd`)
	clusterProgram = regexp.MustCompile(`^(kubectl|oc|helm)$`)
)

func (p *planner) call(call analysis.Call) {
	at, module := call.Task.Position, call.Module
	p.programs(at, call.Scope, call.Programs())
	p.connections(call)
	if module.Rights != nil {
		for _, each := range call.Iterations() {
			module.Rights(step{each.Scope, p, at, module.Args, each.Arg, each.Contents})
		}
	} else if module.Needs != "" && clusterPlugin.MatchString(module.Name) {
		p.opaque(at, call.Scope, "the Python module "+call.Task.Action)
	}
}

func (p *planner) lookup(l analysis.Lookup) {
	p.programs(l.At, l.Scope, l.Programs())
	option := func(name string) value.Value {
		switch {
		case name == "name":
			return l.Option("resource_name")
		case name == "kind" && !l.Has(name):
			return possible.Unknown // **options may give it
		}
		return l.Option(name)
	}
	// A lookup whose name is computed may be any, but only one with a kind looks like the cluster's.
	candidates := []*plugin.Lookup{l.Plugin}
	if l.Plugin == nil && l.Has("kind") {
		candidates = p.Registry.Lookups.All()
	}
	for _, lookup := range candidates {
		switch {
		case lookup == nil:
		case lookup.Rights != nil:
			lookup.Rights(step{l.Scope, p, l.At, lookup.Options, option, option})
		case lookup.Needs != "" && clusterPlugin.MatchString(lookup.Name):
			p.opaque(l.At, l.Scope, "the Python lookup "+lookup.Name)
		}
	}
}

func (p *planner) programs(at analysis.Position, s *analysis.Scope, programs []string) {
	for _, program := range programs {
		if name := filepath.Base(program); clusterProgram.MatchString(name) {
			p.opaque(at, s, name)
		}
	}
}

func (p *planner) opaque(at analysis.Position, s *analysis.Scope, what string) {
	p.warn(at, "unknown-kind", describe(s.Task)+" runs "+what+", whose requests are not known", "add its rights by hand")
}

// A step is one iteration of a task, or one call of a lookup. It implements plugin.Plan.
type step struct {
	*analysis.Scope
	plan     *planner
	at       analysis.Position
	declared []plugin.Arg
	// arg is what an argument may be, and contents what it or the files that it names may hold.
	arg, contents func(name string) value.Value
}

func (s step) MayBe(arg string, want value.Value) bool {
	path := strings.Split(arg, ".")
	return analysis.MayBe(possible.Each(s.arg(path[0]), func(option value.Value) value.Value {
		if field := possible.Dig(option, path[1:]...); option != nil && len(possible.Options(field)) > 0 {
			return field
		}
		return nil
	}), want)
}

func (s step) Target(apiVersion, kind string) plugin.Target {
	if !strings.Contains(apiVersion, "/") {
		apiVersion = "/" + apiVersion
	}
	found, _ := s.plan.resolve(apiVersion, kind)
	s.reach(found, nil, s.arg("namespace"))
	return s.target(found, possible.Unknown, nil)
}

func (s step) Targets(manifests ...string) (targets []plugin.Target) {
	for _, object := range s.objectsIn(manifests) {
		manifest := object
		if len(manifests) == 0 {
			manifest = nil
		} else if !s.RuledOut() && !s.Tolerant() {
			s.plan.unserved(s.at, object.Dig("apiVersion"), object.Dig("kind"))
		}
		for _, kind := range s.kindsOf(object) {
			s.reach(kind, object.Dig("name"), object.Dig("namespace"))
			targets = append(targets, s.target(kind, object.Dig("name"), manifest))
		}
	}
	return targets
}

func (s step) ownKind() *plugin.Kind {
	return s.plan.kindIn(s.Watch.Group, s.Watch.Version, s.Watch.Kind)
}

func (s step) kindsOf(object *value.Map) []*plugin.Kind {
	apiVersion, names := object.Dig("apiVersion"), object.Dig("kind")
	if !slices.ContainsFunc(s.declared, func(arg plugin.Arg) bool { return arg.Is == plugin.OwnKind }) {
		return s.plan.kindsAt(s.Scope, s.at, apiVersion, names)
	}
	// A kind that is not written out is nearly always the resource's own.
	others := possible.Each(names, func(name value.Value) value.Value {
		if text, _ := name.(string); text == "" || text == s.Watch.Kind || !possible.IsKnown(text) {
			return possible.Nothing
		}
		return name
	})
	kinds := s.plan.kindsAt(s.Scope, s.at, apiVersion, others)
	if len(possible.Options(others)) < len(possible.Options(names)) {
		kinds = append(kinds, s.ownKind())
	}
	return kinds
}

// target takes a nil manifest where the task has none.
func (s step) target(kind *plugin.Kind, name value.Value, manifest *value.Map) plugin.Target {
	return plugin.Target{
		Kind: kind, Named: len(possible.Given(name)) > 0, Unnamed: mayBeEmpty(name),
		Allow: func(verbs ...string) {
			for _, verb := range verbs {
				s.allow(kind, manifest, verb)
			}
		},
		Observe: func() {
			if s.Watch.WatchReads {
				s.watch(kind)
			}
		},
	}
}

func (s step) allow(kind *plugin.Kind, manifest *value.Map, request string) {
	verb, subresource, _ := strings.Cut(request, " ")
	if request == "watch" {
		s.watch(kind)
		return
	}
	if s.InWebhook && !onlyReads(kind, request) {
		s.plan.warn(s.at, "read-only", describe(s.Task)+" changes the cluster, which is read-only in a webhook", "move it to the watch's own playbook")
		return
	}
	need := s.needOn(kind)
	need.Subresource = subresource
	// Only older servers take the WebSocket of an exec for a get, and SPDY serves without it.
	need.Optional = need.Optional || request == "get exec"
	if request == "create" && manifest != nil && s.plan.isNamespaced(kind) {
		need.Homeless = !slices.ContainsFunc(possible.Options(manifest.Dig("namespace")), func(option value.Value) bool { return option != nil })
	}
	s.plan.need(need, verb)
	if (request == "update" || request == "patch") && s.changesOwners(manifest) {
		s.plan.need(s.needOn(kind), "delete")
	}
	if request == "create" {
		s.allowForChild(kind)
	}
	if request == "create" || request == "update" || request == "patch" {
		s.admit(kind, manifest)
	}
}

func (s step) needOn(kind *plugin.Kind) Need {
	hasCredentials := s.Task != nil && slices.ContainsFunc([]string{"kubeconfig", "api_key", "host"}, s.Task.Args.Has)
	return Need{At: s.at, Kind: kind, Optional: hasCredentials || s.RuledOut()}
}

// allowForChild grants what the runtime itself asks of a kind that a task creates.
func (s step) allowForChild(kind *plugin.Kind) {
	followsStatus := s.Watch.ReadyStatus && readiness.Applies(kind) && slices.Contains(kind.Verbs, "watch")
	if followsStatus {
		s.plan.need(s.needOn(kind), "get")
	}
	if followsStatus || s.watchesChildren(kind) {
		s.watch(kind)
	}
	if s.Watch.Prune && kind.Kind != "Event" && slices.Contains(kind.Verbs, "delete") {
		s.plan.need(s.needOn(kind), "get", "list", "patch", "delete")
	}
}

func onlyReads(kind *plugin.Kind, request string) bool {
	return slices.Contains([]string{"get", "list", "get log", "get status", "get scale"}, request) || kube.IsReview(kind.Group)
}

func (s step) watchesChildren(kind *plugin.Kind) bool {
	inScope := kind.Namespaced || !s.ownKind().Namespaced || s.Watch.WatchClusterScopedResources
	watchable := kind.Kind != "Event" && slices.Contains(kind.Verbs, "watch")
	return s.Watch.WatchDependentResources && inScope && watchable
}

// watch grants a watch and the list before it, unless the kind is on the blacklist.
func (s step) watch(kind *plugin.Kind) {
	if s.InWebhook {
		return // it has no cache
	}
	if !slices.ContainsFunc(s.Watch.Blacklist, func(listed schema.GroupVersionKind) bool {
		return listed.Group == kind.Group && listed.Kind == kind.Kind
	}) {
		s.plan.need(s.needOn(kind), "list", "watch")
	}
}
