// Package cache follows one kind of object with a list and a watch.
//
// A Store knows each object twice. What the watch has reported, in order, is
// the source of events, so none is lost. The newest that this process has seen
// by any route, the replies to its own requests included, answers reads, so
// they never go back in time. Both are usually one slice of JSON, and for an
// object that is nothing to the operator there is only a version.
//
// A Store answers only when it is sure. Otherwise the caller asks the server.
//
//	follow.go  the requests: list, watch, and when to do which again
//	apply.go   what a listed or watched object does to the store
//	store.go   reads, and what runs learn from their own
//	write.go   telling our own writes from other people's
//	view.go    queries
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
	// OnResync, unless it is nil, is called when a list has made up for an
	// interrupted watch. The kind's CRD may have changed meanwhile.
	OnResync func()
}

// An Event is a change to one object. Its objects are valid only during the call.
type Event struct {
	// Old is nil for a new object, and has no JSON when its body was not held.
	// Object is the last known state when Deleted.
	Old, Object *Object
	Deleted     bool
	// Initial says that the first list found the object.
	Initial bool
	// Revised says that a later list found the object changed in a way that its
	// version and generation do not show: its CRD has changed, or etcd was restored.
	Revised bool
	// Writer is what BeginWrite was given, when this process made the change.
	Writer any
}

// A Store holds the objects of one kind. It is safe for concurrent use.
type Store struct {
	Config
	selector labels.Selector
	// warmedUp is closed once the first list has ended, well or badly.
	warmedUp chan struct{}
	started  time.Time
	// liveFrom is when the watch is to be trusted from, or nil while it is out of touch.
	liveFrom atomic.Pointer[time.Time]
	// listing says that a list is under way; synced that one has ever succeeded;
	// refused that RBAC forbids following the kind.
	listing, synced, refused atomic.Bool
	// unversioned says that the kind's lists have no resourceVersion. Nothing then
	// proves that the watch has missed nothing, so the store only reports events.
	unversioned atomic.Bool
	resyncs     atomic.Uint64

	mu      sync.RWMutex
	entries map[Key]entry
	// position is the version up to which every change has been applied. At 0, the next step is a list.
	position uint64
	// stale has the objects that must be read from the server, and since when.
	stale  map[Key]time.Time
	epoch  Ticket // counts the invalidations
	pruned map[Key]bool
	writes map[Key][]*Write
	views  map[Key]map[selection]*view
}

// An entry is what is known of one object. reported is never ahead of newest.
type entry struct {
	reported, newest state
	// Since the latest list began: listed says that the list had the object, and
	// learned that a run's own request brought a newer state of it.
	listed, learned bool
	// touched says that a run has read or written it by name, so its body is kept.
	touched bool
}

// A state is one version of an object. Its body is nil unless it is worth holding.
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
		Config: config, selector: selector, warmedUp: make(chan struct{}), started: time.Now(),
		entries: map[Key]entry{}, stale: map[Key]time.Time{}, pruned: map[Key]bool{},
		writes: map[Key][]*Write{}, views: map[Key]map[selection]*view{},
	}
	running.Go(func() { s.follow(ctx, path) })
	return s, nil
}

// Live reports whether the store is in touch with the server, and sure to have missed nothing.
func (s *Store) Live() bool {
	from := s.liveFrom.Load()
	return from != nil && time.Since(*from) >= 0 && !s.unversioned.Load()
}

// Unbroken returns a test of whether the store has been in touch from now on, through one request.
func (s *Store) Unbroken() func() bool {
	from := s.liveFrom.Load()
	return func() bool { return from != nil && s.liveFrom.Load() == from }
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
	case <-s.warmedUp:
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
	// A long list answers for what it has passed, so that runs need not wait for its end.
	justListed := e.listed && s.listing.Load() && !s.unversioned.Load()
	fresh := justListed || s.Live()
	if _, stale := s.stale[key]; stale || !fresh {
		return nil
	}
	return whole(e.newest.body)
}

// Last returns the newest JSON known for an object, however stale, or nil.
// It may be an outline.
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
	_, stale := s.stale[key]
	return !known && !stale && s.Live()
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
		s.invalidate(key)
	}
}

// learn returns who must hear of o now, because the watch will not report it. It needs mu.
func (s *Store) learn(ticket Ticket, o *Object, touch bool) []*Subscription {
	e, known := s.entries[o.Key]
	// Beside a live watch, an older version is a reply that an event overtook.
	// Without one, the server may have been rolled back, which only a list can tell.
	suspect := o.Version < e.newest.version && !s.Live()
	if o.Version == 0 || suspect || !o.matches(s.selector) {
		if known {
			s.invalidate(o.Key)
		}
		return nil
	}
	if ticket == s.epoch { // else the read may be older than the write that made the object stale
		delete(s.stale, o.Key)
	}
	if !known && o.Version <= s.position {
		return nil // the watch has passed this version, so it has been deleted since
	}
	e.touched = e.touched || touch
	e.learned = e.learned || o.Version > e.newest.version
	var told []*Subscription
	seen := state{o.Version, hold(o.JSON)}
	if o.Version >= e.newest.version {
		e.newest = seen
		told, _ = s.updateViews(o, false, false)
	}
	// What a run saw first is the baseline against which a later list finds changes.
	first := !known && s.Keep != nil
	if o.Version == e.reported.version && e.reported.body == nil || first {
		e.reported = seen
	}
	s.entries[o.Key] = e
	if !first {
		return nil
	}
	return told
}

// Invalidate makes the store distrust an object until it has been read from the
// server again. A key without a name stands for all in its namespace.
func (s *Store) Invalidate(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.invalidate(key)
}

func (s *Store) invalidate(key Key) {
	s.epoch++
	for v := range s.viewsOf(key) {
		v.complete = false
	}
	if key.Name != "" {
		s.stale[key] = time.Now()
		return
	}
	for other, e := range s.entries {
		if e.newest.body != nil && (key.Namespace == "" || key.Namespace == other.Namespace) {
			s.invalidate(other)
		}
	}
}

// Resyncs counts the lists that followed an interruption. The kind's schema may
// have changed at each, and has not in between.
func (s *Store) Resyncs() uint64 { return s.resyncs.Load() }

// NotePruned takes in that the server dropped unknown fields from a write. It
// may know them after the next list, which therefore reports the object as Revised.
func (s *Store) NotePruned(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.entries[key]; known && !s.Refused() {
		s.pruned[key] = true
	}
}

// retention is how long an invalidation or a write is remembered. By then the
// watch has either caught up or lost touch.
const retention = 10 * time.Minute

// evict forgets what no event will come to clear.
func (s *Store) evict() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, since := range s.stale {
		if time.Since(since) > retention {
			delete(s.stale, key)
		}
	}
	for key := range s.writes {
		s.dropWrites(key, func(w *Write) bool { return time.Since(w.started) > retention })
	}
	// Without the right to watch, no deletion is heard of, so what runs read would pile up.
	if !s.Refused() || s.Keep == nil {
		return
	}
	for key, e := range s.entries {
		if s.views[key] == nil && !s.Keep(Inspect(e.newest.body)) {
			delete(s.entries, key)
			delete(s.pruned, key)
			s.position = 0 // so that the next attempt lists
		}
	}
}
