package kube

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/fields"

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

// List implements hosting.Cluster. The cache answers when the owner has made the
// same query before, in this run or its last, and something matches.
func (s *Session) List(ctx context.Context, query plugin.Query) ([]*value.Map, error) {
	if namesOne(query) {
		return alone(s.Get(ctx, query.Ref))
	}
	followed := s.follow(ctx, query)
	followed.beginRead()
	objects, version, err := s.list(ctx, query, followed.subscription())
	followed.endRead(version)
	// With a selector or across namespaces, it is still a read by name.
	if strings.Contains(fieldSelector(query), "metadata.name=") {
		for _, object := range objects {
			s.record.note(plugin.Ref{Kind: query.Kind, Namespace: object.String("metadata", "namespace"), Name: object.String("metadata", "name")}, Read, nil, nil)
		}
	}
	return objects, err
}

// Names asks the server which objects match a query, and decodes none of them.
func (s *Session) Names(ctx context.Context, query plugin.Query) (names []plugin.Ref, err error) {
	found, _, err := s.fetchList(ctx, query)
	for _, o := range found {
		names = append(names, refTo(query.Kind, o.Key))
		limit.ShareOf(ctx).Drop(len(o.JSON))
	}
	return names, err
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
	fetched := len(found) == 0
	if fetched {
		if found, version, err = s.fetchList(ctx, query); err != nil {
			return nil, 0, err
		}
		if following != nil {
			following.Learn(ticket, found, version)
		}
	}
	for i, o := range found {
		item, err := s.decoder.decode(ctx, refTo(query.Kind, o.Key), o.JSON)
		if err != nil {
			return nil, 0, err
		}
		if found[i] = nil; fetched { // so that the list is not held in both its forms
			limit.ShareOf(ctx).Drop(len(o.JSON))
		}
		objects = append(objects, item.object)
	}
	return objects, version, nil
}

func refTo(kind *plugin.Kind, key cache.Key) plugin.Ref {
	return plugin.Ref{Kind: kind, Namespace: key.Namespace, Name: key.Name}
}

// errNoRoom ends a list for which the run would have to wait.
var errNoRoom = errors.New("there is no memory for the list")

// fetchList counts the JSON that it returns in the run's share of memory. It does
// not wait for memory with a reply half read, which would fill buffers that no
// one counts, and time out. It hangs up, waits, and lists again.
func (s *Session) fetchList(ctx context.Context, query plugin.Query) ([]*cache.Object, uint64, error) {
	share := limit.ShareOf(ctx)
	for {
		l := listing{session: s, query: query, share: share}
		version, err := l.fetch(ctx)
		if err == nil {
			cache.Sort(l.found)
			return l.found, version, nil
		}
		const leastRoom = 1 << 20
		room := max(2*l.bytes, leastRoom)
		if l.dropFrom(0); !errors.Is(err, errNoRoom) {
			s.client.forgetIfUnserved(query.Kind, err)
			return nil, 0, err
		}
		if err := share.Reserve(ctx, room); err != nil {
			return nil, 0, err
		}
	}
}

// A listing gathers the objects of one list as they stream in.
type listing struct {
	session *Session
	query   plugin.Query
	share   *limit.Share
	found   []*cache.Object
	// bytes is the length of all that was found.
	bytes int
}

func (l *listing) fetch(ctx context.Context) (version uint64, err error) {
	query := l.query
	path, err := wire.Path(plugin.Ref{Kind: query.Kind, Namespace: query.Namespace}, "")
	if err != nil {
		return 0, err
	}
	for page, size := (cache.Page{}), cache.PageSize; ; {
		parameters := nonEmpty("limit", size, "continue", page.Continue, "labelSelector", query.Labels, "fieldSelector", fieldSelector(query))
		earlier := len(l.found)
		_, err := l.session.client.api.Do(ctx, wire.Request{Path: path, Query: parameters, Read: func(body io.Reader) (err error) {
			l.dropFrom(earlier) // what an attempt that broke off had found
			page, err = cache.ReadPage(body, func(o *cache.Object) error { return l.add(ctx, o) })
			return err
		}})
		if plugin.StatusCode(err) == http.StatusGone && parameters.Has("continue") {
			l.dropFrom(0) // the pages' snapshot has expired, so the list is asked for whole
			page, size = cache.Page{}, ""
		} else if err != nil || page.Continue == "" {
			return page.Version, err
		}
	}
}

func (l *listing) add(ctx context.Context, borrowed *cache.Object) error {
	o := l.session.client.compact(l.query.Kind, borrowed)
	size := len(o.JSON)
	if err := limit.DataSize.Check(l.bytes + size); err != nil {
		return err
	}
	if !l.share.HasRoom(ctx, size) {
		return errNoRoom
	}
	if err := l.share.Add(ctx, size); err != nil {
		return err
	}
	l.found, l.bytes = append(l.found, o), l.bytes+size
	return nil
}

func (l *listing) dropFrom(index int) {
	for _, o := range l.found[index:] {
		l.share.Drop(len(o.JSON))
		l.bytes -= len(o.JSON)
	}
	l.found = slices.Delete(l.found, index, len(l.found))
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
