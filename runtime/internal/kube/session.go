package kube

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/discovery"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An Owner is the resource that a run works for.
type Owner = ownership.Owner

// SessionOptions describe one run. All are optional.
type SessionOptions struct {
	// Secrets is told of every Secret that is read or written.
	Secrets *redact.Secrets
	// Entropy replaces crypto/rand in the names that generateName asks for.
	Entropy io.Reader
	// Idle and Wait are plugin.Host's, for a command in a Pod and for a wait.
	Idle, Wait func() (resume func())
	// Task names the task in progress, for the Record.
	Task func() string
	// Unrecorded leaves the Record without entries.
	Unrecorded bool
	Owner      *Owner
	// InjectOwner marks what the run creates as Owner's.
	InjectOwner bool
	// ReadOnly refuses all that could change a cluster, to programs and dialled clusters too.
	ReadOnly bool
	// Unprompted says that only the clock, or the operator's start, has started the run.
	Unprompted bool
	// BeforeCreate is called before each child is created, and may forbid that. With
	// it, children bear Owner's signature. The name is empty if the server is to choose it.
	BeforeCreate func(ctx context.Context, child plugin.Ref) error
	// OnObserve is called with each query that the playbook observes, before it is read.
	OnObserve func(plugin.Query)
	// OnStale hears when someone other than Owner changes what the run observed,
	// until the Record's Queries are closed. It must not block for long.
	OnStale func(StaleRead)
	// Blacklist has the kinds that are neither watched nor cached.
	Blacklist []schema.GroupVersionKind
	// OwnerLock is held for each Get and Patch of Owner itself. Whoever else
	// writes Owner during the run holds it too, so that the two do not conflict.
	OwnerLock sync.Locker
}

// A Session is a cluster as one run sees it. It is safe for concurrent use.
type Session struct {
	client   *Client
	kinds    discovery.Directory
	decoder  decoder
	options  SessionOptions
	owner    ownership.ID // zero without an owner
	record   recorder
	programs programs
	prompted atomic.Bool
	version  atomic.Pointer[knownVersion]

	mu       sync.Mutex
	lastRead serverRead
	queries  map[queryID]*followedQuery
	closed   bool
}

var _ hosting.Cluster = (*Session)(nil)

type objectID struct {
	resource schema.GroupResource
	cache.Key
}

func idOf(ref plugin.Ref) objectID { return objectID{resourceOf(ref.Kind), cache.KeyOf(ref)} }

// Session returns a session, which must be closed.
func (c *Client) Session(options SessionOptions) *Session {
	s := &Session{client: c, kinds: c.kinds.FromNow(), options: options, record: recorder{client: c, owner: options.Owner, task: options.Task, off: options.Unrecorded}}
	if options.Owner != nil {
		s.owner = ownership.IDOf(options.Owner.Ref)
	}
	s.programs = programs{session: s, users: 1}
	s.decoder = decoder{secrets: options.Secrets, owner: s.owner, log: c.log}
	return s
}

// Close ends the run, and returns what it did. It is called once.
func (s *Session) Close() *Record {
	s.mu.Lock()
	queries := s.queries
	s.queries, s.closed = nil, true
	s.mu.Unlock()
	s.programs.release()
	record := s.record.end()
	record.Queries = lasting(queries)
	return record
}

// writer returns whom the watches are to name for this session's writes.
func (s *Session) writer() ownership.ID {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ownership.ID{}
	}
	return s.owner
}

// lockIfOwner takes OwnerLock if ref is the owner.
func (s *Session) lockIfOwner(ref plugin.Ref) (unlock func()) {
	if s.options.OwnerLock == nil || ownership.IDOf(ref) != s.owner {
		return func() {}
	}
	s.options.OwnerLock.Lock()
	return s.options.OwnerLock.Unlock
}

// Resolve implements hosting.Cluster.
func (s *Session) Resolve(ctx context.Context, apiVersion, kind string) (*plugin.Kind, error) {
	found, err := s.kinds.Resolve(ctx, apiVersion, kind)
	if errors.Is(err, plugin.ErrUnknownKind) {
		s.record.noteMissing(KindName{apiVersion, kind})
	}
	return found, err
}

// Groups implements hosting.Cluster.
func (s *Session) Groups(ctx context.Context) ([]string, error) {
	return s.kinds.Groups(ctx)
}

// KindOf implements hosting.Cluster.
func (s *Session) KindOf(ctx context.Context, object *value.Map) (*plugin.Kind, error) {
	return s.Resolve(ctx, object.String("apiVersion"), object.String("kind"))
}

// Kinds implements hosting.Cluster.
func (s *Session) Kinds(ctx context.Context) ([]*plugin.Kind, error) {
	return s.kinds.Kinds(ctx)
}

// mayCache reports whether this session reads a kind through the cache.
func (s *Session) mayCache(kind *plugin.Kind) bool {
	return !slices.Contains(s.options.Blacklist, groupKindOf(kind).WithVersion(kind.Version))
}

// store returns the store that follows all objects of ref's kind in its
// namespace, started if need be, or nil when there is to be none.
func (s *Session) store(ctx context.Context, ref plugin.Ref) *cache.Store {
	c, namespace := s.client, cache.KeyOf(ref).Namespace
	if !s.mayCache(ref.Kind) {
		return nil
	}
	var store *cache.Store
	shard := false
	for _, candidate := range c.storesOf(ref.Kind) {
		if sameShape(candidate.Kind, ref.Kind) && candidate.Covers(namespace) {
			if shard = candidate.Selector != ""; !shard {
				store = candidate
				break
			}
		}
	}
	if store == nil && s.shouldFollow(ref, shard) {
		if c.options.Namespaces == nil {
			namespace = ""
		}
		store = c.follow(ref.Kind, namespace)
	}
	if store != nil && store.Keep != nil {
		store.AwaitWarmUp(ctx)
	}
	return store
}

// shouldFollow reports whether touching ref is worth a watch. shard says that
// some of its kind are already watched as resources.
func (s *Session) shouldFollow(ref plugin.Ref, shard bool) bool {
	options := s.client.options
	switch {
	case !options.Cache || !discovery.Stored(ref.Kind):
		return false
	case shard && (s.options.Owner == nil || ownership.IDOf(ref) == s.owner):
		return false
	case s.watchesReads():
		return true
	case ref.Kind.Kind == "Event" && (ref.Kind.Group == "" || ref.Kind.Group == "events.k8s.io"):
		return false // they are many, and expire by themselves
	}
	return options.Namespaces == nil || !ref.Kind.Namespaced || slices.Contains(options.Namespaces, ref.Namespace)
}

// A serverRead is the session's latest request, when that read one object. The
// write that follows may be judged against it, where no cache can be asked.
type serverRead struct {
	id       objectID
	version  string
	snapshot snapshot
	at       time.Time
}

const serverReadLife = 250 * time.Millisecond

func (s *Session) swapLastRead(next serverRead) serverRead {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.lastRead
	s.lastRead = next
	return last
}
