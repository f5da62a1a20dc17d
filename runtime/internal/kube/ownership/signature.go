package ownership

import (
	"path"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/discovery"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Anyone can give an object an owner reference, and it is copied along with the
// object. So an object that may be pruned is signed too: the label finds what a
// resource made, and the annotation tells that from a copy under another name.
const (
	MadeByLabel      = "playbook-operator/made-by"
	madeAsAnnotation = "playbook-operator/made-as"
)

func madeAs(child plugin.Ref) string {
	id := IDOf(child)
	return path.Join(id.Kind, id.Namespace, id.Name)
}

// Prunable reports whether a kind's objects can be signed, and so pruned. An Event
// tells of the past, so it is no less wanted when the next run does not repeat it.
func Prunable(kind *plugin.Kind) bool {
	isEvent := kind.Kind == "Event" && (kind.Group == "" || kind.Group == "events.k8s.io")
	return discovery.Stored(kind) && !isEvent
}

// Sign returns an object of a Prunable kind, or a merge patch for one, with o's
// signature. As for Mark, one that cannot bear it is returned as it is.
func (o *Owner) Sign(child plugin.Ref, object *value.Map) *value.Map {
	if !hasRoom[*value.Map](object, "labels") || !hasRoom[*value.Map](object, "annotations") {
		return object
	}
	return object.With(o.UID, "metadata", "labels", MadeByLabel).With(madeAs(child), "metadata", "annotations", madeAsAnnotation)
}

// SpareSignature returns a merge patch that does all that the given one does to
// live, but leaves its signature alone. A null, which a template's empty loop
// gives, would otherwise remove it along with the other labels or annotations.
func SpareSignature(live, patch *value.Map) *value.Map {
	for field, signature := range map[string]string{"labels": MadeByLabel, "annotations": madeAsAnnotation} {
		if given, named := patch.Map("metadata").Get(field); named && given == nil {
			removals := value.NewMap(0)
			for name := range live.Map("metadata", field).All() {
				removals.Set(name, nil)
			}
			patch = patch.With(removals, "metadata", field)
		}
		patch = patch.Without("metadata", field, signature)
	}
	return patch
}

// Signed reports whether an object bears o's signature.
func (o *Owner) Signed(child plugin.Ref, object *value.Map) bool {
	return object.String("metadata", "labels", MadeByLabel) == o.UID && object.String("metadata", "annotations", madeAsAnnotation) == madeAs(child)
}

// SignedJSON is Signed for the JSON of an object's labels and annotations.
func (o *Owner) SignedJSON(child plugin.Ref, labels, annotations []byte) bool {
	return rawjson.String(labels, MadeByLabel) == o.UID && rawjson.String(annotations, madeAsAnnotation) == madeAs(child)
}

// Claims reports whether o is among an object's owners, and whether anyone else is.
// Helm records its releases' objects in annotations of its own.
func (o *Owner) Claims(object *value.Map) (ours, others bool) {
	for _, item := range object.List("metadata", "ownerReferences") {
		reference, _ := item.(*value.Map)
		isOurs := reference.String("uid") == o.UID
		ours, others = ours || isOurs, others || !isOurs
	}
	annotations := object.Map("metadata", "annotations")
	if annotations.Has(typeAnnotation) {
		isOurs := annotations.String(typeAnnotation) == IDOf(o.Ref).GroupKind.String() && annotations.String(nameAnnotation) == o.Ref.Namespace+"/"+o.Ref.Name
		ours, others = ours || isOurs, others || !isOurs
	}
	return ours, others || annotations.Has("meta.helm.sh/release-name")
}
