package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func scaleModule() *plugin.Module {
	return define("k8s_scale", plugin.Module{
		Doc: "Sets the number of replicas of a workload, or the parallelism of a Job.",
		Args: kubeapi.Args(nameArgs, []plugin.Arg{
			// The definition only says what to scale, so it is no plugin.Manifest.
			{Name: "resource_definition", Aliases: []string{"definition", "inline"}},
			{Name: "src", Type: plugin.Path, Is: plugin.File},
			{Name: "replicas", Type: plugin.Int, Required: true},
			{Name: "current_replicas", Type: plugin.Int},
			{Name: "resource_version", Type: plugin.String},
			{Name: "wait", Type: plugin.Bool, Default: true},
			{Name: "wait_timeout", Type: plugin.Int, Default: 20},
			{Name: "wait_sleep", Type: plugin.Int, Default: 5},
			{Name: "continue_on_error", Type: plugin.Bool},
			labelSelectorsArg,
		}),
		Rules:  plugin.Rules{Exclusive: [][]string{{"resource_definition", "src"}}},
		Rights: scaleRights,
	}, (*task).scale)
}

func (t *task) scale(ctx context.Context) (*value.Map, error) {
	kind, objects, err := t.scaleTargets(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(objects) == 0:
		return t.notScaled(nil), nil
	case len(objects) == 1:
		return t.scaleOne(ctx, kind, objects[0])
	}
	results, failures := value.NewList(), value.NewList()
	summary := value.MapOf("changed", false, "results", results)
	for _, object := range objects {
		result, err := t.scaleOne(ctx, kind, object)
		if err != nil {
			if !t.Args.Bool("continue_on_error") || endsRun(ctx, err) {
				return summary, err
			}
			failures.Append(value.MapOf("error", err.Error(), "failed", true))
			summary.Set("errors", failures)
			continue
		}
		if !result.Bool("result") {
			result = value.MapOf("changed", false)
		}
		results.Append(result)
		summary.Set("changed", summary.Bool("changed") || result.Bool("changed"))
	}
	return summary, nil
}

func (t *task) scaleTargets(ctx context.Context) (*plugin.Kind, []*value.Map, error) {
	definitions, err := t.definitions(ctx)
	if err != nil {
		return nil, nil, err
	}
	definition := first(definitions)
	kind, err := kubeapi.Resolve(ctx, t.cluster, definition.String("apiVersion"), definition.String("kind"))
	if err != nil {
		return nil, nil, err
	}
	query := selecting(refOf(kind, definition), t.Args.Strings("label_selectors"), nil)
	objects, err := t.retrieve(ctx, query)
	if err == nil && query.Name != "" && len(objects) == 0 {
		err = kubeapi.Failed("retrieve requested object", errors.New(query.String()+" not found"), nil)
	}
	return kind, objects, err
}

// notScaled is the result for an object that is left as it is, or for none.
func (t *task) notScaled(object *value.Map) *value.Map {
	result := value.MapOf("result", orEmpty(object))
	t.reportChange(result, object, object)
	if t.Args.Bool("wait") {
		result.Set("duration", 0)
	}
	return result
}

func (t *task) scaleOne(ctx context.Context, kind *plugin.Kind, before *value.Map) (*value.Map, error) {
	ref, field := refOf(kind, before), "replicas"
	if kind.Kind == "Job" {
		field = "parallelism"
	}
	count, replicas := before.Dig("spec", field), t.Args.Dig("replicas")
	version, wantVersion := before.String("metadata", "resourceVersion"), t.Args.String("resource_version")
	switch wantCount := t.Args.Dig("current_replicas"); {
	case count == nil:
		return t.notScaled(nil), kubeapi.Failf("Failed to retrieve the available count for %s: it has no spec.%s", ref, field)
	case wantVersion != "" && wantVersion != version:
		t.warn(fmt.Sprintf("%s was not scaled: its resource version is %s, not %s", ref, version, wantVersion))
		return t.notScaled(nil), nil
	case wantCount != nil && !value.Equal(wantCount, count):
		t.warn(fmt.Sprintf("%s was not scaled: it has %v replicas, not %v", ref, count, wantCount))
		return t.notScaled(nil), nil
	case value.Equal(count, replicas):
		return t.notScaled(before), nil
	}

	after := before.With(replicas, "spec", field)
	if !t.CheckMode {
		var err error
		if after, err = t.setCount(ctx, ref, field); err != nil {
			return nil, err
		}
	}
	result := t.notScaled(after)
	if t.waits() && kind.Kind != "Job" {
		if err := t.awaitResult(ctx, ref, result, "Resource scaling timed out"); err != nil {
			return nil, err
		}
	}
	t.reportChange(result, before, result.Map("result"))
	return result, nil
}

// setCount goes through the scale subresource, which RBAC grants separately.
// A Job has none.
func (t *task) setCount(ctx context.Context, ref plugin.Ref, field string) (*value.Map, error) {
	options := t.writeOptions()
	if field == "replicas" {
		if !slices.Contains(ref.Kind.Subresources, "scale") {
			return nil, kubeapi.Failf("Cannot perform scale on resource of kind %s", ref.Kind.Kind)
		}
		options.Subresource = "scale"
	}
	patch := value.MapOf("spec", value.MapOf(field, t.Args.Dig("replicas")))
	if _, err := t.cluster.Patch(ctx, ref, plugin.MergePatch, patch, options); err != nil {
		return nil, fmt.Errorf("Scale request failed: %w", kubeapi.Failed("scale "+ref.String(), err, nil)) //nolint:staticcheck // Ansible's words
	}
	after, err := t.cluster.Get(ctx, ref)
	if err != nil {
		return nil, kubeapi.Failed("retrieve requested object", err, nil)
	}
	return after, nil
}
