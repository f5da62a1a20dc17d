// Package standin answers in an API server's place, so that a playbook can run
// and change nothing. It sits under package kube, whose ownership, patches and
// masking therefore work as they do in an operator.
//
// A Server keeps what is written to it in memory. By itself it is a whole, empty
// cluster (admit.go). Laid over a live cluster it reads through to that, and has
// it judge each write in a dry run (live.go).
package standin

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/discovery"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Options configure a Server.
type Options struct {
	// Live is the cluster under the server, or nil. It gets only reads and dry runs.
	Live *wire.Client
	// Now is the server's clock.
	Now func() time.Time
	// Holds reports whether a finalizer holds a deletion back. Whoever has another is taken to let go.
	Holds func(finalizer string) bool
	// Note is told of what the server had to take on trust.
	Note func(format string, args ...any)
}

// A Server is safe for concurrent use.
type Server struct {
	Options
	// directory has the kinds of Live.
	directory *discovery.Directory

	mu sync.Mutex
	// kinds are those that Live is not asked about.
	kinds []*served
	// open has the API groups in which any kind is taken to be served.
	open    []string
	entries map[key]*entry
	// written has the entries written since Checkpoint, in the order of their first write.
	written []*entry
	// deletions counts those of each name.
	deletions map[key]int
	// revision counts the writes.
	revision int
}

// New returns a server that holds no objects of its own.
func New(options Options) *Server {
	s := &Server{Options: options, entries: map[key]*entry{}, deletions: map[key]int{}}
	if options.Live != nil {
		s.directory = discovery.New(options.Live)
	} else {
		s.serve(parseKinds(kubernetesKinds)...)
	}
	return s
}

// A Route is what a request is about, in the terms of RBAC.
type Route struct {
	APIVersion, Resource, Subresource string
	Namespace, Name                   string
	Verb                              string
}

// Group returns the API group.
func (r Route) Group() string {
	group, _ := splitAPIVersion(r.APIVersion)
	return group
}

// RouteOf reads a request's path. It reports false for one that names no resource.
func RouteOf(request wire.Request) (route Route, ok bool) {
	var steps []string
	switch all := strings.Split(strings.Trim(request.Path, "/"), "/"); {
	case all[0] == "api" && len(all) > 2:
		route.APIVersion, steps = all[1], all[2:]
	case all[0] == "apis" && len(all) > 3:
		route.APIVersion, steps = all[1]+"/"+all[2], all[3:]
	default:
		return route, false
	}
	if len(steps) > 2 && steps[0] == "namespaces" && (route.APIVersion != "v1" || steps[2] != "status" && steps[2] != "finalize") {
		route.Namespace, steps = steps[1], steps[2:]
	}
	steps = append(steps, "", "")
	route.Resource, route.Name, route.Subresource = steps[0], steps[1], steps[2]
	switch request.Method {
	case http.MethodPost:
		route.Verb = "create"
	case http.MethodPut:
		route.Verb = "update"
	case http.MethodPatch, http.MethodDelete:
		route.Verb = strings.ToLower(request.Method)
	default:
		if route.Verb = "get"; route.Name == "" {
			route.Verb = "list"
		}
	}
	return route, true
}

// A call is one request, with its kind found.
type call struct {
	wire.Request
	Route
	kind *served
	// warnings go back with the answer.
	warnings []string
}

func (c *call) ref() plugin.Ref {
	return plugin.Ref{Kind: c.kind.Kind, Namespace: c.Namespace, Name: c.Name}
}

const version = `{"major":"1","minor":"34","gitVersion":"v1.34.0","gitCommit":"","gitTreeState":"clean",` +
	`"buildDate":"2025-08-27T00:00:00Z","goVersion":"go1.24.6","compiler":"gc","platform":"linux/amd64"}`

// Answer is a wire.Answer.
func (s *Server) Answer(ctx context.Context, request wire.Request) (wire.Reply, error) {
	route, ok := RouteOf(request)
	switch {
	case !ok && request.Path != "/version":
		return wire.Reply{}, wire.Refusal(http.StatusNotFound, "NotFound", "the server could not find the requested resource")
	case !ok && s.Live != nil:
		return s.Live.Do(ctx, wire.Request{Path: request.Path})
	case !ok:
		return wire.Reply{Body: []byte(version)}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kind, err := s.find(ctx, route.APIVersion, route.Resource)
	if err != nil {
		return wire.Reply{}, err
	}
	c := &call{Request: request, Route: route, kind: kind}
	answer, err := s.do(ctx, c)
	reply := wire.Reply{Warnings: c.warnings}
	if err == nil {
		reply.Body, err = s.encodeAnswer(c, answer)
	}
	return reply, err
}

// encodeAnswer encodes a stored object once, however often it is read.
func (s *Server) encodeAnswer(c *call, answer *value.Map) (text []byte, err error) {
	e := s.entries[keyOf(c.ref())]
	if e == nil || e.Object != answer {
		return encode(answer)
	}
	if e.encoded != answer {
		if e.json, err = encode(answer); err == nil {
			e.encoded = answer
		}
	}
	return slices.Clone(e.json), err
}

func (s *Server) do(ctx context.Context, c *call) (*value.Map, error) {
	switch {
	case c.Subresource == "" && !slices.Contains(c.kind.Verbs, c.Verb):
		return nil, wire.Refusal(http.StatusMethodNotAllowed, "MethodNotAllowed", "the server does not allow this method on the requested resource")
	case c.Subresource == "eviction" && c.Verb == "create":
		return s.delete(ctx, c) // on a live cluster, that tries the eviction itself
	case c.Subresource != "" && (!slices.Contains(c.kind.Subresources, c.Subresource) || c.Subresource != "status" && c.Subresource != "scale"):
		return nil, wire.Refusal(http.StatusNotFound, "NotFound", "the server could not find the requested resource")
	case c.Verb == "get":
		return s.get(ctx, c.kind, c.ref())
	case c.Verb == "list":
		return s.list(ctx, c)
	case c.Verb == "delete":
		return s.delete(ctx, c)
	}
	return s.write(ctx, c)
}

func encode(v value.Value) ([]byte, error) { return codec.AppendJSON(nil, v) }

// sorted returns v with its keys in order, as the API server has those of a map.
func sorted[V value.Value](v V) V {
	switch given := any(v).(type) {
	case *value.List:
		items := value.NewList()
		for _, item := range given.Items() {
			items.Append(sorted(item))
		}
		return any(items).(V)
	case *value.Map:
		keys, object := given.Keys(), value.NewMap(given.Len())
		slices.SortFunc(keys, func(a, b value.Value) int { return strings.Compare(value.Str(a), value.Str(b)) })
		for _, key := range keys {
			object.Set(key, sorted(given.Dig(value.Str(key))))
		}
		return any(object).(V)
	}
	return v
}

func decode(text []byte) (*value.Map, error) {
	parsed, err := codec.ParseUnsafeJSON(text)
	if object, ok := parsed.(*value.Map); ok || err != nil {
		return object, err
	}
	return nil, wire.Refusal(http.StatusBadRequest, "BadRequest", fmt.Sprintf("got a %s, want an object", value.TypeName(parsed)))
}
