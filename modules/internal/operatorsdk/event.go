package operatorsdk

import (
	"context"
	"errors"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func eventModule() *plugin.Module {
	required := func(name string) plugin.Arg { return plugin.Arg{Name: name, Type: plugin.String, Required: true} }
	return &plugin.Module{
		Name: "operator_sdk.util.k8s_event",
		Doc:  "Records a Kubernetes Event, and counts repeats of the same reason.",
		Args: kubeapi.Args([]plugin.Arg{
			required("name"), required("namespace"), required("message"), required("reason"),
			// As in operator_sdk.util, the Event is recorded in either state.
			{Name: "state", Type: plugin.String, Default: "present", Choices: []value.Value{"present", "absent"}},
			// An Event has no lists, so every merge type gives the same.
			{Name: "merge_type", Type: plugin.List, Elements: plugin.String, Choices: []value.Value{"json", "merge", "strategic-merge"}},
			{Name: "type", Type: plugin.String, Choices: []value.Value{"Normal", "Warning"}},
			{Name: "reportingComponent", Type: plugin.String},
			{Name: "appendTimestamp", Type: plugin.Bool},
			{Name: "source", Type: plugin.Dict, Options: []plugin.Arg{required("component")}},
			{Name: "involvedObject", Type: plugin.Dict, Options: []plugin.Arg{
				required("apiVersion"), required("kind"), required("name"), required("namespace"),
			}},
		}),
		Rights: func(plan plugin.Plan) {
			plan.Target("v1", "Event").Allow("get", "create", "patch")
			for _, involved := range plan.Targets("involvedObject") {
				involved.Allow("get")
			}
		},
		Run: recordEvent,
	}
}

func recordEvent(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	cluster, err := kubeapi.Connect(ctx, call.Scope, call.Args, call.Environment)
	if err != nil {
		return nil, err
	}
	kind, err := kubeapi.Resolve(ctx, cluster, "v1", "Event")
	if err != nil {
		return nil, err
	}
	ref := plugin.Ref{Kind: kind, Namespace: call.Args.String("namespace"), Name: call.Args.String("name")}
	options := plugin.WriteOptions{}
	now := call.Host().Now().UTC()
	if call.Args.Bool("appendTimestamp") {
		ref.Name += now.Format(".2006-01-02 15:04:05.000000-07:00")
	}
	involved, err := involvedObject(ctx, call, cluster)
	if err != nil {
		return nil, kubeapi.Failed("retrieve the involved object", err, nil)
	}
	event := value.MapOf(
		"apiVersion", "v1",
		"kind", "Event",
		"metadata", value.MapOf("name", ref.Name, "namespace", ref.Namespace),
		"involvedObject", involved,
		"count", 1,
		"firstTimestamp", now.Format(time.RFC3339),
		"lastTimestamp", now.Format(time.RFC3339),
	)
	for _, field := range []string{"message", "reason"} {
		event.Set(field, shown(call, field))
	}
	for _, field := range []string{"reportingComponent", "source", "type"} {
		event.Set(field, call.Args.Dig(field))
	}
	return retryConflicts(ctx, hosting.Of(call), func() (*value.Map, error) {
		earlier, err := cluster.Get(ctx, ref)
		var written *value.Map
		switch {
		case plugin.IsNotFound(err):
			written, err = cluster.Create(ctx, ref, event, options)
		case err == nil:
			written, err = cluster.Patch(ctx, ref, plugin.MergePatch, following(earlier, event), options)
		}
		if err != nil {
			return nil, &kubeapi.Failure{Message: "Unable to create event: " + err.Error(), Cause: err}
		}
		return value.MapOf("result", written, "changed", !value.Equal(earlier, written)), nil
	})
}

// following returns event as the patch that follows earlier.
func following(earlier, event *value.Map) *value.Map {
	if earlier.String("reason") != event.String("reason") {
		return event
	}
	patch := event.With(earlier.Dig("metadata", "resourceVersion"), "metadata", "resourceVersion")
	patch.Set("count", earlier.Int("count")+1)
	patch.Set("firstTimestamp", earlier.Dig("firstTimestamp"))
	return patch
}

// involvedObject returns the reference to what the Event is about, by default
// the resource being reconciled. It has a uid when the object exists.
func involvedObject(ctx context.Context, call *plugin.Call, cluster hosting.Cluster) (value.Value, error) {
	reference := call.Args.Map("involvedObject")
	if reference == nil {
		own := call.Host().ResourceRef()
		if own == nil || own.Namespace != call.Args.String("namespace") {
			return nil, nil
		}
		reference = value.MapOf("apiVersion", own.Kind.APIVersion(), "kind", own.Kind.Kind, "name", own.Name, "namespace", own.Namespace)
	}
	kind, err := cluster.Resolve(ctx, reference.String("apiVersion"), reference.String("kind"))
	var object *value.Map
	if err == nil {
		object, err = cluster.Get(ctx, plugin.Ref{Kind: kind, Namespace: reference.String("namespace"), Name: reference.String("name")})
	}
	if plugin.IsNotFound(err) || errors.Is(err, plugin.ErrUnknownKind) {
		return reference, nil
	}
	return reference.With(object.Dig("metadata", "uid"), "uid").With(object.Dig("metadata", "resourceVersion"), "resourceVersion"), err
}
