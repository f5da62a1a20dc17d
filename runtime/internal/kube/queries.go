package kube

import (
	"context"
	"strconv"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Queries are those of a run's reads that are followed after it has ended. Until
// they are closed, the cache can answer the same lists again, and
// SessionOptions.OnStale hears of changes to what the run observed.
type Queries []*followedQuery

// Close stops following. It is called once.
func (q Queries) Close() {
	for _, query := range q {
		query.following.Close()
	}
}

// A StaleRead says that an object has changed since a run observed a query that matches it.
type StaleRead struct {
	Ref    plugin.Ref
	Writer ownership.ID
	Drift  Drift
}

// Observe implements hosting.Cluster. It may come before or after the read.
func (s *Session) Observe(ctx context.Context, query plugin.Query) {
	if s.options.OnObserve != nil {
		s.options.OnObserve(query)
	}
	if !s.watchesReads() || !s.mayCache(query.Kind) {
		return
	}
	followed := s.follow(ctx, query)
	followed.update(func() {
		if seen, err := strconv.ParseUint(query.Seen, 10, 64); err == nil && !followed.isFixed() {
			// The object may have changed between then and the subscription.
			followed.asOf, followed.dated = max(seen, s.record.lastWrite(query.Ref)), true
		}
		followed.observed = true
	})
	if query.Seen != "" && followed != nil {
		followed.notify(cache.Event{Object: cache.Inspect(s.client.lastKnown(query.Ref))})
	}
	if store := s.store(ctx, query.Ref); store == nil || store.Refused() {
		if _, warned := s.client.warned.LoadOrStore(resourceOf(query.Kind), true); !warned {
			s.client.log.Warn("watchReads cannot follow this kind; grant the operator list and watch on it", "kind", groupKindOf(query.Kind).String())
		}
	}
}

func (s *Session) watchesReads() bool { return s.options.OnStale != nil }

type queryID struct {
	objectID
	version, labels, fields string
}

// A followedQuery is subscribed to just before a run reads it, so that no change
// can fall between the read and the watch. The methods of a nil one do nothing.
type followedQuery struct {
	owner     ownership.ID
	kind      *plugin.Kind
	following *cache.Subscription
	onStale   func(StaleRead)
	isList    bool

	mu sync.Mutex
	// observed says that the playbook's outcome depends on the query.
	observed bool
	// reading counts the reads under way, whose results are not yet dated.
	reading int
	// The run has seen everything up to the version asOf, once it is dated.
	asOf  uint64
	dated bool
	// latest is the newest change by anyone else that has not been passed on.
	latest StaleRead
}

// follow returns nil for a query that cannot be followed.
func (s *Session) follow(ctx context.Context, query plugin.Query) *followedQuery {
	store := s.store(ctx, query.Ref)
	if store == nil || s.options.Owner == nil {
		return nil
	}
	id := queryID{idOf(query.Ref), query.Kind.Version, query.Labels, query.Fields}
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.queries[id]; known != nil || s.closed {
		return known
	}
	q := &followedQuery{owner: s.owner, kind: query.Kind, onStale: s.options.OnStale, isList: !namesOne(query)}
	var err error
	if q.following, err = store.Subscribe(query, q.notify); err != nil {
		return nil // the server reports a bad selector
	}
	if s.queries == nil {
		s.queries = map[queryID]*followedQuery{}
	}
	s.queries[id] = q
	return q
}

// lasting closes the queries that are of no use after their run, and returns the others.
func lasting(queries map[queryID]*followedQuery) (kept Queries) {
	for _, q := range queries {
		q.mu.Lock()
		useful := q.observed || q.isList
		q.mu.Unlock()
		if useful {
			kept = append(kept, q)
		} else {
			q.following.Close()
		}
	}
	return kept
}

func (q *followedQuery) subscription() *cache.Subscription {
	if q == nil {
		return nil
	}
	return q.following
}

// isFixed reports whether the run has acted on an answer. Later reads then do
// not move asOf: of two observed reads, the earlier counts.
func (q *followedQuery) isFixed() bool { return q.observed && q.dated }

func (q *followedQuery) beginRead() {
	q.update(func() {
		q.reading++
		if !q.isFixed() {
			q.latest = StaleRead{}
		}
	})
}

// endRead dates what the run has seen.
func (q *followedQuery) endRead(version uint64) {
	q.update(func() {
		q.reading--
		if !q.isFixed() {
			q.asOf, q.dated = version, true
		}
	})
}

func (q *followedQuery) notify(event cache.Event) {
	change := changeOf(q.kind, event)
	if q.onStale == nil || change.Writer == q.owner {
		return
	}
	stale := StaleRead{Ref: change.Ref, Writer: change.Writer, Drift: change.Drift()}
	q.update(func() {
		if stale.Drift.Version > q.latest.Drift.Version {
			q.latest = stale
		}
	})
}

// update makes a change, and then tells the owner if it has missed something.
func (q *followedQuery) update(change func()) {
	if q == nil {
		return
	}
	q.mu.Lock()
	change()
	latest := q.latest
	missed := q.observed && q.reading == 0 && latest.Drift.Version > q.asOf
	if missed {
		q.latest = StaleRead{}
	}
	q.mu.Unlock()
	if missed {
		q.onStale(latest)
	}
}
