// Package kube is Kubernetes for playbooks: it implements hosting.Cluster.
//
// One Client is shared by the whole process, and each run uses it through a
// Session, which ends with a Record of what the run did. The package reports
// changes, and knows nothing of why or when runs happen.
//
// Objects travel as JSON straight to and from value.Map. The parts:
//
//	wire        requests, retries and errors
//	discovery   from a kind's name to its place in the API
//	cache       a list and a watch for each kind that runs touch
//	patch       whether a write would change anything
//	ownership   owner references, and the annotations that stand in for them
//	proxy       the door through which programs reach the cluster
//	standin     an API server in memory, or a dry run on a real one
//	rawjson     reading parts of JSON without decoding it
package kube

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/discovery"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/proxy"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// userAgent is also the field manager that the server records for our writes.
const userAgent = "playbook-operator"

// Options configure a Client.
type Options struct {
	// Cache follows each kind that a session touches, and answers reads from that.
	Cache bool
	// Namespaces are the only ones followed, unless there are none.
	Namespaces []string
	// ProxyPort is the loopback port for programs that tasks start; 0 is any.
	ProxyPort int
	// Logger receives warnings, unless it is nil.
	Logger *slog.Logger
	// OnChange hears of each change to a kind that is followed. It must not block for long.
	OnChange func(Change)
	// IsOwner says whose children the cache holds from the start. Other objects
	// are held once a run has used them.
	IsOwner func(ownership.ID) bool
}

// A Client is one cluster. It is safe for concurrent use.
type Client struct {
	config  *rest.Config
	options Options
	log     *slog.Logger
	api     *wire.Client
	kinds   *discovery.Directory
	proxy   *proxy.Server
	noops   noopWrites
	others  otherClusters
	version atomic.Pointer[knownVersion]
	warned  sync.Map // of the kinds whose reads cannot be followed
	// notStrategic has the server's refusal for each kind that takes no strategic
	// merge patch, as no custom resource does. Discovery does not say which those are.
	notStrategic sync.Map

	// lifetime ends with Close, and running holds the goroutines that obey it.
	lifetime context.Context
	end      context.CancelFunc
	running  sync.WaitGroup

	// The slices in stores are replaced, never changed. A store's methods
	// are not called with mu held, because stores call back.
	mu     sync.RWMutex
	stores map[schema.GroupResource][]*cache.Store
}

// Connect returns a client, without making a request.
func Connect(config *rest.Config, options Options) (*Client, error) {
	config = tuned(config)
	api, err := wire.New(config)
	if err != nil {
		return nil, err
	}
	return newClient(config, api, options), nil
}

// unavailable returns a client whose every request fails with err.
func unavailable(err error, options Options) *Client {
	return newClient(&rest.Config{}, wire.Unavailable(err), options)
}

// StandIn returns a client without a cache, whose requests go to answer.
// config is what playbooks are told of the connection.
func StandIn(config *rest.Config, answer wire.Answer) *Client {
	return newClient(tuned(config), wire.StandIn(answer), Options{})
}

func newClient(config *rest.Config, api *wire.Client, options Options) *Client {
	options.Namespaces = slices.Compact(slices.Sorted(slices.Values(options.Namespaces)))
	if slices.Contains(options.Namespaces, "") {
		options.Namespaces = nil
	}
	c := &Client{
		config: config, options: options, log: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		api: api, kinds: discovery.New(api), proxy: proxy.New(config, options.ProxyPort),
		stores: map[schema.GroupResource][]*cache.Store{},
	}
	c.lifetime, c.end = context.WithCancel(context.Background())
	return c
}

// Close stops the watches and the proxy. No callback is made after it returns.
func (c *Client) Close() {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.proxy.Close()
	c.running.Wait()
	c.others.close()
	c.api.Close()
}

func resourceOf(kind *plugin.Kind) schema.GroupResource {
	return schema.GroupResource{Group: kind.Group, Resource: kind.Plural}
}

func groupKindOf(kind *plugin.Kind) schema.GroupKind {
	return schema.GroupKind{Group: kind.Group, Kind: kind.Kind}
}

// sameShape reports whether two forms of one resource give the same objects.
func sameShape(a, b *plugin.Kind) bool { return a.Version == b.Version && a.Namespaced == b.Namespaced }

// storesOf returns the stores of a resource, at any version.
func (c *Client) storesOf(kind *plugin.Kind) []*cache.Store {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.stores[resourceOf(kind)]
}

// follow returns the store for all of a kind in a namespace, started if need be.
func (c *Client) follow(kind *plugin.Kind, namespace string) *cache.Store {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, store := range c.stores[resourceOf(kind)] {
		if sameShape(store.Kind, kind) && store.Covers(namespace) && store.Selector == "" {
			return store
		}
	}
	store, _ := c.start(c.lifetime, cache.Config{ // the request that follows reports a bad namespace
		Kind: kind, Namespace: namespace, Keep: c.isOwned,
		OnEvent: func(event cache.Event) { c.report(changeOf(kind, event)) },
		OnFailure: func(err error) {
			c.log.Debug("Reading without a cache until the watch works", "kind", kind.Kind, "namespace", namespace, "error", err)
		},
	})
	return store
}

func (c *Client) isOwned(o *cache.Object) bool {
	return c.options.IsOwner != nil && slices.ContainsFunc(ownersOf(o), c.options.IsOwner)
}

func (c *Client) report(change Change) {
	if c.options.OnChange != nil {
		c.options.OnChange(change)
	}
}

// IsWatched reports whether a change to an object would be reported.
func (c *Client) IsWatched(ref plugin.Ref) bool {
	return slices.ContainsFunc(c.storesOf(ref.Kind), func(store *cache.Store) bool { return store.Covers(cache.KeyOf(ref).Namespace) && !store.Refused() })
}

// IsLive reports whether it would be reported from this moment, which is not so
// until a watch's first list has ended, or while the watch is out of touch.
func (c *Client) IsLive(ref plugin.Ref) bool {
	_, live := c.resyncsOf(ref)
	return live
}

// start needs mu.
func (c *Client) start(ctx context.Context, config cache.Config) (*cache.Store, error) {
	if err := c.lifetime.Err(); err != nil {
		return nil, err
	}
	report := config.OnFailure
	config.API = c.api
	config.OnFailure = func(err error) {
		c.forgetIfUnserved(config.Kind, err)
		report(err)
	}
	if !patch.HasType(config.Kind) { // a CRD can gain or lose a subresource
		config.OnResync = func() { c.kinds.Forget(config.Kind.Group) }
	}
	store, err := cache.Start(ctx, &c.running, config)
	if err == nil {
		resource := resourceOf(config.Kind)
		c.stores[resource] = append(slices.Clip(c.stores[resource]), store)
	}
	return store, err
}

func (c *Client) forgetIfUnserved(kind *plugin.Kind, err error) {
	if wire.IsUnserved(err) {
		c.kinds.Forget(kind.Group)
	}
}
