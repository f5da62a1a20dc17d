package reconcile

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// fingerprint is a digest of those parts of an object whose change starts a run.
// It leaves out all that a run writes for itself, so its own writes start none,
// even where they move the generation or there is no generation. It is stored as
// permanentFor, so it must stay the same from release to release.
func (r *Reconciler) fingerprint(object *value.Map) string {
	metadata := object.Map("metadata")
	annotations := withoutStored(object).Map("metadata", "annotations").Clone()
	parts := value.NewList(metadata.Dig("uid"), isDeleting(object))
	unversioned := generationOf(object) == 0
	if unversioned || r.TrackChanges {
		parts.Append(metadata.Map("labels").Clone())
	}
	if unversioned || r.WatchAnnotationsChanges {
		parts.Append(annotations)
	}
	switch content := object.Without("metadata").Without("status"); {
	case unversioned:
		others := object.Map("status").Clone()
		if r.ManageStatus || r.ReadyStatus {
			others.Delete("conditions")
		}
		parts.Append(content, others, metadata.Dig("ownerReferences"), value.Strings(r.otherFinalizers(object)))
	case r.hasStatusSubresource():
		parts.Append(generationOf(object))
	default:
		parts.Append(content)
	}
	if asked := annotation(object, runNowAnnotation); asked != "" {
		parts.Append(asked)
	}
	return digest(value.Repr(parts))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

func generationOf(object *value.Map) int { return object.Int("metadata", "generation") }

func isDeleting(object *value.Map) bool { return object.Bool("metadata", "deletionTimestamp") }

func (r *Reconciler) hasFinalizer(object *value.Map) bool {
	return r.Finalizer != nil && slices.Contains(finalizersOf(object), r.Finalizer.Name)
}

func (r *Reconciler) otherFinalizers(object *value.Map) []string {
	if r.Finalizer == nil {
		return finalizersOf(object)
	}
	return without(finalizersOf(object), r.Finalizer.Name)
}
