package rbac

import (
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A step is one iteration of a task that runs a Kubernetes module.
type step struct {
	plan *planner
	analysis.Call
}

var modules = map[string]func(step){
	"k8s": step.k8s, "k8s_service": step.service, "k8s_info": step.info, "k8s_scale": step.scale, "k8s_json_patch": step.jsonPatch,
	"k8s_exec": step.exec, "k8s_cp": step.exec, "k8s_log": step.log, "k8s_status": step.status, "k8s_event": step.event,
}

func (p *planner) call(call analysis.Call) {
	p.programs(call.Task.Position, call.Scope, call.Programs())
	if call.Module.Needs != "" {
		if slices.ContainsFunc([]string{"k8s", "kube", "helm", "openshift", "okd"}, func(word string) bool { return strings.Contains(call.Module.Name, word) }) {
			p.opaque(call.Task.Position, call.Scope, "the Python module "+call.Task.Action)
		}
	} else if needs := modules[call.Name()]; needs != nil {
		for _, iteration := range call.Iterations() {
			needs(step{p, iteration})
		}
	}
}

func (p *planner) programs(at analysis.Position, s *analysis.Scope, programs []string) {
	for _, program := range programs {
		if name := filepath.Base(program); slices.Contains([]string{"kubectl", "oc", "helm"}, name) {
			p.opaque(at, s, name)
		}
	}
}

func (p *planner) opaque(at analysis.Position, s *analysis.Scope, what string) {
	p.warn(at, "unknown-kind", describe(s.Task)+" runs "+what+", whose requests are not known", "add its rights by hand")
}

func (p *planner) lookup(l analysis.Lookup) {
	p.programs(l.At, l.Scope, l.Programs())
	if l.Name != "k8s" && (possible.IsKnown(l.Name) || !l.Options.Has("kind")) || l.Options.Has("cluster_info") {
		return
	}
	apiVersion, name, object := l.Options.Dig("api_version"), l.Options.Dig("kind"), l.Options.Dig("resource_name")
	if like := l.Options.Dig("resource_definition"); like != nil {
		apiVersion, name, object = possible.Item(like, "apiVersion"), possible.Item(like, "kind"), possible.Dig(like, "metadata", "name")
	} else if name == nil {
		name = possible.Unknown
	}
	for _, kind := range p.kindsAt(l.Scope, l.At, apiVersion, name) {
		p.consult(l.Scope, kind, object)
	}
}

// read grants a get of the object that has a name, or else a list.
func (p *planner) read(kind *plugin.Kind, name value.Value) {
	if mayBeGiven(name) {
		p.grants.add(kind, "", "get")
	}
	if mayBeEmpty(name) {
		p.grants.add(kind, "", "list")
	}
}

// consult is a read whose answer goes to the playbook.
func (p *planner) consult(s *analysis.Scope, kind *plugin.Kind, name value.Value) {
	if p.read(kind, name); s.Watch.WatchReads {
		p.follow(s, kind)
	}
}

// follow grants a watch, unless the kind is on the blacklist.
func (p *planner) follow(s *analysis.Scope, kind *plugin.Kind) {
	if !slices.ContainsFunc(s.Watch.Blacklist, func(listed schema.GroupVersionKind) bool {
		return listed.Group == kind.Group && listed.Kind == kind.Kind
	}) {
		p.grants.add(kind, "", "list", "watch")
	}
}

func (s step) kinds(apiVersion, name value.Value) []*plugin.Kind {
	return s.plan.kindsAt(s.Scope, s.Task.Position, apiVersion, name)
}

func (s step) named() []*plugin.Kind { return s.kinds(s.Arg("api_version"), s.Arg("kind")) }

// wait lets a wait wake on events, where it would otherwise poll.
func (s step) wait(kind *plugin.Kind) {
	if s.MayBe("wait", true) {
		s.plan.grants.add(kind, "", "get")
		s.plan.follow(s.Scope, kind)
	}
}

func (s step) mayHave(state string) bool {
	return slices.ContainsFunc(possible.Texts(s.Arg("state")), func(text string) bool { return text == state || !possible.IsKnown(text) })
}

func (s step) k8s() {
	for _, object := range objectsOf(s.Call) {
		for _, kind := range s.kinds(object.Dig("apiVersion"), object.Dig("kind")) {
			s.manage(kind, object)
		}
	}
}

func (s step) service() {
	s.manage(s.plan.kindIn("", "v1", "Service"), value.MapOf("name", possible.Unknown))
}

func (s step) manage(kind *plugin.Kind, object *value.Map) {
	grants, name := s.plan.grants, object.Dig("name")
	s.wait(kind)
	if s.mayHave("absent") {
		s.plan.read(kind, name)
		grants.add(kind, "", "delete")
	}
	if !s.mayHave("present") && !s.mayHave("patched") {
		return
	}
	if mayBeGiven(name) {
		grants.add(kind, "", "get")
		if s.MayBe("force", true) && s.MayBe("apply", false) {
			grants.add(kind, "", "update")
		}
		if s.MayBe("force", false) || s.MayBe("apply", true) {
			grants.add(kind, "", "patch")
		}
	}
	if s.mayHave("present") || s.MayBe("apply", true) {
		s.create(kind)
	}
	s.admit(kind, object)
}

func (s step) create(kind *plugin.Kind) {
	s.plan.grants.add(kind, "", "create")
	owner := s.plan.kindIn(s.Watch.Group, s.Watch.Version, s.Watch.Kind)
	inScope := kind.Namespaced || !owner.Namespaced || s.Watch.WatchClusterScopedResources
	if s.Watch.WatchDependentResources && inScope && kind.Kind != "Event" && slices.Contains(kind.Verbs, "watch") {
		s.plan.follow(s.Scope, kind)
	}
	if kind.Group == "project.openshift.io" && kind.Kind == "Project" {
		s.plan.grants.add(s.plan.kindIn(kind.Group, kind.Version, "ProjectRequest"), "", "create")
	}
}

func (s step) info() {
	for _, kind := range s.named() {
		s.plan.consult(s.Scope, kind, s.Arg("name"))
		s.wait(kind)
	}
}

func (s step) scale() {
	for _, object := range objectsOf(s.Call) {
		for _, kind := range s.kinds(object.Dig("apiVersion"), object.Dig("kind")) {
			s.plan.read(kind, object.Dig("name"))
			s.plan.grants.add(kind, "", "get")
			if kind.Kind == "Job" {
				s.plan.grants.add(kind, "", "patch")
				continue
			}
			s.plan.grants.add(kind, "scale", "patch")
			s.wait(kind)
		}
	}
}

func (s step) jsonPatch() {
	for _, kind := range s.named() {
		s.plan.grants.add(kind, "", "get", "patch")
		s.wait(kind)
		if kind.Group == rbacGroup {
			s.admit(kind, possible.Open())
		}
	}
}

// exec asks with a GET for a WebSocket, which newer servers authorise as a create too.
func (s step) exec() {
	pod := s.plan.kindIn("", "v1", "Pod")
	s.plan.grants.add(pod, "", "get")
	s.plan.grants.add(pod, "exec", "get", "create")
}

func (s step) log() {
	pod := s.plan.kindIn("", "v1", "Pod")
	s.plan.grants.add(pod, "log", "get")
	if s.MayBe("all_containers", true) {
		s.plan.grants.add(pod, "", "get")
	}
	for _, kind := range s.named() {
		if kind != pod {
			s.plan.grants.add(kind, "", "get")
		}
		if kind != pod || mayBeEmpty(s.Arg("name")) {
			s.plan.grants.add(pod, "", "list")
		}
	}
}

func (s step) status() {
	own := s.plan.kindIn(s.Watch.Group, s.Watch.Version, s.Watch.Kind)
	// A kind that is not written out is nearly always the resource's own.
	names := possible.Each(s.Arg("kind"), func(name value.Value) value.Value {
		if text, _ := name.(string); text == "" || text == own.Kind || !possible.IsKnown(text) {
			return possible.Nothing
		}
		return name
	})
	kinds := s.kinds(s.Arg("api_version"), names)
	if len(possible.Options(names)) < len(possible.Options(s.Arg("kind"))) {
		kinds = append(kinds, own)
	}
	for _, kind := range kinds {
		s.plan.grants.add(kind, "", "get")
		if s.MayBe("replace", true) {
			s.plan.grants.add(kind, "status", "update")
		}
		if s.MayBe("replace", false) {
			s.plan.grants.add(kind, "status", "patch")
		}
	}
}

func (s step) event() {
	s.plan.grants.add(s.plan.kindIn("", "v1", "Event"), "", "get", "create", "patch")
	if involved := s.Arg("involvedObject"); involved != nil {
		for _, kind := range s.kinds(possible.Item(involved, "apiVersion"), possible.Item(involved, "kind")) {
			s.plan.grants.add(kind, "", "get")
		}
	}
}
