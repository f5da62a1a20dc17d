// Package discovery finds out which kinds a cluster serves. It asks about one
// API version at a time, when that is first needed, and again after a miss.
package discovery

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

const (
	// After missBurst misses in one API version, the server is asked once per missInterval.
	missBurst    = 5
	missInterval = time.Second
	// establishing is how long a new CustomResourceDefinition may take to be served.
	establishing = 10 * time.Second
	// API versions come from playbooks, so the record of misses needs a bound.
	mostMisses = 1024
)

// A Directory remembers the kinds of one cluster. It is safe for concurrent use.
type Directory struct {
	api *wire.Client

	mu       sync.RWMutex
	resolved map[question]*plugin.Kind
	searches map[string]*search // by API version as asked
	expected []expectation
}

type question struct{ apiVersion, name string }

// A search is the state of asking the server about one API version.
type search struct {
	turn   chan struct{} // held while asking, so that concurrent misses share the answer
	budget *rate.Limiter
	kinds  []*plugin.Kind // the last answer, or nil
}

type expectation struct {
	kinds []*plugin.Kind
	until time.Time
}

// New returns an empty Directory.
func New(api *wire.Client) *Directory {
	return &Directory{api: api, resolved: map[question]*plugin.Kind{}, searches: map[string]*search{}}
}

// Resolve finds a kind as Match does.
func (d *Directory) Resolve(ctx context.Context, apiVersion, name string) (*plugin.Kind, error) {
	asked := question{apiVersion, name}
	d.mu.RLock()
	kind := d.resolved[asked]
	d.mu.RUnlock()
	if kind != nil {
		return kind, nil
	}
	for {
		awaited := d.awaits(asked)
		kind, err := d.find(ctx, asked, awaited)
		if err == nil {
			d.mu.Lock()
			d.resolved[asked] = kind
			d.mu.Unlock()
		}
		if !awaited || !errors.Is(err, plugin.ErrUnknownKind) {
			return kind, err
		}
		if err := wire.Pause(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (d *Directory) find(ctx context.Context, asked question, insist bool) (*plugin.Kind, error) {
	s := d.searchFor(asked.apiVersion)
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	kind, err := Match(s.kinds, asked.apiVersion, asked.name)
	if err == nil || !s.budget.Allow() && !insist && s.kinds != nil {
		return kind, err
	}
	kinds, err := d.fetch(ctx, asked.apiVersion, false)
	if err != nil {
		return nil, err
	}
	if _, err = Match(kinds, asked.apiVersion, asked.name); err != nil && !strings.Contains(asked.apiVersion, "/") {
		others, err := d.survey(ctx, func(version string) bool { return version == asked.apiVersion })
		if err != nil {
			return nil, err
		}
		kinds = slices.Concat(kinds, others)
	}
	s.kinds = append([]*plugin.Kind{}, kinds...)
	return Match(kinds, asked.apiVersion, asked.name)
}

func (d *Directory) searchFor(apiVersion string) *search {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.searches[apiVersion]
	if s == nil {
		if len(d.searches) >= mostMisses {
			clear(d.searches)
		}
		s = &search{turn: make(chan struct{}, 1), budget: rate.NewLimiter(rate.Every(missInterval), missBurst)}
		d.searches[apiVersion] = s
	}
	return s
}

// Kinds asks the server for everything that it serves, less the API versions
// whose aggregated server is broken.
func (d *Directory) Kinds(ctx context.Context) ([]*plugin.Kind, error) {
	core, err := d.fetch(ctx, "v1", false)
	if err != nil {
		return nil, err
	}
	others, err := d.survey(ctx, func(string) bool { return true })
	return slices.Concat(core, others), err
}

// Forget drops what is known of a group, whose kinds have changed.
func (d *Directory) Forget(group string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for asked, kind := range d.resolved {
		if kind.Group == group {
			delete(d.resolved, asked)
		}
	}
	for apiVersion := range d.searches {
		if strings.HasPrefix(apiVersion, group+"/") || !strings.Contains(apiVersion, "/") {
			delete(d.searches, apiVersion)
		}
	}
}

// Expect says that kinds have just been defined. Resolve waits for them to be
// served, which a slower client would never notice the need for.
func (d *Directory) Expect(kinds []*plugin.Kind) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	d.expected = slices.DeleteFunc(d.expected, func(e expectation) bool { return now.After(e.until) })
	d.expected = append(d.expected, expectation{kinds, now.Add(establishing)})
}

// Abandon undoes Expect for a kind whose definition has been deleted.
func (d *Directory) Abandon(group, plural string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.expected = slices.DeleteFunc(d.expected, func(e expectation) bool {
		return slices.ContainsFunc(e.kinds, func(kind *plugin.Kind) bool { return kind.Group == group && kind.Plural == plural })
	})
}

func (d *Directory) awaits(asked question) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return slices.ContainsFunc(d.expected, func(e expectation) bool {
		_, err := Match(e.kinds, asked.apiVersion, asked.name)
		return err == nil && time.Now().Before(e.until)
	})
}
