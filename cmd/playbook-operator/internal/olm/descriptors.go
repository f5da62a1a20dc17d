package olm

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

const (
	urn    = "urn:alm:descriptor:"
	widget = urn + "com.tectonic.ui:"

	// maxDepth keeps an embedded pod template from filling the console's page.
	maxDepth = 3
)

// A field is one property of a CRD's spec or status.
type field struct {
	path string
	// words are those of its name, in lower case.
	words  []string
	schema apiextensionsv1.JSONSchemaProps
}

// describeCRDs lists each served version of each CRD as owned. What the author
// wrote about one comes first and wins; its schema supplies the rest.
func (b *builder) describeCRDs(c *config) {
	written := c.csv.Spec.CustomResourceDefinitions.Owned
	var owned []v1alpha1.CRDDescription
	for _, crd := range c.crds {
		for _, version := range crd.Spec.Versions {
			if !version.Served {
				continue
			}
			description := v1alpha1.CRDDescription{Name: crd.Name, Version: version.Name}
			if i := indexOf(written, description); i >= 0 {
				description = written[i]
			}
			description.Kind = crd.Spec.Names.Kind
			description.DisplayName = cmp.Or(description.DisplayName, description.Kind)
			if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
				describe(&description, version.Schema.OpenAPIV3Schema)
			}
			owned = append(owned, description)
		}
	}
	// The console shows the kinds in this order. As a uint, "not found" sorts last.
	slices.SortStableFunc(owned, func(a, b v1alpha1.CRDDescription) int {
		return cmp.Compare(uint(indexOf(written, a)), uint(indexOf(written, b)))
	})
	for _, description := range written {
		if indexOf(owned, description) < 0 {
			b.warn("the base ClusterServiceVersion describes %s %s, which no CRD serves: it is left out", description.Name, description.Version)
		}
	}
	c.csv.Spec.CustomResourceDefinitions.Owned = owned
}

func indexOf(descriptions []v1alpha1.CRDDescription, wanted v1alpha1.CRDDescription) int {
	return slices.IndexFunc(descriptions, func(d v1alpha1.CRDDescription) bool {
		return d.Name == wanted.Name && d.Version == wanted.Version
	})
}

func describe(description *v1alpha1.CRDDescription, schema *apiextensionsv1.JSONSchemaProps) {
	description.Description = cmp.Or(description.Description, schema.Description)
	description.SpecDescriptors = complete(description.SpecDescriptors, schema.Properties["spec"], field.specWidgets)
	description.StatusDescriptors = complete(description.StatusDescriptors, schema.Properties["status"], field.statusWidgets)
}

// complete fills in what the author's descriptors leave unsaid.
func complete[D v1alpha1.SpecDescriptor | v1alpha1.StatusDescriptor](
	descriptors []D, schema apiextensionsv1.JSONSchemaProps, widgets func(field) []string,
) []D {
	for _, f := range fieldsOf(schema, "", 1) {
		i := slices.IndexFunc(descriptors, func(d D) bool { return v1alpha1.SpecDescriptor(d).Path == f.path })
		if i < 0 {
			i = len(descriptors)
			descriptors = append(descriptors, D(v1alpha1.SpecDescriptor{Path: f.path}))
		}
		d := v1alpha1.SpecDescriptor(descriptors[i])
		d.DisplayName = cmp.Or(d.DisplayName, f.schema.Title, f.displayName())
		d.Description = cmp.Or(d.Description, f.schema.Description)
		if d.XDescriptors == nil {
			d.XDescriptors = widgets(f)
		}
		descriptors[i] = D(d)
	}
	return descriptors
}

// fieldsOf lists an object's properties: the required ones, then the rest by name.
func fieldsOf(object apiextensionsv1.JSONSchemaProps, prefix string, depth int) []field {
	names := slices.Sorted(maps.Keys(object.Properties))
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(uint(slices.Index(object.Required, a)), uint(slices.Index(object.Required, b)))
	})
	var fields []field
	for _, name := range names {
		if strings.ContainsAny(name, ".[]") {
			continue // a descriptor's path cannot spell it
		}
		f := field{path: prefix + name, words: wordsOf(name), schema: object.Properties[name]}
		fields = append(fields, f)
		if depth < maxDepth && !f.isResourceRequirements() {
			fields = append(fields, fieldsOf(f.schema, f.path+".", depth+1)...)
		}
	}
	return fields
}

// wordsOf splits snake_case and camelCase: "tlsCAFile" is tls, ca, file.
func wordsOf(name string) []string {
	name = regexp.MustCompile(`([a-z0-9])([A-Z])`).ReplaceAllString(name, "$1 $2")
	name = regexp.MustCompile(`([A-Z])([A-Z][a-z]{2})`).ReplaceAllString(name, "$1 $2")
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == ' ' || r == '_' || r == '-' })
}

func (f field) displayName() string {
	words := slices.Clone(f.words)
	for i, word := range words {
		if slices.Contains([]string{"api", "ca", "cpu", "dns", "http", "https", "id", "ip", "tls", "uid", "uri", "url"}, word) {
			words[i] = strings.ToUpper(word)
		} else if i == 0 {
			letters := []rune(word)
			words[i] = strings.ToUpper(string(letters[0])) + string(letters[1:])
		}
	}
	return strings.Join(words, " ")
}

// endsWith reports whether the field's name ends with any of these phrases.
func (f field) endsWith(phrases ...string) bool {
	name := " " + strings.Join(f.words, " ")
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.HasSuffix(name, " "+phrase) })
}

func (f field) isPassword() bool {
	return f.schema.Type == "string" && (f.schema.Format == "password" || f.endsWith("password"))
}

func (f field) isResourceRequirements() bool {
	_, limits := f.schema.Properties["limits"]
	_, requests := f.schema.Properties["requests"]
	return limits && requests
}

// specWidgets chooses how the console's form edits a field.
func (f field) specWidgets() []string {
	switch kind := f.schema.Type; {
	case f.isPassword():
		return []string{widget + "password"}
	case kind == "string" && len(f.schema.Enum) > 0:
		var choices []string
		for _, choice := range f.schema.Enum {
			var text string
			if json.Unmarshal(choice.Raw, &text) == nil && text != "" {
				choices = append(choices, widget+"select:"+text)
			}
		}
		return choices
	case kind == "string" && f.endsWith("secret", "secret name"):
		return []string{urn + "io.kubernetes:Secret"}
	case kind == "string" || f.schema.XIntOrString:
		return []string{widget + "text"}
	case kind == "integer" && (f.endsWith("replica", "replicas", "replica count", "pod count") || f.path == "size" || f.path == "count"):
		return []string{widget + "podCount"}
	case kind == "integer" || kind == "number":
		return []string{widget + "number"}
	case kind == "boolean":
		return []string{widget + "booleanSwitch"}
	case f.isResourceRequirements():
		return []string{widget + "resourceRequirements"}
	}
	return nil
}

// statusWidgets chooses how the console shows a field.
func (f field) statusWidgets() []string {
	switch kind := f.schema.Type; {
	case f.path == "conditions":
		return []string{urn + "io.kubernetes.conditions"}
	case f.path == "phase":
		return []string{urn + "io.kubernetes.phase"}
	case f.path == "observedGeneration":
		return []string{widget + "hidden"}
	case f.isPassword():
		return []string{widget + "password"}
	case kind == "string" && (f.schema.Format == "uri" || f.endsWith("url")):
		return []string{urn + "org.w3:link"}
	case kind == "string" && f.endsWith("secret", "secret name"):
		return []string{urn + "io.kubernetes:Secret"}
	case kind != "object" && kind != "array":
		return []string{urn + "text"}
	}
	return nil
}
