package controller

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/changes"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// fingerprint is a digest of those parts of an object whose change starts a run.
// It leaves out all that the controller writes, so its own writes start none,
// even where they move the generation or there is no generation.
func (c *kindController) fingerprint(object *value.Map) string {
	metadata := object.Map("metadata")
	annotations := metadata.Map("annotations").Without(changes.Annotation).Clone()
	parts := value.NewList(metadata.Dig("uid"), isDeleting(object))
	unversioned := generationOf(object) == 0
	if unversioned || c.job.TrackChanges {
		parts.Append(metadata.Map("labels").Clone())
	}
	if unversioned || c.job.WatchAnnotationsChanges {
		parts.Append(annotations)
	}
	switch content := object.Without("metadata").Without("status"); {
	case unversioned:
		others := object.Map("status").Clone()
		if c.job.ManageStatus || c.job.ReadyStatus {
			others.Delete("conditions")
		}
		parts.Append(content, others, metadata.Dig("ownerReferences"), value.Strings(c.otherFinalizers(object)))
	case c.hasStatusSubresource():
		parts.Append(generationOf(object))
	default:
		parts.Append(content)
	}
	return digest(value.Repr(parts))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

func generationOf(object *value.Map) int { return object.Int("metadata", "generation") }

func isDeleting(object *value.Map) bool { return object.Bool("metadata", "deletionTimestamp") }

func (c *kindController) hasFinalizer(object *value.Map) bool {
	return c.job.Finalizer != nil && slices.Contains(object.Strings("metadata", "finalizers"), c.job.Finalizer.Name)
}

func (c *kindController) otherFinalizers(object *value.Map) []string {
	return slices.DeleteFunc(object.Strings("metadata", "finalizers"), func(name string) bool {
		return c.job.Finalizer != nil && name == c.job.Finalizer.Name
	})
}
