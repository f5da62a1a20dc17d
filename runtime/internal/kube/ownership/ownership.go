// Package ownership marks the objects that a resource's run creates, as
// ansible-operator does, and reads those marks back.
package ownership

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/discovery"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// These annotations stand in where Kubernetes allows no owner reference.
const (
	nameAnnotation = "operator-sdk/primary-resource"
	typeAnnotation = "operator-sdk/primary-resource-type"
)

// An Owner is the resource that a run works for.
type Owner struct {
	Ref plugin.Ref
	UID string
}

// An ID names an owner, whatever the version that it is read at.
type ID struct {
	schema.GroupKind
	Namespace, Name string
}

// IDOf returns the ID of an object.
func IDOf(ref plugin.Ref) ID {
	id := ID{GroupKind: schema.GroupKind{Group: ref.Kind.Group, Kind: ref.Kind.Kind}, Name: ref.Name}
	if ref.Kind.Namespaced {
		id.Namespace = ref.Namespace
	}
	return id
}

// Owns reports whether o is among an object's owners, as Read gives them.
func (o *Owner) Owns(owners []ID) bool {
	self := IDOf(o.Ref)
	return slices.ContainsFunc(owners, func(owner ID) bool { return owner.As(o.Ref.Kind) == self })
}

// As corrects an ID from Read, now that the owner's kind is known.
func (id ID) As(kind *plugin.Kind) ID {
	if !kind.Namespaced {
		id.Namespace = ""
	}
	return id
}

func (id ID) String() string { return id.Kind + " " + path.Join(id.Namespace, id.Name) }

// Mark returns an object that is about to be created at child, marked as o's.
// An object that is not stored, or whose metadata the server will refuse, is
// returned as it is.
func (o *Owner) Mark(child plugin.Ref, object *value.Map) *value.Map {
	if !discovery.Stored(child.Kind) {
		return object
	}
	if o.Ref.Kind.Namespaced && (!child.Kind.Namespaced || child.Namespace != o.Ref.Namespace) {
		groupKind := IDOf(o.Ref).GroupKind
		return annotate(object, o.Ref.Namespace+"/"+o.Ref.Name, groupKind.String())
	}
	return refer(object, value.MapOf("apiVersion", o.Ref.Kind.APIVersion(), "kind", o.Ref.Kind.Kind, "name", o.Ref.Name, "uid", o.UID))
}

// Keep returns an object that is about to replace live, with the marks that
// resources of o's kind have on live. So it neither adopts nor disowns.
func (o *Owner) Keep(live, object *value.Map) *value.Map {
	return o.keep(live, object, func(...string) bool { return true })
}

// KeepApplied is Keep for a server-side apply, which drops only the marks among
// fields: those that its manager applied before.
func (o *Owner) KeepApplied(live, object, fields *value.Map) *value.Map {
	return o.keep(live, object, func(path ...string) bool { return fields.Map("f:metadata").Dig(path...) != nil })
}

func (o *Owner) keep(live, object *value.Map, atRisk func(field ...string) bool) *value.Map {
	kind := IDOf(o.Ref).GroupKind
	for _, item := range live.List("metadata", "ownerReferences") {
		reference, _ := item.(*value.Map)
		if groupKind(reference.String("apiVersion"), reference.String("kind")) == kind &&
			atRisk("f:ownerReferences", `k:{"uid":"`+reference.String("uid")+`"}`) {
			object = refer(object, reference)
		}
	}
	annotations := live.Map("metadata", "annotations")
	if annotations.String(typeAnnotation) == kind.String() && atRisk("f:annotations", "f:"+typeAnnotation) {
		object = annotate(object, annotations.String(nameAnnotation), kind.String())
	}
	return object
}

func refer(object, reference *value.Map) *value.Map {
	references := object.List("metadata", "ownerReferences")
	present := slices.ContainsFunc(references, func(item value.Value) bool {
		other, _ := item.(*value.Map)
		return other.String("uid") == reference.String("uid")
	})
	if present || !hasRoom[*value.List](object, "ownerReferences") {
		return object
	}
	return object.With(value.NewList(append(slices.Clip(references), reference)...), "metadata", "ownerReferences")
}

func annotate(object *value.Map, name, kind string) *value.Map {
	if !hasRoom[*value.Map](object, "annotations") {
		return object
	}
	annotations := object.Map("metadata", "annotations").Clone()
	annotations.Set(nameAnnotation, name)
	annotations.Set(typeAnnotation, kind)
	return object.With(annotations, "metadata", "annotations")
}

// hasRoom reports whether a field of the metadata is absent or a T, so that
// adding to it cannot hide a mistake.
func hasRoom[T any](object *value.Map, field string) bool {
	return absentOr[*value.Map](object.Dig("metadata")) && absentOr[T](object.Dig("metadata", field))
}

func absentOr[T any](v value.Value) bool {
	_, ok := v.(T)
	return ok || v == nil
}

// Read returns the owners named by the JSON of an object's ownerReferences and
// annotations. Those from references get the object's namespace, since a
// reference does not say whether its kind has one.
func Read(namespace string, references, annotations []byte) []ID {
	var owners []ID
	for reference := range rawjson.Items(references) {
		kind := groupKind(rawjson.String(reference, "apiVersion"), rawjson.String(reference, "kind"))
		owners = append(owners, ID{kind, namespace, rawjson.String(reference, "name")})
	}
	if bytes.Contains(annotations, []byte(typeAnnotation)) {
		owner := ID{GroupKind: schema.ParseGroupKind(rawjson.String(annotations, typeAnnotation)), Name: rawjson.String(annotations, nameAnnotation)}
		if namespace, name, ok := strings.Cut(owner.Name, "/"); ok {
			owner.Namespace, owner.Name = namespace, name
		}
		owners = append(owners, owner)
	}
	return owners
}

// GroupOf returns the group of an apiVersion.
func GroupOf(apiVersion string) string { return groupKind(apiVersion, "").Group }

func groupKind(apiVersion, kind string) schema.GroupKind {
	return schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()
}
