package kube

import (
	"context"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// marksChildren reports whether the session adds anything to what it creates.
func (o *SessionOptions) marksChildren() bool {
	return o.Owner != nil && (o.InjectOwner || o.BeforeCreate != nil)
}

// mark returns an object that is about to be created at ref, as the owner's child.
func (o *SessionOptions) mark(ctx context.Context, ref plugin.Ref, object *value.Map, dryRun bool) (*value.Map, error) {
	// A resource that makes itself anew is not its own child.
	if !o.marksChildren() || ownership.IDOf(ref) == ownership.IDOf(o.Owner.Ref) {
		return object, nil
	}
	if o.InjectOwner {
		object = o.Owner.Mark(ref, object)
	}
	if o.BeforeCreate == nil || !ownership.Prunable(ref.Kind) {
		return object, nil
	}
	if !dryRun {
		if err := o.BeforeCreate(ctx, ref); err != nil {
			return nil, err
		}
	}
	return o.Owner.Sign(ref, object), nil
}

// cover returns the body for a write that could create the object at ref, or
// drop its marks. live is nil when there is no object.
func (o *SessionOptions) cover(ctx context.Context, ref plugin.Ref, write patch.Write, live *value.Map, dryRun bool) (value.Value, error) {
	body, _ := write.Body.(*value.Map)
	if body == nil || write.Subresource != "" || !o.marksChildren() {
		return write.Body, nil
	}
	switch merges := write.Type != patch.Replace && write.Type != plugin.ApplyPatch; {
	case merges && o.Owner.Signed(ref, live):
		return ownership.SpareSignature(live, body), nil
	case merges:
		return body, nil
	case live == nil:
		return o.mark(ctx, ref, body, dryRun)
	case o.InjectOwner && write.Type == patch.Replace:
		body = o.Owner.Keep(live, body)
	case o.InjectOwner:
		body = o.Owner.KeepApplied(live, body, patch.AppliedFields(live, write.Manager, ""))
	}
	if o.Owner.Signed(ref, live) {
		body = o.Owner.Sign(ref, body)
	}
	return body, nil
}
