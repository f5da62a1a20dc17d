package operatortest

import (
	"cmp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Objects are named as "Kind/name", in the sandbox's namespace, or as
// "Kind/namespace/name". A kind that the sandbox has neither defined nor created
// needs its apiVersion in front, as in "apps/v1 Deployment/web", unless that is v1.

func (s *Sandbox) locate(name string) *unstructured.Unstructured {
	apiVersion, path, qualified := strings.Cut(s.Expand(name), " ")
	if !qualified {
		apiVersion, path = "", apiVersion
	}
	parts := strings.Split(path, "/")
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(cmp.Or(apiVersion, s.apiVersions[parts[0]], "v1"))
	object.SetKind(parts[0])
	object.SetName(parts[len(parts)-1])
	object.SetNamespace(s.Namespace)
	if len(parts) == 3 {
		object.SetNamespace(parts[1])
	}
	return object
}

func (s *Sandbox) json(text string) []byte {
	s.t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(s.Expand(text)))
	must(s.t, err)
	return encoded
}

func (s *Sandbox) read(object *unstructured.Unstructured) *value.Map {
	s.t.Helper()
	encoded, err := object.MarshalJSON()
	must(s.t, err)
	decoded, err := codec.ParseJSON(string(encoded))
	must(s.t, err)
	return decoded.(*value.Map)
}

// Create creates the object of a YAML manifest, by default in the sandbox's namespace.
func (s *Sandbox) Create(manifest string) *value.Map {
	s.t.Helper()
	object := &unstructured.Unstructured{}
	must(s.t, object.UnmarshalJSON(s.json(manifest)))
	object.SetNamespace(cmp.Or(object.GetNamespace(), s.Namespace))
	s.apiVersions[object.GetKind()] = object.GetAPIVersion()
	must(s.t, s.Client.Create(s.t.Context(), object))
	return s.read(object)
}

// Get returns an object, or nil if there is none.
func (s *Sandbox) Get(name string) *value.Map {
	s.t.Helper()
	object := s.locate(name)
	err := s.Client.Get(s.t.Context(), client.ObjectKeyFromObject(object), object)
	if apierrors.IsNotFound(err) {
		return nil
	}
	must(s.t, err)
	return s.read(object)
}

// List returns the objects of a kind in the sandbox's namespace.
func (s *Sandbox) List(kind string) []*value.Map {
	s.t.Helper()
	list, err := s.list(kind)
	must(s.t, err)
	objects := make([]*value.Map, len(list.Items))
	for i := range objects {
		objects[i] = s.read(&list.Items[i])
	}
	return objects
}

func (s *Sandbox) list(kind string) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(s.locate(kind).GroupVersionKind())
	return list, s.Client.List(s.t.Context(), list, client.InNamespace(s.Namespace))
}

// Patch sends a merge patch, written in YAML.
func (s *Sandbox) Patch(name, patch string) {
	s.t.Helper()
	must(s.t, s.Client.Patch(s.t.Context(), s.locate(name), client.RawPatch(types.MergePatchType, s.json(patch))))
}

// PatchStatus sends a merge patch to the status subresource.
func (s *Sandbox) PatchStatus(name, patch string) {
	s.t.Helper()
	must(s.t, s.Client.Status().Patch(s.t.Context(), s.locate(name), client.RawPatch(types.MergePatchType, s.json(patch))))
}

// Delete asks for an object's deletion.
func (s *Sandbox) Delete(name string) {
	s.t.Helper()
	must(s.t, s.Client.Delete(s.t.Context(), s.locate(name)))
}

// Await returns an object once it exists and holds is true of it.
func (s *Sandbox) Await(name string, holds func(object *value.Map) bool) *value.Map {
	s.t.Helper()
	var object *value.Map
	if !poll(func() bool {
		object = s.Get(name)
		return object != nil && holds(object)
	}) {
		s.t.Fatalf("gave up waiting for %s, which is %s", name, value.Repr(object.Without("metadata", "managedFields").Clone()))
	}
	return object
}

// AwaitField returns an object once the field at a dotted path prints as want.
func (s *Sandbox) AwaitField(name, path, want string) *value.Map {
	s.t.Helper()
	return s.Await(name, func(object *value.Map) bool {
		return value.Str(object.Dig(strings.Split(path, ".")...)) == s.Expand(want)
	})
}

// AwaitCondition returns an object once its condition of the given type is True.
func (s *Sandbox) AwaitCondition(name, conditionType string) *value.Map {
	s.t.Helper()
	return s.Await(name, func(object *value.Map) bool { return Condition(object, conditionType).String("status") == "True" })
}

// AwaitGone waits until an object does not exist.
func (s *Sandbox) AwaitGone(name string) {
	s.t.Helper()
	Eventually(s.t, name+" is gone", func() bool { return s.Get(name) == nil })
}

// Condition returns an object's condition of the given type, or nil.
func Condition(object *value.Map, conditionType string) *value.Map {
	for _, item := range object.List("status", "conditions") {
		if condition, _ := item.(*value.Map); condition.String("type") == conditionType {
			return condition
		}
	}
	return nil
}
