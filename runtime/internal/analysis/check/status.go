package check

import (
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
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
	// An older CRD prunes nothing unless it says so.
	prunes := model.Manifest{Object: c.CRD(kind.Group, kind.Kind)}.IsDefinition()
	if !call.RuledOut() {
		c.statusFields(call, "status", status, c.schemaOf(kind).Field("status"), prunes)
	}
}

func (c *checker) statusFields(call analysis.Call, path string, given *value.Map, schema *openapi.Schema, prunes bool) {
	for key, raw := range given.All() {
		name := value.Str(key)
		if at := call.Task.Source.Value(given, name); !schema.Drops(name) {
			c.statusField(call, at, path+"."+name, raw, schema.Field(name), prunes)
		} else if prunes && !analysis.IsComputed(key) {
			c.addError(at, analysis.Warning, "status-field",
				fmt.Errorf("the CRD has no %s.%s, so the API server drops it%s", path, name, spell.Hint(name, schema.Names())), "add it to the CRD")
		}
	}
}

func (c *checker) statusField(call analysis.Call, at analysis.Position, path string, raw value.Value, schema *openapi.Schema, prunes bool) {
	want, got := alike(schema.Type()), alike(openapi.TypeOf(raw))
	text, isText := raw.(string)
	_, notNumber := strconv.Atoi(text)
	switch {
	case isText && analysis.IsComputed(raw):
		c.inlineType(call.Scope, at, path, want, text)
	case want == integerField && notNumber == nil, want == stringField && literalKind(raw) != "":
		c.literalType(at, path, want, raw)
	case want != "" && got != "" && got != want:
		c.add(at, analysis.Warning, "status-field", fmt.Sprintf("the CRD gives %s the type %s, and this is of type %s", path, schema.Type(), got), "correct one of them")
	}
	inner, _ := raw.(*value.Map)
	c.statusFields(call, path, inner, schema, prunes)
	if list, ok := raw.(*value.List); ok {
		for _, item := range list.Items() {
			c.statusField(call, at, path+"[]", item, schema.Items(), prunes)
		}
	}
}
