package patch

import (
	"reflect"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// FieldType returns the type of a built-in kind's field as a CRD would name it, or
// "int-or-string". It is empty unless the field is a scalar. A path passes over lists.
func FieldType(kind *plugin.Kind, path []string) string {
	s := shapeOf(kind)
	for _, name := range path {
		for s = s.field(name).shape; s.is(list); {
			s = s.inner
		}
	}
	switch {
	case s.is(scalar):
		return openapi.TypeOf(s.zero)
	case s == shapeOfType(reflect.TypeFor[intstr.IntOrString]()):
		return "int-or-string"
	}
	return ""
}
