package standin

import (
	"context"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var definitions = &plugin.Kind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition", Plural: "customresourcedefinitions"}

// Decoded returns a custom resource as the API server's webhooks first see it: pruned
// and defaulted, but not yet validated. Each field that is dropped gets a warning.
func (s *Server) Decoded(ctx context.Context, kind *plugin.Kind, object *value.Map) (decoded *value.Map, warnings []string) {
	schema := s.Schema(kind)
	if schema == nil && s.Live != nil && !patch.HasType(kind) {
		definition, err := s.readLive(ctx, plugin.Ref{Kind: definitions, Name: kind.Plural + "." + kind.Group})
		if err != nil {
			s.Note("could not read the CRD of %s, so mutate and convert do not see its defaults", kind.Kind)
		}
		for _, item := range definition.List("spec", "versions") {
			if version, _ := item.(*value.Map); version.String("name") == kind.Version {
				schema = version.Map("schema", "openAPIV3Schema")
			}
		}
	}
	walk := &schemaWalk{}
	decoded = walk.object(schema, object)
	return decoded, walk.unknown
}
