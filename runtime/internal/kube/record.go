package kube

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A Record is what one run did on the cluster. It holds no object's content.
type Record struct {
	// Entries has each object that the run named, once, in the order of first use.
	Entries []Entry
	// MissingKinds are those that the run looked for and the cluster does not serve.
	MissingKinds []KindName
	// Queries are still being followed. Whoever holds the record closes them.
	Queries Queries
}

// A KindName is a kind as a playbook asked for it.
type KindName struct{ APIVersion, Kind string }

// An Entry sums up all that a run did to one object.
type Entry struct {
	Ref    plugin.Ref
	Action Action
	// Task is the last one that did Action.
	Task string
	// UID and Version are those of the last state that the run saw. They are zero
	// for an object that it never found, or has deleted.
	UID     string
	Version uint64
	// Fields are those that the run changed, outside the status.
	Fields []string
	// Child says that the object bears the ownership mark of the run's resource, and
	// Signed that it bears its signature.
	Child, Signed bool
	// Self says that it is that resource.
	Self bool
	// Gone says that the run's last write of the object deleted it.
	Gone bool
	// Watched says that the client reports changes to the object.
	Watched bool

	// written is the version that the run's last change gave the object.
	written uint64
}

// An Action is what a run did to an object. Of several, the greatest stands for all.
type Action int

// The actions.
const (
	// Read is a read by name, whether or not it found the object.
	Read Action = iota
	// Unchanged is a write that found the object already right.
	Unchanged
	Created
	Updated
	// Deleted holds even if the run made the object again.
	Deleted
)

// Wrote reports whether the run changed anything. The record may be nil.
func (r *Record) Wrote() bool {
	return r != nil && slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.Action >= Created })
}

// A recorder builds a session's Record. It is safe for concurrent use.
type recorder struct {
	client *Client
	owner  *Owner
	task   func() string
	// off says that no one will read the record.
	off          bool
	lastSighting atomic.Pointer[sighting]

	mu     sync.Mutex
	record Record
	index  map[objectID]int
	// ended says that the record has been handed over, so nothing more is added.
	ended bool
}

// note adds one use of an object. before and after are its JSON, or nil where
// there was no object or it is not known.
func (r *recorder) note(ref plugin.Ref, action Action, before, after []byte) {
	if !r.off {
		r.add(r.entry(ref, action, before, after))
	}
}

// A sighting is what one state of an object says for the record.
type sighting struct {
	json          []byte
	uid           string
	version       uint64
	child, signed bool
}

// sight reads a state of the object at ref. A write usually finds the state that was just read.
func (r *recorder) sight(ref plugin.Ref, text []byte) sighting {
	if text == nil {
		return sighting{}
	}
	if last := r.lastSighting.Load(); last != nil && bytes.Equal(last.json, text) {
		return *last
	}
	o := cache.Inspect(text)
	seen := &sighting{json: text, uid: o.UID(), version: o.Version}
	if r.owner != nil {
		seen.child, seen.signed = r.owner.Owns(ownersOf(o)), r.owner.SignedJSON(ref, o.Labels, o.Annotations)
	}
	r.lastSighting.Store(seen)
	return *seen
}

func (r *recorder) entry(ref plugin.Ref, action Action, before, after []byte) Entry {
	old, state := r.sight(ref, before), r.sight(ref, after)
	next := Entry{Ref: ref, Action: action, Gone: action == Deleted, UID: state.uid, Version: state.version, Child: old.child || state.child, Signed: state.signed}
	if r.owner != nil {
		next.Self, next.Watched = ownership.IDOf(ref) == ownership.IDOf(r.owner.Ref), r.client.IsWatched(ref)
	}
	if action == Updated && isWhole(before) {
		next.Fields = compare(before, after).fields()
	}
	if r.task != nil {
		next.Task = r.task()
	}
	return next
}

// noteAnswer adds a write that succeeded, by the JSON of the server's answer.
func (r *recorder) noteAnswer(ref plugin.Ref, method, subresource string, before, answer []byte) {
	if r.off {
		return
	}
	old, current := cache.Inspect(before), cache.Inspect(answer)
	switch {
	case method == http.MethodDelete && old.Deleting():
		r.note(ref, Read, before, nil) // it was on its way already
	case method == http.MethodDelete:
		r.note(ref, Deleted, before, nil)
	case current.Version != 0 && current.Version == old.Version:
		r.note(ref, Unchanged, nil, before)
	case subresource != "" && !isObject(ref, current):
		// The answer is a Scale, an Eviction or the like, and says nothing of the object's marks.
		entry := r.entry(ref, Updated, before, before)
		if entry.Version = current.Version; subresource == "scale" {
			entry.Fields = []string{"spec.replicas"}
		}
		r.add(entry)
	case method == http.MethodPost, before == nil && subresource == "":
		r.note(ref, Created, nil, answer)
	default:
		r.note(ref, Updated, before, answer)
	}
}

func (r *recorder) add(next Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return
	}
	if next.Action >= Created {
		next.written = next.Version
	}
	at, known := r.index[idOf(next.Ref)]
	if !known {
		if r.index == nil {
			const usual = 8
			r.index, r.record.Entries = map[objectID]int{}, make([]Entry, 0, usual)
		}
		// An entry may be kept between runs, and must not hold on to the manifest that its names were cut from.
		next.Ref.Namespace, next.Ref.Name = strings.Clone(next.Ref.Namespace), strings.Clone(next.Ref.Name)
		r.index[idOf(next.Ref)] = len(r.record.Entries)
		r.record.Entries = append(r.record.Entries, next)
		return
	}
	earlier := r.record.Entries[at]
	next.Ref.Namespace, next.Ref.Name = earlier.Ref.Namespace, earlier.Ref.Name
	if next.Action == Read {
		next.Gone = earlier.Gone
	}
	if next.Action == Read && next.UID == "" { // it may not have seen the object, and must not undo what is known
		next.UID, next.Version, next.Signed = earlier.UID, earlier.Version, earlier.Signed
	}
	if next.Action < earlier.Action {
		next.Action, next.Task = earlier.Action, earlier.Task
	}
	next.Child, next.written = next.Child || earlier.Child, max(next.written, earlier.written)
	next.Fields = append(next.Fields, earlier.Fields...)
	slices.Sort(next.Fields)
	next.Fields = slices.Compact(next.Fields)
	r.record.Entries[at] = next
}

// lastWrite returns the version that the run last gave an object, or 0.
func (r *recorder) lastWrite(ref plugin.Ref) uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at, known := r.index[idOf(ref)]; known {
		return r.record.Entries[at].written
	}
	return 0
}

func (r *recorder) noteMissing(name KindName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended && !slices.Contains(r.record.MissingKinds, name) {
		r.record.MissingKinds = append(r.record.MissingKinds, name)
	}
}

func (r *recorder) end() *Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	record := r.record
	r.lastSighting.Store(nil)
	r.record, r.index, r.ended = Record{}, nil, true
	return &record
}
