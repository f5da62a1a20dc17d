// Package rbac works out the least rights with which a project runs.
//
// This file mirrors the controller's own requests, so a change to those is a change
// here. A task's come from its module's declaration, through tasks.go.
package rbac

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/standin"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/preview"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Result is the rights, and what is to be said about them.
type Result struct {
	Rules []Rule
	// Needs are the requests behind the rules, but for those of roles that tasks write or bind.
	Needs []Need
	// Findings name the tasks whose needs are not known, and those that need sweeping rights.
	Findings []analysis.Finding

	grants  grants
	reaches []Reach
}

// Namespaced returns the rules that a Role can hold. lacking is told, at the first place that needs it,
// of each resource that has no namespace, unless access has the rights on it from another role.
func (r Result) Namespaced(access model.Access, lacking func(at analysis.Position, resource string)) []Rule {
	kept, told := maps.Clone(r.grants), map[string]bool{}
	maps.DeleteFunc(kept, func(on target, _ []string) bool { return on.url != "" })
	for _, need := range r.Needs {
		request := need.Request()
		if !request.ClusterScoped {
			continue
		}
		on := target{group: request.Group, resource: request.Resource}
		kept[on] = slices.DeleteFunc(slices.Clone(kept[on]), func(verb string) bool { return verb == need.Verb })
		if !told[need.Name()] && !access.Allows(request) {
			told[need.Name()] = true
			lacking(need.At, need.Name())
		}
	}
	return kept.rules()
}

type planner struct {
	*analysis.Project
	known    []*plugin.Kind
	access   model.Access
	seen     []preview.Request
	needs    []Need
	grants   grants
	findings analysis.Findings
	roles    []role
	bindings []binding
	reaches  []Reach
}

// Plan returns the rights that p needs. seen, the requests of its samples, supplies the kinds that its text does not.
func Plan(p *analysis.Project, seen []preview.Request) Result {
	plan := &planner{Project: p, known: standin.KnownKinds(), access: p.Model.Access(), seen: seen, grants: grants{}, findings: analysis.Findings{}}
	for _, watch := range p.Watches {
		plan.watch(watch)
	}
	p.Tour(analysis.Visitor{
		Call: plan.call, Lookup: plan.lookup,
		Fault: plan.fault, Missing: plan.missing, Unfollowed: plan.unfollowed,
	})
	plan.bind()
	return Result{Rules: plan.grants.rules(), Needs: plan.needs, Findings: plan.findings.Sorted(), grants: plan.grants, reaches: plan.reaches}
}

func (p *planner) watch(watch *watches.Watch) {
	own := Need{At: analysis.WatchAt(watch), Kind: p.kindIn(watch.Group, watch.Version, watch.Kind)}
	p.need(own, "get", "list", "watch")
	p.need(Need{At: own.At, Kind: p.kindIn("", "v1", "Event"), Optional: true}, "create")
	if watch.Finalizer != nil || watch.TrackChanges || watch.Prune {
		p.need(own, "patch")
	}
	switch {
	case !watch.ManageStatus && !watch.ReadyStatus:
	case slices.Contains(own.Kind.Subresources, "status"):
		own.Subresource = "status"
		p.need(own, "patch")
	case !slices.Contains(p.known, own.Kind):
		p.need(own, "patch")
	}
}

func (p *planner) warn(at analysis.Position, code, message, cure string) {
	p.Report(p.findings, at, analysis.Warning, code, message, cure)
}

func (p *planner) fault(_ *analysis.Scope, fault *playbook.Error) {
	_, absent := errors.AsType[*playbook.NotFound](fault)
	if _, partial := errors.AsType[analysis.Partial](fault); partial {
		p.warn(fault.Position, "not-followed", "not all of this can be followed, so some rights may be left out", "see 'playbook-operator check'")
	} else if absent || fault.Malformed || errors.Is(fault, playbook.ErrNoVaultPassword) || errors.Is(fault, playbook.ErrVaultPasswordFile) {
		p.unread(fault.Position)
	}
}

func (p *planner) missing(_ *analysis.Scope, missing analysis.Missing) { p.unread(missing.At) }

func (p *planner) unfollowed(_ *analysis.Scope, at analysis.Position, _ string) { p.unread(at) }

func (p *planner) unread(at analysis.Position) {
	p.warn(at, "not-followed", "a file cannot be read from here, so its rights are left out", "see 'playbook-operator check'")
}

// describe names a task for a message.
func describe(task *playbook.Task) string {
	switch {
	case task == nil:
		return "this"
	case task.Name == nil:
		return "this task"
	}
	return "the task '" + strings.TrimSpace(value.Str(task.Name)) + "'"
}
