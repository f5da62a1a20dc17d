package rbac

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Reach is a field of a namespaced kind that chooses the namespace in which a task works.
// Whoever may create such a resource borrows the operator's rights there.
type Reach struct {
	Kind  string `json:"kind"`
	Field string `json:"field"`
	// File and Line are those of the first such task.
	File string `json:"file"`
	Line int    `json:"line"`
}

// Reaches lists each once.
func Reaches(p *analysis.Project) []Reach { return Plan(p.Traced(), nil).reaches }

// reach notes the fields that choose where an object is.
func (s step) reach(kind *plugin.Kind, name, namespace value.Value) {
	switch {
	case !s.ownKind().Namespaced, s.needOn(kind).Optional, s.plan.Silenced(s.at, "other-namespace"):
		return
	case kind.Kind == "Namespace", kind.Kind == "Project", kind.Kind == "ProjectRequest":
		if !kind.Namespaced {
			namespace = name
		}
	case !kind.Namespaced:
		return
	}
	for _, field := range s.FieldsIn(namespace) {
		if !slices.ContainsFunc(s.plan.reaches, func(r Reach) bool { return r.Kind == s.Watch.Kind && r.Field == field }) {
			s.plan.reaches = append(s.plan.reaches, Reach{s.Watch.Kind, field, s.plan.Relative(s.at.File), s.at.Line})
		}
	}
}
