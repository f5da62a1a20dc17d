package kubernetes

import (
	"context"
	"fmt"

	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func jsonPatchModule() *plugin.Module {
	return define("k8s_json_patch", plugin.Module{
		Doc: "Applies a JSON patch to an existing object.",
		Args: kubeapi.Args(waitArgs, []plugin.Arg{
			apiVersionArg,
			{Name: "kind", Type: plugin.String, Required: true},
			{Name: "name", Type: plugin.String, Required: true},
			{Name: "namespace", Type: plugin.String},
			{Name: "patch", Type: plugin.List, Elements: plugin.Dict, Required: true},
			hiddenFieldsArg,
		}),
		Rights: jsonPatchRights,
	}, (*task).jsonPatch)
}

func (t *task) jsonPatch(ctx context.Context) (*value.Map, error) {
	ref, err := t.named(ctx)
	if err != nil {
		return nil, err
	}
	before, err := t.cluster.Get(ctx, ref)
	if err != nil {
		return refusalFields(err), fmt.Errorf("%s %s: %w", ref.Kind.Kind, ref.Name, kubeapi.Failed("retrieve requested object", err, nil))
	}
	after, err := t.cluster.Patch(ctx, ref, plugin.JSONPatch, t.Args.Dig("patch"), t.writeOptions())
	if err != nil {
		return refusalFields(err), kubeapi.Failed("patch existing object", err, nil)
	}
	t.noteWritten(ref, before, after)
	result := value.MapOf("result", t.hide(after))
	t.reportChange(result, before, after)
	if !t.waits() {
		return result, nil
	}
	return result, t.awaitResult(ctx, ref, result, "Resource update timed out")
}

// awaitResult waits until ref is ready, and puts it and the time taken in result.
func (t *task) awaitResult(ctx context.Context, ref plugin.Ref, result *value.Map, timeoutMessage string) error {
	end, err := t.waitUntilReady(ctx, ref)
	if err != nil {
		return err
	}
	result.Set("result", t.hide(orEmpty(first(end.objects))))
	result.Set("duration", end.seconds)
	if end.timedOut {
		return kubeapi.Failf("%s: %s is not ready", timeoutMessage, ref)
	}
	return nil
}

// refusalFields returns the fields of a failed result that describe a refusal.
func refusalFields(err error) *value.Map {
	details := kubeapi.Details(err)
	if details == nil {
		return nil
	}
	return details.Without("body").With(details.Dig("status"), "error")
}
