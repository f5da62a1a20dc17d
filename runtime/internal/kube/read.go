package kube

import (
	"bytes"
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Get implements plugin.Cluster.
func (s *Session) Get(ctx context.Context, ref plugin.Ref) (*value.Map, error) {
	defer s.lockIfOwner(ref)()
	if !s.options.WatchReads {
		found, err := s.read(ctx, ref)
		return found.object, err
	}
	interest := s.interestIn(ctx, plugin.Query{Ref: ref})
	interest.beginRead()
	found, err := s.read(ctx, ref)
	interest.endRead(cache.Inspect(found.json).Version)
	return found.object, err
}

func (s *Session) read(ctx context.Context, ref plugin.Ref) (snapshot, error) {
	if text := s.cached(ctx, ref); text != nil {
		return s.decode(ref, text)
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
	tickets := map[*cache.Store]cache.Ticket{}
	for _, store := range s.client.storesOf(ref.Kind) {
		if sameShape(store.Kind, ref.Kind) && store.Covers(key.Namespace) && s.mayCache(ref.Kind) {
			tickets[store] = store.Ticket()
		}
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
		if read.snapshot, err = s.decode(ref, object.JSON); err != nil {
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

// ProbablyAbsent implements plugin.Cluster.
func (s *Session) ProbablyAbsent(ctx context.Context, ref plugin.Ref) bool {
	store := s.store(ctx, ref)
	return store != nil && store.Lacks(cache.KeyOf(ref))
}

// List implements plugin.Cluster. The cache answers when the owner has made the
// same query before, in this run or its last, and something matches.
func (s *Session) List(ctx context.Context, query plugin.Query) ([]*value.Map, error) {
	if namesOne(query) {
		return alone(s.Get(ctx, query.Ref))
	}
	interest := s.interestIn(ctx, query)
	interest.beginRead()
	objects, version, err := s.list(ctx, query, interest.subscription())
	interest.endRead(version)
	return objects, err
}

func namesOne(query plugin.Query) bool {
	return query.Name != "" && query.Labels == "" && query.Fields == "" && (query.Namespace != "" || !query.Kind.Namespaced)
}

// alone turns the result of reading one object into that of a list.
func alone(object *value.Map, err error) ([]*value.Map, error) {
	if plugin.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return []*value.Map{object}, nil
}

// list also returns the version that the server listed at, or 0. following may be nil.
func (s *Session) list(ctx context.Context, query plugin.Query, following *cache.Subscription) (objects []*value.Map, version uint64, err error) {
	var found []*cache.Object
	var ticket cache.Ticket
	if following != nil {
		found, ticket = following.List(), following.Store().Ticket()
	}
	if len(found) == 0 {
		if found, version, err = s.fetchList(ctx, query); err != nil {
			return nil, 0, err
		}
		if following != nil {
			following.Learn(ticket, found, version)
		}
	}
	for _, o := range found {
		item, err := s.decode(refTo(query.Kind, o.Key), o.JSON)
		if err != nil {
			return nil, 0, err
		}
		objects = append(objects, item.object)
	}
	return objects, version, nil
}

func refTo(kind *plugin.Kind, key cache.Key) plugin.Ref {
	return plugin.Ref{Kind: kind, Namespace: key.Namespace, Name: key.Name}
}

func (s *Session) fetchList(ctx context.Context, query plugin.Query) (found []*cache.Object, version uint64, err error) {
	path, err := wire.Path(plugin.Ref{Kind: query.Kind, Namespace: query.Namespace}, "")
	if err != nil {
		return nil, 0, err
	}
	for page := (cache.Page{}); ; {
		parameters := nonEmpty("limit", cache.PageSize, "continue", page.Continue, "labelSelector", query.Labels, "fieldSelector", fieldSelector(query))
		reply, err := s.client.api.Do(ctx, wire.Request{Path: path, Query: parameters})
		if err != nil {
			s.client.forgetIfUnserved(query.Kind, err)
			return nil, 0, err
		}
		page, err = cache.ReadPage(bytes.NewReader(reply.Body), func(o *cache.Object) { found = append(found, s.client.compact(query.Kind, o)) })
		if err != nil || page.Continue == "" {
			cache.Sort(found)
			return found, page.Version, err
		}
	}
}

// fieldSelector returns a query's field selector, with its name.
func fieldSelector(query plugin.Query) string {
	if query.Name == "" {
		return query.Fields
	}
	return strings.TrimSuffix("metadata.name="+fields.EscapeValue(query.Name)+","+query.Fields, ",")
}

// nonEmpty returns those of the alternating names and values that have a value.
func nonEmpty(pairs ...string) url.Values {
	var parameters url.Values
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] == "" {
			continue
		}
		if parameters == nil {
			parameters = url.Values{}
		}
		parameters.Set(pairs[i], pairs[i+1])
	}
	return parameters
}
