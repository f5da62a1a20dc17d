package analysis

import (
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/internal/snakecase"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/variables"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Spec is what a project's CRD and samples say of a watched kind's spec.
type Spec struct {
	// ObjectName is the variable that holds the whole resource.
	ObjectName string
	// Fields are by the names of their variables.
	Fields map[string]*Field
	// Unconverted holds the names of the fields by their snake_case, where the watch does not convert them.
	Unconverted map[string]string
	// Closed says that the CRD lets no other field through.
	Closed bool

	watch  *watches.Watch
	schema *value.Map
	whole  *value.Map
	// converted holds the maps whose keys are in snake_case.
	converted map[*value.Map]bool
	// traced holds the paths of the tracers that have been made, if tracing.
	tracing bool
	traced  []string
}

// A Field is a field of a spec.
type Field struct {
	// Name is as the resource spells it.
	Name   string
	Schema *value.Map
	// Always says that it is required, or has a default.
	Always bool

	value value.Value
}

func (p *Project) specOf(watch *watches.Watch) *Spec {
	schema := model.OpenAPI(p.CRD(watch.Group, watch.Kind), watch.Version).Map("properties", "spec")
	spec := &Spec{
		ObjectName: variables.ObjectName(watch), Fields: map[string]*Field{}, Unconverted: map[string]string{},
		watch: watch, converted: map[*value.Map]bool{}, tracing: p.traced,
		Closed: schema.Has("properties") && !schema.Bool("x-kubernetes-preserve-unknown-fields"),
	}
	if !spec.Closed && watch.Group != "" {
		for _, sample := range p.Model.Samples(watch.GroupVersionKind) {
			schema = py.Merge(schemaOfSample(sample.Object.Map("spec")), schema.Clone(), true)
		}
	}
	spec.schema = schema
	for key, v := range schema.Map("properties").All() {
		name := value.Str(key)
		field := &Field{Name: name}
		field.Schema, _ = v.(*value.Map)
		field.Always = field.Schema.Has("default") || slices.Contains(schema.Strings("required"), name)
		if watch.SnakeCaseParameters {
			name = snakecase.Of(name)
		} else {
			spec.Unconverted[snakecase.Of(name)] = name
		}
		spec.Fields[name] = field
	}
	return spec
}

// otherSpecs returns the specs of the versions that are not watched.
func (p *Project) otherSpecs(watch *watches.Watch) (specs []*Spec) {
	for _, entry := range model.Versions(p.CRD(watch.Group, watch.Kind)) {
		other := *watch
		if other.Version = entry.String("name"); other.Version != watch.Version {
			specs = append(specs, p.specOf(&other))
		}
	}
	return specs
}

// schemaOfSample describes v as a CRD would.
func schemaOfSample(v value.Value) *value.Map {
	switch v := v.(type) {
	case *value.Map:
		properties := value.NewMap(v.Len())
		for key, item := range v.All() {
			properties.Set(key, schemaOfSample(item))
		}
		return value.MapOf("type", "object", "properties", properties)
	case *value.List:
		items := value.NewMap(0)
		for _, item := range v.Items() {
			items = py.Merge(items, schemaOfSample(item), true)
		}
		return value.MapOf("type", "array", "items", items)
	case int, bool:
		return value.MapOf("type", openapi.TypeOf(v))
	}
	return value.NewMap(0)
}

func (s *Spec) valueOf(field *Field) value.Value {
	if field.value == nil {
		field.value = s.shape("spec."+field.Name, field.Schema, s.watch.SnakeCaseParameters)
	}
	return field.value
}

func (s *Spec) object() *value.Map {
	if s.whole == nil {
		s.whole = possible.Open("apiVersion", s.watch.GroupVersion().String(), "kind", s.watch.Kind,
			"metadata", possible.Open("name", possible.Unknown), "spec", s.shape("spec", s.schema, false))
	}
	return s.whole
}

// shape returns what a value that fits schema may be.
func (s *Spec) shape(path string, schema *value.Map, convert bool) value.Value {
	switch {
	case len(schema.List("enum")) > 0:
		return possible.Join(schema.List("enum")...)
	case schema.String("type") == "array":
		return possible.Some(s.shape(path, schema.Map("items"), convert))
	case schema.String("type") != "object" && schema.Has("default"):
		return possible.Join(schema.Dig("default"), s.trace(path))
	case schema.String("type") != "object":
		return s.trace(path)
	}
	m := possible.Open()
	s.converted[m] = convert
	for key, v := range schema.Map("properties").All() {
		name := value.Str(key)
		if convert {
			name = snakecase.Of(name)
		}
		field, _ := v.(*value.Map)
		m.Set(name, s.shape(path+"."+value.Str(key), field, convert))
	}
	return m
}

// FieldAt returns the field that a variable and keys after it stand for: its path
// as the resource spells it, and its schema. The schema is nil if there is none.
func (s *Spec) FieldAt(variable string, keys []string) (path string, schema *openapi.Schema) {
	schema = (*openapi.Schema)(s.schema)
	for _, key := range append([]string{variable}, keys...) {
		names := schema.Names()
		i := slices.IndexFunc(names, func(name string) bool { return snakecase.Of(name) == key })
		if i < 0 {
			return "", nil
		}
		path, schema = path+"."+names[i], schema.Field(names[i])
	}
	return path[1:], schema
}

// IsConverted reports whether v is a map from the spec whose keys arrive in snake_case.
func (s *Spec) IsConverted(v value.Value) bool {
	m, _ := v.(*value.Map)
	return s.converted[m]
}

// HasValue reports whether the field's default is one that a condition would take as given. f may be nil.
func (f *Field) HasValue() bool { return f != nil && f.Schema.Bool("default") }
