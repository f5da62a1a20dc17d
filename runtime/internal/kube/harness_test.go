package kube_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

// patience bounds the wait for something that must happen.
const patience = time.Minute

var plain plugin.WriteOptions

// A world is a namespace, and a user who works in it without a cache.
type world struct {
	*testing.T
	plane     *controlplane.Plane
	namespace string
	user      *kube.Session
}

var defineWidgets sync.Once

func newWorld(t *testing.T) *world {
	w := &world{T: t, plane: controlplane.ForTest(t)}
	client, err := kube.Connect(w.plane.Config, kube.Options{})
	w.ok(err)
	t.Cleanup(client.Close)
	w.user = client.Session(kube.SessionOptions{})
	w.namespace = w.newNamespace()
	defineWidgets.Do(func() {
		w.create(w.user, definition("test.example.com", "Widget", "Namespaced"))
		w.create(w.user, definition("test.example.com", "Fleet", "Cluster"))
		w.kind("test.example.com/v1", "Widget")
		w.kind("test.example.com/v1", "Fleet")
	})
	return w
}

func definition(group, kind, scope string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.%[2]s}
spec:
  group: %[2]s
  names: {kind: %[3]s, plural: %[1]ss}
  scope: %[4]s
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                parts: {type: array, items: {type: object, properties: {name: {type: string}, size: {type: integer, default: 1}}}}
    - {name: v2, served: true, storage: false, schema: *schema}
`, strings.ToLower(kind), group, kind, scope)
}

func (w *world) newNamespace() string {
	return w.create(w.user, `{apiVersion: v1, kind: Namespace, metadata: {generateName: test-}}`).Name
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) must(object *value.Map, err error) *value.Map {
	w.Helper()
	w.ok(err)
	return object
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("never happened: %s", what)
		}
	}
}

func (w *world) yaml(text string) *value.Map {
	w.Helper()
	parsed, err := codec.ParseYAML(text)
	w.ok(err)
	return parsed.(*value.Map)
}

func (w *world) kind(apiVersion, name string) *plugin.Kind {
	w.Helper()
	kind, err := w.user.Resolve(w.Context(), apiVersion, name)
	w.ok(err)
	return kind
}

func (w *world) refOf(object *value.Map) plugin.Ref {
	w.Helper()
	return plugin.Ref{
		Kind:      w.kind(object.String("apiVersion"), object.String("kind")),
		Namespace: cmp.Or(object.String("metadata", "namespace"), w.namespace), Name: object.String("metadata", "name"),
	}
}

func (w *world) ref(kind, name string) plugin.Ref {
	return plugin.Ref{Kind: w.kind("v1", kind), Namespace: w.namespace, Name: name}
}

func (w *world) create(s *kube.Session, text string) plugin.Ref {
	w.Helper()
	object := w.yaml(text)
	return w.refOf(w.must(s.Create(w.Context(), w.refOf(object), object, plain)))
}

func (w *world) get(s *kube.Session, ref plugin.Ref) *value.Map {
	w.Helper()
	return w.must(s.Get(w.Context(), ref))
}

func (w *world) merge(s *kube.Session, ref plugin.Ref, text string) *value.Map {
	w.Helper()
	return w.must(s.Patch(w.Context(), ref, plugin.MergePatch, w.yaml(text), plugin.WriteOptions{}))
}

func (w *world) remove(s *kube.Session, ref plugin.Ref) {
	w.Helper()
	w.must(s.Delete(w.Context(), ref, nil, plain))
}

func (w *world) names(s *kube.Session, query plugin.Query) (names []string) {
	w.Helper()
	objects, err := s.List(w.Context(), query)
	w.ok(err)
	for _, object := range objects {
		names = append(names, object.String("metadata", "name"))
	}
	return names
}

func configMap(name, rest string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\n%s", name, rest)
}

// A tap sits between a client and the real API server, to record and to disturb.
type tap struct {
	next http.RoundTripper

	mu       sync.Mutex
	requests []string // on objects, so neither discovery nor the cache's own
	all      int
	fault    func(*http.Request, http.RoundTripper) (*http.Response, error)
	watches  []io.Closer
	held     chan struct{}
}

func (p *tap) RoundTrip(request *http.Request) (*http.Response, error) {
	watch := request.URL.Query().Has("watch")
	p.mu.Lock()
	fault := p.fault
	p.all++
	if _, rest, ok := strings.Cut(request.URL.Path, "/namespaces/test-"); ok && !watch && strings.Contains(rest, "/") {
		p.requests = append(p.requests, request.Method+" "+rest[strings.Index(rest, "/")+1:])
	}
	p.mu.Unlock()
	send := p.next.RoundTrip
	if fault != nil {
		send = func(request *http.Request) (*http.Response, error) { return fault(request, p.next) }
	}
	response, err := send(request)
	if err == nil && watch {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.watches = append(p.watches, response.Body)
		response.Body = heldBody{response.Body, p, request.Context().Done()}
	}
	return response, err
}

type heldBody struct {
	io.ReadCloser
	tap  *tap
	done <-chan struct{}
}

func (b heldBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.tap.mu.Lock()
	held := b.tap.held
	b.tap.mu.Unlock()
	if held != nil {
		select {
		case <-held:
		case <-b.done:
		}
	}
	return n, err
}

// holdWatches makes the cache lag until release is called.
func (p *tap) holdWatches() (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := make(chan struct{})
	p.held = held
	return func() { close(held) }
}

func (p *tap) dropWatches() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, watch := range p.watches {
		_ = watch.Close()
	}
	p.watches = nil
}

func (p *tap) inject(fault func(*http.Request, http.RoundTripper) (*http.Response, error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
}

// take returns the requests on objects since it was last called.
func (p *tap) take() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := p.requests
	p.requests = nil
	return requests
}

func (p *tap) total() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.all
}

func answer(code int, header http.Header) *http.Response {
	body := fmt.Sprintf(`{"kind":"Status","message":"injected","code":%d}`, code)
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(strings.NewReader(body))}
}

// An operator is a caching client that watches Widgets and Fleets.
type operator struct {
	*world
	*tap
	client *kube.Client

	seen     sync.Mutex
	changes  []seenChange
	owners   map[ownership.ID]bool
	queries  map[string]kube.Queries
	triggers []string
	log      bytes.Buffer
}

// A seenChange is a change to a resource, kept beyond its callback.
type seenChange struct {
	kube.Change
	before, after kube.Meta
}

func (w *world) startOperator() *operator { return w.startOperatorWith(w.plane.Config, "") }

func (w *world) startOperatorWith(config *rest.Config, selector string, namespaces ...string) *operator {
	o := w.connect(config, kube.Options{Cache: true, Namespaces: namespaces})
	for _, name := range []string{"Widget", "Fleet"} {
		kind := w.kind("test.example.com/v1", name)
		synced, err := o.client.WatchResources(w.Context(), kind, selector, func(change kube.Change) {
			o.seen.Lock()
			defer o.seen.Unlock()
			o.owners[ownership.IDOf(change.Ref)] = change.Type != kube.Removed
			seen := seenChange{Change: change, after: change.After()}
			if change.Type == kube.Modified {
				seen.before = change.Before()
			}
			if change.Ref.Namespace == w.namespace {
				o.changes = append(o.changes, seen)
			}
		})
		w.ok(err)
		w.eventually("the first list", synced)
	}
	return o
}

// connect returns an operator that watches no resources.
func (w *world) connect(config *rest.Config, options kube.Options) *operator {
	o := &operator{world: w, tap: &tap{}, owners: map[ownership.ID]bool{}, queries: map[string]kube.Queries{}}
	options.IsOwner, options.OnChange = o.isOwner, o.childChanged
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		if o.next != nil {
			return next // the proxy and exec make transports of their own
		}
		o.next = next
		return o.tap
	})
	options.Logger = slog.New(slog.NewTextHandler(o, nil))
	var err error
	o.client, err = kube.Connect(config, options)
	w.ok(err)
	w.Cleanup(o.client.Close)
	return o
}

// localID is Fleets' ID.As.
func localID(id ownership.ID) ownership.ID {
	return id.As(&plugin.Kind{Namespaced: id.Kind != "Fleet"})
}

func (o *operator) isOwner(id ownership.ID) bool {
	o.seen.Lock()
	defer o.seen.Unlock()
	return o.owners[localID(id)]
}

func (o *operator) childChanged(change kube.Change) {
	if change.Type == kube.Added || change.OnlyStatus() {
		return
	}
	for _, owner := range slices.Compact(change.Owners()) {
		if o.isOwner(owner) && localID(owner) != change.Writer {
			o.trigger(owner.Name, "owns", change.Ref)
		}
	}
}

func (o *operator) trigger(owner, why string, object plugin.Ref) {
	o.seen.Lock()
	defer o.seen.Unlock()
	o.triggers = append(o.triggers, owner+" "+why+" "+object.Name)
}

func (o *operator) Write(line []byte) (int, error) {
	o.seen.Lock()
	defer o.seen.Unlock()
	return o.log.Write(line)
}

func (o *operator) logged() string {
	o.seen.Lock()
	defer o.seen.Unlock()
	return o.log.String()
}

func (o *operator) anonymous() *kube.Session { return o.client.Session(kube.SessionOptions{}) }

// newOwner creates a resource, and waits until the operator has it.
func (o *operator) newOwner(kind, name string) *kube.Owner {
	return o.owner(o.create(o.user, fmt.Sprintf(`{apiVersion: test.example.com/v1, kind: %s, metadata: {name: %s}}`, kind, name)))
}

func (o *operator) owner(ref plugin.Ref) *kube.Owner {
	o.eventually("the owner is seen", func() bool { return !o.anonymous().ProbablyAbsent(o.Context(), ref) })
	return &kube.Owner{Ref: ref, UID: o.get(o.user, ref).String("metadata", "uid")}
}

// run is one run of owner. Its queries are followed until the end of the next.
func (o *operator) run(owner *kube.Owner, play func(*kube.Session), adjust ...func(*kube.SessionOptions)) *kube.Record {
	options := kube.SessionOptions{Owner: owner, InjectOwner: true}
	for _, change := range adjust {
		change(&options)
	}
	s := o.client.Session(options)
	play(s)
	record := s.Close()
	o.queries[owner.UID].Close()
	o.queries[owner.UID] = record.Queries
	return record
}

func (o *operator) watchReads(options *kube.SessionOptions) {
	options.OnStale = func(stale kube.StaleRead) { o.trigger(options.Owner.Ref.Name, "read", stale.Ref) }
}

// catchUp returns once the operator has handled all earlier events on a kind.
func (o *operator) catchUp(marker string) {
	o.Helper()
	object := o.yaml(marker).With("marker-", "metadata", "generateName").Without("metadata", "name")
	ref, s := o.refOf(object), o.anonymous()
	ref.Name = "absent"
	o.eventually("the watch is live", func() bool { return s.ProbablyAbsent(o.Context(), ref) })
	// An event's callbacks have ended when the next event is applied.
	for range 2 {
		ref = o.refOf(o.must(o.user.Create(o.Context(), ref, object, plain)))
		o.eventually("the marker is seen", func() bool { return !s.ProbablyAbsent(o.Context(), ref) })
		o.remove(o.user, ref)
		o.eventually("the marker is gone", func() bool { return s.ProbablyAbsent(o.Context(), ref) })
	}
}

const (
	anyConfigMap = `{apiVersion: v1, kind: ConfigMap}`
	anySecret    = `{apiVersion: v1, kind: Secret}`
	anyWidget    = `{apiVersion: test.example.com/v1, kind: Widget}`
)

// expectTriggers checks the changes by others to children and to what was read, since it was last called, once the watch on a kind has caught up.
func (o *operator) expectTriggers(after, kind string, want ...string) {
	o.Helper()
	o.catchUp(kind)
	o.seen.Lock()
	defer o.seen.Unlock()
	slices.Sort(o.triggers)
	o.equal("triggers after "+after, o.triggers, want)
	o.triggers = nil
}

// limitedUser returns the configuration of a ServiceAccount, and a way to set its rules in the namespace.
func (w *world) limitedUser() (config *rest.Config, allow func(rules string)) {
	w.create(w.user, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: limited}}`)
	role := w.create(w.user, `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: limited}}`)
	w.create(w.user, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: limited},
		roleRef: {kind: Role, name: limited}, subjects: [{kind: ServiceAccount, name: limited}]}`)
	path, err := w.plane.KubeconfigFor(w.Context(), w.namespace, "limited")
	w.ok(err)
	config, err = kube.LoadConfig(path)
	w.ok(err)
	return config, func(rules string) { w.merge(w.user, role, "rules: "+rules) }
}
