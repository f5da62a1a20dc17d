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
	words []string
	// parent holds the words of the object that it is in, unless that is the spec or the status.
	parent []string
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
	description.SpecDescriptors = complete(description.SpecDescriptors, schema.Properties["spec"], field.asSpec)
	description.StatusDescriptors = complete(description.StatusDescriptors, schema.Properties["status"], field.asStatus)
}

// complete fills in what the author's descriptors leave unsaid.
func complete[D v1alpha1.SpecDescriptor | v1alpha1.StatusDescriptor](
	descriptors []D, schema apiextensionsv1.JSONSchemaProps, present func(field) (name string, widgets []string),
) []D {
	for _, f := range fieldsOf(field{schema: schema}, 1) {
		i := slices.IndexFunc(descriptors, func(d D) bool { return v1alpha1.SpecDescriptor(d).Path == f.path })
		if i < 0 {
			i = len(descriptors)
			descriptors = append(descriptors, D(v1alpha1.SpecDescriptor{Path: f.path}))
		}
		d := v1alpha1.SpecDescriptor(descriptors[i])
		name, widgets := present(f)
		d.DisplayName = cmp.Or(d.DisplayName, f.schema.Title, name)
		d.Description = cmp.Or(d.Description, f.schema.Description)
		if d.XDescriptors == nil {
			d.XDescriptors = widgets
		}
		descriptors[i] = D(d)
	}
	return descriptors
}

// fieldsOf lists what the console can show of an object: the required properties, then the rest by name.
func fieldsOf(object field, depth int) []field {
	names := slices.Sorted(maps.Keys(object.schema.Properties))
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(uint(slices.Index(object.schema.Required, a)), uint(slices.Index(object.schema.Required, b)))
	})
	var fields []field
	for _, name := range names {
		f := field{path: strings.TrimPrefix(object.path+"."+name, "."), words: wordsOf(name), parent: object.words, schema: object.schema.Properties[name]}
		// A descriptor's path cannot spell such a name, and one for a field with no type breaks the form.
		if strings.ContainsAny(name, ".[]") || f.schema.Type == "" {
			continue
		}
		fields = append(fields, f)
		if item, ok := f.item(); ok && item.schema.Type == "object" {
			f = item
		} else if ok {
			fields = append(fields, item)
		}
		if depth < maxDepth && !f.isResourceRequirements() {
			fields = append(fields, fieldsOf(f, depth+1)...)
		}
	}
	return fields
}

// item returns a list's first item, whose descriptor the console applies to them
// all. It draws conditions by itself, and no list inside another.
func (f field) item() (field, bool) {
	if f.schema.Items == nil || f.schema.Items.Schema == nil || f.path == "conditions" || strings.Contains(f.path, "[") {
		return field{}, false
	}
	item := f
	item.path, item.schema = f.path+"[0]", *f.schema.Items.Schema
	item.schema.Title, item.schema.Description = cmp.Or(item.schema.Title, f.schema.Title), cmp.Or(item.schema.Description, f.schema.Description)
	return item, item.schema.Type != "" && item.schema.Type != "array"
}

// wordsOf splits snake_case and camelCase: "tlsCAFile" is tls, ca, file.
func wordsOf(name string) []string {
	name = regexp.MustCompile(`([a-z0-9])([A-Z])`).ReplaceAllString(name, "$1 $2")
	name = regexp.MustCompile(`([A-Z])([A-Z][a-z]{2})`).ReplaceAllString(name, "$1 $2")
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == ' ' || r == '_' || r == '-' })
}

func (f field) asSpec() (name string, widgets []string) {
	if f.path == "name" || f.path == "labels" { // the form starts with the resource's own
		return displayName([]string{"spec"}, f.words), f.specWidgets()
	}
	return displayName(f.words), f.specWidgets()
}

// asStatus names a field with its parent, because the console shows only one of those that are called Status.
func (f field) asStatus() (name string, widgets []string) {
	return displayName(f.parent, f.words), f.statusWidgets()
}

func displayName(phrases ...[]string) string {
	words := slices.Concat(phrases...)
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

// credentials end the names of fields that hold one. Any other ...secret is taken to name a Secret.
var credentials = []string{"password", "passphrase", "token", "client secret", "shared secret", "api secret", "api key", "access key", "private key"}

func (f field) isPassword() bool {
	return f.schema.Type == "string" && (f.schema.Format == "password" || f.endsWith(credentials...))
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
	case kind == "string":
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

// namedKind returns the kind that a field such as deploymentName holds the name of, or "".
func (f field) namedKind() string {
	for _, shown := range shownKinds {
		if f.endsWith(strings.Join(wordsOf(shown.kind), " ")+" name", strings.ToLower(shown.kind)+" name") {
			return shown.kind
		}
	}
	return ""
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
	case kind == "string" && f.namedKind() != "":
		return []string{urn + "io.kubernetes:" + f.namedKind()}
	case kind != "object" && kind != "array":
		return []string{urn + "text"}
	}
	return nil
}
