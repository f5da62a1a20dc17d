package kube

import (
	"context"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Observe implements plugin.Cluster. It may come before or after the read.
func (s *Session) Observe(ctx context.Context, query plugin.Query) {
	if !s.options.WatchReads || s.options.Owner == nil || !s.mayCache(query.Kind) {
		return
	}
	interest := s.interestIn(ctx, query)
	if interest != nil {
		interest.update(func() { interest.observed = true })
	}
	if store := s.store(ctx, query.Ref); store == nil || store.Refused() {
		if _, warned := s.client.warned.LoadOrStore(resourceOf(query.Kind), true); !warned {
			s.client.log.Warn("watchReads cannot follow this kind; grant the operator list and watch on it", "kind", groupKindOf(query.Kind).String())
		}
	}
}

type queryID struct {
	objectID
	version, labels, fields string
}

// An interest follows one query from just before a run reads it, so that no
// change can fall between the read and the watch. It lasts until the end of the
// owner's next run. The methods of a nil interest do nothing.
type interest struct {
	client    *Client
	owner     ownership.ID
	kind      *plugin.Kind
	following *cache.Subscription
	listed    bool

	mu sync.Mutex
	// observed says that a change triggers the owner.
	observed bool
	// reading counts the reads under way, whose results are not yet dated.
	reading int
	// The run has seen everything up to asOf. news is the version of the latest
	// change by anyone else, which writer made to the object at changed.
	asOf, news uint64
	dated      bool
	changed    cache.Key
	writer     ownership.ID
}

// interestIn returns the session's interest in a query, or nil when the query
// is not followed.
func (s *Session) interestIn(ctx context.Context, query plugin.Query) *interest {
	store := s.store(ctx, query.Ref)
	if store == nil || s.options.Owner == nil {
		return nil
	}
	id := queryID{idOf(query.Ref), query.Kind.Version, query.Labels, query.Fields}
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.interests[id]; known != nil || s.closed {
		return known
	}
	i := &interest{client: s.client, owner: s.owner, kind: query.Kind, listed: !namesOne(query)}
	var err error
	if i.following, err = store.Subscribe(query, i.notify); err != nil {
		return nil // the server reports a bad selector
	}
	if s.interests == nil {
		s.interests = map[queryID]*interest{}
	}
	s.interests[id] = i
	return i
}

func (i *interest) subscription() *cache.Subscription {
	if i == nil {
		return nil
	}
	return i.following
}

// lasts reports whether the interest is of use after its run.
func (i *interest) lasts() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.observed || i.listed
}

func (i *interest) beginRead() {
	i.update(func() {
		i.reading++
		if !i.observed || !i.dated {
			i.news = 0
		}
	})
}

// endRead dates what the run has seen. Of two observed reads, the earlier counts.
func (i *interest) endRead(version uint64) {
	i.update(func() {
		i.reading--
		if !i.observed || !i.dated {
			i.asOf, i.dated = version, true
		}
	})
}

func (i *interest) notify(event cache.Event) {
	if writer := writerOf(event); writer != i.owner && !isOwnWrite(event, i.owner, i.kind) {
		i.update(func() { i.news, i.changed, i.writer = max(i.news, event.Object.Version), event.Object.Key, writer })
	}
}

// update makes a change, then triggers the owner if it has missed something.
func (i *interest) update(change func()) {
	if i == nil {
		return
	}
	i.mu.Lock()
	change()
	missed, key, writer := i.observed && i.reading == 0 && i.news > i.asOf, i.changed, i.writer
	if missed {
		i.news = 0
	}
	i.mu.Unlock()
	if missed {
		i.client.trigger(i.owner, Read, refTo(i.kind, key), writer)
	}
}
