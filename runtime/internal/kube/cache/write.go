package cache

import (
	"slices"
	"time"
)

// A Write is a request of this process that may change an object. The store
// uses it to tell the echo of that change from anyone else's.
type Write struct {
	store   *Store
	key     Key
	writer  any
	ticket  Ticket
	started time.Time
	ended   chan struct{}
	// The echo has this version, or is the deletion of this UID.
	version uint64
	deletes string
}

// replyLag is how long an event waits for the reply that may claim it.
const replyLag = time.Second

// BeginWrite is called before the request. One of the Write's methods must follow it.
func (s *Store) BeginWrite(key Key, writer any) *Write {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &Write{store: s, key: key, writer: writer, ticket: s.epoch, started: time.Now(), ended: make(chan struct{})}
	s.writes[key] = append(s.writes[key], w)
	return w
}

// Stored ends a write whose reply was the object, and keeps its JSON.
func (w *Write) Stored(o *Object) {
	var told []*Subscription
	w.end(o.Version, "", func() { told = w.store.learn(w.ticket, o, true) })
	tell(told, Event{Object: o, Writer: w.writer})
}

// Changed ends a write that left the object in a state that is not known, at a
// version that is 0 unless it is.
func (w *Write) Changed(version uint64) { w.end(version, "", func() { w.store.invalidate(w.key) }) }

// Deleted ends a write that removed the object with the given UID.
func (w *Write) Deleted(uid string) { w.end(0, uid, func() { w.store.invalidate(w.key) }) }

func (w *Write) end(version uint64, deletes string, record func()) {
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	w.version, w.deletes = version, deletes
	record()
	close(w.ended)
	// A write that failed, changed nothing or was overtaken by its event has no echo to wait for.
	if deletes == "" && version <= max(s.position, s.entries[w.key].reported.version) {
		s.dropWrites(w.key, func(other *Write) bool { return other == w })
	}
}

// awaitWrites lets the replies for an object arrive before its event is judged.
func (s *Store) awaitWrites(key Key) {
	s.mu.RLock()
	writes := slices.Clone(s.writes[key])
	s.mu.RUnlock()
	for _, w := range writes {
		select {
		case <-w.ended:
		case <-time.After(time.Until(w.started.Add(replyLag))):
		}
	}
}

// writerOf returns the writer that an event echoes, or nil. It forgets that
// write, and those whose version the events have passed. It needs mu.
func (s *Store) writerOf(o *Object, deleted bool) (writer any) {
	s.dropWrites(o.Key, func(w *Write) bool {
		echo := w.version == o.Version || deleted && w.deletes != "" && w.deletes == o.UID()
		if echo && writer == nil {
			writer = w.writer
		}
		return echo || w.version != 0 && w.version < o.Version
	})
	return writer
}

func (s *Store) dropWrites(key Key, drop func(*Write) bool) {
	if rest := slices.DeleteFunc(s.writes[key], drop); len(rest) > 0 {
		s.writes[key] = rest
	} else {
		delete(s.writes, key)
	}
}
