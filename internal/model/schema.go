//go:build !slim

package model

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
	strictjson "sigs.k8s.io/json"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Schema does to a custom resource what the API server does, with the API server's code.
// A nil *Schema stands for a kind that has none, and lets everything through.
type Schema struct {
	// OpenAPI is the schema as the CRD has it.
	OpenAPI *value.Map

	structural *schema.Structural
	validator  validation.SchemaValidator
	// rules is nil without x-kubernetes-validations. Compiling them is slow, so it is left to the first use.
	rules func() *cel.Validator
}

// NewSchema returns the schema that a CRD gives one of its versions, or nil if it gives none.
func NewSchema(definition *value.Map, version string) (*Schema, error) {
	s := &Schema{OpenAPI: OpenAPI(definition, version)}
	if s.OpenAPI == nil {
		return nil, nil
	}
	var external apiextensionsv1.JSONSchemaProps
	var internal apiextensions.JSONSchemaProps
	if err := decode(s.OpenAPI, &external); err != nil {
		return nil, err
	}
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil)
	if err != nil {
		return nil, err
	}
	if s.structural, err = schema.NewStructural(&internal); err != nil {
		return nil, err
	}
	if err := defaulting.PruneDefaults(s.structural); err != nil {
		return nil, err
	}
	s.rules = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(s.structural, true, celconfig.PerCallLimit) })
	s.validator, _, err = validation.NewSchemaValidator(&internal)
	return s, err
}

func decode(object value.Value, into any) error {
	text, err := codec.AppendJSON(nil, object)
	if err != nil {
		return err
	}
	return strictjson.UnmarshalCaseSensitivePreserveInts(text, into)
}

// unstructured returns an object in the form in which the API server's code works on it.
func unstructured(object *value.Map) map[string]any {
	fields := make(map[string]any, object.Len())
	for key, item := range object.All() {
		fields[value.Str(key)] = unstructuredValue(item)
	}
	return fields
}

func unstructuredValue(v value.Value) any {
	switch v := v.(type) {
	case *value.Map:
		return unstructured(v)
	case *value.List:
		items := make([]any, v.Len())
		for i, item := range v.Items() {
			items[i] = unstructuredValue(item)
		}
		return items
	case int:
		return int64(v)
	case nil, bool, float64:
		return v
	}
	if text, ok := value.AsString(v); ok {
		return text
	}
	var other any         // such as a number beyond 64 bits
	_ = decode(v, &other) // what JSON cannot hold is null
	return other
}

// Decode returns a resource without the fields that the schema lacks, which it
// lists, and with the defaults. The resource must be what JSON can hold.
func (s *Schema) Decode(resource *value.Map) (decoded *value.Map, unknown []string) {
	if s == nil {
		return resource, nil
	}
	plain := unstructured(resource)
	unknown = pruning.PruneWithOptions(plain, s.structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	// Metadata of the wrong type is for validation to refuse.
	_, inMetadata := objectmeta.CoerceWithOptions(nil, plain, s.structural, true, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	unknown = append(unknown, inMetadata...)
	defaulting.PruneNonNullableNullsWithoutDefaults(plain, s.structural)
	defaulting.Default(plain, s.structural)
	text, _ := json.Marshal(plain) // it came from JSON
	parsed, _ := codec.ParseUnsafeJSON(text)
	decoded, _ = parsed.(*value.Map)
	return decoded, unknown
}

// Validate returns the API server's objections to a decoded resource. old is the stored
// one, or nil for a new one: rules may compare the two, and a fault that is not new is let through.
func (s *Schema) Validate(resource, old *value.Map) (problems field.ErrorList) {
	if s == nil {
		return nil
	}
	plain := unstructured(resource)
	var before any
	var options []cel.Option
	if old != nil {
		before = unstructured(old)
		correlated := common.NewCorrelatedObject(plain, before, &celmodel.Structural{Structural: s.structural})
		options = append(options, cel.WithRatcheting(correlated))
		problems = validation.ValidateCustomResourceUpdate(nil, plain, before, s.validator, validation.WithRatcheting(correlated))
	} else {
		problems = validation.ValidateCustomResource(nil, plain, s.validator)
	}
	// The library finds them in the order of Go's maps.
	slices.SortStableFunc(problems, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	problems = append(problems, objectmeta.Validate(context.Background(), nil, plain, s.structural, false)...)
	if stored, _ := before.(map[string]any); len(listtype.ValidateListSetsAndMaps(nil, s.structural, stored)) == 0 {
		problems = append(problems, listtype.ValidateListSetsAndMaps(nil, s.structural, plain)...)
	}
	if s.rules() == nil || slices.ContainsFunc(problems, blocksRules) {
		return problems
	}
	broken, _ := s.rules().Validate(context.Background(), nil, s.structural, plain, before, celconfig.RuntimeCELCostBudget, options...)
	return append(problems, broken...)
}

// blocksRules reports whether a problem keeps the API server from evaluating CEL rules.
func blocksRules(problem *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, problem.Type)
}
