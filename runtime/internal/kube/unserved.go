package kube

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// unservedPoll is how often the server is asked for a kind that it lacks. Discovery
// has no watch, and one on CRDs would need a right that few operators have.
const unservedPoll = 10 * time.Second

// A kindName is a kind as a playbook asked for it.
type kindName struct{ apiVersion, kind string }

// unservedKinds has the kinds that each owner's last run looked for in vain.
type unservedKinds struct {
	mu      sync.Mutex
	byOwner map[ownership.ID][]kindName
	polling sync.Once
}

func (s *Session) noteUnserved(name kindName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.unserved, name) {
		s.unserved = append(s.unserved, name)
	}
}

// awaitKinds triggers owner when one of names is served. It replaces the owner's earlier names.
func (c *Client) awaitKinds(owner ownership.ID, names []kindName) {
	u := &c.unserved
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(names) == 0 {
		delete(u.byOwner, owner)
		return
	}
	u.polling.Do(func() {
		u.byOwner = map[ownership.ID][]kindName{}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.lifetime.Err() == nil {
			c.running.Go(func() {
				for wire.Pause(c.lifetime, unservedPoll) == nil {
					c.lookForKinds()
				}
			})
		}
	})
	u.byOwner[owner] = names
}

// lookForKinds asks once for each awaited kind, however many owners await it.
func (c *Client) lookForKinds() {
	c.unserved.mu.Lock()
	awaited := maps.Clone(c.unserved.byOwner)
	c.unserved.mu.Unlock()
	answers := map[kindName]*plugin.Kind{}
	for owner, names := range awaited {
		if _, ours := c.resource(owner); !ours {
			c.awaitKinds(owner, nil)
			continue
		}
		for _, name := range names {
			kind, asked := answers[name]
			if !asked {
				kind, _ = c.kinds.Resolve(c.lifetime, name.apiVersion, name.kind) // it is asked again next time
				answers[name] = kind
			}
			if kind != nil {
				c.awaitKinds(owner, nil)
				c.fire(owner, Read, plugin.Ref{Kind: kind})
				break
			}
		}
	}
}
