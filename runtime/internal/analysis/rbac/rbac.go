// Package rbac works out the least rights with which a project runs.
//
// This file mirrors the controller's own requests, so a change to those is a change
// here. A task's come from its module's declaration, through tasks.go.
package rbac

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/standin"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Request is one that a run of a sample made. At is its task, relative to the project's folder.
type Request struct {
	Group, Resource, Subresource, Verb string
	At                                 analysis.Position
}

// A Result is the rights, and what is to be said about them.
type Result struct {
	Rules []Rule
	// Findings name the tasks whose needs are not known, and those that need sweeping rights.
	Findings []analysis.Finding
}

type planner struct {
	*analysis.Project
	known    []*plugin.Kind
	seen     []Request
	grants   grants
	findings analysis.Findings
	roles    []role
	bindings []binding
}

// Plan returns the rights that p needs. seen supplies the kinds that its text does not.
func Plan(p *analysis.Project, seen []Request) Result {
	plan := &planner{Project: p, known: standin.KnownKinds(), seen: seen, grants: grants{}, findings: analysis.Findings{}}
	for _, watch := range p.Watches {
		plan.watch(watch)
	}
	p.Tour(analysis.Visitor{
		Call: plan.call, Lookup: plan.lookup,
		Fault: plan.fault, Missing: plan.missing, Unfollowed: plan.unfollowed,
	})
	plan.bind()
	return Result{Rules: plan.grants.rules(), Findings: plan.findings.Sorted()}
}

func (p *planner) watch(watch *watches.Watch) {
	kind := p.kindIn(watch.Group, watch.Version, watch.Kind)
	p.grants.add(kind, "", "get", "list", "watch")
	p.grants.add(p.kindIn("", "v1", "Event"), "", "create")
	if watch.Finalizer != nil || watch.TrackChanges || watch.Prune {
		p.grants.add(kind, "", "patch")
	}
	switch {
	case !watch.ManageStatus && !watch.ReadyStatus:
	case slices.Contains(kind.Subresources, "status"):
		p.grants.add(kind, "status", "patch")
	case !slices.Contains(p.known, kind):
		p.grants.add(kind, "", "patch")
	}
}

func (p *planner) warn(at analysis.Position, code, message, cure string) {
	p.Report(p.findings, at, analysis.Warning, code, message, cure)
}

func (p *planner) fault(_ *analysis.Scope, fault *playbook.Error) {
	if _, absent := fault.Err.(*playbook.NotFound); absent || fault.Malformed { //nolint:errorlint // the walk does not wrap it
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
