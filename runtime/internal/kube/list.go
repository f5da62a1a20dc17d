package kube

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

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
		s.noteListed(query.Kind, found)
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
		version, err := s.readPages(ctx, query, &l)
		if err == nil {
			cache.Sort(l.found)
			return l.found, version, nil
		}
		const leastRoom = 1 << 20
		room := max(2*l.bytes, leastRoom)
		if l.dropFrom(0); !errors.Is(err, errNoRoom) {
			return nil, 0, err
		}
		if err := share.Reserve(ctx, room); err != nil {
			return nil, 0, err
		}
	}
}

// A gatherer takes the objects of a list as they stream in. They are valid only during add.
type gatherer interface {
	add(context.Context, *cache.Object) error
	count() int
	dropFrom(index int)
}

func (s *Session) readPages(ctx context.Context, query plugin.Query, into gatherer) (version uint64, err error) {
	path, err := wire.Path(plugin.Ref{Kind: query.Kind, Namespace: query.Namespace}, "")
	if err != nil {
		return 0, err
	}
	for page, size := (cache.Page{}), cache.PageSize; ; {
		parameters := nonEmpty("limit", size, "continue", page.Continue, "labelSelector", query.Labels, "fieldSelector", fieldSelector(query))
		earlier := into.count()
		_, err := s.client.api.Do(ctx, wire.Request{Path: path, Query: parameters, Read: func(body io.Reader) (err error) {
			into.dropFrom(earlier) // what an attempt that broke off had found
			page, err = cache.ReadPage(body, func(o *cache.Object) error { return into.add(ctx, o) })
			return err
		}})
		if plugin.StatusCode(err) == http.StatusGone && parameters.Has("continue") {
			into.dropFrom(0) // the pages' snapshot has expired, so the list is asked for whole
			page, size = cache.Page{}, ""
		} else if err != nil || page.Continue == "" {
			s.client.forgetIfUnserved(query.Kind, err)
			return page.Version, err
		}
	}
}

// A listing is a gatherer of whole objects.
type listing struct {
	session *Session
	query   plugin.Query
	share   *limit.Share
	found   []*cache.Object
	// bytes is the length of all that was found.
	bytes int
}

func (l *listing) count() int { return len(l.found) }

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
