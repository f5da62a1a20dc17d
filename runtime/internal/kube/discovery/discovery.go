// Package discovery finds out which kinds a cluster serves. One request gets the
// server's index of them, and a conditional one shows that it still holds.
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

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

const (
	// indexLife is how long the server's word serves the run that asked for it.
	indexLife = time.Second
	// establishing is how long a new CustomResourceDefinition may take to be served.
	establishing = 10 * time.Second
)

// A Directory remembers the kinds of one cluster. It is safe for concurrent use.
type Directory struct {
	*memory
	// since is when its user began. What the server said before must be confirmed.
	since time.Time
}

type memory struct {
	api *wire.Client
	// turn is held while asking for the index, so that concurrent runs share the answer, or the failure.
	turn     chan struct{}
	failure  error
	failedAt time.Time

	mu       sync.RWMutex
	resolved map[question]*plugin.Kind
	expected []expectation
	index    *index
	// confirmed is when the index was last asked for, and forgotten when Forget was last called.
	confirmed, forgotten time.Time
	// answered has the last kinds known of each API version.
	answered map[string][]*plugin.Kind
}

type question struct{ apiVersion, name string }

type expectation struct {
	kinds []*plugin.Kind
	until time.Time
}

// New returns an empty Directory.
func New(api *wire.Client) *Directory {
	return &Directory{memory: &memory{
		api: api, turn: make(chan struct{}, 1), resolved: map[question]*plugin.Kind{}, answered: map[string][]*plugin.Kind{},
	}}
}

// FromNow returns the same directory for a user who must see all that has been
// installed or removed up to this moment, as a run must.
func (d *Directory) FromNow() Directory { return Directory{d.memory, time.Now()} }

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
	for view := *d; ; view = d.FromNow() {
		awaited := d.awaits(asked)
		kind, err := view.find(ctx, asked)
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

func (d *Directory) find(ctx context.Context, asked question) (*plugin.Kind, error) {
	index, err := d.current(ctx)
	if err != nil {
		return nil, err
	}
	kinds, failure := d.kindsOf(ctx, index, cmp.Or(asked.apiVersion, "v1"))
	kind, err := Match(kinds, asked.apiVersion, asked.name)
	if err != nil && failure == nil && !strings.Contains(asked.apiVersion, "/") {
		for _, version := range d.survey(ctx, index, func(v groupVersion) bool {
			return v.version == asked.apiVersion || v.preferred && asked.apiVersion == ""
		}) {
			kinds = slices.Concat(kinds, version.kinds)
			if failure == nil && version.failure != nil {
				failure = fmt.Errorf("no group that answers has this kind, but %w; check the spelling, or give the group in the apiVersion", version.failure)
			}
		}
		kind, err = Match(kinds, asked.apiVersion, asked.name)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), failure, err)
	}
	return kind, nil
}

// Groups returns the names of the API groups, less the core group. A group is
// among them while it is registered, whether or not it answers.
func (d *Directory) Groups(ctx context.Context) ([]string, error) {
	index, err := d.current(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Clone(index.groups), nil
}

// Kinds returns everything that is served. An API version that fails to answer
// has the kinds of its last answer, or else one kind without a name.
func (d *Directory) Kinds(ctx context.Context) ([]*plugin.Kind, error) {
	index, err := d.current(ctx)
	if err != nil {
		return nil, err
	}
	core, err := d.kindsOf(ctx, index, "v1")
	if err != nil {
		return nil, err
	}
	kinds := slices.Clone(core)
	for _, version := range d.survey(ctx, index, func(groupVersion) bool { return true }) {
		if version.failure != nil && version.kinds == nil {
			version.kinds = []*plugin.Kind{{Group: version.group, Version: version.version}}
		}
		kinds = append(kinds, version.kinds...)
	}
	return kinds, context.Cause(ctx)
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
	d.index, d.forgotten = nil, time.Now()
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
