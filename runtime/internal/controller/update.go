package controller

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/status"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const (
	// requestTimeout bounds one write of the resource, with its retries.
	requestTimeout = 30 * time.Second
	longestPause   = time.Second
)

// read returns the resource as it is now, or errGone, even if it has a successor.
func (r *run) read() (*value.Map, error) {
	object, err := r.own.Get(r.ctx, r.ref(r.request))
	if isGone(err) || err == nil && object.String("metadata", "uid") != r.resource.uid {
		return nil, errGone
	}
	return object, err
}

// isGone is false for the 404 of an API server that does not serve the kind yet,
// or of a proxy in front of it. No event would follow that to start another run.
func isGone(err error) bool { return plugin.IsNotFound(err) && !wire.IsUnserved(err) }

// update sends the merge patch that edit makes from the live resource, unless it
// is nil. The patch holds only for that version, so that nothing of another
// writer's is lost and no successor is touched; on a conflict it is made again.
func (r *run) update(subresource string, edit func(live *value.Map) (patch *value.Map)) error {
	ctx, cancel := context.WithTimeout(r.ctx, requestTimeout)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		live, err := r.read()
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
		if !isPassing(err) || sleep(ctx, pause) != nil {
			return err
		}
	}
}

// isPassing reports whether a write may well succeed if it is sent again.
func isPassing(err error) bool {
	switch code := plugin.StatusCode(err); code {
	case 0:
		return err != nil && !errors.Is(err, errNotLeader)
	case http.StatusConflict, http.StatusTooManyRequests:
		return true
	default:
		return code >= http.StatusInternalServerError
	}
}

func (r *run) send(ctx context.Context, live, patch *value.Map, subresource string) error {
	ref, options := r.ref(r.request), plugin.WriteOptions{Subresource: subresource}
	_, err := r.own.Patch(ctx, ref, plugin.MergePatch, patch, options)
	if plugin.StatusCode(err) == http.StatusForbidden {
		// ansible-operator needs only the right to update, so that may be all there is.
		_, err = r.own.Replace(ctx, ref, value.Merge(live, patch, true), options)
	}
	return err
}

// writeStatus writes nothing if the status already says the same, unless the run
// changed something, which makes its counts worth having.
func (r *run) writeStatus(report status.Report, changed bool) error {
	style, subresource := r.style.Load(), ""
	if r.hasStatusSubresource() {
		subresource = "status"
	}
	report.Time, report.Generation = r.host.Now(), generationOf(r.object)
	sent := false
	err := r.update(subresource, func(live *value.Map) *value.Map {
		// Without the subresource, each write of status makes a generation, which this run has handled too.
		counted := subresource == "" && style.Ready && r.fingerprint(live) == r.seen
		if counted {
			report.Generation = generationOf(live)
		}
		fields, news := style.Fields(live.Map("status"), report)
		if !news && (!changed || !style.Conditions || !fields.Has("conditions")) {
			return nil
		}
		if counted {
			report.Generation++
			fields, _ = style.Fields(live.Map("status"), report)
		}
		sent = true
		return value.MapOf("status", fields)
	})
	if sent && err == nil && r.isBuiltIn() {
		r.noticePruning(style)
	}
	return err
}

// noticePruning learns from a write what no schema has told: that the kind has
// a status but no conditions, as an Ingress does.
func (r *run) noticePruning(style *status.Style) {
	live, err := r.read()
	if err == nil && !live.Map("status").Has("conditions") && r.style.CompareAndSwap(style, &status.Style{}) {
		r.kindController.log.Warn("The kind's status has no conditions, so it is not written; set manageStatus to false")
	}
}

func (r *run) addFinalizer() error {
	if r.job.Finalizer == nil || r.hasFinalizer(r.object) {
		return nil
	}
	err := r.update("", func(live *value.Map) *value.Map {
		if r.hasFinalizer(live) || isDeleting(live) {
			return nil
		}
		return finalizersPatch(append(r.otherFinalizers(live), r.job.Finalizer.Name))
	})
	var live *value.Map
	if err == nil {
		live, err = r.read()
	}
	if errors.Is(err, errGone) || err == nil && !r.hasFinalizer(live) {
		r.cancel(errGone) // it was deleted first, and nothing would clean up after this run
		return errGone
	}
	if err == nil {
		r.object = r.object.With(live.Dig("metadata", "finalizers"), "metadata", "finalizers")
	}
	return err
}

func (r *run) removeFinalizer() error {
	return unlessGone(r.update("", func(live *value.Map) *value.Map {
		if !r.hasFinalizer(live) {
			return nil
		}
		return finalizersPatch(r.otherFinalizers(live))
	}))
}

func finalizersPatch(names []string) *value.Map {
	return value.MapOf("metadata", value.MapOf("finalizers", value.Strings(names)))
}

func (r *run) annotate(name, text string) error {
	return unlessGone(r.update("", func(live *value.Map) *value.Map {
		if live.String("metadata", "annotations", name) == text {
			return nil
		}
		return value.NewMap(1).With(text, "metadata", "annotations", name)
	}))
}

func unlessGone(err error) error {
	if errors.Is(err, errGone) {
		return nil
	}
	return err
}
