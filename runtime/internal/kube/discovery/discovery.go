// Package discovery finds out which kinds a cluster serves. It asks about one
// API version at a time, when that is first needed, and again after a miss.
//
// Only the server's own "not found" says that something is not served. An API
// version that fails to answer is an error to whoever needs it, and to nobody else.
package discovery

import (
	"cmp"
	"context"
	"fmt"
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
	// answered has the last answer for each API version that is served.
	answered map[string][]*plugin.Kind
}

type question struct{ apiVersion, name string }

// A search is the state of asking the server about one API version.
type search struct {
	turn   chan struct{} // held while asking, so that concurrent misses share the answer
	budget *rate.Limiter
	// kinds is the last answer. failure says why some may be missing from it.
	kinds   []*plugin.Kind
	failure error
	ended   time.Time // zero until the server has been asked
}

type expectation struct {
	kinds []*plugin.Kind
	until time.Time
}

// New returns an empty Directory.
func New(api *wire.Client) *Directory {
	return &Directory{api: api, resolved: map[question]*plugin.Kind{}, searches: map[string]*search{}, answered: map[string][]*plugin.Kind{}}
}

// Resolve finds a kind as Match does. The error wraps plugin.ErrUnknownKind only
// when every API version that could have the kind has answered.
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
		if err == nil || !awaited {
			return kind, err
		}
		if err := wire.Pause(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (d *Directory) find(ctx context.Context, asked question, insist bool) (*plugin.Kind, error) {
	s, arrived := d.searchFor(asked.apiVersion), time.Now()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	kind, err := s.match(asked)
	// A failure is slow, so those who waited behind one share it.
	justFailed := s.failure != nil && s.ended.After(arrived)
	if err == nil || justFailed {
		return kind, err
	}
	if mayAsk := s.budget.Allow() || insist || s.ended.IsZero(); !mayAsk {
		return nil, err
	}
	kinds, failure := d.candidates(ctx, asked)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx) // this caller's trouble, which the next must not inherit
	}
	s.kinds, s.failure, s.ended = kinds, failure, time.Now()
	return s.match(asked)
}

func (s *search) match(asked question) (*plugin.Kind, error) {
	kind, err := Match(s.kinds, asked.apiVersion, asked.name)
	if err != nil && s.failure != nil {
		return nil, s.failure
	}
	return kind, err
}

// candidates returns the kinds among which a question's answer lies. Beside an
// error, they are those of the API versions that did answer.
func (d *Directory) candidates(ctx context.Context, asked question) ([]*plugin.Kind, error) {
	kinds, err := d.fetch(ctx, cmp.Or(asked.apiVersion, "v1"))
	if err != nil || strings.Contains(asked.apiVersion, "/") {
		return kinds, err
	}
	if _, err := Match(kinds, asked.apiVersion, asked.name); err == nil {
		return kinds, nil
	}
	versions, err := d.survey(ctx, func(v groupVersion) bool {
		return v.Version == asked.apiVersion || v.preferred && asked.apiVersion == ""
	})
	for _, version := range versions {
		kinds = slices.Concat(kinds, version.kinds)
		if err == nil && version.failure != nil {
			err = fmt.Errorf("no group that answers has this kind, but %w; check the spelling, or give the group in the apiVersion", version.failure)
		}
	}
	return kinds, err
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

// Groups asks the server for the names of its API groups, less the core group.
// A group is among them while it is registered, whether or not it answers.
func (d *Directory) Groups(ctx context.Context) ([]string, error) {
	groups, err := d.fetchGroups(ctx)
	names := make([]string, len(groups))
	for i, group := range groups {
		names[i] = group.Name
	}
	return names, err
}

// Kinds asks the server for everything that it serves. An API version that fails
// to answer has the kinds of its last answer, or else one kind without a name.
func (d *Directory) Kinds(ctx context.Context) ([]*plugin.Kind, error) {
	kinds, err := d.fetch(ctx, "v1")
	if err != nil {
		return nil, err
	}
	versions, err := d.survey(ctx, func(groupVersion) bool { return true })
	for _, version := range versions {
		if version.failure != nil && version.kinds == nil {
			version.kinds = []*plugin.Kind{{Group: version.group, Version: version.Version}}
		}
		kinds = slices.Concat(kinds, version.kinds)
	}
	return kinds, err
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
