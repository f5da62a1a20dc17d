package check

import (
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// status holds what a task writes in a custom resource's status to its CRD.
func (c *checker) status(call analysis.Call, arg plugin.Arg) {
	raw, _ := call.Raw(arg.Name)
	status, _ := raw.(*value.Map)
	kind := call.Watch.GroupVersionKind
	if name, _ := call.Arg("kind").(string); name != "" && name != kind.Kind && possible.IsKnown(name) {
		apiVersion, _ := call.Arg("api_version").(string)
		kind = schema.FromAPIVersionAndKind(apiVersion, name)
	}
	definition := c.CRD(kind.Group, kind.Kind)
	// An older CRD prunes nothing unless it says so.
	prunes := definition.String("apiVersion") == "apiextensions.k8s.io/v1"
	if !call.RuledOut() {
		c.statusFields(call, "status", status, model.OpenAPI(definition, kind.Version).Map("properties", "status"), prunes)
	}
}

func (c *checker) statusFields(call analysis.Call, path string, given, schema *value.Map, prunes bool) {
	closed := prunes && schema != nil && !schema.Has("additionalProperties") && !schema.Bool("x-kubernetes-preserve-unknown-fields")
	var declared []string
	for key := range schema.Map("properties").All() {
		declared = append(declared, value.Str(key))
	}
	for key, raw := range given.All() {
		name := value.Str(key)
		at, field := call.Task.Source.Value(given, name), schema.Map("properties", name)
		if field == nil && closed && !analysis.IsComputed(key) {
			c.addError(at, analysis.Warning, "status-field",
				fmt.Errorf("the CRD has no %s.%s, so the API server drops it%s", path, name, spell.Hint(name, declared)), "add it to the CRD")
		} else if field != nil {
			c.statusField(call, at, path+"."+name, raw, field, prunes)
		}
	}
}

func (c *checker) statusField(call analysis.Call, at analysis.Position, path string, raw value.Value, schema *value.Map, prunes bool) {
	want, got := schema.String("type"), schemaType(raw)
	text, isText := raw.(string)
	if want == "number" {
		want = integerField
	}
	_, notNumber := strconv.Atoi(text)
	switch {
	case isText && analysis.IsComputed(raw):
		c.inlineType(call.Scope, at, path, want, text)
	case want == integerField && notNumber == nil, want == stringField && literalKind(raw) != "":
		c.literalType(at, path, want, raw)
	case want != "" && got != "" && got != want:
		c.add(at, analysis.Warning, "status-field", fmt.Sprintf("the CRD gives %s the type %s, and this is of type %s", path, schema.String("type"), got), "correct one of them")
	}
	inner, _ := raw.(*value.Map)
	c.statusFields(call, path, inner, schema, prunes)
	if list, ok := raw.(*value.List); ok && schema.Has("items") {
		for _, item := range list.Items() {
			c.statusField(call, at, path+"[]", item, schema.Map("items"), prunes)
		}
	}
}

// schemaType names the type of v as a CRD does, with integer for any number. It is empty for null.
func schemaType(v value.Value) string {
	switch v.(type) {
	case *value.Map:
		return "object"
	case *value.List:
		return "array"
	case bool:
		return "boolean"
	case int, float64:
		return integerField
	case string:
		return stringField
	}
	return ""
}
