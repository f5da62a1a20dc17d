package patch

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A shape is what the server's Go type does to a value on its way to storage.
// The nil shape keeps a value exactly as it is.
type shape struct {
	form   form
	fields map[string]*field // of a record
	inner  *shape            // of a dictionary's values or a list's items
	zero   value.Value       // of a scalar
	keys   []string          // of a record that is in realKeys
}

type form int

const (
	verbatim   form = iota
	scalar          // its zero value is the same as none
	quantity        // stored in its canonical spelling
	record          // a Go struct
	dictionary      // a Go map; empty is the same as none
	list            // a Go slice; empty is the same as none
)

// A field is one member of a record or a dictionary.
type field struct {
	shape *shape
	// optional is a Go pointer, for which zero differs from none.
	optional bool
	// merged lists are joined by a strategic merge, on mergeKey unless they hold
	// scalars. replaced records are not merged by one.
	merged, replaced bool
	mergeKey         string
	fallback         fallback
}

func (s *shape) is(f form) bool { return s != nil && s.form == f }

func (s *shape) items() *shape {
	if !s.is(list) {
		return nil
	}
	return s.inner
}

func (s *shape) field(name string) field {
	switch {
	case s.is(dictionary):
		return field{shape: s.inner, optional: true}
	case s.is(record) && s.fields[name] != nil:
		return *s.fields[name]
	}
	return field{optional: true}
}

// goType returns the type that the server decodes a built-in kind into, or nil.
func goType(kind *plugin.Kind) reflect.Type {
	name := schema.GroupVersionKind{Group: kind.Group, Version: kind.Version, Kind: kind.Kind}
	if name == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
		return reflect.TypeFor[apiextensionsv1.CustomResourceDefinition]()
	}
	return scheme.Scheme.AllKnownTypes()[name]
}

// anyObject is all that is known of a kind without a Go type.
type anyObject struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
}

var shapes = struct {
	sync.Mutex
	byType map[reflect.Type]*shape
}{byType: map[reflect.Type]*shape{}}

func shapeOf(kind *plugin.Kind) *shape {
	t := goType(kind)
	if t == nil {
		t = reflect.TypeFor[anyObject]()
	}
	return shapeOfType(t)
}

func shapeOfType(t reflect.Type) *shape {
	shapes.Lock()
	defer shapes.Unlock()
	return describe(t)
}

func describe(t reflect.Type) *shape {
	if t.Kind() == reflect.Pointer {
		return describe(t.Elem())
	}
	if known := shapes.byType[t]; known != nil {
		return known
	}
	s := &shape{}
	shapes.byType[t] = s
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		s.form = quantity
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()), t == reflect.TypeFor[[]byte]():
		s.form = verbatim
	case t.Kind() == reflect.Struct:
		s.form, s.fields, s.keys = record, map[string]*field{}, realKeys[t]
		s.addFields(t)
	case t.Kind() == reflect.Map:
		s.form, s.inner = dictionary, describe(t.Elem())
	case t.Kind() == reflect.Slice:
		s.form, s.inner = list, describe(t.Elem())
	case t.Kind() == reflect.String:
		s.form, s.zero = scalar, ""
	case t.Kind() == reflect.Bool:
		s.form, s.zero = scalar, false
	case t.Kind() == reflect.Int32, t.Kind() == reflect.Int64:
		s.form, s.zero = scalar, 0
	}
	return s
}

func (s *shape) addFields(t reflect.Type) {
	for member := range t.Fields() {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		if name == "" && member.Anonymous {
			s.addFields(member.Type)
			continue
		}
		strategies := strings.Split(member.Tag.Get("patchStrategy"), ",")
		s.fields[name] = &field{
			shape:    describe(member.Type),
			optional: member.Type.Kind() == reflect.Pointer,
			merged:   slices.Contains(strategies, "merge"),
			replaced: slices.Contains(strategies, "replace"),
			mergeKey: member.Tag.Get("patchMergeKey"),
		}
	}
	for name, standard := range defaults[t] {
		s.fields[name].fallback = standard
	}
}
