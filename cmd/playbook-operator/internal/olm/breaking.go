package olm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

type (
	definition = apiextensionsv1.CustomResourceDefinition
	crdVersion = apiextensionsv1.CustomResourceDefinitionVersion
	jsonSchema = apiextensionsv1.JSONSchemaProps
)

// checkCRDs refuses a change since the last bundle that can lose or invalidate
// what a cluster has stored.
func (b *builder) checkCRDs(crds []*definition) error {
	for _, name := range b.last.betaCRDs {
		b.warn("CRD %s was v1beta1 in the last bundle, so it is not compared: make sure that stored resources stay valid", name)
	}
	var changes []string
	for _, old := range b.last.crds {
		if i := slices.IndexFunc(crds, func(crd *definition) bool { return crd.Name == old.Name }); i >= 0 {
			found := compareCRDs(old, crds[i])
			changes, b.warnings = append(changes, found.changes...), append(b.warnings, found.cautions...)
		} else {
			changes = append(changes, old.Spec.Names.Kind+" is removed, so its resources are no longer looked after")
		}
	}
	if len(changes) > 0 && !b.AllowBreakingChanges {
		return fmt.Errorf("since the last bundle, the CRDs have changed in ways that can lose or invalidate stored resources:\n  %s\n"+
			"Undo these, or make them in a new API version with a conversion webhook. If they are meant, or that bundle was never installed, pass --allow-breaking-changes",
			strings.Join(changes, "\n  "))
	}
	for _, change := range changes {
		b.warn("a breaking change is allowed: %s", change)
	}
	return nil
}

func compareCRDs(old, now *definition) *comparison {
	c := &comparison{subject: old.Spec.Names.Kind}
	if old.Spec.Names.Kind != now.Spec.Names.Kind {
		c.report("kind", "is renamed %s", now.Spec.Names.Kind)
	}
	if old.Spec.Scope != now.Spec.Scope {
		c.report("scope", "changes from %s to %s", old.Spec.Scope, now.Spec.Scope)
	}
	for _, was := range old.Spec.Versions {
		// Any version may be stored somewhere, since it may have been the stored one in an earlier release.
		if !slices.ContainsFunc(now.Spec.Versions, func(is crdVersion) bool { return is.Name == was.Name }) {
			c.subject = old.Spec.Names.Kind
			c.report("version "+was.Name, "is dropped, and clusters may have stored it (served: false is safe)")
		}
		for _, is := range now.Spec.Versions {
			switch {
			case is.Name == was.Name:
				c.subject = old.Spec.Names.Kind + " " + was.Name
			case is.Storage && !converts(now) && (was.Storage || converts(old)): // the next write stores the same fields under the new schema
				c.subject = fmt.Sprintf("%s %s, stored as %s without conversion", old.Spec.Names.Kind, was.Name, is.Name)
			default:
				continue
			}
			c.compare("", asResource(schemaOf(was)), asResource(schemaOf(is)))
		}
	}
	return c
}

func converts(crd *definition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

// anything is the schema of a value that is kept whatever it is.
var anything = jsonSchema{XPreserveUnknownFields: new(true), Nullable: true}

// anyButFields allows any value, and has the fields of every object in it pruned.
var anyButFields = jsonSchema{Nullable: true}

func schemaOf(version crdVersion) jsonSchema {
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return anything
	}
	return *version.Schema.OpenAPIV3Schema
}

// asResource adds to the schema of a whole resource what the API server keeps, and asks for, without being told.
func asResource(s jsonSchema) jsonSchema {
	text := jsonSchema{Type: "string"}
	s = withFields(s, map[string]jsonSchema{"apiVersion": text, "kind": text, "metadata": {}})
	metadata := withFields(s.Properties["metadata"], map[string]jsonSchema{"name": text, "generateName": text})
	metadata.Type, metadata.XPreserveUnknownFields = "object", new(true)
	s.Properties["metadata"] = metadata
	s.Type, s.Required = "object", append(slices.Clip(s.Required), "apiVersion", "kind")
	return s
}

// withFields lists fields that a schema does not.
func withFields(s jsonSchema, fields map[string]jsonSchema) jsonSchema {
	maps.Copy(fields, s.Properties)
	s.Properties = fields
	return s
}

// A comparison collects the ways in which a new schema prunes or refuses what an old one allowed.
type comparison struct {
	subject string
	// cautions are changes that lose nothing, or that depend on fields which no schema listed.
	changes, cautions []string
}

func (c *comparison) caution(path, what string) {
	c.cautions = append(c.cautions, fmt.Sprintf("%s: %s %s", c.subject, path[1:], what))
}

func (c *comparison) report(what, format string, arguments ...any) {
	c.changes = append(c.changes, fmt.Sprintf("%s: %s %s", c.subject, cmp.Or(strings.TrimPrefix(what, "."), "the resource"), fmt.Sprintf(format, arguments...)))
}

func (c *comparison) compare(path string, old, now jsonSchema) {
	if was, is := typeOf(old), typeOf(now); !holds(is, was) {
		c.report(path, "changes from %s to %s", was, is)
		return
	}
	c.compareValidation(path, old, now)
	if old.XEmbeddedResource {
		old = asResource(old)
	}
	if now.XEmbeddedResource {
		now = asResource(now)
	}
	switch typeOf(old) {
	case "array":
		c.compare(path+"[]", itemsOf(old), itemsOf(now))
	case "object", anyType:
		c.compareFields(path, old, now)
	}
}

func keepsUnknown(s jsonSchema) bool {
	return s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields
}

// itemsOf returns the schema of a list's items, which keep unknown fields if the list does.
func itemsOf(s jsonSchema) jsonSchema {
	items := anyButFields
	if s.Items != nil && s.Items.Schema != nil {
		items = *s.Items.Schema
	}
	if keepsUnknown(s) {
		items.XPreserveUnknownFields = new(true)
	}
	return items
}

const anyType, intOrString = "any type", "integer or string"

func typeOf(s jsonSchema) string {
	if s.XIntOrString {
		return intOrString
	}
	return cmp.Or(s.Type, anyType)
}

// holds reports whether every value of the narrow type is one of the wide type.
func holds(wide, narrow string) bool {
	switch wide {
	case narrow, anyType:
		return true
	case "number":
		return narrow == "integer"
	case intOrString:
		return narrow == "integer" || narrow == "string"
	}
	return false
}

// otherFields returns the schema of the fields that an object does not name, or nil if they are pruned.
func otherFields(s jsonSchema) *jsonSchema {
	switch {
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return s.AdditionalProperties.Schema
	case s.AdditionalProperties != nil && s.AdditionalProperties.Allows:
		return &anyButFields
	case keepsUnknown(s):
		return &anything
	}
	return nil
}

func (c *comparison) compareFields(path string, old, now jsonSchema) {
	wereOthers, others := otherFields(old), otherFields(now)
	for _, name := range slices.Sorted(maps.Keys(old.Properties)) {
		switch field, kept := now.Properties[name]; {
		case kept:
			c.compare(path+"."+name, old.Properties[name], field)
		case others != nil:
			c.caution(path+"."+name, "is no longer listed; stored values stay, since the schema keeps other fields")
			c.compare(path+"."+name, old.Properties[name], *others)
		default:
			c.report(path+"."+name, "is removed")
		}
	}
	for name := range now.Properties {
		if _, listed := old.Properties[name]; !listed && wereOthers != nil {
			c.caution(path+"."+name, "is now checked; a resource that had it already, unlisted, must fit its schema")
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(now.Required))) {
		switch {
		case now.Properties[name].Default != nil, path == "" && name == "metadata":
		case !slices.Contains(old.Required, name):
			c.report(path+"."+name, "is now required, and has no default")
		case old.Properties[name].Default != nil: // a default is filled in on reading, and need not have been stored
			c.report(path+"."+name, "is required, and no longer has a default")
		}
	}
	switch {
	case wereOthers == nil || others == &anything:
	case others == nil:
		c.report(path, "no longer keeps the fields that it does not list")
	default:
		c.compare(path+".*", *wereOthers, *others)
	}
}

// uncheckedFormats refuse no value of their type.
var uncheckedFormats = []string{"", "password", "int64", "double"}

func (c *comparison) compareValidation(path string, old, now jsonSchema) {
	for _, choice := range old.Enum {
		if len(now.Enum) > 0 && !contains(now.Enum, choice) {
			c.report(path, "no longer allows %s", choice.Raw)
		}
	}
	for _, rule := range now.XValidations {
		isOld := slices.ContainsFunc(old.XValidations, func(r apiextensionsv1.ValidationRule) bool { return r.Rule == rule.Rule })
		// A rule that reads oldSelf judges edits, not what is stored.
		if !isOld && !strings.Contains(rule.Rule, "oldSelf") {
			c.report(path, "has the new rule %q", rule.Rule)
		}
	}
	listType := func(s jsonSchema) string { return *cmp.Or(s.XListType, new("atomic")) }
	// Whether one pattern or combination allows all that another did cannot be told, so any change counts.
	stricter := map[string]bool{
		"enum":                       len(old.Enum) == 0 && len(now.Enum) > 0,
		"nullable":                   old.Nullable && !now.Nullable,
		"pattern":                    now.Pattern != "" && now.Pattern != old.Pattern,
		"format":                     now.Format != old.Format && !slices.Contains(uncheckedFormats, now.Format),
		"multipleOf":                 now.MultipleOf != nil && !same(old.MultipleOf, now.MultipleOf),
		"minimum":                    rises(old.Minimum, now.Minimum),
		"maximum":                    falls(old.Maximum, now.Maximum),
		"exclusiveMinimum":           now.ExclusiveMinimum && !old.ExclusiveMinimum && same(old.Minimum, now.Minimum),
		"exclusiveMaximum":           now.ExclusiveMaximum && !old.ExclusiveMaximum && same(old.Maximum, now.Maximum),
		"minLength":                  rises(cmp.Or(old.MinLength, new(int64)), now.MinLength),
		"maxLength":                  falls(old.MaxLength, now.MaxLength),
		"minItems":                   rises(cmp.Or(old.MinItems, new(int64)), now.MinItems),
		"maxItems":                   falls(old.MaxItems, now.MaxItems),
		"minProperties":              rises(cmp.Or(old.MinProperties, new(int64)), now.MinProperties),
		"maxProperties":              falls(old.MaxProperties, now.MaxProperties),
		"x-kubernetes-list-type":     listType(now) != "atomic" && listType(now) != listType(old),
		"x-kubernetes-list-map-keys": listType(now) == "map" && !isSubset(old.XListMapKeys, now.XListMapKeys),
		"allOf":                      !isSubset(now.AllOf, old.AllOf),
		"anyOf":                      len(now.AnyOf) > 0 && !now.XIntOrString && (len(old.AnyOf) == 0 || !isSubset(old.AnyOf, now.AnyOf)),
		"oneOf":                      len(now.OneOf) > 0 && !same(old.OneOf, now.OneOf),
		"not":                        now.Not != nil && !same(old.Not, now.Not),
	}
	for _, keyword := range slices.Sorted(maps.Keys(stricter)) {
		if stricter[keyword] {
			c.report(path, "may refuse values that it allowed, by its %s", keyword)
		}
	}
}

// rises and falls compare bounds, where nil is no bound.
func rises[N cmp.Ordered](old, now *N) bool { return now != nil && (old == nil || *now > *old) }
func falls[N cmp.Ordered](old, now *N) bool { return now != nil && (old == nil || *now < *old) }

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

func contains[T any](all []T, wanted T) bool {
	return slices.ContainsFunc(all, func(item T) bool { return same(item, wanted) })
}

func isSubset[T any](some, all []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !contains(all, item) })
}
