package standin

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func (s *Server) get(ctx context.Context, kind *served, ref plugin.Ref) (*value.Map, error) {
	e, err := s.entryOf(ctx, kind, ref)
	if err != nil {
		return nil, err
	} else if e.Object == nil {
		return nil, notFound(ref)
	} else if e.Object.String("apiVersion") == kind.APIVersion() {
		return e.Object, nil
	}
	return e.Object.With(kind.APIVersion(), "apiVersion"), nil
}

// Look returns what a query matches, as a list would, but without a request. The objects must not be changed.
func (s *Server) Look(ctx context.Context, query plugin.Query) (objects []*value.Map, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &call{kind: &served{Kind: query.Kind, live: s.Live != nil}, Route: Route{APIVersion: query.Kind.APIVersion()}}
	if own := slices.IndexFunc(s.kinds, func(kind *served) bool { return kind.Group == query.Kind.Group && kind.Plural == query.Kind.Plural }); own >= 0 {
		c.kind.live = s.kinds[own].live
	}
	if query.Kind.Namespaced {
		c.Namespace = query.Namespace
	}
	if isOne := query.Name != "" && (c.Namespace != "" || !query.Kind.Namespaced); isOne && query.Labels+query.Fields == "" {
		e, err := s.entryOf(ctx, c.kind, query.Ref)
		if err != nil || e.Object == nil {
			return nil, err
		}
		return []*value.Map{e.Object}, nil
	}
	c.Query = url.Values{"labelSelector": {query.Labels}, "fieldSelector": {query.Fields}}
	if c.Path, err = wire.Path(plugin.Ref{Kind: query.Kind, Namespace: c.Namespace}, ""); err != nil {
		return nil, err
	}
	list, err := s.list(ctx, c)
	for _, item := range list.List("items") {
		if object, _ := item.(*value.Map); query.Name == "" || object.String("metadata", "name") == query.Name {
			objects = append(objects, object.With(c.APIVersion, "apiVersion").With(query.Kind.Kind, "kind"))
		}
	}
	return objects, err
}

// list answers in one page.
func (s *Server) list(ctx context.Context, c *call) (*value.Map, error) {
	byLabel, badLabels := labels.Parse(c.Query.Get("labelSelector"))
	byField, badFields := fields.ParseSelector(c.Query.Get("fieldSelector"))
	if err := cmp.Or(badLabels, badFields); err != nil {
		return nil, wire.Refusal(http.StatusBadRequest, "BadRequest", err.Error())
	}
	var items []value.Value
	if c.kind.live {
		live, err := s.listLive(ctx, c)
		if err != nil {
			return nil, err
		}
		items = slices.DeleteFunc(live, func(item value.Value) bool {
			object, _ := item.(*value.Map)
			return s.entries[key{c.kind.Group, c.kind.Plural, object.String("metadata", "namespace"), object.String("metadata", "name")}] != nil
		})
	}
	for _, e := range s.entriesOf(c.kind.Kind) {
		if e.Object != nil && (c.Namespace == "" || c.Namespace == e.ref.Namespace) && byLabel.Matches(Labels(e.Object)) && byField.Matches(fieldsOf{e.Object}) {
			items = append(items, e.Object.With(c.APIVersion, "apiVersion"))
		}
	}
	return value.MapOf("apiVersion", c.APIVersion, "kind", c.kind.Kind.Kind+"List", "metadata", value.NewMap(0), "items", value.NewList(items...)), nil
}

// Labels returns an object's labels, for a selector to match.
func Labels(object *value.Map) labels.Set {
	set := labels.Set{}
	for name, text := range object.Map("metadata", "labels").All() {
		set[value.Str(name)] = value.Str(text)
	}
	return set
}

// fieldsOf lets a selector name any field, where a real server allows a few for each kind.
type fieldsOf struct{ object *value.Map }

func (f fieldsOf) Has(path string) bool { return f.Get(path) != "" }

func (f fieldsOf) Get(path string) string {
	switch found := f.object.Dig(strings.Split(path, ".")...).(type) {
	case nil:
		return ""
	case bool:
		return strings.ToLower(value.Str(found))
	default:
		return value.Str(found)
	}
}
