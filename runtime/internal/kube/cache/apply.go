package cache

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"time"
)

// Two versions stand in where the server's own give no order.
const (
	// oldest is held for an object whose resourceVersion is missing or not a number.
	oldest = 1
	// latest tells a subscriber that a change is news, whatever version it has read.
	latest = math.MaxUint64
)

// beginList starts to note which objects a list has, and which runs learn meanwhile.
func (s *Store) beginList() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, e := range s.entries {
		e.listed, e.learned = false, false
		s.entries[key] = e
	}
	s.listing.Store(true)
}

// endList deletes what the list did not have. Its version is 0 if it gave none.
func (s *Store) endList(version uint64) {
	var gone []*Object
	var misled []*Subscription
	s.mu.Lock()
	for key, e := range s.entries {
		if createdSince := e.learned && e.newest.version > version; !e.listed && !createdSince {
			o := Inspect(e.newest.body)
			o.Key, o.Version = key, max(version, e.newest.version+1)
			gone = append(gone, o)
		}
	}
	// After a rollback the server uses its versions a second time, so those that
	// writers and subscribers have noted would hide real changes.
	rolledBack := version != 0 && version < s.position
	if rolledBack {
		clear(s.writes)
	}
	if s.Synced() {
		for v := range s.allViews {
			v.complete, v.asOf = false, 0 // an object may have come back under an old version
			if rolledBack {
				misled = slices.AppendSeq(misled, maps.Keys(v.subscribers))
			}
		}
	}
	s.position = version
	s.unversioned.Store(version == 0)
	s.mu.Unlock()

	for _, o := range gone {
		s.apply(o, true, true)
	}
	s.synced.Store(true)
	s.liveFrom.Store(new(time.Now()))
	for _, sub := range misled {
		sub.notify(Event{Object: &Object{Key: sub.key, Version: latest}})
	}
}

// allViews needs mu.
func (s *Store) allViews(yield func(*view) bool) {
	for _, views := range s.views {
		for _, v := range views {
			if !yield(v) {
				return
			}
		}
	}
}

// advance notes that the watch has delivered everything up to a version. It needs mu.
func (s *Store) advance(version uint64) {
	if !s.unversioned.Load() {
		s.position = max(s.position, version)
	}
}

// An update is one object from the list or the watch.
type update struct {
	*Object
	deleted, listed bool
	// overrides says that it is the truth even if the store holds a higher version.
	overrides bool
}

// apply takes in one object from the list or the watch, and reports it if it is
// news. o's JSON is borrowed.
func (s *Store) apply(o *Object, deleted, listed bool) {
	keep := s.Keep == nil || s.Keep(o)
	s.awaitWrites(o.Key)

	s.mu.Lock()
	e, passed := s.entries[o.Key], s.position
	// A list is at least as new as all that was known when it began. Where it
	// seems older, the server has gone back in time, and we must follow it.
	u := update{Object: o, deleted: deleted, listed: listed}
	u.overrides = listed && !e.learned || o.Version == 0 || deleted && s.unversioned.Load()
	o.Version = max(o.Version, oldest)
	if e.listed = e.listed || listed; !listed {
		s.advance(o.Version)
	}
	if !s.isNews(e, u) {
		s.entries[o.Key] = e
		s.mu.Unlock()
		return
	}
	relisted := listed && s.Synced()
	outOfOrder := o.Version <= max(e.reported.version, passed) || u.overrides && o.Version < e.newest.version
	event := Event{Object: o, Deleted: deleted, Initial: listed && !relisted, Writer: s.writerOf(o, deleted)}
	if relisted {
		event.Writer = nil // other changes may hide in the gap
		event.Revised = outOfOrder || s.pruned[o.Key]
		delete(s.pruned, o.Key)
	}
	if e.reported.version != 0 {
		event.Old = Inspect(e.reported.body)
	}
	told := s.record(e, u, keep)
	s.mu.Unlock()

	s.OnEvent(event)
	if outOfOrder {
		o.Version = latest
	}
	tell(told, event)
}

// isNews reports whether an update says something that no event has. It needs mu.
func (s *Store) isNews(e entry, u update) bool {
	switch {
	case u.Version > e.reported.version:
		return true
	case u.overrides && (u.deleted || u.Version < e.newest.version):
		return true
	case u.Version < e.reported.version, !u.listed && !u.overrides:
		return false
	case s.pruned[u.Key] && s.Synced():
		return true
	case e.reported.body == nil:
		return u.Version == oldest // there is nothing to compare it with
	}
	// The server applies a CRD's defaults and pruning as it reads, so one version can have two bodies.
	held := Inspect(e.reported.body)
	return held.Content() != u.Content() || !bytes.Equal(shortStatus(held.JSON), shortStatus(u.JSON))
}

// record makes an update the reported state, and the newest too unless a run
// has seen a later one. It returns the subscribers concerned, and needs mu.
func (s *Store) record(e entry, u update, keep bool) []*Subscription {
	current := u.overrides || u.Version >= e.newest.version
	told, viewed := s.updateViews(u.Object, u.deleted, current)
	alreadyHeld := u.Version == e.newest.version && e.newest.body != nil
	switch {
	case u.deleted && current:
		delete(s.entries, u.Key)
		delete(s.stale, u.Key)
		delete(s.pruned, u.Key)
		return told
	case u.deleted:
		e.reported = state{} // and a run has already seen its successor
	case alreadyHeld && !u.listed && !u.overrides:
		e.reported = e.newest
	case alreadyHeld, keep, viewed, e.touched:
		e.reported = state{u.Version, hold(u.Copy(s.Kind, true))}
	default:
		e.reported = state{version: u.Version}
	}
	if current {
		e.newest = e.reported
	}
	s.entries[u.Key] = e
	return told
}
