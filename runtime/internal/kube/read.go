package kube

import (
	"context"
	"errors"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Get implements hosting.Cluster.
func (s *Session) Get(ctx context.Context, ref plugin.Ref) (*value.Map, error) {
	defer s.lockIfOwner(ref)()
	var followed *followedQuery
	if s.watchesReads() {
		followed = s.follow(ctx, plugin.Query{Ref: ref})
	}
	followed.beginRead()
	found, err := s.read(ctx, ref)
	if followed != nil {
		followed.endRead(cache.Inspect(found.json).Version)
	}
	s.record.note(ref, Read, nil, found.json)
	return found.object, err
}

func (s *Session) read(ctx context.Context, ref plugin.Ref) (snapshot, error) {
	if text := s.cached(ctx, ref); text != nil {
		return s.decoder.decode(ctx, ref, text)
	}
	return s.fetch(ctx, ref)
}

// cached returns an object's JSON, or nil when the server must be asked.
func (s *Session) cached(ctx context.Context, ref plugin.Ref) []byte {
	key := cache.KeyOf(ref)
	whole := s.store(ctx, ref)
	// A store of resources starts their runs, so it goes first: another may lag behind it.
	for _, store := range s.client.storesOf(ref.Kind) {
		if store.Keep == nil && (store.Selector != "" || whole != nil) && sameShape(store.Kind, ref.Kind) {
			if text := store.Get(key); text != nil {
				return text
			}
		}
	}
	if whole == nil {
		return nil
	}
	return whole.Get(key)
}

// fetch reads an object from the server, and tells the stores.
func (s *Session) fetch(ctx context.Context, ref plugin.Ref) (snapshot, error) {
	path, err := objectPath(ref, "")
	if err != nil {
		return snapshot{}, err
	}
	key := cache.KeyOf(ref)
	tickets, length := map[*cache.Store]cache.Ticket{}, 0
	for _, store := range s.client.storesOf(ref.Kind) {
		if sameShape(store.Kind, ref.Kind) && store.Covers(key.Namespace) && s.mayCache(ref.Kind) {
			tickets[store], length = store.Ticket(), max(length, store.Length(key))
		}
	}
	const copies = 4 // the reply as its buffer grows, and its compact form
	if err := limit.ShareOf(ctx).Reserve(ctx, copies*length); err != nil {
		return snapshot{}, err
	}
	read := serverRead{id: idOf(ref), version: ref.Kind.Version}
	reply, err := s.client.api.Do(ctx, wire.Request{Path: path})
	switch {
	case plugin.IsNotFound(err):
		s.client.forgetIfUnserved(ref.Kind, err)
		for store := range tickets {
			store.LearnMissing(key)
		}
	case err != nil:
		return snapshot{}, err
	default:
		object := s.client.compact(ref.Kind, cache.Inspect(reply.Body))
		if read.snapshot, err = s.decoder.decodeReply(ctx, ref, object.JSON); err != nil {
			return snapshot{}, err
		}
		for store, ticket := range tickets {
			store.Learn(ticket, object)
		}
	}
	read.at = time.Now()
	s.swapLastRead(read)
	return read.snapshot, err
}

// compact returns a copy of o in the form that the cache holds, so that a run
// sees the same whichever way an object reaches it.
func (c *Client) compact(kind *plugin.Kind, o *cache.Object) *cache.Object {
	return cache.Inspect(o.Copy(kind, c.options.Cache))
}

func objectPath(ref plugin.Ref, subresource string) (string, error) {
	if ref.Name == "" {
		return "", errors.New("the " + ref.Kind.Kind + " needs a name")
	}
	return wire.Path(ref, subresource)
}
