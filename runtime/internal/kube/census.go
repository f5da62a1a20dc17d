package kube

import (
	"context"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A Census finds what earlier operators have signed, with one list of a place for all
// the resources that they left. The server reads a whole place to answer a selector,
// so a list for each resource would take quadratic time. The zero value is ready.
type Census struct {
	mu     sync.Mutex
	places map[objectID]*countedPlace
}

type countedPlace struct {
	// turn is held to list the place, and to use unclaimed.
	turn chan struct{}
	// unclaimed has the objects by their maker's UID. It is nil until a list has succeeded.
	unclaimed map[string][]cache.Key
	// failure ended the last list at failedAt. It is the answer for all who were waiting then.
	failure  error
	failedAt time.Time
}

// censusLife bounds how long the objects of other operators' resources are remembered.
const censusLife = 5 * time.Minute

func (c *Census) of(place plugin.Ref) *countedPlace {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := idOf(place)
	if c.places == nil {
		c.places = map[objectID]*countedPlace{}
		time.AfterFunc(censusLife, c.forget)
	}
	if c.places[id] == nil {
		c.places[id] = &countedPlace{turn: make(chan struct{}, 1)}
	}
	return c.places[id]
}

func (c *Census) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.places = nil
}

// Signed returns the objects that bear the label of the session's owner in a place,
// which is a Ref without a name. A census may give them only once, and lacks those
// that were made since it began. With a nil one, the server is asked.
func (s *Session) Signed(ctx context.Context, place plugin.Ref, census *Census) (signed []plugin.Ref, err error) {
	owner, selector := s.options.Owner, ownership.MadeByLabel
	counted := &countedPlace{turn: make(chan struct{}, 1)}
	if census == nil {
		selector += "=" + owner.UID
	} else {
		counted = census.of(place)
	}
	asked := time.Now()
	select {
	case counted.turn <- struct{}{}:
		defer func() { <-counted.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if counted.unclaimed == nil && counted.failedAt.After(asked) {
		return nil, counted.failure
	} else if counted.unclaimed == nil {
		var found signatures
		if _, err := s.readPages(ctx, plugin.Query{Ref: place, Labels: selector}, &found); err != nil {
			if ctx.Err() == nil {
				counted.failure, counted.failedAt = err, time.Now()
			}
			return nil, err
		}
		counted.unclaimed = found.byMaker()
	}
	for _, key := range counted.unclaimed[owner.UID] {
		signed = append(signed, refTo(place.Kind, key))
	}
	delete(counted.unclaimed, owner.UID)
	return signed, nil
}

// signatures is a gatherer that keeps no object's body.
type signatures []signature

type signature struct {
	object cache.Key
	maker  string
}

func (s *signatures) count() int         { return len(*s) }
func (s *signatures) dropFrom(index int) { *s = (*s)[:index] }

func (s *signatures) add(_ context.Context, o *cache.Object) error {
	*s = append(*s, signature{o.Key, rawjson.String(o.Labels, ownership.MadeByLabel)})
	return nil
}

func (s *signatures) byMaker() map[string][]cache.Key {
	objects := map[string][]cache.Key{}
	for _, signed := range *s {
		objects[signed.maker] = append(objects[signed.maker], signed.object)
	}
	return objects
}
