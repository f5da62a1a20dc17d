package check

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// The types of fields, as a CRD names them.
const (
	integerField     = "integer"
	stringField      = "string"
	intOrStringField = "int-or-string"
)

// fieldType returns the type of a field of a built-in kind, or of one that the
// project defines. It is empty if that is not known. A path passes over lists.
func (c *checker) fieldType(apiVersion, kind string, path []string) string {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	if builtIn := (&plugin.Kind{Group: gvk.Group, Version: gvk.Version, Kind: kind}); patch.HasType(builtIn) {
		return patch.FieldType(builtIn, path)
	}
	field := c.schemaOf(gvk)
	for _, name := range path {
		field = field.Field(name).Element()
	}
	return alike(field.Type())
}

func (c *checker) schemaOf(kind schema.GroupVersionKind) *openapi.Schema {
	return (*openapi.Schema)(model.OpenAPI(c.CRD(kind.Group, kind.Kind), kind.Version))
}

// alike takes every number for an integer: what matters here is whether it has quotes.
func alike(fieldType string) string {
	if fieldType == "number" {
		return integerField
	}
	return fieldType
}
