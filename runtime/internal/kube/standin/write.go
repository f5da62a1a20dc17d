package standin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/discovery"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// write answers a create, an update or a patch.
func (s *Server) write(ctx context.Context, c *call) (*value.Map, error) {
	body, err := codec.ParseUnsafeJSON(c.Body)
	if err != nil {
		return nil, wire.Refusal(http.StatusBadRequest, "BadRequest", err.Error())
	}
	given, _ := body.(*value.Map)
	if !discovery.Stored(c.kind.Kind) {
		return s.review(ctx, c, given)
	}
	e := &entry{ref: c.ref()}
	if c.Name = cmp.Or(c.Name, given.String("metadata", "name")); c.Name != "" {
		if e, err = s.entryOf(ctx, c.kind, c.ref()); err != nil {
			return nil, err
		}
	}
	switch version := given.String("metadata", "resourceVersion"); {
	case e.Object != nil && c.Verb == "create":
		return nil, refusal(apierrors.NewAlreadyExists(resourceOf(e.ref), c.Name))
	case e.Object == nil && c.Verb != "create" && (c.ContentType != string(plugin.ApplyPatch) || c.Subresource != ""):
		return nil, notFound(e.ref)
	case e.Object != nil && version != "" && version != e.Object.String("metadata", "resourceVersion"):
		return nil, refusal(apierrors.NewConflict(resourceOf(e.ref), c.Name,
			errors.New("the object has been modified; please apply your changes to the latest version and try again")))
	}
	var next State
	if c.kind.live {
		next, err = s.judgeLive(ctx, c, e, body)
	} else {
		next, err = s.judge(c, e, body)
	}
	switch {
	case err != nil:
		return nil, err
	case c.isDryRun():
		return s.stamped(e, next).Object, nil
	}
	return s.commit(e, next), nil
}

func (c *call) isDryRun() bool { return c.Query.Has("dryRun") }

// replaces reports whether the request holds all that is to remain of an object.
func (c *call) replaces() bool { return c.Verb == "update" && c.Subresource == "" }

// proposed returns the object that a write asks for.
func (c *call) proposed(e *entry, body value.Value) (*value.Map, error) {
	write := patch.Write{Kind: c.kind.Kind, Type: plugin.PatchType(c.ContentType), Body: body}
	old := cmp.Or(e.Written, e.Object, value.NewMap(0)).With(c.APIVersion, "apiVersion")
	switch given, _ := body.(*value.Map); {
	case c.Subresource == "scale":
		write.Type, write.Body = plugin.MergePatch, value.NewMap(1).With(given.Dig("spec", "replicas"), "spec", "replicas")
	case c.Verb != "patch" || e.Object == nil:
		write.Type = patch.Replace
	}
	object, err := write.Result(old)
	if err != nil && write.Type == plugin.JSONPatch && e.Object != nil {
		object, err = write.Result(e.Object) // its paths may lead to defaults
	}
	switch {
	case errors.Is(err, patch.ErrNotStrategic):
		return nil, wire.Refusal(http.StatusUnsupportedMediaType, "UnsupportedMediaType", err.Error())
	case err != nil:
		return nil, wire.Refusal(http.StatusUnprocessableEntity, "Invalid", err.Error())
	case c.Verb != "create" && object.String("metadata", "name") != c.Name:
		return nil, wire.Refusal(http.StatusBadRequest, "BadRequest",
			fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", object.String("metadata", "name"), c.Name))
	case c.Subresource == "status":
		return withField(old, object, "status"), nil
	case hasStatus(c.kind.Kind):
		object = withField(object, old, "status")
	}
	for _, name := range []string{"uid", "creationTimestamp", "generation", "deletionTimestamp"} {
		object = withField(object, old, "metadata", name) // these are the server's to set
	}
	return object.Without("metadata", "resourceVersion").Without("metadata", "managedFields"), nil
}

// withField returns object with the field at path as from has it, or lacks it.
func withField(object, from *value.Map, path ...string) *value.Map {
	if field := from.Dig(path...); field != nil {
		return object.With(field, path...)
	}
	return object.Without(path...)
}

// delete takes the object away at once, unless a finalizer holds it.
func (s *Server) delete(ctx context.Context, c *call) (*value.Map, error) {
	e, err := s.entryOf(ctx, c.kind, c.ref())
	if err != nil {
		return nil, err
	} else if e.Object == nil {
		return nil, notFound(e.ref)
	}
	if c.kind.live && s.entries[keyOf(e.ref)] == nil {
		if _, err := s.dryRun(ctx, c, c.Request); err != nil {
			return nil, err
		}
	}
	details := value.MapOf("name", c.Name, "group", c.kind.Group, "kind", c.kind.Plural, "uid", e.Object.Dig("metadata", "uid"))
	switch {
	case c.isDryRun():
	case slices.ContainsFunc(e.Object.Strings("metadata", "finalizers"), s.Holds):
		return s.markDeleted(e), nil
	default:
		s.setPods(ctx, e, nil)
		s.store(e, State{})
	}
	return value.MapOf("apiVersion", "v1", "kind", "Status", "metadata", value.NewMap(0), "status", "Success", "details", details), nil
}

// review answers the creation of something that is not stored. In memory, everything is allowed.
func (s *Server) review(ctx context.Context, c *call, question *value.Map) (*value.Map, error) {
	switch c.kind.Group {
	case "authorization.k8s.io", "authentication.k8s.io":
		if c.kind.live {
			return s.dryRun(ctx, c, c.Request)
		}
		return question.With(value.MapOf("allowed", true), "status"), nil
	}
	// An aggregated server may act on such a request although it is a dry run.
	s.Note("passed over a %s, which cannot be tried without effect", c.kind.Kind.Kind)
	return question, nil
}

func resourceOf(ref plugin.Ref) schema.GroupResource {
	return schema.GroupResource{Group: ref.Kind.Group, Resource: ref.Kind.Plural}
}

func notFound(ref plugin.Ref) error { return refusal(apierrors.NewNotFound(resourceOf(ref), ref.Name)) }

// refusal returns err as a client gets it.
func refusal(err *apierrors.StatusError) error {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}
	body, _ := json.Marshal(status) // a Status always encodes
	return wire.StatusError(int(status.Code), body)
}

func (c *call) undecodable(err error) error {
	name := c.kind.Kind.Kind
	return refusal(apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s: %v", name, c.kind.Version, name, err)))
}
