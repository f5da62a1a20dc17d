package cache

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	operators "k8s.io/apimachinery/pkg/selection"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A view tracks which objects a query matches, for as long as it has subscribers.
type view struct {
	labels      labels.Selector
	fields      fields.Requirements
	subscribers map[*Subscription]struct{}
	// members may match. Each is checked again when it is read.
	members map[Key]struct{}
	// complete says that members has all that the server listed at version asOf,
	// and all that came since.
	complete bool
	asOf     uint64
}

type selection struct{ labels, fields string }

// A Subscription follows one query.
type Subscription struct {
	store     *Store
	key       Key
	selection selection
	view      *view
	notify    func(Event)
}

// Subscribe calls notify, which must not block, for each change to what query
// matches. The error is that of an invalid selector.
func (s *Store) Subscribe(query plugin.Query, notify func(Event)) (*Subscription, error) {
	sub := &Subscription{store: s, key: KeyOf(query.Ref), selection: selection{query.Labels, query.Fields}, notify: notify}
	s.mu.Lock()
	defer s.mu.Unlock()
	if sub.view = s.views[sub.key][sub.selection]; sub.view == nil {
		byLabel, err := labels.Parse(query.Labels)
		if err != nil {
			return nil, err
		}
		byField, err := fields.ParseSelector(query.Fields)
		if err != nil {
			return nil, err
		}
		sub.view = &view{labels: byLabel, fields: byField.Requirements(), subscribers: map[*Subscription]struct{}{}, members: map[Key]struct{}{}}
		if s.views[sub.key] == nil {
			s.views[sub.key] = map[selection]*view{}
		}
		s.views[sub.key][sub.selection] = sub.view
	}
	sub.view.subscribers[sub] = struct{}{}
	return sub, nil
}

// Close ends the subscription. It is called once.
func (sub *Subscription) Close() {
	s := sub.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(sub.view.subscribers, sub); len(sub.view.subscribers) > 0 {
		return
	}
	if delete(s.views[sub.key], sub.selection); len(s.views[sub.key]) == 0 {
		delete(s.views, sub.key)
	}
}

// Store returns the store that the subscription is to.
func (sub *Subscription) Store() *Store { return sub.store }

// List returns the objects that match, in order. It returns none when the
// server must be asked, which includes confirming that there are none.
func (sub *Subscription) List() []*Object {
	s, v := sub.store, sub.view
	s.mu.RLock()
	defer s.mu.RUnlock()
	// Only the server knows what each kind's field selectors mean.
	if !v.complete || len(v.fields) > 0 || !s.Live() {
		return nil
	}
	objects := make([]*Object, 0, len(v.members))
	for key := range v.members {
		body := whole(s.entries[key].newest.body)
		if _, stale := s.stale[key]; stale || body == nil {
			return nil
		}
		if o := Inspect(body); o.matches(v.labels) {
			objects = append(objects, o)
		}
	}
	Sort(objects)
	return objects
}

// Sort orders objects by namespace and name.
func Sort(objects []*Object) {
	slices.SortFunc(objects, func(a, b *Object) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
}

// Learn takes in what the server listed for the query at a version, and keeps the JSON.
func (sub *Subscription) Learn(ticket Ticket, objects []*Object, version uint64) {
	s, v := sub.store, sub.view
	var deliveries []func()
	s.mu.Lock()
	if version >= v.asOf {
		maps.DeleteFunc(v.members, func(key Key, _ struct{}) bool { return s.entries[key].newest.version <= version })
	}
	for _, o := range objects {
		told, news := s.learn(ticket, o, false), o
		e, known := s.entries[o.Key]
		if known {
			v.members[o.Key] = struct{}{}
		}
		if !known || e.reported.version > o.Version {
			// It changed before the view knew it for a member.
			told, news = []*Subscription{sub}, &Object{Key: o.Key, Version: version + 1}
		}
		if len(told) > 0 {
			deliveries = append(deliveries, func() { tell(told, Event{Object: news}) })
		}
	}
	v.asOf = max(v.asOf, version)
	v.complete = ticket == s.epoch && version != 0
	s.mu.Unlock()
	for _, deliver := range deliveries {
		deliver()
	}
}

// viewsOf yields the views whose namespace and name admit key.
func (s *Store) viewsOf(key Key) iter.Seq[*view] {
	return func(yield func(*view) bool) {
		if len(s.views) == 0 {
			return
		}
		scopes := [...]Key{key, {Namespace: key.Namespace}, {Name: key.Name}, {}}
		for i, scope := range scopes {
			if slices.Contains(scopes[:i], scope) {
				continue
			}
			for _, v := range s.views[scope] {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// updateViews takes in a state of an object, and returns who is concerned and
// whether any view has it. A member leaves only on a final state: one from the
// watch that nothing newer has overtaken.
func (s *Store) updateViews(o *Object, deleted, final bool) (concerned []*Subscription, viewed bool) {
	for v := range s.viewsOf(o.Key) {
		_, member := v.members[o.Key]
		matches := v.mayMatch(o)
		switch {
		case matches && !deleted && o.Version > v.asOf:
			v.members[o.Key] = struct{}{}
		case (deleted || !matches) && final:
			delete(v.members, o.Key)
		}
		if member || matches {
			viewed = true
			concerned = slices.AppendSeq(concerned, maps.Keys(v.subscribers))
		}
	}
	return concerned, viewed
}

// mayMatch errs towards yes for a field that is not in the object, since the
// server may give it a default or another meaning.
func (v *view) mayMatch(o *Object) bool {
	return o.matches(v.labels) && !slices.ContainsFunc(v.fields, func(r fields.Requirement) bool {
		found := rawjson.Dig(o.JSON, strings.Split(r.Field, ".")...)
		return found != nil && found[0] != '{' && (rawjson.String(found) == r.Value) == (r.Operator == operators.NotEquals)
	})
}

func tell(subscribers []*Subscription, event Event) {
	for _, sub := range subscribers {
		sub.notify(event)
	}
}
