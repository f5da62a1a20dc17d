// Package cache follows one kind of object with a list and a watch.
//
// A Store knows each object twice. What the watch has reported, in order, is
// the source of events, so none is lost. The newest that this process has seen
// by any route, the replies to its own requests included, answers reads, so
// they never go back in time. Both are usually one slice of JSON, and for an
// object that is nothing to the operator there is only a version.
//
// A Store answers only when it is sure. Otherwise the caller asks the server.
package cache

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Config says what a Store follows.
type Config struct {
	API  *wire.Client
	Kind *plugin.Kind
	// Namespace, the label Selector and Fields narrow it, unless they are empty.
	// A store with Fields is only a source of events.
	Namespace, Selector, Fields string
	// Keep says whether to hold the body of an object that no run has read or
	// written. When it is nil, all are held.
	Keep func(*Object) bool
	// OnEvent receives each change, in order. It must not block.
	OnEvent func(Event)
	// OnFailure receives the failures to list or watch, less those that repeat a recent one.
	OnFailure func(error)
}

// An Event is a change to one object. Its objects are valid only during the call.
type Event struct {
	// Old is nil for a new object, and has no JSON when its body was not held.
	// Object is the last known state when Deleted.
	Old, Object *Object
	Deleted     bool
	// Initial says that the first list found the object.
	Initial bool
	// Writer is what BeginWrite was given, when this process made the change.
	Writer any
}

// A Store holds the objects of one kind. It is safe for concurrent use.
type Store struct {
	Config
	selector labels.Selector
	// settled is closed once the first list has ended, well or badly.
	settled chan struct{}
	started time.Time
	// liveFrom is when the watch is to be trusted from, or nil while it is out of touch.
	liveFrom atomic.Pointer[time.Time]
	// filling says that a list is under way; synced that one has ever succeeded;
	// refused that RBAC forbids following the kind.
	filling, synced, refused atomic.Bool

	mu       sync.RWMutex
	entries  map[Key]entry
	position uint64 // every change up to this version has been applied
	listing  uint32 // counts the lists made
	doubts   map[Key]time.Time
	epoch    Ticket // counts the doubts raised
	writes   map[Key][]*Write
	views    map[Key]map[selection]*view
}

type entry struct {
	reported, newest state
	listing          uint32 // of the last list that had it
	touched          bool
}

type state struct {
	version uint64
	body    []byte
}

// Start returns a Store that follows its kind until ctx ends, as a member of running.
func Start(ctx context.Context, running *sync.WaitGroup, config Config) (*Store, error) {
	selector, err := labels.Parse(config.Selector)
	if err != nil {
		return nil, fmt.Errorf("the label selector %q is invalid: %w", config.Selector, err)
	}
	path, err := wire.Path(plugin.Ref{Kind: config.Kind, Namespace: config.Namespace}, "")
	if err != nil {
		return nil, err
	}
	s := &Store{
		Config: config, selector: selector, settled: make(chan struct{}), started: time.Now(),
		entries: map[Key]entry{}, doubts: map[Key]time.Time{}, writes: map[Key][]*Write{}, views: map[Key]map[selection]*view{},
	}
	running.Go(func() { s.follow(ctx, path) })
	return s, nil
}

// Live reports whether the store is in touch with the server.
func (s *Store) Live() bool {
	from := s.liveFrom.Load()
	return from != nil && time.Since(*from) >= 0
}

// Synced reports whether the store has listed its kind.
func (s *Store) Synced() bool { return s.synced.Load() }

// Refused reports whether RBAC forbade the last attempt to list or watch.
func (s *Store) Refused() bool { return s.refused.Load() }

// Covers reports whether the store follows a namespace.
func (s *Store) Covers(namespace string) bool { return s.Namespace == "" || s.Namespace == namespace }

// warmUp is how long after its start a store may keep a reader waiting. That is
// enough for a small list, which then saves a request per object.
const warmUp = 100 * time.Millisecond

// AwaitWarmUp returns when the first list has ended or is taking long.
func (s *Store) AwaitWarmUp(ctx context.Context) {
	if s.Synced() {
		return
	}
	select {
	case <-s.settled:
	case <-time.After(time.Until(s.started.Add(warmUp))):
	case <-ctx.Done():
	}
}

// Get returns an object's JSON, which must not be changed, or nil when the
// server must be asked.
func (s *Store) Get(key Key) []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	e := s.entries[key]
	justListed := s.filling.Load() && e.listing == s.listing
	if _, doubted := s.doubts[key]; doubted || !justListed && !s.Live() {
		return nil
	}
	return e.newest.body
}

// Last returns the newest JSON known for an object, however stale, or nil.
func (s *Store) Last(key Key) []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.entries[key].newest.body
}

// Lacks reports whether a watch that is in touch has not seen the object.
func (s *Store) Lacks(key Key) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, known := s.entries[key]
	_, doubted := s.doubts[key]
	return !known && !doubted && s.Live()
}

// A Ticket dates a read from the server: it is taken before the request.
type Ticket uint64

// Ticket returns the ticket for a read that starts now.
func (s *Store) Ticket() Ticket {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.epoch
}

// Learn takes in an object that was read from the server, and keeps its JSON.
func (s *Store) Learn(ticket Ticket, o *Object) {
	s.mu.Lock()
	told := s.learn(ticket, o, true)
	s.mu.Unlock()
	tell(told, Event{Object: o})
}

// LearnMissing takes in that the server did not find an object.
func (s *Store) LearnMissing(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.entries[key]; known {
		s.doubt(key)
	}
}

// learn returns who must hear of o now, because the watch will not report it.
func (s *Store) learn(ticket Ticket, o *Object, touch bool) []*Subscription {
	e, known := s.entries[o.Key]
	if o.Version == 0 || !o.matches(s.selector) {
		if known {
			s.doubt(o.Key)
		}
		return nil
	}
	if ticket == s.epoch {
		delete(s.doubts, o.Key)
	}
	if !known && o.Version <= s.position {
		return nil // the watch has passed this version, so it has been deleted since
	}
	e.touched = e.touched || touch
	var told []*Subscription
	if o.Version >= e.newest.version {
		e.newest = state{o.Version, o.JSON}
		told, _ = s.updateViews(o, false, false)
	}
	// What a run saw first is the baseline against which a later list finds changes.
	first := !known && s.Keep != nil
	if first || o.Version == e.reported.version {
		e.reported = state{o.Version, o.JSON}
	}
	s.entries[o.Key] = e
	if !first {
		return nil
	}
	return told
}

// Doubt makes the store distrust an object until it has been read from the
// server again. A key without a name stands for all in its namespace.
func (s *Store) Doubt(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.doubt(key)
}

func (s *Store) doubt(key Key) {
	s.epoch++
	for v := range s.viewsOf(key) {
		v.complete = false
	}
	if key.Name != "" {
		s.doubts[key] = time.Now()
		return
	}
	for other, e := range s.entries {
		if e.newest.body != nil && (key.Namespace == "" || key.Namespace == other.Namespace) {
			s.doubt(other)
		}
	}
}

// apply takes in one object from the list or the watch. o's JSON is borrowed.
func (s *Store) apply(o *Object, deleted, listed bool) {
	keep := s.Keep == nil || s.Keep(o)
	s.awaitWrites(o.Key)

	s.mu.Lock()
	e := s.entries[o.Key]
	if listed {
		e.listing = s.listing
	} else {
		s.position = max(s.position, o.Version)
	}
	if o.Version <= e.reported.version {
		s.entries[o.Key] = e
		s.mu.Unlock()
		return
	}
	event := Event{Object: o, Deleted: deleted, Initial: listed && !s.Synced(), Writer: s.writerOf(o, deleted)}
	if listed && !event.Initial {
		event.Writer = nil // other changes may hide in the gap
	}
	if e.reported.version != 0 {
		event.Old = Inspect(e.reported.body)
	}
	current := o.Version >= e.newest.version
	told, viewed := s.updateViews(o, deleted, current)
	e.reported = state{version: o.Version}
	switch {
	case deleted:
		e.reported = state{}
	case o.Version == e.newest.version && e.newest.body != nil:
		e.reported = e.newest
	case keep || viewed || e.touched:
		e.reported.body = o.Copy(s.Kind, true)
	}
	if current {
		e.newest = e.reported
	}
	if deleted && current {
		delete(s.entries, o.Key)
		delete(s.doubts, o.Key)
	} else {
		s.entries[o.Key] = e
	}
	s.mu.Unlock()

	s.OnEvent(event)
	tell(told, event)
}

// memory is how long a doubt or a write is remembered. By then the watch has
// either caught up or lost touch.
const memory = 10 * time.Minute

// tidy forgets what no event will come to clear.
func (s *Store) tidy() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, raised := range s.doubts {
		if time.Since(raised) > memory {
			delete(s.doubts, key)
		}
	}
	for key := range s.writes {
		s.dropWrites(key, func(w *Write) bool { return time.Since(w.started) > memory })
	}
	if !s.Refused() || s.Keep == nil {
		return
	}
	for key, e := range s.entries {
		if s.views[key] == nil && !s.Keep(Inspect(e.newest.body)) {
			delete(s.entries, key)
			s.position = 0 // so that the next attempt lists
		}
	}
}
