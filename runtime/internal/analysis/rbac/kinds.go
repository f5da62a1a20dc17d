package rbac

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/standin"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// kindsOf returns the kinds that an apiVersion and a kind may name, and whether they may name others too.
func (p *planner) kindsOf(apiVersions, names value.Value) (kinds []*plugin.Kind, open bool) {
	for _, name := range possible.Texts(names) {
		if name == "" || !possible.IsKnown(name) {
			open = open || name != ""
			continue
		}
		var found, guessed []*plugin.Kind
		vague := false
		for _, apiVersion := range possible.Texts(apiVersions) {
			if kind, sure := p.resolve(apiVersion, name); sure {
				found = append(found, kind)
			} else if kind != nil {
				guessed = append(guessed, kind)
			} else {
				vague = vague || apiVersion != ""
			}
		}
		if vague { // a kind that Kubernetes' own group lacks is meant for the version that is not known
			guessed = slices.DeleteFunc(guessed, func(kind *plugin.Kind) bool { return standin.Correction(p.known, kind.APIVersion(), name) != "" })
		}
		// Of several versions and several kinds, not every pair is meant.
		if len(found) == 0 {
			found, open = guessed, open || vague || len(guessed) == 0
		}
		kinds = append(kinds, found...)
	}
	return kinds, open
}

// unserved warns of a manifest that names one of Kubernetes' own kinds as no cluster serves it by default, whichever way its fields turn out.
func (p *planner) unserved(at analysis.Position, apiVersions, names value.Value) {
	var message, cure string
	for _, name := range possible.Texts(names) {
		for _, apiVersion := range possible.Texts(apiVersions) {
			mayBeCustom := !strings.Contains(apiVersion, "/") && p.CRD("", name) != nil
			if !possible.IsKnown(name+apiVersion) || mayBeCustom {
				return
			}
			if cure = standin.Correction(p.known, apiVersion, name); cure == "" {
				return
			}
			message = "Kubernetes does not serve " + name + " in " + apiVersion
		}
	}
	if message != "" {
		p.warn(at, UnservedKind, message, cure)
	}
}

// UnservedKind is the code of the one finding that is a mistake in the project, and not a limit of the role.
const UnservedKind = "unserved-kind"

// resolve finds a kind as a task names it. Unless sure, it is a guess or nil.
func (p *planner) resolve(apiVersion, name string) (kind *plugin.Kind, sure bool) {
	group, version, qualified := strings.Cut(apiVersion, "/")
	if qualified && possible.IsKnown(group) {
		kind = p.find(name, func(other string) bool { return other == group })
		if kind == nil {
			kind = standin.GuessKind(group+"/"+version, name)
			kind.Plural = p.access.Spelling(group, kind.Plural)
			return kind, false
		}
		return kind, true
	}
	// A bare version is looked for in the core group, and then in any.
	if kind = p.find(name, func(group string) bool { return group == "" }); kind == nil {
		kind = p.find(name, func(string) bool { return true })
	}
	return kind, kind != nil
}

// kindIn is for a kind whose group is certain.
func (p *planner) kindIn(group, version, name string) *plugin.Kind {
	kind, _ := p.resolve(group+"/"+version, name)
	return kind
}

// find looks among Kubernetes' kinds, the project's CRDs and its watches.
func (p *planner) find(name string, inGroup func(group string) bool) *plugin.Kind {
	for _, kind := range p.known {
		if inGroup(kind.Group) && (strings.EqualFold(kind.Kind, name) || kind.Plural == name || slices.Contains(kind.ShortNames, name)) {
			return kind
		}
	}
	for _, watch := range p.Watches {
		if kind := p.defined(watch.Group, watch.Version, watch.Kind); inGroup(watch.Group) && (strings.EqualFold(watch.Kind, name) || kind.Plural == name) {
			return kind
		}
	}
	if group := p.CRD("", name).String("spec", "group"); group != "" && inGroup(group) {
		return p.defined(group, "", name)
	}
	return nil
}

// defined returns a custom kind as its CRD has it, or else as it probably is.
func (p *planner) defined(group, version, name string) *plugin.Kind {
	kind := standin.GuessKind(group+"/"+version, name)
	crd := p.CRD(group, name)
	if crd == nil || crd.Map("spec", "subresources").Has("status") || model.Version(crd, version).Map("subresources").Has("status") {
		kind.Subresources = []string{"status"}
	}
	if plural := crd.String("spec", "names", "plural"); plural != "" {
		kind.Plural, kind.Namespaced = plural, crd.String("spec", "scope") != "Cluster"
	}
	return kind
}

// isNamespaced is false for a kind whose scope is a guess.
func (p *planner) isNamespaced(kind *plugin.Kind) bool {
	return kind.Namespaced && (slices.Contains(p.known, kind) || p.CRD(kind.Group, kind.Kind) != nil)
}

// kindsAt is kindsOf for a place in a task. What the text leaves open, the samples
// may tell. Either way the author is told.
func (p *planner) kindsAt(s *analysis.Scope, at analysis.Position, apiVersion, name value.Value) []*plugin.Kind {
	kinds, open := p.kindsOf(apiVersion, name)
	if !open {
		return kinds
	}
	learnt := p.learn(s)
	switch {
	case len(learnt) > 0:
		p.Report(p.findings, at, analysis.Note, "learnt-kind", "in the samples, "+describe(s.Task)+" works on "+plurals(learnt),
			"give a sample for any other kind that it may meet")
	case len(kinds) > 0:
		p.Report(p.findings, at, analysis.Note, "unknown-kind", describe(s.Task)+" works on "+plurals(kinds)+", unless a run chooses another kind",
			"give a sample for any other kind that it may meet")
	default:
		p.warn(at, "unknown-kind", "the kind that "+describe(s.Task)+" works on is not known before it runs",
			"give a sample resource that reaches it, or add its rights by hand")
	}
	return append(kinds, learnt...)
}

func plurals(kinds []*plugin.Kind) string {
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.Plural)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// learn returns the kinds that a task wrote in the samples' runs, or else those that it read.
func (p *planner) learn(s *analysis.Scope) []*plugin.Kind {
	var read, written []*plugin.Kind
	for _, request := range p.seen {
		if s.Task == nil || request.At.Line != s.Task.Position.Line || p.Relative(request.At.File) != p.Relative(s.Task.Position.File) {
			continue
		}
		kind := standin.GuessKind(request.Group+"/", "")
		kind.Plural = request.Resource
		same := func(other *plugin.Kind) bool { return other.Group == kind.Group && other.Plural == kind.Plural }
		if i := slices.IndexFunc(p.known, same); i >= 0 {
			kind = p.known[i]
		}
		p.need(Need{At: request.At, Kind: kind, Subresource: request.Subresource}, request.Verb)
		list := &written
		if request.Verb == "get" || request.Verb == "list" {
			list = &read
		}
		if !slices.ContainsFunc(*list, same) {
			*list = append(*list, kind)
		}
	}
	if len(written) > 0 {
		return written
	}
	return read
}
