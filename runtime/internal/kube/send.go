package kube

import (
	"context"
	"net/http"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/discovery"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// send completes a writing request and makes it. The reply's body is compact.
func (s *Session) send(ctx context.Context, ref plugin.Ref, request wire.Request, options plugin.WriteOptions) (reply wire.Reply, err error) {
	if s.options.ReadOnly && !IsReview(ref.Kind.Group) {
		return reply, readOnlyRefusal()
	}
	if request.Method == http.MethodPost && options.Subresource == "" {
		request.Path, err = wire.Path(plugin.Ref{Kind: ref.Kind, Namespace: ref.Namespace}, "")
	} else {
		request.Path, err = objectPath(ref, options.Subresource)
	}
	if err != nil {
		return reply, err
	}
	isApply := request.ContentType == string(plugin.ApplyPatch)
	if isApply {
		request.Body = codec.JSONAsYAML(request.Body)
	}
	var dryRun, force string
	if options.DryRun {
		dryRun = "All"
	}
	if options.Force && isApply {
		force = "true"
	}
	request.Query = nonEmpty("dryRun", dryRun, "force", force, "fieldManager", options.FieldManager, "fieldValidation", options.FieldValidation)

	var answer *cache.Object
	if !options.DryRun {
		end := s.beginWrite(ref, request.Method)
		defer func() {
			end(answer)
			s.client.notePruned(ref, reply.Warnings)
		}()
	}
	reply, err = s.client.api.Do(ctx, request)
	warn(options, reply.Warnings)
	if err != nil {
		s.client.forgetIfUnserved(ref.Kind, err)
		return reply, err
	}
	answer = s.client.compact(ref.Kind, cache.Inspect(reply.Body))
	reply.Body = answer.JSON
	return reply, nil
}

func warn(options plugin.WriteOptions, warnings []string) {
	for _, warning := range warnings {
		if options.Warn != nil {
			options.Warn(warning)
		}
	}
}

// isObject tells the object at ref from the other answers that a write can
// have, such as a Scale, a Status or its metadata alone.
func isObject(ref plugin.Ref, answer *cache.Object) bool {
	return answer.Key == cache.KeyOf(ref) && rawjson.String(answer.JSON, "kind") == ref.Kind.Kind
}

// beginWrite tells the stores that an object is about to be written. The
// function that it returns tells them the server's answer: nil after a failure,
// which leaves the object in doubt.
func (s *Session) beginWrite(ref plugin.Ref, method string) (end func(answer *cache.Object)) {
	s.swapLastRead(serverRead{})
	if ownership.IDOf(ref) != s.owner && !IsReview(ref.Kind.Group) {
		s.Prompt()
	}
	key := cache.KeyOf(ref)
	writes := map[*cache.Store]*cache.Write{}
	writer := s.writer()
	for _, store := range s.client.storesOf(ref.Kind) {
		if store.Covers(key.Namespace) {
			writes[store] = store.BeginWrite(key, writer)
		}
	}
	return func(answer *cache.Object) {
		// A store that started meanwhile may have listed before the write.
		for _, store := range s.client.storesOf(ref.Kind) {
			if writes[store] == nil && store.Covers(key.Namespace) {
				store.Invalidate(key)
			}
		}
		for store, write := range writes {
			switch {
			case answer == nil:
				write.Changed(0)
			case method == http.MethodDelete && answer.Name == "":
				write.Deleted(rawjson.String(answer.JSON, "details", "uid"))
			case method == http.MethodDelete && !answer.Deleting():
				write.Deleted(answer.UID())
			case !isObject(ref, answer) || isVanishing(answer) || !sameShape(store.Kind, ref.Kind) || !s.mayCache(ref.Kind):
				write.Changed(answer.Version)
			default:
				write.Stored(answer)
			}
		}
		if answer != nil && ref.Kind.Plural == "customresourcedefinitions" {
			s.client.definitionChanged(ref.Name, method == http.MethodDelete, answer)
		} else if _, group, _ := strings.Cut(ref.Name, "."); ref.Kind.Plural == "apiservices" {
			s.client.kinds.Forget(group)
		}
	}
}

// lastKnown returns the newest JSON that the cache has for an object, however stale, or nil.
func (c *Client) lastKnown(ref plugin.Ref) (text []byte) {
	for _, store := range c.storesOf(ref.Kind) {
		if last := store.Last(cache.KeyOf(ref)); last != nil && (text == nil || sameShape(store.Kind, ref.Kind)) {
			text = last
		}
	}
	return text
}

// isVanishing reports an object that nothing holds back from deletion. The reply
// to the removal of its last finalizer is not a state that was ever stored.
func isVanishing(o *cache.Object) bool {
	return o.Deleting() && len(rawjson.Dig(o.Metadata, "finalizers")) <= len("[]")
}

// definitionChanged lets discovery keep up with a run that writes a CustomResourceDefinition.
func (c *Client) definitionChanged(name string, deleted bool, definition *cache.Object) {
	plural, group, _ := strings.Cut(name, ".")
	c.kinds.Abandon(group, plural)
	if !deleted {
		c.kinds.Expect(discovery.Defined(definition.JSON))
	}
	c.kinds.Forget(group)
}
