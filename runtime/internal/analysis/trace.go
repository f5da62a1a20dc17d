package analysis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/variables"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// In a traced tour, a text from the spec may also be a tracer: unknown text that holds the path of its field.
// It goes wherever the field's value would, so a value tells which fields it is made of.
const tracerEdge = "\uE001"

var tracer = regexp.MustCompile(tracerEdge + "([^" + tracerEdge + "]+)" + tracerEdge)

// Traced returns a copy of p in whose tours FieldsIn works.
func (p *Project) Traced() *Project {
	traced := *p
	traced.traced = true
	return &traced
}

// FieldsIn lists the fields of the spec that a text may be made of, as in spec.target.name.
func (s *Scope) FieldsIn(v value.Value) (paths []string) {
	for _, text := range possible.Texts(v) {
		for _, match := range tracer.FindAllStringSubmatch(text, -1) {
			path := match[1]
			if i := slices.IndexFunc(s.Spec.traced, func(known string) bool { return strings.EqualFold(known, path) }); i >= 0 {
				paths = append(paths, s.Spec.traced[i]) // a filter may have changed the case
			}
		}
	}
	return paths
}

// trace returns what the free text at a path may be.
func (s *Spec) trace(path string) value.Value {
	if !s.tracing {
		return possible.Unknown
	}
	if !slices.Contains(s.traced, path) {
		s.traced = append(s.traced, path)
	}
	return possible.Join(possible.Unknown, possible.Unknown+tracerEdge+path+tracerEdge)
}

// unlisted adds, in a traced tour, the field that an open spec may have in the place of a variable.
// That holds for any variable, so it is kept to those which are meant to be given: a role's
// defaults, and those that nothing sets.
func (s *Scope) unlisted(name string, sources []Source) []Source {
	isMeant := len(sources) == 0 || s.Role != nil && s.Role.Defaults.Has(name)
	isOpen := !s.Spec.Closed && s.Spec.Fields[name] == nil && !s.Vars.Has(name)
	if !s.traced || !isMeant || !isOpen || engine.Reserved(name) || slices.Contains(variables.Names(), name) {
		return sources
	}
	return append(sources, supplied(s.Spec.trace("spec."+name)))
}
