package standin

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A schemaWalk does to a custom resource what its CRD's schema asks: it drops
// unknown fields, adds defaults, and checks types, required fields, choices,
// patterns and ranges. Kubernetes' own validator would bring CEL into every operator.
type schemaWalk struct {
	// unknown has a warning for each field that was dropped.
	unknown  []string
	problems field.ErrorList
}

func (w *schemaWalk) object(schema, object *value.Map) *value.Map {
	if schema == nil {
		return object
	}
	return w.fields(nil, schema.With(true, "x-kubernetes-embedded-resource"), object)
}

func (w *schemaWalk) value(path *field.Path, schema *value.Map, v value.Value) value.Value {
	if schema == nil || v == nil {
		return v
	}
	want, got := schema.String("type"), jsonType(v)
	if want != "" && want != got && (want != "number" || got != "integer") {
		w.problems = append(w.problems, field.TypeInvalid(path, got, fmt.Sprintf("%s in body must be of type %s: %q", path, want, got)))
		return v
	}
	switch v := v.(type) {
	case *value.Map:
		return w.fields(path, schema, v)
	case *value.List:
		items := value.NewList()
		for i, item := range v.Items() {
			items.Append(w.value(path.Index(i), schema.Map("items"), item))
		}
		return items
	}
	w.scalar(path, schema, v)
	return v
}

func (w *schemaWalk) fields(path *field.Path, schema, given *value.Map) *value.Map {
	kept := value.NewMap(given.Len())
	for key, item := range given.All() {
		name := value.Str(key)
		inner := schema.Map("properties", name)
		if inner == nil {
			inner = schema.Map("additionalProperties")
		}
		switch {
		case schema.Bool("x-kubernetes-embedded-resource") && (name == "apiVersion" || name == "kind" || name == "metadata"):
			kept.Set(name, item)
		case inner != nil && item == nil && !inner.Bool("nullable"):
		case inner != nil || schema.Bool("x-kubernetes-preserve-unknown-fields") || schema.Bool("additionalProperties"):
			kept.Set(name, w.value(path.Child(name), inner, item))
		default:
			w.unknown = append(w.unknown, fmt.Sprintf("unknown field %q", path.Child(name).String()))
		}
	}
	for key, property := range schema.Map("properties").All() {
		inner, _ := property.(*value.Map)
		if name := value.Str(key); !kept.Has(name) && inner.Dig("default") != nil {
			kept.Set(name, w.value(path.Child(name), inner, inner.Dig("default")))
		}
	}
	for _, name := range schema.Strings("required") {
		if !kept.Has(name) {
			w.problems = append(w.problems, field.Required(path.Child(name), ""))
		}
	}
	return kept
}

func (w *schemaWalk) scalar(path *field.Path, schema *value.Map, v value.Value) {
	shown := v
	text, isText := value.AsString(v)
	if isText {
		shown = text
	}
	invalid := func(format string, bound value.Value) {
		w.problems = append(w.problems, field.Invalid(path, shown, path.String()+" in body should "+fmt.Sprintf(format, value.Str(bound))))
	}
	if choices := schema.List("enum"); choices != nil && !slices.ContainsFunc(choices, func(choice value.Value) bool { return value.Equal(choice, v) }) {
		w.problems = append(w.problems, field.NotSupported(path, shown, schema.Strings("enum")))
	}
	if isText {
		length := len([]rune(text))
		if pattern, err := regexp.Compile(schema.String("pattern")); err == nil && !pattern.MatchString(text) {
			invalid("match '%s'", schema.Dig("pattern"))
		}
		if length < schema.Int("minLength") {
			invalid("be at least %s chars long", schema.Dig("minLength"))
		}
		if schema.Has("maxLength") && length > schema.Int("maxLength") {
			w.problems = append(w.problems, field.TooLong(path, "", schema.Int("maxLength")))
		}
	} else if number, ok := value.AsFloat(v); ok {
		if least, ok := value.AsFloat(schema.Dig("minimum")); ok && number < least {
			invalid("be greater than or equal to %s", schema.Dig("minimum"))
		}
		if most, ok := value.AsFloat(schema.Dig("maximum")); ok && number > most {
			invalid("be less than or equal to %s", schema.Dig("maximum"))
		}
	}
}

func jsonType(v value.Value) string {
	switch v := v.(type) {
	case *value.Map:
		return "object"
	case *value.List:
		return "array"
	case bool:
		return "boolean"
	case float64:
		if v != math.Trunc(v) {
			return "number"
		}
	}
	if _, ok := value.AsString(v); ok {
		return "string"
	}
	return "integer"
}
