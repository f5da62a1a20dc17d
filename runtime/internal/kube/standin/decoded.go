package standin

import (
	"context"
	"fmt"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var definitions = &plugin.Kind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition", Plural: "customresourcedefinitions"}

// Decoded returns a custom resource as the API server's webhooks first see it: pruned
// and defaulted, but not yet validated. Each field that is dropped gets a warning.
func (s *Server) Decoded(ctx context.Context, kind *plugin.Kind, object *value.Map) (_ *value.Map, warnings []string) {
	schema := s.Schema(kind)
	if schema == nil && s.Live != nil && !patch.HasType(kind) {
		definition, err := s.readLive(ctx, plugin.Ref{Kind: definitions, Name: kind.Plural + "." + kind.Group})
		if err != nil {
			s.Note("could not read the CRD of %s, so mutate and convert do not see its defaults", kind.Kind)
		}
		schema = s.schemaOf(definition, kind)
	}
	return decoded(schema, object)
}

func decoded(schema *model.Schema, object *value.Map) (_ *value.Map, warnings []string) {
	object, unknown := schema.Decode(object)
	for _, path := range unknown {
		warnings = append(warnings, fmt.Sprintf("unknown field %q", path))
	}
	return object, warnings
}

func (s *Server) schemaOf(definition *value.Map, kind *plugin.Kind) *model.Schema {
	schema, err := model.NewSchema(definition, kind.Version)
	if err != nil {
		s.Note("an API server would refuse the CRD of %s, so its schema was not applied: %v", kind.Kind, err)
		return nil
	}
	return schema
}

// Dropped returns the warnings that an object would get for fields that its kind does not have.
func (s *Server) Dropped(ctx context.Context, kind *plugin.Kind, object *value.Map) []string {
	_, warnings := s.Decoded(ctx, kind, object)
	c := &call{kind: &served{Kind: kind}}
	_ = c.checkTypes(object) // whoever stores the object meets the error
	return append(c.warnings, warnings...)
}
