package controller

import (
	"context"

	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Many playbooks end with k8s_status, and our own write of the status would come
// straight after it. So the report of success travels in that task's patch.

// onLastTask implements engine.Options.OnLastTask.
func (r *run) onLastTask(module string, soFar engine.Recap) {
	// With trackChanges, success is not certain until the record is stored.
	if module != "operator_sdk.util.k8s_status" || r.causes == causeDelete || r.tracked != nil {
		return
	}
	soFar.OK++
	soFar.Changed++
	connect := r.host.Connect
	r.host.Connect = func(ctx context.Context) (plugin.Cluster, error) {
		cluster, err := connect(ctx)
		return closingCluster{cluster, r, soFar}, err
	}
}

// A closingCluster adds the run's report to a patch of its resource's status.
type closingCluster struct {
	plugin.Cluster
	run   *run
	recap engine.Recap
}

func (c closingCluster) Patch(ctx context.Context, ref plugin.Ref, kind plugin.PatchType, body value.Value, options plugin.WriteOptions) (*value.Map, error) {
	r := c.run
	patch, _ := body.(*value.Map)
	own := ref.Kind.APIVersion() == r.kind.APIVersion() && ref.Kind.Kind == r.kind.Kind &&
		ref.Name == r.request.Name && (!r.kind.Namespaced || ref.Namespace == r.request.Namespace)
	if own && kind == plugin.MergePatch && options.Subresource == "status" {
		if both := r.withReport(patch, c.recap); both != nil {
			if written, err := c.Cluster.Patch(ctx, ref, kind, both, options); err == nil {
				r.reported = true
				return written, nil
			}
		}
	}
	// Sent alone, the task's patch fails only for reasons of its own.
	return c.Cluster.Patch(ctx, ref, kind, body, options)
}

// withReport returns a patch that does what the given one and then a report of
// success would, or nil if the report has no news.
func (r *run) withReport(patch *value.Map, recap engine.Recap) *value.Map {
	live, err := r.read()
	if err != nil {
		return nil
	}
	report := r.reportOf(ending{recap: &recap})
	report.Time, report.Generation = r.host.Now(), generationOf(r.object)
	fields, news := r.style.Load().Fields(value.Merge(live.Map("status"), patch.Map("status"), false), report)
	if !news {
		return nil
	}
	version := value.MapOf("resourceVersion", live.Dig("metadata", "resourceVersion"))
	return value.MapOf("metadata", value.Merge(version, patch.Map("metadata"), false), "status", value.Merge(patch.Map("status"), fields, false))
}
