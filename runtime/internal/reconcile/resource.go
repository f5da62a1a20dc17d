package reconcile

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const (
	// updateTimeout bounds one write of the resource, with its retries.
	updateTimeout = 30 * time.Second
	longestPause  = time.Second
)

var errGone = errors.New("the resource is gone")

// A resource is the object that a run works for. It has a session of its own, so
// that the run's bookkeeping stays out of the playbook's record.
type resource struct {
	kube.Owner
	session *kube.Session
	// cluster is the session as the environment shows it, which decides what kinds there are.
	cluster hosting.Cluster
	// writing keeps our writes apart from the playbook's, while it plays.
	writing sync.Mutex
}

func (r *Reconciler) open(env Environment, owner kube.Owner) *resource {
	// The resource's own kind is watched, whatever the blacklist says.
	blacklist := slices.DeleteFunc(slices.Clone(r.Blacklist), func(kind schema.GroupVersionKind) bool { return kind == r.GroupVersionKind })
	session := env.Client.Session(kube.SessionOptions{Owner: &owner, Secrets: &env.Host.Secrets, Blacklist: blacklist, Unrecorded: true})
	return &resource{Owner: owner, session: session, cluster: env.clusterOf(session)}
}

func (r *resource) close() { r.session.Close().Queries.Close() }

// read returns the resource as it is now, or errGone, even if it has a successor.
func (r *resource) read(ctx context.Context) (*value.Map, error) {
	object, err := r.session.Get(ctx, r.Ref)
	if isGone(err) || err == nil && object.String("metadata", "uid") != r.UID {
		return nil, errGone
	}
	return object, err
}

// isGone is false for the 404 of an API server that does not serve the kind yet,
// or of a proxy in front of it. No event would follow that to start another run.
func isGone(err error) bool { return plugin.IsNotFound(err) && !wire.IsUnserved(err) }

func unlessGone(err error) error {
	if errors.Is(err, errGone) {
		return nil
	}
	return err
}

// update sends the merge patch that edit makes from the live resource, unless it
// is nil. The patch holds only for that version, so that nothing of another
// writer's is lost and no successor is touched; on a conflict it is made again.
func (r *resource) update(ctx context.Context, subresource string, edit func(live *value.Map) (patch *value.Map)) error {
	ctx, cancel := context.WithTimeout(ctx, updateTimeout)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		live, err := r.read(ctx)
		if err != nil {
			return err
		}
		patch := edit(live)
		if patch == nil {
			return nil
		}
		err = r.send(ctx, live, patch.With(live.Dig("metadata", "resourceVersion"), "metadata", "resourceVersion"), subresource)
		if isGone(err) {
			return errGone
		}
		if !isTransient(err) || wire.Pause(ctx, pause) != nil {
			return err
		}
	}
}

// isTransient reports whether a write may well succeed if it is sent again.
func isTransient(err error) bool {
	code := plugin.StatusCode(err)
	return wire.IsTransient(err) || code == http.StatusConflict || code >= http.StatusInternalServerError
}

func (r *resource) send(ctx context.Context, live, patch *value.Map, subresource string) error {
	options := plugin.WriteOptions{Subresource: subresource}
	_, err := r.session.Patch(ctx, r.Ref, plugin.MergePatch, patch, options)
	if plugin.StatusCode(err) == http.StatusForbidden {
		// ansible-operator needs only the right to update, so that may be all there is.
		_, err = r.session.Replace(ctx, r.Ref, py.Merge(live, patch, true), options)
	}
	return err
}

// addFinalizer returns all the finalizers. It fails with errGone if the resource
// was deleted first, since nothing would then clean up after a run.
func (r *resource) addFinalizer(ctx context.Context, name string) (finalizers *value.List, err error) {
	err = r.update(ctx, "", func(live *value.Map) *value.Map {
		names := finalizersOf(live)
		switch finalizers = value.Strings(names); {
		case slices.Contains(names, name):
			return nil
		case isDeleting(live):
			finalizers = nil
			return nil
		}
		finalizers = value.Strings(append(names, name))
		return value.NewMap(1).With(finalizers, "metadata", "finalizers")
	})
	if err == nil && finalizers == nil {
		err = errGone
	}
	return finalizers, err
}

func (r *resource) removeFinalizer(ctx context.Context, name string) error {
	return r.update(ctx, "", func(live *value.Map) *value.Map {
		names := finalizersOf(live)
		if !slices.Contains(names, name) {
			return nil
		}
		return value.NewMap(1).With(value.Strings(without(names, name)), "metadata", "finalizers")
	})
}

func (r *resource) annotate(ctx context.Context, texts *value.Map) error {
	return r.update(ctx, "", func(live *value.Map) *value.Map {
		for name, text := range texts.All() {
			if !value.Equal(live.Dig("metadata", "annotations", value.Str(name)), text) {
				return value.NewMap(1).With(texts, "metadata", "annotations")
			}
		}
		return nil
	})
}

func finalizersOf(object *value.Map) []string { return object.Strings("metadata", "finalizers") }

func without(names []string, name string) []string {
	return slices.DeleteFunc(names, func(other string) bool { return other == name })
}
