package standin

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func (s *Server) readLive(ctx context.Context, ref plugin.Ref) (*value.Map, error) {
	path, err := wire.Path(ref, "")
	if err != nil {
		return nil, err
	}
	reply, err := s.Live.Do(ctx, wire.Request{Path: path})
	if err != nil {
		return nil, err
	}
	return decode(reply.Body)
}

func (s *Server) listLive(ctx context.Context, c *call) (items []value.Value, err error) {
	query := maps.Clone(c.Query)
	for {
		reply, err := s.Live.Do(ctx, wire.Request{Path: c.Path, Query: query})
		if err != nil {
			return nil, err
		}
		page, err := decode(reply.Body)
		items = append(items, page.List("items")...)
		if err != nil || !page.Bool("metadata", "continue") {
			return items, err
		}
		query.Set("continue", page.String("metadata", "continue"))
	}
}

// dryRun is the only way in which a write reaches the live cluster.
func (s *Server) dryRun(ctx context.Context, c *call, request wire.Request) (*value.Map, error) {
	query := url.Values{"dryRun": {"All"}}
	for _, name := range []string{"fieldManager", "fieldValidation", "force"} {
		if c.Query.Has(name) && (name != "force" || request.Method == http.MethodPatch) {
			query[name] = c.Query[name]
		}
	}
	request.Query = query
	if request.Method == http.MethodDelete && request.Body != nil {
		// The server ignores the query when there is a body.
		options, err := decode(request.Body)
		if err == nil {
			request.Body, err = encode(options.With(value.NewList("All"), "dryRun"))
		}
		if err != nil {
			return nil, err
		}
	}
	reply, err := s.Live.Do(ctx, request)
	if c.warnings = reply.Warnings; err != nil {
		return nil, err
	}
	return decode(reply.Body)
}

// judgeLive has the live cluster decide a write. That cluster has seen none of
// the earlier ones, so the write is judged in memory where it builds on them.
func (s *Server) judgeLive(ctx context.Context, c *call, e *entry, body value.Value) (State, error) {
	firstWrite := s.entries[keyOf(e.ref)] == nil && c.Subresource != "scale"
	if firstWrite && e.Object != nil {
		answer, err := s.dryRun(ctx, c, c.Request)
		if !s.lacksOwnWrite(err) {
			return State{answer, answer}, err
		}
	}
	object, err := c.proposed(e, body)
	if err != nil {
		return State{}, err
	}
	object = c.placed(object)
	// onServer says that this object, and no predecessor of it, is on the live cluster.
	onServer := e.Object != nil && e.before.Object.String("metadata", "uid") == e.Object.String("metadata", "uid")
	var answer *value.Map
	switch {
	case isDeleting(object) || c.Subresource == "status" && !onServer:
		return State{withField(withField(e.Object, object, "metadata", "finalizers"), object, "status"), object}, nil
	case onServer:
		answer, err = s.tryReplacing(ctx, c, e, object)
		object = answer
	case firstWrite:
		answer, err = s.dryRun(ctx, c, c.Request)
	default:
		answer, err = s.tryCreating(ctx, c, e, object)
	}
	if s.lacksOwnWrite(err) || plugin.StatusCode(err) == http.StatusConflict && e.before.Object != nil && !onServer {
		s.Note("could not ask the API server about %s, which builds on the run's earlier changes; its defaults may differ", e.ref)
		return s.judge(c, e, body)
	}
	return State{answer, object}, err
}

// tryReplacing sends the whole of an object that the run has changed before.
func (s *Server) tryReplacing(ctx context.Context, c *call, e *entry, object *value.Map) (*value.Map, error) {
	subresource := ""
	if c.Subresource == "status" {
		subresource = "status"
	}
	live, err := s.readLive(ctx, e.ref)
	if err != nil {
		return nil, err
	}
	answer, err := s.try(ctx, c, http.MethodPut, c.ref(), subresource, withField(object, live, "metadata", "resourceVersion"))
	switch {
	case err != nil:
		return nil, err
	case subresource == "status":
		return withField(object, answer, "status"), nil
	case hasStatus(c.kind.Kind):
		return withField(answer, object, "status"), nil
	}
	return answer, nil
}

// tryCreating sends the whole of an object that the run has made, and changes again.
func (s *Server) tryCreating(ctx context.Context, c *call, e *entry, object *value.Map) (*value.Map, error) {
	answer, err := s.try(ctx, c, http.MethodPost, plugin.Ref{Kind: c.kind.Kind, Namespace: c.Namespace}, "", object.Without("metadata", "uid"))
	if err == nil && e.Object != nil && hasStatus(c.kind.Kind) {
		answer = withField(answer, e.Object, "status")
	}
	return answer, err
}

func (s *Server) try(ctx context.Context, c *call, method string, ref plugin.Ref, subresource string, object *value.Map) (*value.Map, error) {
	path, err := wire.Path(ref, subresource)
	if err != nil {
		return nil, err
	}
	body, err := encode(object)
	if err != nil {
		return nil, err
	}
	return s.dryRun(ctx, c, wire.Request{Method: method, Path: path, Body: body})
}

// lacksOwnWrite reports whether the live cluster has refused for want of something
// that the run has created, such as a Namespace, a ServiceAccount or a Role.
func (s *Server) lacksOwnWrite(err error) bool {
	return plugin.StatusCode(err) != 0 && slices.ContainsFunc(s.written, func(e *entry) bool {
		message := strings.ToLower(err.Error())
		return e.before.Object == nil && e.Object != nil && strings.Contains(message, e.ref.Kind.Singular) &&
			(strings.Contains(message, `"`+e.ref.Name+`" not found`) || strings.Contains(message, " "+e.ref.Name+" was found"))
	})
}

// Before returns an object as it is on the live cluster, or nil.
func (s *Server) Before(ctx context.Context, ref plugin.Ref) *value.Map {
	object, _ := s.readLive(ctx, ref) // what cannot be read is not known
	return object
}

// IsLive reports whether an object is on the live cluster, and the run has left it alone.
func (s *Server) IsLive(ref plugin.Ref) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[keyOf(ref)]
	return s.Live != nil && (e == nil || e.before.Object != nil && e.Object != nil)
}
