package check

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/playbook-operator/playbook-operator/internal/model"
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
	if object, err := scheme.Scheme.New(gvk); err == nil {
		return goFieldType(reflect.TypeOf(object), path)
	}
	field := model.OpenAPI(c.CRD(gvk.Group, kind), gvk.Version)
	for _, name := range path {
		for field = field.Map("properties", name); field.Has("items"); {
			field = field.Map("items")
		}
	}
	if field.String("type") == "number" {
		return integerField
	}
	return field.String("type")
}

func goFieldType(t reflect.Type, path []string) string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8 {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case len(path) == 0 && t == reflect.TypeFor[intstr.IntOrString]():
		return intOrStringField
	case len(path) == 0 && (kind == reflect.Int32 || kind == reflect.Int64):
		return integerField
	case len(path) == 0 && kind == reflect.String:
		return stringField
	case len(path) > 0 && kind == reflect.Map:
		return goFieldType(t.Elem(), path[1:])
	case len(path) == 0 || kind != reflect.Struct:
		return ""
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == path[0] {
			return goFieldType(field.Type, path[1:])
		}
		if name == "" && field.Anonymous {
			if found := goFieldType(field.Type, path); found != "" {
				return found
			}
		}
	}
	return ""
}
