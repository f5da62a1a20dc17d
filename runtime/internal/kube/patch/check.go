package patch

import (
	"reflect"

	"sigs.k8s.io/json"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Decode reads an object's JSON as the server does before it validates it. The
// error is for a value of the wrong type, and each warning for an unknown field.
// Of a kind without a Go type, only the metadata is read.
func Decode(kind *plugin.Kind, object []byte) (warnings []error, err error) {
	if t := goType(kind); t != nil {
		return json.UnmarshalStrict(object, reflect.New(t).Interface())
	}
	return nil, json.UnmarshalCaseSensitivePreserveInts(object, &anyObject{})
}

// Zero returns "", 0 or false for a field that takes only text, a whole number or
// a boolean, and else nil. Any step of path stands for an item of a list.
func Zero(kind *plugin.Kind, path []string) value.Value {
	s := shapeOf(kind)
	for _, step := range path {
		if s.is(list) {
			s = s.items()
		} else {
			s = s.field(step).shape
		}
	}
	if !s.is(scalar) {
		return nil
	}
	return s.zero
}
