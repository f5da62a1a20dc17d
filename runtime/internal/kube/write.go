package kube

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/discovery"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/refusal"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// These follow the server's own way of making a name from generateName.
const (
	nameAlphabet      = "bcdfghjklmnpqrstvwxz2456789"
	longestNamePrefix = 58
	nameSuffixLength  = 5
	nameAttempts      = 8
)

// Create implements hosting.Cluster.
func (s *Session) Create(ctx context.Context, ref plugin.Ref, object *value.Map, options plugin.WriteOptions) (*value.Map, error) {
	s.decoder.mask(ref.Kind, object)
	if options.Subresource != "" {
		return s.create(ctx, ref, object, options)
	}
	if s.options.Owner != nil || len(s.client.storesOf(ref.Kind)) > 0 {
		s.store(ctx, ref) // a child is followed from its birth
	}
	ref.Name = object.String("metadata", "name")
	prefix := object.String("metadata", "generateName")
	if ref.Name != "" || prefix == "" || !discovery.Stored(ref.Kind) {
		return s.createChild(ctx, ref, object, options)
	}
	// The name is chosen here, so that a lost reply cannot lead to two objects.
	for attempt := 1; ; attempt++ {
		ref.Name = prefix[:min(len(prefix), longestNamePrefix)] + s.nameSuffix()
		created, err := s.createChild(ctx, ref, object.With(ref.Name, "metadata", "name"), options)
		if plugin.StatusCode(err) != http.StatusConflict || attempt == nameAttempts {
			return created, err
		}
	}
}

func (s *Session) nameSuffix() string {
	suffix := make([]byte, nameSuffixLength)
	_, _ = io.ReadFull(cmp.Or(s.options.Entropy, rand.Reader), suffix) // a name that is taken is noticed
	for i, b := range suffix {
		suffix[i] = nameAlphabet[int(b)%len(nameAlphabet)]
	}
	return string(suffix)
}

func (s *Session) createChild(ctx context.Context, ref plugin.Ref, object *value.Map, options plugin.WriteOptions) (*value.Map, error) {
	object, err := s.options.mark(ctx, ref, object, options.DryRun)
	if err != nil {
		return nil, err
	}
	return s.create(ctx, ref, object, options)
}

func (s *Session) create(ctx context.Context, ref plugin.Ref, object *value.Map, options plugin.WriteOptions) (*value.Map, error) {
	body, err := s.decoder.encode(ref, object)
	if err != nil {
		return nil, err
	}
	if ref.Name != "" {
		s.record.note(ref, Read, nil, nil) // it is wanted even if the write is refused, as when it exists already
	}
	reply, err := s.send(ctx, ref, wire.Request{Method: http.MethodPost, Body: body}, options)
	if reply.Repeated && plugin.StatusCode(err) == http.StatusConflict && options.Subresource == "" {
		if live, readErr := s.fetch(ctx, ref); readErr == nil && patch.Resembles(ref.Kind, object, live.object) {
			s.record.note(ref, Created, nil, live.json)
			return live.object, nil
		}
	}
	if err != nil {
		s.decoder.noteName(ref.Name)
		return nil, refusal.Write{Sent: object}.Reword(err)
	}
	if !options.DryRun {
		s.record.noteAnswer(ref, http.MethodPost, options.Subresource, nil, reply.Body)
	}
	created, err := s.decoder.decode(ctx, ref, reply.Body)
	return created.object, err
}

// Replace implements hosting.Cluster.
func (s *Session) Replace(ctx context.Context, ref plugin.Ref, object *value.Map, options plugin.WriteOptions) (*value.Map, error) {
	return s.Patch(ctx, ref, patch.Replace, object, options)
}

// Patch implements hosting.Cluster.
func (s *Session) Patch(ctx context.Context, ref plugin.Ref, kind plugin.PatchType, body value.Value, options plugin.WriteOptions) (*value.Map, error) {
	defer s.lockIfOwner(ref)()
	s.decoder.mask(ref.Kind, body)
	s.record.note(ref, Read, nil, nil) // it is wanted even if the write is a dry run, or fails
	for attempt := 1; ; attempt++ {
		write, live, err := s.prepare(ctx, ref, patch.Write{
			Kind: ref.Kind, Type: kind, Body: body, Subresource: options.Subresource, Manager: options.FieldManager,
		}, options.DryRun)
		if err != nil {
			return nil, err
		}
		write, pinned := write.Paired(live.object)
		if live.object != nil && write.Keeps(live.object) {
			s.record.note(ref, Unchanged, nil, live.json)
			return live.object, nil
		}
		after, err := s.update(ctx, ref, write, live, options)
		if kind == plugin.StrategicMergePatch && plugin.StatusCode(err) == http.StatusUnsupportedMediaType {
			s.client.notStrategic.Store(resourceOf(ref.Kind), err)
		}
		// The caller named no version, so a conflict over ours is ours to resolve.
		if outdated := pinned && plugin.StatusCode(err) == http.StatusConflict; !outdated || attempt == pinnedAttempts {
			return after, err
		}
	}
}

const pinnedAttempts = 8

// prepare returns write with its ownership, and the state to judge it against.
func (s *Session) prepare(ctx context.Context, ref plugin.Ref, write patch.Write, dryRun bool) (patch.Write, snapshot, error) {
	live, err := s.current(ctx, ref)
	// Without the right to read, a write may still be allowed.
	unreadable := plugin.StatusCode(err) == http.StatusForbidden || plugin.StatusCode(err) == http.StatusMethodNotAllowed
	if err != nil && !plugin.IsNotFound(err) && !unreadable {
		return write, live, err
	}
	if !unreadable {
		if write.Body, err = s.options.cover(ctx, ref, write, live.object, dryRun); err != nil {
			return write, live, err
		}
	}
	if refusal, ok := s.client.notStrategic.Load(resourceOf(ref.Kind)); ok && write.Type == plugin.StrategicMergePatch {
		return write, live, refusal.(error)
	}
	return write, live, nil
}

// current returns the state to judge a write against, which is empty when
// there is no object.
func (s *Session) current(ctx context.Context, ref plugin.Ref) (snapshot, error) {
	last := s.swapLastRead(serverRead{})
	if text := s.cached(ctx, ref); text != nil {
		return s.decoder.decode(ctx, ref, text)
	}
	if last.id == idOf(ref) && last.version == ref.Kind.Version && time.Since(last.at) < serverReadLife {
		return last.snapshot, nil
	}
	return s.fetch(ctx, ref)
}

// update sends a write that may change live, unless it has been seen not to.
func (s *Session) update(ctx context.Context, ref plugin.Ref, write patch.Write, live snapshot, options plugin.WriteOptions) (*value.Map, error) {
	body, err := s.decoder.encode(ref, write.Body)
	if err != nil {
		return nil, err
	}
	judged := write.IsOnObject()
	resyncs, watched := s.client.resyncsOf(ref)
	// Only a watch tells that a CRD has changed, and with it what a write does.
	if predictable := watched || patch.HasType(ref.Kind); judged && predictable && live.object != nil {
		if warnings, ok := s.client.noops.has(noopKey(write, body, options, live.json, resyncs)); ok {
			warn(options, warnings)
			s.record.note(ref, Unchanged, nil, live.json)
			return live.object, nil
		}
	}
	request := wire.Request{Method: http.MethodPatch, ContentType: string(write.Type), Body: body, Unrepeatable: write.Type == plugin.JSONPatch}
	if write.Type == patch.Replace {
		request.Method = http.MethodPut
	}
	reply, err := s.send(ctx, ref, request, options)
	if reply.Repeated && plugin.StatusCode(err) == http.StatusConflict {
		// The conflict may be with an attempt whose reply was lost.
		if now, readErr := s.fetch(ctx, ref); readErr == nil && write.Unconditional().Keeps(now.object) {
			reply.Body, err = now.json, nil
		}
	}
	if err != nil {
		return nil, rewordUpdate(err, write, live.object)
	}
	after, err := s.decoder.decode(ctx, ref, reply.Body)
	if err != nil || options.DryRun {
		return after.object, err
	}

	changed := after.object.String("metadata", "resourceVersion") != live.object.String("metadata", "resourceVersion")
	s.record.noteAnswer(ref, request.Method, write.Subresource, live.json, after.json)
	if fields, _ := write.Body.(*value.Map); changed && fields.Dig("metadata", "resourceVersion") != nil {
		return after.object, nil // it named a version that has now passed, so there is nothing to remember
	}
	if keeps, idempotent := write.Judge(after.object); judged && !keeps && (idempotent || !changed) && cache.Inspect(after.json).Version != 0 {
		s.client.noops.add(noopKey(write, body, options, after.json, resyncs), reply.Warnings)
	}
	return after.object, nil
}

// Delete implements hosting.Cluster.
func (s *Session) Delete(ctx context.Context, ref plugin.Ref, deleteOptions *value.Map, options plugin.WriteOptions) (*value.Map, error) {
	request := wire.Request{Method: http.MethodDelete}
	if deleteOptions != nil {
		if options.DryRun { // the server ignores the query when there is a body
			deleteOptions = deleteOptions.With(value.NewList("All"), "dryRun")
		}
		var err error
		if request.Body, err = s.decoder.encode(ref, deleteOptions); err != nil {
			return nil, err
		}
	}
	before := s.client.lastKnown(ref)
	reply, err := s.send(ctx, ref, request, options)
	if reply.Repeated && plugin.IsNotFound(err) {
		reply.Body, err = []byte(`{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Success"}`), nil
	}
	if err != nil {
		return nil, err
	}
	if !options.DryRun {
		s.record.noteAnswer(ref, http.MethodDelete, "", before, reply.Body)
	}
	answer, err := s.decoder.decode(ctx, ref, reply.Body)
	return answer.object, err
}
